"""Four ways to give a block of queries the Gram rows that its sweeps ask for."""

import numpy as np
from scipy import sparse

from fewparts.core.checks import as_dense
from fewparts.core.simd import empty_tiles
from fewparts.sparse._atoms import Atoms, LinearAtoms, Queries
from fewparts.sparse._compiled import state


class GramSource:
    """By itself, it serves a matrix that is stored whole, for which no query ever waits."""

    def __init__(self, form: int, rows: np.ndarray, slots: np.ndarray) -> None:
        nothing = np.empty((0, 0), rows.dtype)
        self.gram = state.Gram(form, rows, slots, nothing, nothing, nothing)

    def serve(self, block: state.Pursuit, statuses: np.ndarray, waiting: np.ndarray) -> None:
        """Provide what the `waiting` queries need for their next sweep."""


class OwnMatrices(GramSource):
    """Each query has the stored matrix of its own few atoms, a row of `nearest`."""

    def __init__(self, atoms: Atoms, nearest: np.ndarray) -> None:
        width = nearest.shape[1]
        rows = empty_tiles(nearest.size, width, atoms.dtype)
        super().__init__(state.STORED, rows, np.arange(width))
        self.gram = self.gram._replace(stride=width)
        for own, matrix in zip(nearest, np.split(rows[:, :width], len(nearest)), strict=True):
            atoms.some(own).write_gram(slice(None), matrix)


class CachedRows(GramSource):
    """Each step computes, in one product, the rows of the atoms that are new to the block."""

    def __init__(self, atoms: Atoms, expected_rows: int) -> None:
        rows = atoms.empty_rows(min(expected_rows, atoms.n_atoms))
        super().__init__(state.CACHED_ROWS, rows, np.full(atoms.n_atoms, -1))
        self.atoms, self.n_cached = atoms, 0

    def serve(self, block: state.Pursuit, statuses: np.ndarray, waiting: np.ndarray) -> None:
        newest = block.chosen[waiting, statuses["stop"][waiting] - 1]
        new = np.unique(newest[self.gram.slots[newest] < 0])
        if not len(new):
            return
        start, stop = self.n_cached, self.n_cached + len(new)
        if stop > len(self.gram.rows):
            rows = self.atoms.empty_rows(min(2 * stop, self.atoms.n_atoms))
            rows[:start] = self.gram.rows[:start]
            self.gram = self.gram._replace(rows=rows)
        self.atoms.write_gram(new, self.gram.rows[start:stop, : self.atoms.n_atoms])
        self.gram.slots[new] = np.arange(start, stop)
        self.n_cached = stop


class FeatureProducts(GramSource):
    """G v is computed as atoms · (v · atoms), so no row is kept and features can be masked."""

    def __init__(self, atoms: LinearAtoms, features: np.ndarray, queries: Queries) -> None:
        n_queries = len(queries.lengths)
        super().__init__(state.FEATURES, atoms.empty_rows(n_queries), np.arange(n_queries))
        self.gram = self.gram._replace(features=features)
        if queries.observed is not None and queries.scales is not None:
            self.gram = self.gram._replace(observed=queries.observed, scales=queries.scales)
        self.atoms = atoms

    def serve(self, block: state.Pursuit, statuses: np.ndarray, waiting: np.ndarray) -> None:
        gram, n_atoms = self.gram, self.atoms.n_atoms
        first, stop = statuses["first"][waiting, None], statuses["stop"][waiting, None]
        places = np.arange(stop.max())
        rows, columns = np.nonzero((first <= places) & (places < stop))
        terms = block.chosen[waiting[rows], columns]
        factors = block.direction[waiting[rows], columns].astype(self.atoms.dtype)
        masked = len(gram.observed) > 0
        if masked:
            factors *= gram.scales[waiting[rows], terms]
        combination = sparse.csr_array((factors, (rows, terms)), shape=(len(waiting), n_atoms))
        vectors = as_dense(combination @ gram.features)
        if masked:
            vectors *= gram.observed[waiting]
        responses = self.atoms.correlate(vectors, out=gram.rows[: len(waiting)])
        if masked:
            responses[:, :n_atoms] *= gram.scales[waiting]
        gram.slots[waiting] = np.arange(len(waiting))
