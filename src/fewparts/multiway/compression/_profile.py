"""Cheap forecasts of the error and the bits of coefficients at any step.

They choose a plan, start the search and divide a budget among tiles. No guarantee rests on them.
"""

import math
from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewparts.multiway.compression._compiled.trellis import BIT_PRICE
from fewparts.multiway.compression._format.axes import to_wavelets
from fewparts.multiway.compression._search import GREATEST_STEP, LEAST_STEP, Limit

#: Contexts make a coefficient's cost depend on its neighbours, so sizes are those of short runs.
_RUN, _MOST_RUNS = 8, 2**15
#: Alike in every octave, so that an offset, which changes a tile's exponent, changes nothing else.
_STEPS = np.exp2(np.arange(math.log2(LEAST_STEP), math.log2(GREATEST_STEP), 1 / 256))


def costs_of(squares: np.ndarray) -> np.ndarray:
    """The bits of coefficients with these squares in steps, plus their errors at a bit's price."""
    return 0.5 * np.log2(1 + 4 * squares) + 2.7 * squares / (squares + 0.3)


class Profile(NamedTuple):
    """How many coefficients lie in runs of about each size, and the energy that they leave out."""

    sizes: np.ndarray
    counts: np.ndarray
    left_out: float = 0.0

    @classmethod
    def of(cls, arrays: Sequence[np.ndarray], left_out: float = 0.0) -> "Profile":
        counts = np.zeros(2**11)
        for array in arrays:
            length = min(_RUN, array.size)
            runs = array.ravel("K")[: array.size // length * length].reshape(-1, length)
            stride = len(runs) // _MOST_RUNS + 1
            while math.gcd(stride, array.size) > 1:  # or it would meet the same columns
                stride += 1
            sample = runs[::stride].astype(np.float32)
            sizes = np.sqrt(np.square(sample) @ np.full(length, 1 / length, np.float32))
            counts += (
                stride * length * np.bincount(sizes.view(np.int32) >> 20, minlength=len(counts))
            )
        eighths = np.flatnonzero(counts)  # of an octave, by a float's leading bits
        sizes = ((eighths << 20) + 2**19).astype(np.int32).view(np.float32)
        return cls(sizes.astype(np.float64), counts[eighths], left_out)

    @classmethod
    def of_values(cls, values: np.ndarray) -> "Profile":
        """In wavelets, for want of a plan. `values` may be overwritten."""
        for axis in range(values.ndim):
            values = to_wavelets(values, [axis])
        return cls.of([values])

    def rescaled(self, exponent: int) -> "Profile":
        return Profile(
            np.ldexp(self.sizes, exponent), self.counts, math.ldexp(self.left_out, 2 * exponent)
        )

    def cost(self, step: float) -> float:
        return (
            float(self.counts @ costs_of((self.sizes / step) ** 2))
            + self.left_out / step**2 / BIT_PRICE
        )

    def use(self, step: float, on_bytes: bool) -> float:
        """The bytes or the squared error, by curves that were fitted to what the coder does."""
        squares = (self.sizes / step) ** 2
        if on_bytes:
            return float(self.counts @ np.log2(1 + 31 * squares**3 / (squares**2 + 0.02))) / 16
        return float(self.counts @ np.minimum(1.05 * squares, 0.059)) * step**2 + self.left_out


def common_step(profiles: Sequence[Profile], limit: Limit) -> float:
    """The step at which the tiles are forecast to use up the limit between them."""

    def is_coarse(step: float) -> bool:
        exceeds = sum(profile.use(step, limit.on_bytes) for profile in profiles) > limit.amount
        return exceeds != limit.on_bytes

    return float(_STEPS[bisect(_STEPS, False, hi=len(_STEPS) - 1, key=is_coarse)])
