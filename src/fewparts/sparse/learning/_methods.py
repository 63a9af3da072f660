"""K-SVD and online learning: code some samples, update the atoms, replace the wasted ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy import sparse

from fewparts.core.checks import MAX_DENSE_CELLS, Matrix, as_dense, may_be_dense
from fewparts.core.errors import InputError
from fewparts.core.progress import silenced, tracked
from fewparts.core.rows import unit_rows
from fewparts.core.threads import map_blocks, serial_blas, split
from fewparts.sparse._code import code_rows
from fewparts.sparse._solver import PENALISED_SOLVERS, Solver
from fewparts.sparse.learning._renewal import (
    best_split,
    distinct_directions,
    first_atoms,
    likeness_to_stronger,
)
from fewparts.sparse.learning._update import update_atoms

METHODS = ("online", "ksvd")
DEFAULT_N_ITER = {"online": 200, "ksvd": 60}  # more trade time for a closer fit
_POWER_ROUNDS = 3  # in place of an SVD; few will do, as they start from the last atom
_BLOCK_PRODUCTS = 2**24
# These trade settled atoms against leaving a poor start or a local minimum.
_FORGETTING = 8.0  # of n samples, the i-th counts (i / n) to this power
_PATIENCE = 8  # samples per atom between two looks for wasted atoms
_DEAD, _WEAK = 1e-4, 0.3  # shares of the median atom's energy and worth
_DUPLICATE, _ROUNDING = 0.02, 1e-12  # squared sines; the first is a cosine of 0.99


@dataclass
class LearningState:
    """Atoms of length one, and all that is needed to go on learning them."""

    atoms: np.ndarray
    energies: np.ndarray  # each atom's squared weights, summed with the older ones fading
    scale: float  # samples are divided by it, so that their squares neither overflow nor vanish
    n_seen: int = 0
    n_unchecked: int = 0  # samples seen since wasted atoms were last looked for

    @classmethod
    def start(
        cls, X: Matrix, n_atoms: int, solver: Solver, random: np.random.RandomState
    ) -> "LearningState":
        with serial_blas():
            atoms = first_atoms(X, n_atoms, random, solver.positive)
        values = X.data if sparse.issparse(X) else X
        ends = [end.reduce(values, axis=None, initial=0) for end in (np.fmin, np.fmax)]
        return cls(atoms, np.zeros(n_atoms), float(np.abs(ends).max()) or 1.0)

    def copy(self) -> "LearningState":
        return replace(self, atoms=self.atoms.copy(), energies=self.energies.copy())

    def step(
        self, X: Matrix, solver: Solver, n_threads: int, *, online: bool, explore: bool
    ) -> None:
        """Learn from one batch or, if not `online`, make one pass of K-SVD over all samples."""
        rows = np.divide(as_dense(X), self.scale, dtype=np.float64, order="C")
        with serial_blas():
            codes, residuals = self._code(rows, solver, n_threads)
            self.n_seen += len(rows)
            self.n_unchecked += len(rows)
            self.energies *= (1 - len(rows) / self.n_seen) ** _FORGETTING if online else 0
            self.energies += update_atoms(
                self.atoms,
                residuals,
                codes,
                self.energies,
                n_rounds=1 if online else _POWER_ROUNDS,
                refit=solver.name not in PENALISED_SOLVERS,  # or the penalty would be undone
                positive=solver.positive,
            )
            if not online or self.n_unchecked >= _PATIENCE * len(self.atoms):
                self._renew(rows, codes, residuals, solver.positive, explore)

    def _code(
        self, rows: np.ndarray, solver: Solver, n_threads: int
    ) -> tuple[sparse.csc_array, np.ndarray]:
        """The codes, and their residuals, which are zero where a value is missing."""
        residuals = np.empty_like(rows)
        if solver.name == "lasso" and solver.alpha is not None:
            solver = replace(solver, alpha=solver.alpha / self.scale)

        def work(block: slice) -> sparse.csr_array:
            with silenced():
                codes = code_rows(rows[block], self.atoms, solver, 1)
            left = np.subtract(rows[block], codes @ self.atoms, out=residuals[block])
            left[np.isnan(left)] = 0
            return codes

        # Blocks depend on the shapes alone. Learning would amplify a change in their rounding.
        blocks = split(len(rows), max(_BLOCK_PRODUCTS // self.atoms.size, 256), 1)
        parts = list(map_blocks(work, blocks, n_threads))
        return (parts[0] if len(parts) == 1 else sparse.vstack(parts)).tocsc(), residuals

    def _renew(
        self,
        rows: np.ndarray,
        codes: sparse.csc_array,
        residuals: np.ndarray,
        signed: bool,
        explore: bool,
    ) -> None:
        """Replace dead and duplicate atoms or, to `explore`, spend the weakest on a split."""
        self.n_unchecked = 0
        errors, sizes = np.einsum("ij,ij->i", residuals, residuals), np.nansum(rows**2, axis=1)
        novelty = 1 - likeness_to_stronger(self.atoms, self.energies, signed) ** 2
        worth = self.energies * novelty
        # Spectra are all alike, so atoms must also differ by less than the fit can resolve.
        blur = np.clip(errors.sum() / (sizes.sum() or 1), _ROUNDING, _DUPLICATE)
        wasted = (novelty < blur) | (self.energies <= _DEAD * np.median(self.energies))
        if wasted.any():
            worst = np.argsort(-errors, kind="stable")
            worst = worst[(errors > _ROUNDING * sizes)[worst]]
            new = distinct_directions(rows, worst, wasted.sum(), signed=signed, taken=self.atoms)
            places = np.flatnonzero(wasted)[np.argsort(worth[wasted], kind="stable")[: len(new)]]
            self.atoms[places], self.energies[places] = new, 0
        elif explore and blur > _ROUNDING and worth.min() < _WEAK * np.median(worth):
            parent, offset = best_split(codes, residuals)
            pair = [parent, int(worth.argmin())]
            if pair[0] != pair[1] and offset.any():
                self.atoms[pair] = unit_rows(self.atoms[parent] + np.outer([1, -1], offset))[0]
                self.energies[pair] = self.energies[parent] / 2


def learn(
    X: Matrix,
    n_atoms: int,
    solver: Solver,
    random: np.random.RandomState,
    *,
    method: str,
    n_iter: int,
    batch_size: int,
    n_threads: int,
) -> LearningState:
    """Start from samples, and take `n_iter` batches or passes of K-SVD."""
    online = method == "online"
    if not online and not may_be_dense(X):
        raise InputError(
            f"K-SVD would fill in {X.shape[0]:,} × {X.shape[1]:,} sparse values, and the limit is "
            f"{MAX_DENSE_CELLS:,}; use method='online'."
        )
    training = LearningState.start(X, n_atoms, solver, random)
    batches = islice(_batches(X, batch_size if online else X.shape[0], random), n_iter)
    with serial_blas():
        for turn, batch in enumerate(tracked(batches, "Learning atoms", n_iter)):
            # A split needs a few steps to settle.
            explore = turn < 0.8 * n_iter and (online or turn % 3 == 2)
            training.step(batch, solver, n_threads, online=online, explore=explore)
    return training


def _batches(X: Matrix, size: int, random: np.random.RandomState) -> Iterator[Matrix]:
    """Batches without end, from one shuffle of the rows after another."""
    while True:
        if size >= X.shape[0]:
            yield X
        else:
            order = random.permutation(X.shape[0])
            yield from (X[order[part]] for part in split(len(order), size, 1))
