"""Filling the gaps of a table before it is mapped, as means would understate every correlation.

This is regularised iterative PCA (Josse and Husson 2012), with one step of subspace iteration a
round. Its rank is the one that best predicts some values that are hidden for the purpose.
A component that fills gaps gains variance by it, even if it is noise. So a table of noise keeps its
means, and no more components may count as clear than there is evidence for without the filling.
"""

import numpy as np
from scipy import linalg

from fewparts.core.progress import tracked
from fewparts.maps._noise import is_noise
from fewparts.maps._scaled import ScaledTable
from fewparts.maps._solvers import leading_axes

# More would choose more finely, at a fit each.
_RANKS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 48)
_HIDDEN_SHARE, _MOST_HIDDEN = 0.1, 20_000  # more give a surer test of a poorer fit
_PATIENCE = 3  # ranks without a gain; fewer save time, but may stop on a plateau
_SURE = 2.5  # standard errors of a gain in prediction; luck gives so many 0.6% of the time
_TRIAL, _FINAL = (20, 1e-2), (200, 1e-5)  # the most rounds, and the relative change that ends them


def fill_missing(Z: ScaledTable, scaling: str) -> tuple[np.ndarray, int]:
    """Fill Z's gaps and centre it again.

    Returns by how much its columns have moved, and the most components that may count as clear.
    """
    values, gaps = Z.values, np.flatnonzero(Z.missing)
    if is_noise(Z, scaling):
        return np.zeros(Z.shape[1]), 0
    spectrum, axes = leading_axes(Z, _RANKS[-1], np.vdot(values, values))
    n_varying, n_rows = (int(values.any(axis=axis).sum()) for axis in (0, 1))
    n_clear = spectrum.largest(min(n_varying, n_rows - 1)).n_clear(max(n_varying, n_rows))
    axes, n_sure = _best_axes(values.copy(), Z.missing, axes[: max(min(Z.shape) - 1, 1)])
    return _iterate(values, gaps, axes, *_FINAL)[1], max(n_clear, n_sure, 1)


def _best_axes(
    values: np.ndarray, missing: np.ndarray, candidates: np.ndarray
) -> tuple[np.ndarray, int]:
    """Also the highest rank whose gain is too large to be luck."""
    drawn = np.random.default_rng(0).choice(
        values.size, min(int(_HIDDEN_SHARE * values.size), _MOST_HIDDEN), replace=False
    )
    hidden = drawn[~missing.take(drawn)]
    gaps, truth = np.append(np.flatnonzero(missing), hidden), values.take(hidden)
    values.put(hidden, 0)
    axes, best, least = candidates[:0], candidates[:1], np.square(truth)
    n_worse = n_sure = 0
    for rank in tracked(_RANKS, "Filling gaps", len(_RANKS)):
        if len(axes) < len(candidates) and n_worse < _PATIENCE:
            axes = np.vstack([axes, candidates[len(axes) : rank]])
            axes, shift = _iterate(values, gaps, axes, *_TRIAL)
            truth -= shift[hidden % len(shift)]
            errors, n_worse = np.square(values.take(hidden) - truth), n_worse + 1
            if (gains := least - errors).sum() > 0.02 * least.sum():
                best, least, n_worse = axes, errors, 0
                if gains.sum() > _SURE * linalg.norm(gains - gains.mean()):
                    n_sure = len(axes)
            if errors.sum() < 1e-3 * truth @ truth:  # further gains would only be more rounds
                n_worse = _PATIENCE
    return best, n_sure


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
