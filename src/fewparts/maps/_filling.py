"""Filling the gaps of a table before it is mapped, as means would understate every correlation.

This is regularised iterative PCA (Josse and Husson 2012), with one step of subspace iteration a
round. Its rank is the one that best predicts some values that are hidden for the purpose.
"""

import numpy as np
from scipy import linalg

from fewparts.core.progress import tracked
from fewparts.maps._scaled import ScaledTable
from fewparts.maps._solvers import leading_axes

_RANKS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_HIDDEN_SHARE, _MOST_HIDDEN = 0.1, 20_000
_TRIAL, _FINAL = (20, 1e-2), (200, 1e-5)  # the most rounds, and the relative change that ends them


def fill_missing(Z: ScaledTable) -> np.ndarray:
    """Fill Z's gaps and centre it again, and return by how much its columns have moved."""
    values, gaps = Z.values, np.flatnonzero(Z.missing)
    axes = leading_axes(Z, _RANKS[-1], np.vdot(values, values))[1]
    axes = _best_axes(values.copy(), Z.missing, axes[: max(min(Z.shape) - 1, 1)])
    return _iterate(values, gaps, axes, *_FINAL)[1]


def _best_axes(values: np.ndarray, missing: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    drawn = np.random.default_rng(0).choice(
        values.size, min(int(_HIDDEN_SHARE * values.size), _MOST_HIDDEN), replace=False
    )
    hidden = drawn[~missing.take(drawn)]
    gaps, truth = np.append(np.flatnonzero(missing), hidden), values.take(hidden)
    values.put(hidden, 0)
    axes, best, least, n_worse = candidates[:0], candidates[:1], np.inf, 0
    for rank in tracked(_RANKS, "Filling gaps", len(_RANKS)):
        if len(axes) < len(candidates) and n_worse < 2:
            axes = np.vstack([axes, candidates[len(axes) : rank]])
            axes, shift = _iterate(values, gaps, axes, *_TRIAL)
            truth -= shift[hidden % len(shift)]
            error, n_worse = linalg.norm(values.take(hidden) - truth), n_worse + 1
            if error < 0.99 * least:
                best, least, n_worse = axes, error, 0
            if error < 0.03 * linalg.norm(truth):  # further gains would only be more rounds
                n_worse = 2
    return best


def _iterate(
    values: np.ndarray, gaps: np.ndarray, axes: np.ndarray, n_rounds: int, settled: float
) -> tuple[np.ndarray, np.ndarray]:
    """Work on `values` in place, and return the axes and the columns' shift."""
    n_left = max(min(len(values) - 1, values.shape[1]) - len(axes), 1)
    shift = np.zeros(values.shape[1])
    for _ in range(n_rounds):
        left = np.linalg.qr(values @ axes.T)[0]
        right, singular, turn = np.linalg.svd(values.T @ left, full_matrices=False)
        noise = max(np.vdot(values, values) - singular @ singular, 0) / n_left
        shrunk, axes = np.maximum(singular - noise / np.maximum(singular, 1e-150), 0), right.T
        filled = ((left @ turn.T * shrunk) @ axes).take(gaps)
        change = np.linalg.norm(filled - values.take(gaps))
        values.put(gaps, filled)
        mean = values.mean(axis=0)
        values -= mean
        shift += mean
        if change <= settled * np.linalg.norm(filled):
            break
    return axes, shift
