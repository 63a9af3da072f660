"""What is done to instances before they are compared or scored."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import sparse

from fewparts.bags._compiled.scaling import before_logarithm
from fewparts.bags._packed import Block, PackedBags
from fewparts.core.checks import Matrix, as_dense, read_only, reciprocal
from fewparts.preprocessing import Moments, Scaling

SCALINGS = ("none", "standard", "asinh", "sqrt")
# Set by hand on the benchmark's bags, of which the texts are sparse and the others are not.
_MOSTLY_ZEROS = 0.75
_MEASURED = 0.95  # the share of non-zeros past which a feature is a measurement, and no count
_LONG_TAIL = 10.0  # standard deviations; a feature that reaches this far has a knee of one
_KNEES = (0.5, 8.0)


@dataclass(frozen=True, kw_only=True)
class InstanceScaling(Scaling):
    """It may also end with ``knee * asinh(z / knee)``: near z up to the knee, then logarithmic.

    A missing value becomes zero, which is the mean if there is an offset. Without one, sparse
    instances stay sparse; so they do under the root, whose offsets are mostly zero.
    """

    dtype: np.dtype
    knee: np.ndarray | None = None  # of the asinh, in standard deviations

    @classmethod
    def of_bags(cls, name: str, bags: PackedBags, n_threads: int) -> "InstanceScaling":
        """``"auto"`` is ``"sqrt"`` for instances that are mostly zeros, and else ``"asinh"``."""
        dtype = np.result_type(*{part.dtype for part in bags.parts})
        if name == "auto":
            name = "sqrt" if _share_of_zeros(bags) >= _MOSTLY_ZEROS else "asinh"
        if name == "none":
            return cls(name, None, np.ones(bags.n_features), dtype=dtype)
        if name == "sqrt":
            return cls(name, *_for_counts(bags, dtype), dtype=dtype)
        blocks = bags.map(lambda block: Moments.of(block.instances), bags.n_features, n_threads)
        _, mean, deviation, low, high = moments = reduce(Moments.joined, blocks)
        factor = reciprocal(deviation * moments.varies(dtype))
        if name == "standard":
            return cls(name, mean, factor, dtype=dtype)
        reach = np.nan_to_num(np.maximum(high - mean, mean - low))
        # A long tail would rule every distance, but a short one may be the very signal.
        knee = np.clip((_LONG_TAIL / np.maximum(reach * factor, 1)) ** 2, *_KNEES)
        return cls(name, mean, factor, dtype=dtype, knee=knee.astype(np.float32))

    @property
    def fills_in(self) -> bool:
        """Whether sparse instances become dense."""
        return self.name != "sqrt" and self.offset is not None

    def in_unit(self, largest: float) -> tuple["InstanceScaling", float]:
        """The same in a unit near `largest`, so that squares neither overflow nor vanish."""
        unit = 2.0 ** (int(np.frexp(largest)[1]) - 1)  # a power of two changes no digit
        return replace(self, factor=self.factor / unit), unit

    def apply(self, X: Matrix) -> Matrix:
        if self.knee is not None:
            X, out = read_only(np.ascontiguousarray(as_dense(X))), np.empty(X.shape, np.float32)
            before_logarithm(X, read_only(self.offset), self.factor / self.knee, out)
            return np.multiply(np.log(out, out=out), self.knee, out=out).astype(
                self.dtype, copy=False
            )
        if self.name != "sqrt":
            return super().apply(X)
        X = sparse.csr_array(X)
        if self.offset is not None:
            X = X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array([self.offset])
        return Scaling.apply(replace(self, offset=None), X)

    def _transformed(self, values: np.ndarray) -> np.ndarray:
        values[np.isnan(values)] = 0
        if self.name == "sqrt":
            # Single precision forgets the rounding that a change of units leaves behind, which
            # the learners would amplify. The bound keeps squares finite.
            values = np.clip(values, -1e24, 1e24, out=values).astype(np.float32)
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
    factor[measured] = reciprocal(deviation * Moments.of(values).varies(dtype))
    return offset, factor
