"""Each feature's mean, standard deviation and range, a block of rows at a time."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.threads import split

_BLOCK_CELLS, _LEAST_ROWS = 2**17, 256


class Moments(NamedTuple):
    """Of the values that are observed. A feature with none has NaN for its ends."""

    n_observed: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, X: Matrix) -> "Moments":
        blocks = split(X.shape[0], max(_BLOCK_CELLS // X.shape[1], _LEAST_ROWS), 1)
        return reduce(cls.joined, (cls._of_block(as_dense(X[rows])) for rows in blocks))

    @classmethod
    def _of_block(cls, X: np.ndarray) -> "Moments":
        low, high = (end.reduce(X).astype(np.float64) for end in (np.fmin, np.fmax))
        # About one of its own values, a constant feature sums to exactly zero.
        origin, missing = np.nan_to_num(high), np.isnan(X)
        # In this unit squares neither overflow nor vanish, and a power of two changes no digit.
        unit = np.ldexp(1.0, np.clip(np.frexp(np.nan_to_num(high - low))[1], -1000, 1000))
        X = X - origin
        X[missing] = 0
        X /= unit
        n_observed = len(X) - missing.sum(axis=0)
        mean = X.sum(axis=0) / np.maximum(n_observed, 1)
        variance = np.einsum("ij,ij->j", X, X) / np.maximum(n_observed, 1) - mean**2
        deviation = unit * np.sqrt(np.maximum(variance, 0))
        return cls(n_observed, origin + unit * mean, deviation, low, high)

    def joined(self, other: "Moments") -> "Moments":
        """Of both sets of rows together."""
        n_observed, step = self.n_observed + other.n_observed, other.mean - self.mean
        share = other.n_observed / np.maximum(n_observed, 1)
        within = np.hypot(np.sqrt(1 - share) * self.deviation, np.sqrt(share) * other.deviation)
        deviation = np.hypot(within, np.sqrt(share * (1 - share)) * step)
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Moments(n_observed, self.mean + share * step, deviation, low, high)

    def varies(self, dtype: DTypeLike) -> np.ndarray:
        """By more than the rounding of `dtype`, which would become as loud as any feature."""
        rounding = 4 * np.finfo(np.result_type(dtype, np.float32)).eps
        return self.high - self.low > rounding * np.abs(self.mean)
