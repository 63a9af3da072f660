"""Filling the gaps of a table before it is mapped, as means would understate every correlation.

A component that fills gaps gains variance by it, even if it is noise. So a table of noise keeps its
means, and no more components may count as clear than there is evidence for without the filling.
"""

import numpy as np

from fewparts.completion import LowRank, climb, finish, hidden_like
from fewparts.maps._noise import is_noise
from fewparts.maps._scaled import ScaledTable
from fewparts.maps._solvers import leading_axes

_MOST_CLEAR = 48
_ENOUGH_CELLS, _ENOUGH_FOR_A_COLUMN = 2**19, 50
_SETTLED = 1e-3  # a last round's change, over the error; among many rows, the rest averages out


def fill_missing(Z: ScaledTable, scaling: str) -> tuple[np.ndarray, int]:
    """Fill Z's gaps and centre it again.

    Returns by how much its columns have moved, and the most components that may count as clear.
    """
    values, some, random = Z.values, _enough_rows(Z), np.random.default_rng(0)
    if is_noise(some, scaling) and (some is Z or is_noise(Z, scaling)):
        return np.zeros(Z.shape[1]), 0
    spectrum, _ = leading_axes(Z, _MOST_CLEAR, np.vdot(values, values))
    n_varying, n_rows = (int(values.any(axis=axis).sum()) for axis in (0, 1))
    n_clear = spectrum.largest(min(n_varying, n_rows - 1)).n_clear(max(n_varying, n_rows))
    hidden, gaps = hidden_like(some.missing, random), np.flatnonzero(Z.missing)
    best = climb(LowRank(Z.shape, 1), some.values, np.flatnonzero(some.missing), hidden, {})
    guesses, settled = (best.guesses, _SETTLED) if some is Z else (0.0 * gaps, 20 * _SETTLED)
    finish(best._replace(size=max(best.size, 1), guesses=guesses), values, gaps, settled)
    values -= (shift := values.mean(axis=0))
    return shift, max(n_clear, best.sure_size, 1)


def _enough_rows(Z: ScaledTable) -> ScaledTable:
    """To choose a rank on, with a gap among them."""
    n_rows = max(_ENOUGH_CELLS // Z.shape[1], _ENOUGH_FOR_A_COLUMN * Z.shape[1])
    if Z.shape[0] < 2 * n_rows:
        return Z
    drawn = np.random.default_rng(0).choice(Z.shape[0], n_rows, replace=False)
    rows = np.union1d(drawn, Z.missing.argmax() // Z.shape[1])
    return ScaledTable(np.where(Z.missing[rows], np.nan, Z.values[rows]))
