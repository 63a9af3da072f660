"""A tile in memory, and how far a model is from it."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fewparts.multiway._powers import times_power
from fewparts.multiway.compression._format.packing import Packing
from fewparts.multiway.compression._format.products import ProductModel
from fewparts.multiway.compression._format.tiles import (
    Rounding,
    TileModel,
    in_pieces,
    model_tile,
    squeezed,
)

#: Another machine's BLAS may differ by this share of the largest value: 512 rounding errors.
SLACK = 2.0**-43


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

    @classmethod
    def combined(cls, parts: Sequence["TileStats"]) -> "TileStats":
        exponent = max(part.exponent for part in parts)
        parts = [part.rescaled(exponent) for part in parts]
        count, first = sum(part.n_observed for part in parts), max(parts).mean
        mean = first + sum(part.n_observed / (count or 1) * (part.mean - first) for part in parts)
        scatter = sum(part.scatter + part.n_observed * (part.mean - mean) ** 2 for part in parts)
        return cls(count, exponent, mean, scatter)


class Errors(NamedTuple):
    loss: float  # the squared error
    largest: float
    worst_loss: float  # on any machine


class Tile:
    """Errors and models are in units of 2 to the power `exponent`, which bounds the values."""

    def __init__(self, values: np.ndarray, packing: Packing | None = None) -> None:
        self.packing, self.gaps = packing, None
        native = values.dtype.newbyteorder("=")
        self.values = np.ascontiguousarray(values, native).reshape(squeezed(values.shape))
        ends = self.values.min(), self.values.max()
        if ends[0] != ends[0]:
            self.gaps = np.isnan(self.values)
            ends = np.fmin.reduce(self.values, None), np.fmax.reduce(self.values, None)
        bounds = np.nan_to_num(np.array(ends, native))
        peak = float(np.abs(bounds.astype(np.float64)).max())
        self.exponent = math.frexp(peak or math.ulp(0))[1]
        self.rounding, self.scaled_bounds = (
            Rounding(self.exponent, bounds),
            self._scaled(bounds).tolist(),
        )
        is_whole = native.kind != "f" or (packing is not None and packing.is_whole)
        #: The distance between values that are whole numbers, and otherwise 0.
        self.unit = math.ldexp(1, min(-self.exponent, 0)) if is_whole else 0.0
        self._measured: tuple[TileModel, Errors] | None = None

    @cached_property
    def stats(self) -> TileStats:
        def of_piece(values: np.ndarray) -> TileStats:
            # Measured from the least value, since floats cannot tell large integers apart.
            heights = self._distances(self.rounding.bounds[:1], values)
            heights = heights if self.gaps is None else heights[heights == heights]
            heights -= (mean := float(heights.sum()) / max(len(heights), 1))
            return TileStats(len(heights), self.exponent, mean, float(heights @ heights))

        whole = TileStats.combined(in_pieces(of_piece, self.values))
        return whole._replace(mean=self.scaled_bounds[0] + whole.mean)

    def scaled(self) -> np.ndarray:
        """In float64, with NaN in any gaps."""
        return self._scaled(self.values)

    def centred(self, dtype: type) -> np.ndarray:
        """Less the mean, with 0 in any gaps."""
        centred: np.ndarray = np.empty(self.values.shape, dtype)
        mean = self.stats.mean
        in_pieces(lambda x, out: np.subtract(self._scaled(x), mean, out=out), self.values, centred)
        if self.gaps is not None:
            centred[self.gaps] = 0
        return centred

    def reaches(self, bound: float) -> list[float]:
        """How far an estimate may be off to lie within `bound` once it is rounded, widest first."""
        margin = 2.0**-48
        if self.values.dtype.kind == "f":
            kind = np.finfo(self.values.dtype)
            margin += max(float(kind.eps) / 4, math.ldexp(kind.smallest_subnormal, -self.exponent))
        if not self.unit:
            return [bound - margin] * (bound > 2 * margin)
        # A value that would be the fill moves one further.
        whole = [(bound // self.unit + half) * self.unit - margin for half in (0.5, -0.5)]
        return [reach for reach in whole if reach > 2 * margin]

    def errors_of(self, model: TileModel) -> Errors:
        if self._measured is None or self._measured[0] is not model:
            estimate, slack = model.to_array(), 0.0
            if isinstance(model, ProductModel):  # the one kind whose sums depend on the machine
                slack = SLACK * max(1, estimate.max(), -estimate.min())
            found = np.array(in_pieces(partial(self._errors, slack=slack), estimate, self.values))
            loss, _, worst_loss = found.sum(axis=0).tolist()
            self._measured = model, Errors(loss, float(found[:, 1].max()), worst_loss)
        return self._measured[1]

    def _errors(self, estimate: np.ndarray, truth: np.ndarray, slack: float) -> Errors:
        def distances(guess: np.ndarray) -> np.ndarray:
            values = self.rounding(guess)
            found = self._distances(self.packing.rounded(values) if self.packing else values, truth)
            return found if self.gaps is None else np.fmax(found, 0, out=found)

        own = distances(estimate)
        worst = (
            np.maximum(distances(estimate - slack), distances(estimate + slack)) if slack else own
        )
        return Errors(own @ own, own.max(), worst @ worst)

    def to_bytes(self, model: TileModel) -> bytes:
        return model_tile(model, self.rounding, self.gaps)

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return times_power(values, -self.exponent)

    def _distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        if first.dtype.kind in "iu":  # the difference may wrap around, but not as unsigned
            gap = np.maximum(first, second) - np.minimum(first, second)
            return self._scaled(gap.view(f"u{gap.itemsize}"))
        return np.abs(self._scaled(first) - self._scaled(second))
