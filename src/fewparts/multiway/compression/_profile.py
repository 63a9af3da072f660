"""A cheap forecast of a tile's error and bytes at any step, from its cosine coefficients.

It only starts the search and divides a budget among tiles, so no guarantee rests on it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from fewparts.multiway.compression._cutting import bits_of
from fewparts.multiway.compression._search import GREATEST_STEP, LEAST_STEP, Limit

_SIZES = np.exp2(np.arange(-60, 14, 0.25))


class Profile(NamedTuple):
    """How many coefficients there are of about each size."""

    sizes: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Profile":
        """This overwrites `values`."""
        sizes = fft.dctn(values, norm="ortho", overwrite_x=True)
        counts, _ = np.histogram(np.abs(sizes, out=sizes), _SIZES)
        return cls(np.sqrt(_SIZES[1:] * _SIZES[:-1]), counts)

    def rescaled(self, exponent: int) -> "Profile":
        return Profile(np.ldexp(self.sizes, exponent), self.counts)

    def use(self, step: float, on_bytes: bool) -> float:
        kept = self.sizes > 0.7 * step
        if on_bytes:
            return float(self.counts @ (kept * bits_of(np.ceil(self.sizes / step)))) / 8
        return float(self.counts @ np.where(kept, step**2 / 10, self.sizes**2))


def common_step(profiles: Sequence[Profile], limit: Limit) -> float:
    """The step at which the tiles are forecast to use up the limit between them."""
    low, high = LEAST_STEP, GREATEST_STEP
    for _ in range(12):
        step = math.sqrt(low * high)
        exceeds = sum(profile.use(step, limit.on_bytes) for profile in profiles) > limit.amount
        low, high = (step, high) if exceeds == limit.on_bytes else (low, step)
    return step
