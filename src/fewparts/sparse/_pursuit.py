"""The engine's driver: it cuts queries into blocks, and decides where Gram rows come from."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from fewparts.core.progress import tracked
from fewparts.core.simd import empty_tiles, padded
from fewparts.core.threads import Output, map_blocks, split
from fewparts.sparse._atoms import Atoms, LinearAtoms, Queries, dense_atoms, is_gram_worth_storing
from fewparts.sparse._compiled import state
from fewparts.sparse._compiled.active_set import row_start
from fewparts.sparse._compiled.engine import advance
from fewparts.sparse._compiled.gram import group_gains
from fewparts.sparse._compiled.packing import pack_codes
from fewparts.sparse._gram_sources import CachedRows, FeatureProducts, GramSource, OwnMatrices
from fewparts.sparse._solver import Solver

_TEAM, _TEAM_BYTES = 8, 256 * 2**10  # queries that take steps in turn, and the rows they may use
_STORED_BLOCK_BYTES = 8 * 2**20  # stays in the cache between the product and the pursuit
_FEATURE_BLOCK_CELLS = 2**22
_WAITING_BLOCK_BYTES = 112 * 2**20  # enough queries for a step's product to outweigh its reading


@dataclass(frozen=True)
class Codes:
    """A block's codes, for queries and atoms of unit length."""

    queries: Queries
    gram: state.Gram
    block: state.Pursuit
    sizes: np.ndarray
    phases: np.ndarray
    n_atoms: int
    chosen: np.ndarray  # the block's, by their places among all atoms

    @property
    def imprecise(self) -> np.ndarray:
        """Which queries float32 could not code accurately. Their codes are left empty."""
        return self.phases == state.IMPRECISE

    def to_csr(self, atom_scales: np.ndarray | None = None) -> sparse.csr_array:
        """The codes as they are or, given one over each atom's length, on the caller's scale."""
        n_queries, n_slots = len(self.sizes), int(self.sizes.sum())
        lengths = np.ones(n_queries) if atom_scales is None else self.queries.lengths
        scales = np.ones((1, self.n_atoms)) if atom_scales is None else atom_scales[None]
        if self.queries.scales is not None:
            scales = scales * self.queries.scales
        indptr = np.zeros(n_queries + 1, np.int32)
        indices, values = np.empty(n_slots, np.int32), np.empty(n_slots)
        chosen, weights = self.chosen, self.block.weights
        end = pack_codes(self.sizes, chosen, weights, lengths, scales, indptr[1:], indices, values)
        np.cumsum(indptr, out=indptr)
        return sparse.csr_array((values[:end], indices[:end], indptr), (n_queries, self.n_atoms))

    def gains(self, group_of_atom: np.ndarray, n_groups: int) -> np.ndarray:
        """The share of each query's squared length that each group's weights explain alone."""
        block, gains = self.block, np.zeros((len(self.sizes), n_groups))
        groups = group_of_atom.take(self.chosen, mode="clip")  # past a code's end lies anything
        group_gains(
            self.gram, self.sizes, block.chosen, block.weights, block.targets, groups, gains
        )
        return gains

    def explained(self) -> np.ndarray:
        """Each query's inner product with its reconstruction."""
        used = np.arange(self.block.weights.shape[1]) < self.sizes[:, None]
        return np.einsum(
            "ij,ij->i", np.where(used, self.block.weights, 0), np.where(used, self.block.targets, 0)
        )


def pursue(
    atoms: Atoms,
    solver: Solver,
    n_queries: int,
    make_queries: Callable[[slice], Queries],
    finish: Callable[[Codes], Output],
    *,
    incomplete: bool = False,
    n_nearest: int | None = None,
    n_threads: int = 1,
) -> Iterator[Output]:
    """Code `n_queries` block by block, and yield `finish` of each block's codes in order.

    `make_queries` and `finish` run on the worker threads. `incomplete` says that the queries
    have missing features. With `n_nearest`, a complete query is coded among so many atoms: those
    most correlated with it.
    """
    rule, capacity = solver.rule(atoms), solver.capacity(atoms)
    if n_nearest:
        block_size = max(_STORED_BLOCK_BYTES // (8 * (n_nearest**2 + atoms.n_atoms)), 32)
    else:
        make_source, block_size = _plan(atoms, rule, capacity, n_queries, incomplete, n_threads)
    block_size = min(block_size, max(_FEATURE_BLOCK_CELLS // atoms.dense_width, 32))

    def work(rows: slice) -> tuple[Output, int]:
        queries = make_queries(rows)
        if n_nearest:
            codes = _code_among_nearest(atoms, solver, rule, queries, n_nearest)
        else:
            codes = _code_block(atoms, solver, rule, queries, make_source(queries))
        return finish(codes), int(np.count_nonzero(codes.phases == state.UNFINISHED))

    blocks, n_unfinished = split(n_queries, block_size, n_threads), 0
    for result, unfinished in tracked(map_blocks(work, blocks, n_threads), "Coding", len(blocks)):
        n_unfinished += unfinished
        yield result
    if n_unfinished:
        warnings.warn(
            f"solver={solver.name!r} reached its limit of {capacity} non-zeros, {rule.max_steps} "
            f"steps or float64's precision on {n_unfinished} rows; raise tol or alpha, or set "
            "n_nonzero.",
            RuntimeWarning,
            stacklevel=2,
        )


def _plan(
    atoms: Atoms, rule: state.Rule, capacity: int, n_queries: int, incomplete: bool, n_threads: int
) -> tuple[Callable[[Queries], GramSource], int]:
    """How a block gets its Gram rows, and how many queries it holds."""
    row_bytes = padded(atoms.n_atoms, atoms.dtype) * atoms.dtype.itemsize
    rows_per_query = capacity if rule.bounded else min(capacity, 64)
    worth_storing = is_gram_worth_storing(atoms.n_atoms, atoms.dtype, n_queries, rows_per_query)
    if not incomplete and (atoms.gram is not None or worth_storing):
        stored = GramSource(state.STORED, atoms.whole_gram(n_threads), np.arange(atoms.n_atoms))
        return lambda _: stored, int(np.clip(_STORED_BLOCK_BYTES // row_bytes, 128, 2048))

    small_bytes = 8 * (_basis_size(rule, capacity) + 10 * capacity)
    if isinstance(atoms, LinearAtoms) and (incomplete or not sparse.issparse(atoms.features)):
        features = dense_atoms(atoms)
        query_bytes = small_bytes + (5 if incomplete else 3) * row_bytes + 24 * features.shape[1]
        block_size = min(_WAITING_BLOCK_BYTES // query_bytes, 256)
        return lambda queries: FeatureProducts(atoms, features, queries), block_size
    query_bytes = small_bytes + (rows_per_query + 2) * row_bytes
    block_size = min(_WAITING_BLOCK_BYTES // query_bytes, 256)
    return lambda queries: CachedRows(atoms, len(queries.lengths) * rows_per_query), block_size


def _basis_size(rule: state.Rule, capacity: int) -> int:
    return 0 if rule.choice == state.MATCHING else row_start(capacity)


def _code_among_nearest(
    atoms: Atoms, solver: Solver, rule: state.Rule, queries: Queries, n_nearest: int
) -> Codes:
    remoteness = -np.abs(queries.correlations[:, : atoms.n_atoms])  # a barred atom's NaN sorts last
    nearest = np.sort(np.argpartition(remoteness, n_nearest - 1)[:, :n_nearest])
    own = empty_tiles(len(nearest), n_nearest, atoms.dtype)
    own[:, :n_nearest] = np.take_along_axis(queries.correlations, nearest, axis=1)
    source = OwnMatrices(atoms, nearest)
    codes = _code_block(atoms, solver, rule, replace(queries, correlations=own), source)
    return replace(codes, chosen=np.take_along_axis(nearest, codes.chosen % n_nearest, axis=1))


def _code_block(
    atoms: Atoms, solver: Solver, rule: state.Rule, queries: Queries, source: GramSource
) -> Codes:
    n_queries, capacity = len(queries.lengths), solver.capacity(atoms)
    n_scratch = n_queries
    if source.gram.form == state.STORED:  # as many as keep their Gram rows in the cache together
        n_scratch = min(max(_TEAM_BYTES // (capacity * source.gram.rows.strides[0]), 1), _TEAM)

    def small(dtype: DTypeLike = np.float64) -> np.ndarray:
        # Aligned rows share no cache line with another thread's.
        rows = empty_tiles(n_scratch, padded(capacity, np.float64), dtype)
        rows.fill(0)
        return rows

    block = state.Pursuit(
        correlations=queries.correlations,
        chosen=np.empty((n_queries, capacity), np.int64),
        weights=np.empty((n_queries, capacity)),
        targets=np.empty((n_queries, capacity)),
        second=empty_tiles(n_scratch, queries.correlations.shape[1], atoms.dtype),
        fit=small(),
        slope=small(),
        signs=small(),
        basis=empty_tiles(n_scratch, _basis_size(rule, capacity), np.float64),
        direction=small(),
        cross=small(),
        parts=small(),
        factors=small(atoms.dtype),
        sources=small(np.int64),
    )
    statuses = np.zeros(n_queries, state.STATUS)
    statuses["penalty"] = solver.penalties(queries.lengths)
    while True:
        advance(block, statuses, rule, source.gram)
        waiting = np.flatnonzero(statuses["phase"] == state.WAITING)
        if not len(waiting):
            break
        source.serve(block, statuses, waiting)
    phases = statuses["phase"].copy()
    sizes = np.where(phases == state.IMPRECISE, 0, statuses["size"])
    return Codes(queries, source.gram, block, sizes, phases, atoms.n_atoms, block.chosen)
