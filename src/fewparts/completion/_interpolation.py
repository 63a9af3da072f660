"""Straight lines across the gaps, along one axis."""

import math
from collections.abc import Sequence

import numpy as np


def interpolated(
    arrays: Sequence[np.ndarray], is_gap: np.ndarray, places: np.ndarray, axis: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each array at these flat places, and the variance there of a random walk of unit steps.

    Past a fibre's last value it stays level. In a fibre without values the variance is infinite.
    """
    length, stride = is_gap.shape[axis], math.prod(is_gap.shape[axis + 1 :])
    outer, inner = np.divmod(places, stride)
    outer, own = np.divmod(outer, length)
    first = (outer * stride + inner) * length  # of its fibre, with that axis last
    gaps = np.flatnonzero(np.moveaxis(is_gap, axis, -1))
    is_border = np.diff(gaps, prepend=-2, append=-2) != 1
    starts, stops = gaps[is_border[:-1]], gaps[is_border[1:]] + 1
    run = np.searchsorted(starts, first + own, side="right") - 1
    before, after = starts[run] - 1 - first, stops[run] - first
    with np.errstate(divide="ignore"):
        back, ahead = (before >= 0) / (own - before), (after < length) / (after - own)
        variance = 1 / (back + ahead)
    share = back / np.maximum(back + ahead, 1e-30)
    lower, upper = (
        places + (np.clip(end, 0, length - 1) - own) * stride for end in (before, after)
    )
    return [share * x.take(lower) + (1 - share) * x.take(upper) for x in arrays], variance
