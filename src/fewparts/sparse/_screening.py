"""The shortcut for plain `omp` and `ols` on many dense rows: the search runs in float32."""

import math

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, reciprocal
from fewparts.core.progress import tracked
from fewparts.core.rows import unit_rows, write_unit_rows
from fewparts.core.simd import TILE_BYTES, empty_tiles
from fewparts.core.threads import map_blocks, serial_blas, split
from fewparts.sparse._atoms import LinearAtoms, is_gram_worth_storing
from fewparts.sparse._compiled.packing import pack_codes
from fewparts.sparse._compiled.refinement import Exact
from fewparts.sparse._compiled.screening import GAUGES, LEFT, PEAK_SPAN, Limits, Team, screen
from fewparts.sparse._solver import SLACK, Solver

_LEAST_PRODUCT = 2**26  # multiplications; less work would not repay the trial, nor compiling
_MOST_NONZERO = 128
_MOST_ROUGH_ATOMS = 512  # with more, float32 input is as fast in the engine
_TEAM, _TEAM_BYTES = 4, 40 * 2**10
_BLOCK_BYTES = 4 * 2**20
_TRIAL_ROWS, _TRIAL_ATOMS = 16, 256
_MOST_CLOSE = 0.05  # the share of choices that may need float64, which costs some ten steps each
_MOST_RIVALS = 64


def screened_codes(
    X: Matrix, atoms: Matrix, solver: Solver, is_exact: bool, n_threads: int
) -> tuple[sparse.csr_array, np.ndarray] | None:
    """The codes, and a mask of the rows that are left to the engine; None if all had better be.

    With `is_exact`, the codes are those of float64. The rows of `X` are complete.
    """
    if not _suits(X, atoms, solver) or not (is_exact or len(atoms) <= _MOST_ROUGH_ATOMS):
        return None
    n_nonzero = solver.bound
    assert n_nonzero is not None
    if not _passes_trial(X, atoms, solver.name, n_nonzero, is_exact):
        return None
    whole = _Screen(X, atoms, solver.name, n_nonzero, is_exact, n_threads)
    size = np.clip(_BLOCK_BYTES // (4 * len(atoms) + 12 * X.shape[1]), 256, 4096)
    blocks = split(len(X), int(size), n_threads)
    list(tracked(map_blocks(whole.code, blocks, n_threads), "Coding", len(blocks)))
    return whole.to_csr(blocks), whole.is_left


def _suits(X: Matrix, atoms: Matrix, solver: Solver) -> bool:
    bound = solver.bound or 0
    return (
        solver.name in ("omp", "ols")
        and solver.tol is None
        and not (solver.positive or sparse.issparse(X) or sparse.issparse(atoms))
        and bound < min(*atoms.shape, _MOST_NONZERO + 1)
        and X.size * len(atoms) >= _LEAST_PRODUCT
        and len(X) * bound < 2**31
        and is_gram_worth_storing(len(atoms), np.float32, len(X), bound)
    )


def _passes_trial(X: Matrix, atoms: Matrix, name: str, n_nonzero: int, is_exact: bool) -> bool:
    """float32 is too coarse for atoms that are much alike, such as faces."""
    rows, some = _evenly(X, _TRIAL_ROWS), _evenly(atoms, max(_TRIAL_ATOMS, 4 * n_nonzero))
    with serial_blas():
        trial = _Screen(rows, some, name, n_nonzero, is_exact, 1)
        n_close = trial.code(slice(0, len(rows)))
    return bool(trial.is_left.sum() <= 1 and n_close <= _MOST_CLOSE * len(rows) * n_nonzero)


def _evenly(rows: np.ndarray, n_rows: int) -> np.ndarray:
    return rows[:: max(len(rows) // n_rows, 1)]


class _Screen:
    """Blocks of rows are coded side by side, each into its own stretch of the result."""

    def __init__(
        self, X: Matrix, atoms: Matrix, name: str, n_nonzero: int, is_exact: bool, n_threads: int
    ) -> None:
        self.X, self.is_exact, self.n_nonzero = X, is_exact, n_nonzero
        self.indices, self.values = (np.empty(len(X) * n_nonzero, t) for t in (np.int32, float))
        self.counts, self.is_left = np.empty(len(X), np.int32), np.empty(len(X), bool)
        rough, self.exact_atoms, lengths = self._unit(atoms)
        self.atoms, self.scales = LinearAtoms(rough), reciprocal(lengths)[None]
        self.gram = self.atoms.whole_gram(n_threads)
        self.limits = Limits(
            least_squares=name == "ols",
            rounding=2.0**-23 * math.sqrt(atoms.shape[1]) if is_exact else 2.0**-23,
            max_growth=1e5 if is_exact else 1e2,
            least_weight=1e-11 if is_exact else 1e-6,
        )

    def code(self, rows: slice) -> int:
        """Returns how many choices were close."""
        rough, unit, lengths = self._unit(self.X[rows])
        k, width = self.n_nonzero, unit.shape[1]
        sizes, chosen = np.empty(len(rough), np.int64), np.empty((len(rough), k), np.int64)
        weights, rivals = np.empty(chosen.shape), np.empty(_MOST_RIVALS, np.int64)
        exact = Exact(unit, self.exact_atoms, SLACK, rivals, *map(np.empty, (width, width, k, k)))
        correlations = self.atoms.correlate(rough)
        n_close = screen(
            correlations, self.gram, exact, self.limits, self._team(), sizes, chosen, weights
        )
        self.is_left[rows] = (sizes == LEFT) & (lengths > 0)
        packed = self.counts[rows], self.indices[rows.start * k :], self.values[rows.start * k :]
        pack_codes(sizes, chosen, weights, lengths, self.scales, *packed)
        return n_close

    def to_csr(self, blocks: list[slice]) -> sparse.csr_array:
        indptr = np.zeros(len(self.X) + 1, np.int32)
        np.cumsum(self.counts, out=indptr[1:])
        for rows in blocks:  # close the gaps that short codes left
            start, stop, first = indptr[rows.start], indptr[rows.stop], rows.start * self.n_nonzero
            for packed in (self.indices, self.values) if start < first else ():
                packed[start:stop] = packed[first : first + stop - start]
        parts = self.values[: indptr[-1]], self.indices[: indptr[-1]], indptr
        return sparse.csr_array(parts, (len(self.X), self.atoms.n_atoms))

    def _unit(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At length one in float32 and, padded, in float64 if that is needed; and the lengths."""
        if not self.is_exact:
            rough, lengths = unit_rows(rows, np.float32)
            return rough, np.empty((0, 0)), lengths
        unit = empty_tiles(len(rows), rows.shape[1], np.float64)
        lengths = write_unit_rows(rows, unit)
        return unit[:, : rows.shape[1]].astype(np.float32), unit, lengths

    def _team(self) -> Team:
        k, width = self.n_nonzero, self.gram.shape[1]
        n = min(max(_TEAM_BYTES // (4 * k * width), 1), _TEAM)
        n_peaks = -(-4 * width // (PEAK_SPAN * TILE_BYTES)) * TILE_BYTES // 4
        return Team(
            responses=empty_tiles(n * k, width, np.float32).reshape(n, k, width),
            outside=empty_tiles(n, width, np.float32),
            peaks=np.zeros((n, n_peaks), np.float32),
            factors=np.empty((n, k), np.float32),
            triangle=np.empty((n, k, k)),
            alongs=np.empty((n, k)),
            growths=np.empty((n, k)),
            gauges=np.empty(n, GAUGES),
        )
