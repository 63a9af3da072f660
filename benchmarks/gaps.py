"""`fill` against what a practitioner would reach for, and the cost of gaps in `decompose`."""

import time

import numpy as np
from scipy import ndimage

from benchmarks.compression import array
from benchmarks.harness import SEEDS, Rows, race
from benchmarks.tridiagonal import photograph
from fewparts import fill, jobs, rmad, tmempr


def _scattered(shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(SEEDS[0]).random(shape) < 0.3


def _clouds(shape: tuple[int, ...]) -> np.ndarray:
    field = ndimage.gaussian_filter(np.random.default_rng(SEEDS[0]).normal(size=shape), (0, 4, 4))
    return field > np.quantile(field, 0.7)


def _iterative_pca(holed: np.ndarray, truth: np.ndarray) -> float:
    """Its rank grows to 30. It is given the truth to choose the rank and the axis by."""
    least = np.inf
    for axis in range(holed.ndim):
        matrix, wanted = (
            np.moveaxis(x, axis, -1).reshape(-1, x.shape[axis]) for x in (holed, truth)
        )
        gaps = np.isnan(matrix)
        matrix = np.where(gaps, np.nanmean(matrix), matrix)
        for rank in np.repeat(np.arange(1, min(31, matrix.shape[1])), 4):
            centred = matrix - (means := matrix.mean(axis=0))
            axes = np.linalg.eigh(centred.T @ centred)[1][:, -rank:]
            np.copyto(matrix, centred @ axes @ axes.T + means, where=gaps)
            least = min(least, _rms((matrix - wanted)[gaps]))
    return least


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def filling() -> Rows:
    for name, X, gaps_in in (
        ("Jasper, 30% at random", array("Jasper"), _scattered),
        ("Air temperatures, 30% under clouds", array("air"), _clouds),
        ("The video, 30% under clouds", array("video"), _clouds),
        ("Kinetic, 30% at random", array("kinetic")[:16], _scattered),
        ("chelsea, 30% at random", photograph("chelsea"), _scattered),
    ):
        X = fill(X).to_array()
        holed, start = np.where(gaps := gaps_in(X.shape), np.nan, X), time.perf_counter()
        filled, seconds = fill(holed), time.perf_counter() - start
        ours = f"{_rms((filled.to_array() - X)[gaps]):.3g}; {filled.held_out_error:.3g}"
        detail = f"iterative PCA {_iterative_pca(holed, X):.3g}; {seconds:.1f} s; {filled.method}"
        yield f"{name}: RMSE in the gaps; held out", ours, detail
    X = np.einsum("ir,jr,kr", *(np.random.default_rng(n).normal(size=(n, 3)) for n in (30, 40, 50)))
    holed = np.where(gaps := _scattered(X.shape), np.nan, X)
    for method in (rmad, tmempr):
        error = _rms((method(holed, rank=10).to_array() - X)[gaps]) / _rms(X[gaps])
        yield (
            f"Rank 3 with 30% gaps: error there of `{method.__name__}` at rank 10",
            f"{error:.0e}",
            "",
        )
    X = array("Dorrit")
    timing = race(lambda: jobs.decompose(np.nan_to_num(X)), lambda: jobs.decompose(X), 3)
    yield "`decompose` on Dorrit, over the same with its NaN set to 0", *timing.cells()
