"""What is done to instances before they are compared or scored."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import sparse

from fewparts.bags._packed import Block, PackedBags
from fewparts.core.checks import Matrix, as_dense
from fewparts.core.rows import reciprocal

SCALINGS = ("none", "standard", "asinh", "sqrt")
_MOSTLY_ZEROS = 0.75
_MEASURED = 0.95  # the share of non-zeros past which a feature is a measurement, and no count
_LONG_TAIL = 10.0  # standard deviations; a feature that reaches this far has a knee of one
_KNEES = (0.5, 8.0)


@dataclass(frozen=True)
class InstanceScaling:
    """Each feature becomes ``z = (x - offset) * factor``, and then perhaps the signed root
    of z, or ``knee * asinh(z / knee)``, which is near z up to the knee and logarithmic beyond.

    A missing value becomes zero, which is the mean if there is an offset. Without one, sparse
    instances stay sparse; so they do under the root, whose offsets are mostly zero.
    """

    name: str
    offset: np.ndarray | None
    factor: np.ndarray
    dtype: np.dtype
    knee: np.ndarray | None = None  # of the asinh, in standard deviations

    @classmethod
    def learn(cls, name: str, bags: PackedBags, n_threads: int) -> "InstanceScaling":
        """``"auto"`` is ``"sqrt"`` for instances that are mostly zeros, and else ``"asinh"``."""
        dtype = np.result_type(*{part.dtype for part in bags.parts})
        if name == "auto":
            name = "sqrt" if _share_of_zeros(bags) >= _MOSTLY_ZEROS else "asinh"
        if name == "none":
            return cls(name, None, np.ones(bags.n_features), dtype)
        if name == "sqrt":
            return cls(name, *_for_counts(bags, dtype), dtype)
        mean, spread, reach = _moments(bags, n_threads)
        factor = _standardising(mean, spread, dtype)
        if name == "standard":
            return cls(name, mean, factor, dtype)
        # A long tail would rule every distance, but a short one may be the very signal.
        knee = np.clip((_LONG_TAIL / np.maximum(reach * factor, 1)) ** 2, *_KNEES)
        return cls(name, mean, factor, dtype, knee.astype(np.float32))

    @property
    def fills_in(self) -> bool:
        """Whether sparse instances become dense."""
        return self.name != "sqrt" and self.offset is not None

    def in_unit(self, largest: float) -> tuple["InstanceScaling", float]:
        """The same in a unit near `largest`, so that squares neither overflow nor vanish."""
        unit = 2.0 ** (int(np.frexp(largest)[1]) - 1)  # a power of two changes no digit
        return replace(self, factor=self.factor / unit), unit

    def apply(self, X: Matrix) -> Matrix:
        if self.name == "sqrt" or (self.offset is None and sparse.issparse(X)):
            X = sparse.csr_array(X)
            if self.offset is not None:
                X = X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array([self.offset])
            values = self._finished(X.data * self.factor[X.indices])
            return sparse.csr_array((values, X.indices, X.indptr), X.shape)
        values = as_dense(X) - (np.zeros(1) if self.offset is None else self.offset)
        values *= self.factor
        return self._finished(values)

    def _finished(self, values: np.ndarray) -> np.ndarray:
        values[np.isnan(values)] = 0
        if self.name in ("asinh", "sqrt"):
            # Single precision forgets the rounding that a change of units leaves behind, which
            # the learners would amplify. The bound keeps squares finite.
            values = np.clip(values, -1e24, 1e24, out=values).astype(np.float32)
            if self.knee is not None:
                values /= self.knee
                np.arcsinh(values, out=values)
                values *= self.knee
            else:
                values = np.copysign(np.sqrt(np.abs(values)), values)
        return values.astype(self.dtype, order="C", copy=False)


def _share_of_zeros(bags: PackedBags) -> float:
    """Among the values that are not missing."""
    n_nonzero = n_missing = 0
    for part in bags.parts:
        values = part.data if sparse.issparse(part) else part
        n_nonzero += int(np.count_nonzero(values != 0))
        n_missing += int(np.count_nonzero(np.isnan(values)))
    n_values = int(bags.offsets[-1]) * bags.n_features
    return (n_values - n_nonzero) / max(n_values - n_missing, 1)


def _standardising(mean: np.ndarray, spread: np.ndarray, dtype: np.dtype) -> np.ndarray:
    # A column that varies only by rounding would become noise as loud as any feature.
    varies = spread > 4 * np.finfo(dtype).eps * np.abs(mean)
    return reciprocal(varies * spread)


def _for_counts(bags: PackedBags, dtype: np.dtype) -> tuple[np.ndarray | None, np.ndarray]:
    """Offsets and factors. Counts and weights share a unit, but one that is seldom zero is held to
    the level of the loudest sparse one. A measurement beside them, such as a mass beside one-hot
    columns, has a unit and an origin of its own, and so is centred and set to that level."""

    def sums(block: Block) -> np.ndarray:
        X = sparse.csr_array(block.instances)
        sizes = np.nan_to_num(np.abs(X.data))
        terms = (sizes, sizes > 0, np.isnan(X.data))
        return np.stack([np.bincount(X.indices, each, bags.n_features) for each in terms])

    width = 256 if all(map(sparse.issparse, bags.parts)) else bags.n_features
    loudness, density, missing = reduce(np.add, bags.map(sums, width, 1)) / bags.offsets[-1]
    is_measured = density > _MEASURED * (1 - missing)
    if density.sum() > (1 - _MOSTLY_ZEROS) * (1 - missing).sum():  # no sparse counts to be beside
        is_measured[:] = False
    level = loudness[(density <= 0.5) & ~is_measured].max(initial=0) or loudness.max()
    factor, measured = reciprocal(np.maximum(loudness, level)), np.flatnonzero(is_measured)
    if not len(measured):
        return None, factor
    values = np.concatenate([as_dense(part[:, measured]) for part in bags.parts])
    offset = np.zeros(bags.n_features)
    offset[measured] = np.nanmean(values, axis=0, dtype=np.float64)
    deviation = np.nanmean(np.abs(values - offset[measured]), axis=0)
    factor[measured] = _standardising(offset[measured], deviation, dtype)
    return offset, factor


def _moments(bags: PackedBags, n_threads: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's mean, and its standard and its greatest deviation, where it is observed."""

    def of_block(block: Block) -> np.ndarray:
        X = as_dense(block.instances).astype(np.float64)
        missing = np.isnan(X)
        count = len(X) - missing.sum(axis=0)
        # About one of its own values, a constant feature sums to exactly zero.
        origin = np.nan_to_num(np.fmax.reduce(X))
        X -= origin
        X[missing] = 0
        span = -X.min(axis=0)
        X *= reciprocal(span)  # so that squares neither overflow nor vanish
        mean = X.sum(axis=0) / np.maximum(count, 1)
        variance = np.einsum("ij,ij->j", X, X) / np.maximum(count, 1) - mean**2
        ends = np.where(count > 0, [origin - span, origin], np.nan)
        return np.vstack(
            [count, origin + span * mean, span * np.sqrt(np.maximum(variance, 0)), ends]
        )

    count, mean, spread = np.zeros((3, bags.n_features))
    low, high = np.full((2, bags.n_features), np.nan)
    for more, their_mean, their_spread, *ends in bags.map(of_block, bags.n_features, n_threads):
        low, high = np.fmin(low, ends[0]), np.fmax(high, ends[1])
        count += more
        share, step = more / np.maximum(count, 1), their_mean - mean
        within = np.hypot(np.sqrt(1 - share) * spread, np.sqrt(share) * their_spread)
        mean, spread = mean + share * step, np.hypot(within, np.sqrt(share * (1 - share)) * step)
    return mean, spread, np.nan_to_num(np.maximum(high - mean, mean - low))
