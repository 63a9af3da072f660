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
_SETTLED = 1e-3  # a last round's change, over the error


def fill_missing(Z: ScaledTable, scaling: str) -> tuple[np.ndarray, int]:
    """Fill Z's gaps and centre it again.

    Returns by how much its columns have moved, and the most components that may count as clear.
    """
    values, gaps = Z.values, np.flatnonzero(Z.missing)
    if is_noise(Z, scaling):
        return np.zeros(Z.shape[1]), 0
    spectrum, _ = leading_axes(Z, _MOST_CLEAR, np.vdot(values, values))
    n_varying, n_rows = (int(values.any(axis=axis).sum()) for axis in (0, 1))
    n_clear = spectrum.largest(min(n_varying, n_rows - 1)).n_clear(max(n_varying, n_rows))
    best = climb(
        LowRank(Z.shape, 1), values, gaps, hidden_like(Z.missing, np.random.default_rng(0)), {}
    )
    finish(best._replace(size=max(best.size, 1)), values, gaps, _SETTLED)
    values -= (shift := values.mean(axis=0))
    return shift, max(n_clear, best.sure_size, 1)
