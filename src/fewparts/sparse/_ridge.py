"""Ridge codes: minimise |x - w·atoms|² + alpha |w|², so that w = (G + alpha I)⁻¹ c."""

import numpy as np
from scipy import linalg

from fewparts.core.checks import as_dense
from fewparts.core.errors import InputError
from fewparts.core.threads import split
from fewparts.sparse._atoms import Atoms, LinearAtoms, Queries, dense_atoms, products

#: The order of the largest linear system that is factorised; it takes 2 GB.
MAX_RIDGE_ORDER = 16_384
_STACK_BYTES = 64 * 2**20


class Ridge:
    """One Cholesky factorisation, over the atoms or over the features if those are fewer."""

    def __init__(self, atoms: Atoms, alpha: float, n_threads: int) -> None:
        if atoms.max_rank > MAX_RIDGE_ORDER:
            raise InputError(
                f"Ridge would have to factorise a matrix of order {atoms.max_rank:,}, and the "
                f"limit is {MAX_RIDGE_ORDER:,}; use another solver."
            )
        self.atoms, self.alpha = atoms, alpha
        self.features = None
        if isinstance(atoms, LinearAtoms) and atoms.max_rank < atoms.n_atoms:
            self.features = atoms.features
            system = as_dense(atoms.features.T @ atoms.features)
        else:
            system = atoms.whole_gram(n_threads)[:, : atoms.n_atoms].copy()
        system.flat[:: len(system) + 1] += alpha
        try:
            self.factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            raise InputError(f"alpha={alpha:g} is lost in rounding; use a larger one.") from None

    def codes(self, queries: Queries) -> np.ndarray:
        """Dense codes for queries and atoms of unit length."""
        correlations = queries.correlations[:, : self.atoms.n_atoms]
        if queries.observed is not None:
            return self._incomplete_codes(queries)
        if self.features is None:
            return self._solve(correlations)
        return products(self._solve(as_dense(queries.unit)), self.features)

    def codes_without(self, queries: Queries, barred: np.ndarray) -> np.ndarray:
        """The codes when each query is denied the atoms in its row of the mask `barred`.

        With P = (G + alpha I)⁻¹ and B the barred atoms, w loses P[:, B] P[B, B]⁻¹ w[B].
        """
        codes, needed = self.codes(queries), np.flatnonzero(barred.any(axis=0))
        shared = self._inverse_rows(needed) if len(needed) <= 2 * len(codes) else None
        packed, pattern_of_row = np.unique(np.packbits(barred, axis=1), axis=0, return_inverse=True)
        for pattern in range(len(packed)):
            rows = np.flatnonzero(pattern_of_row == pattern)
            atoms = np.flatnonzero(barred[rows[0]])
            if self.features is not None and len(atoms) > self.atoms.max_rank:
                codes[rows] = self._codes_from_the_rest(as_dense(queries.unit[rows]), atoms)
            elif len(atoms):
                places = np.searchsorted(needed, atoms)
                inverse = self._inverse_rows(atoms) if shared is None else shared[places]
                lost = np.linalg.solve(inverse[:, atoms], codes[np.ix_(rows, atoms)].T)
                codes[rows] -= lost.T @ inverse
        codes[barred] = 0
        return codes

    def _inverse_rows(self, atoms: np.ndarray) -> np.ndarray:
        """Those rows of a multiple of P."""
        rows = np.zeros((len(atoms), self.atoms.n_atoms))
        rows[np.arange(len(atoms)), atoms] = 1
        if self.features is None:
            return self._solve(rows)
        return rows - products(self._solve(as_dense(self.features[atoms])), self.features)

    def _codes_from_the_rest(self, unit: np.ndarray, barred: np.ndarray) -> np.ndarray:
        """Many atoms are more cheaply taken out of the system over the features."""
        assert self.features is not None
        root, gone = np.triu(self.factor[0]), self.features[barred]
        system = root.T @ root - as_dense(gone.T @ gone)
        return products(np.linalg.solve(system, unit.T).T, self.features)

    def _solve(self, rows: np.ndarray) -> np.ndarray:
        return linalg.cho_solve(self.factor, rows.T, check_finite=False).T

    def _incomplete_codes(self, queries: Queries) -> np.ndarray:
        """Each query has its own system, so they are solved in stacks."""
        assert isinstance(self.atoms, LinearAtoms)
        assert queries.observed is not None
        assert queries.scales is not None
        features = dense_atoms(self.atoms)
        codes = np.empty_like(queries.scales)
        for rows in split(len(codes), _STACK_BYTES // features.nbytes, 1):
            stack = features * queries.observed[rows, None, :] * queries.scales[rows, :, None]
            unit = queries.unit[rows, :, None]
            shift = self.alpha * np.eye(self.atoms.max_rank)
            if self.features is None:
                codes[rows] = np.linalg.solve(stack @ stack.mT + shift, stack @ unit)[..., 0]
            else:
                codes[rows] = (stack @ np.linalg.solve(stack.mT @ stack + shift, unit))[..., 0]
        return codes
