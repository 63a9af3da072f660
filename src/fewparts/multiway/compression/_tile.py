"""A tile in memory, and how far a model or a restored copy is from it."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewparts.multiway._powers import times_power
from fewparts.multiway.compression._format.packing import Packing
from fewparts.multiway.compression._format.tiles import Rounding, TileModel, model_tile, squeezed

#: Another machine's sums may differ by this share of the largest value: 512 rounding errors.
SLACK = 2.0**-43
_PIECE = 2**15


class TileStats(NamedTuple):
    """Of the observed values, over 2 to the power `exponent`."""

    n_observed: int
    exponent: int
    mean: float
    scatter: float  # the sum of squares about the mean

    @property
    def energy(self) -> float:
        return self.scatter + self.n_observed * self.mean**2

    def rescaled(self, exponent: int) -> "TileStats":
        shift = self.exponent - exponent
        mean, scatter = math.ldexp(self.mean, shift), math.ldexp(self.scatter, 2 * shift)
        return TileStats(self.n_observed, exponent, mean, scatter)


class Tile:
    """Errors and models are in units of 2 to the power `exponent`, which bounds the values."""

    def __init__(self, values: np.ndarray, packing: Packing | None = None) -> None:
        self.packing = packing
        native = values.dtype.newbyteorder("=")
        self.values = np.ascontiguousarray(values, native).reshape(squeezed(values.shape))
        gaps = self.values != self.values
        self.gaps = gaps if gaps.any() else None
        ends = np.fmin.reduce(self.values, None), np.fmax.reduce(self.values, None)
        bounds = np.nan_to_num(np.array(ends, native))
        peak = float(np.abs(bounds.astype(np.float64)).max())
        self.exponent = math.frexp(peak or math.ulp(0))[1]
        self.rounding = Rounding(self.exponent, bounds)

    @cached_property
    def stats(self) -> TileStats:
        # Measured from the least value, since floats cannot tell large integers apart.
        low = self.rounding.bounds[:1]
        count = self.values.size - (0 if self.gaps is None else int(self.gaps.sum()))
        heights = np.concatenate([self._distances(low, piece) for piece in _pieces(self.values)])
        height = float(np.nansum(heights)) / max(count, 1)
        scatter = sum(_sum_of_squares(piece - height) for piece in _pieces(heights))
        return TileStats(count, self.exponent, float(self._scaled(low)[0]) + height, scatter)

    def scaled(self) -> np.ndarray:
        """In float64, with the mean in any gaps."""
        return np.nan_to_num(self._scaled(self.values), nan=self.stats.mean, copy=False)

    def worst_loss(self, model: TileModel) -> float:
        """The most that the squared error can be, wherever the model is summed and rounded."""
        estimate, total = model.to_array(), 0.0
        slack = SLACK * max(1, estimate.max(), -estimate.min())
        for guess, truth in zip(_pieces(estimate), _pieces(self.values), strict=True):
            ends = (self._distances(self._rounded(guess + by), truth) for by in (-slack, slack))
            total += _sum_of_squares(np.maximum(*ends))
        return total

    def errors(self, restored: np.ndarray) -> tuple[float, float]:
        """The squared error, and the largest single one."""
        total = largest = 0.0
        for guess, truth in zip(_pieces(restored), _pieces(self.values), strict=True):
            distances = self._distances(guess, truth)
            total += _sum_of_squares(distances)
            largest = float(np.fmax.reduce(distances, initial=largest))
        return total, largest

    def to_bytes(self, model: TileModel) -> bytes:
        return model_tile(model, self.rounding, self.gaps)

    def _rounded(self, estimate: np.ndarray) -> np.ndarray:
        values = self.rounding(estimate)
        return self.packing.rounded(values) if self.packing else values

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return times_power(values, -self.exponent)

    def _distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        if first.dtype.kind in "iu":  # the difference may wrap around, but not as unsigned
            gap = np.maximum(first, second) - np.minimum(first, second)
            return self._scaled(gap.view(f"u{gap.itemsize}"))
        return np.abs(self._scaled(first) - self._scaled(second))


def _pieces(array: np.ndarray) -> Iterator[np.ndarray]:
    flat = array.reshape(-1)
    return (flat[start : start + _PIECE] for start in range(0, flat.size, _PIECE))


def _sum_of_squares(values: np.ndarray) -> float:
    """NaN counts for nothing."""
    return float(np.fmax(values * values, 0).sum())
