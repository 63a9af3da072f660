"""What carries an array, and each method's error for its size beside truncated SVD."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.checks import check_choice
from fewparts.core.progress import tracked
from fewparts.multiway._checks import Sliceable, check_axes
from fewparts.multiway._fill import Filled
from fewparts.multiway.products import (
    EMPRDecomposition,
    empr,
    gap_errors_of,
    hdmr,
    rmad,
    small_scale_empr,
)
from fewparts.multiway.tridiagonal import tmempr

_SUPPORTS = {"hdmr": "constant", "empr": "averaged", "r-empr": "rmad", "optimized": "optimized"}
METHODS = (*_SUPPORTS, "small-scale", "tmempr", "refined")
#: Optimising reads the array some hundreds of times.
QUICK_METHODS = tuple(name for name in METHODS if name != "optimized")
_BLOCKS = (64, 32, 16, 8, 4)
_RANKS = (1, 2, 4, 8, 16, 32, 64)


class TermShare(NamedTuple):
    """One term's share of the variance by HDMR, and of the sum of squares by averaged EMPR."""

    axes: tuple[int, ...]
    variance: float
    energy: float


class Breakdown(NamedTuple):
    #: The constant, then the axes and interactions by falling share of the variance.
    parts: list[TermShare]
    #: The shares of all higher orders.
    other_variance: float
    other_energy: float
    notes: tuple[str, ...]
    has_higher_orders: bool
    hdmr: EMPRDecomposition


class Trial(NamedTuple):
    method: str
    setting: str
    n_values: int
    error: float
    #: That of the highest rank that stores no more values; None if rank 1 stores more.
    svd_error: float | None
    #: If the array has gaps, the root mean square error to expect in them.
    held_out_error: float | None = None


def break_down(X: Sliceable, *, order: int) -> Breakdown:
    """The share of each axis, and of each interaction of up to `order` axes."""
    additive, enhanced = hdmr(X, order=order), empr(X, order=order)
    sobol = additive.sobol_indices
    constant, *others = (TermShare(u, sobol.get(u, 0.0), e) for u, e in enhanced.shares.items())
    others = [part for part in others if all(X.shape[axis] > 1 for axis in part.axes)]
    varies = any(sobol.values()) or additive.relative_error > 1e-14
    return Breakdown(
        [constant, *sorted(others, key=lambda part: -part.variance)],
        max(1 - sum(sobol.values()), 0.0) if varies else 0.0,
        enhanced.remaining_share,
        enhanced.notes,
        order < sum(length > 1 for length in X.shape),
        additive,
    )


def compare(
    X: Sliceable,
    *,
    order: int,
    row_axes: Sequence[int],
    methods: Sequence[str] = QUICK_METHODS,
    with_svd: bool = True,
) -> list[Trial]:
    """Each method at several sizes, then SVD of the unfolding that TMEMPR also uses."""
    for method in methods:
        check_choice(method, "method", METHODS)
    rows = check_axes(row_axes, X.ndim, "row_axes")
    n_rows = math.prod(X.shape[axis] for axis in rows)
    per_rank = n_rows + X.size // n_rows
    ranks = [rank for rank in _RANKS if rank == 1 or rank * per_rank <= X.size / 2]
    runs = [
        (method, *run)
        for method in dict.fromkeys(methods)
        for run in _runs(method, X.shape, order, rows, ranks)
    ]
    found = []
    for method, setting, run in tracked(runs, "Decomposing", len(runs)):
        result = run(X)
        found.append(
            Trial(
                method, setting, result.n_values, result.relative_error, None, result.held_out_error
            )
        )
    if not with_svd:
        return found
    found_ranks = {trial.n_values // per_rank for trial in found}
    errors = _svd_errors(X, rows, sorted({*ranks, *found_ranks} - {0}))
    found += [
        Trial("svd", f"rank {r}", r * per_rank, errors[r][0], None, errors[r][1]) for r in ranks
    ]
    return [x._replace(svd_error=errors.get(x.n_values // per_rank, [None])[0]) for x in found]


def repeat(trial: Trial, X: Sliceable, row_axes: Sequence[int]) -> Any:
    """The decomposition behind one of the trials of `compare`, other than SVD's."""
    return dict(_runs(trial.method, X.shape, X.ndim, tuple(row_axes), _RANKS))[trial.setting](X)


def _runs(
    method: str, shape: tuple[int, ...], order: int, rows: tuple[int, ...], ranks: Sequence[int]
) -> Iterator[tuple[str, Callable[[np.ndarray], Any]]]:
    if method in _SUPPORTS:
        n_long = sum(length > 1 for length in shape)
        for each in range(min(order, max(n_long - 1, 0)) + 1):  # the full order saves nothing
            yield f"order {each}", partial(empr, order=each, supports=_SUPPORTS[method])
    elif method == "small-scale":
        for side in (side for side in _BLOCKS if side < max(shape)):
            yield f"block {side}", partial(small_scale_empr, block=side)
    else:
        refine = method == "refined"
        for rank in ranks:
            yield f"rank {rank}", partial(tmempr, rank=rank, row_axes=rows, refine=refine)


def _svd_errors(
    X: Sliceable, rows: tuple[int, ...], ranks: Sequence[int]
) -> dict[int, tuple[float, float | None]]:
    """The relative error at each rank, and any held-out one."""
    split = rmad(X, rank=max(ranks), row_axes=rows)
    if isinstance(X, Filled):
        cuts = {
            rank: replace(split, left=split.left[:rank], right=split.right[:rank]) for rank in ranks
        }
        return {rank: gap_errors_of(X, cut.slab)[:2] for rank, cut in cuts.items()}
    return {r: (math.sqrt(split.shares[r:].sum() + split.relative_error**2), None) for r in ranks}
