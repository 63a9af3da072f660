"""One dictionary per class, and what each of them leaves of a query."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from fewparts.classify._evidence import Evidence, shown_parts
from fewparts.core.checks import Matrix, as_dense, incomplete_rows
from fewparts.core.progress import silenced, tracked
from fewparts.core.rows import unit_rows
from fewparts.core.threads import map_blocks, serial_blas, split
from fewparts.preprocessing import Scaling
from fewparts.sparse import Codes, LinearAtoms, Queries, Solver, pursue

_BLOCK_CELLS = 2**20
_EXACT = 1e-12  # smaller squared residuals are rounding, which must not choose the class


@dataclass(frozen=True)
class ClassDictionaries:
    """Atoms of length one, among the scaled samples and in the order of their classes."""

    scaling: Scaling
    atoms: np.ndarray
    sizes: np.ndarray  # how many atoms each class has; perhaps none
    solver: Solver

    @property
    def class_of_atom(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def weigh(self, X: Matrix, n_threads: int, n_parts: int = 0) -> Evidence:
        """Evidence on unscaled rows, with the `n_parts` largest weights of the best class."""
        gaps, ends = incomplete_rows(X, "X"), np.cumsum([0, *self.sizes])
        dictionaries = [LinearAtoms(self.atoms[start:stop]) for start, stop in pairwise(ends)]
        size = int(np.clip(_BLOCK_CELLS // X.shape[1], 32, 1024))
        blocks = [
            rows[part]
            for rows in (np.flatnonzero(~gaps), np.flatnonzero(gaps))
            if len(rows)
            for part in split(len(rows), size, 1)
        ]

        def work(rows: np.ndarray) -> Evidence:
            with silenced():
                return self._weigh_block(X[rows], dictionaries, gaps[rows[0]], n_parts)

        with serial_blas():
            parts = list(tracked(map_blocks(work, blocks, n_threads), "Coding", len(blocks)))
        return Evidence.join(parts).take(np.argsort(np.concatenate(blocks)))

    def _weigh_block(
        self, X: Matrix, dictionaries: list[LinearAtoms], incomplete: bool, n_parts: int
    ) -> Evidence:
        n_queries, n_features = X.shape
        n_observed = np.full(n_queries, n_features)
        if incomplete:
            X = as_dense(X)
            n_observed -= np.isnan(X).sum(axis=1)
            scaled = np.where(n_observed[:, None] > 0, self.scaling.apply(X), 0)  # not the anchor
        else:
            scaled, _ = unit_rows(self.scaling.apply(X))
        distances, codes = np.ones((n_queries, len(dictionaries))), []
        for label, atoms in enumerate(dictionaries):
            if atoms.n_atoms:
                gains, weights = self._code(scaled, atoms, incomplete, n_parts > 0)
                distances[:, label] = np.where(1 - gains > _EXACT, 1 - gains, 0)
                codes.append(weights)
        parts = self._parts(codes, distances, n_parts) if n_parts else ()
        observed = n_observed / n_features
        freedom = self._freedom(n_observed, n_features)
        return Evidence(distances, np.ones(n_queries), observed, freedom, *parts)

    def _code(
        self, rows: Matrix, atoms: LinearAtoms, incomplete: bool, keep_weights: bool
    ) -> tuple[np.ndarray, sparse.csr_array | None]:
        """The share of each row's squared length that these atoms explain, and their weights."""

        def make_queries(block: slice) -> Queries:
            part = rows[block]
            ones = np.ones(part.shape[0])
            if incomplete:
                return replace(atoms.incomplete_queries(part), lengths=ones)
            return Queries(atoms.correlate(part), ones, part)

        def finish(codes: Codes) -> tuple[np.ndarray, sparse.csr_array | None]:
            gains = codes.gains(np.zeros(atoms.n_atoms, np.int64), 1)[:, 0]
            return gains, codes.to_csr() if keep_weights else None

        blocks = pursue(
            atoms, self.solver, rows.shape[0], make_queries, finish, incomplete=incomplete
        )
        gains, weights = zip(*blocks, strict=True)
        return np.concatenate(gains), sparse.vstack(weights, "csr") if keep_weights else None

    def _parts(
        self, codes: list[Matrix], distances: np.ndarray, n_parts: int
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """Each class has a code of its own, and only the predicted one's is shown."""
        joined = sparse.hstack([*codes, sparse.csr_array((len(distances), 0))], format="csr")
        _, rival_atoms = shown_parts(joined, self.class_of_atom, distances, 0)
        best = np.repeat(distances.argmin(axis=1), np.diff(joined.indptr))
        joined.data *= self.class_of_atom[joined.indices] == best
        joined.eliminate_zeros()
        return shown_parts(joined, self.class_of_atom, distances, n_parts)[0], rival_atoms

    def _freedom(self, n_observed: np.ndarray, n_features: int) -> np.ndarray:
        """A code of k atoms leaves m features 1 - k/m of their misfit; a complete row has one."""
        n_used = min(self.solver.n_nonzero or 0, self.sizes.max(), n_features - 1)
        left = np.maximum(n_observed - n_used, 0) / np.maximum(n_observed, 1)
        return left / ((n_features - n_used) / n_features)
