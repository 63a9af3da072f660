"""Averaged and optimised supports. Every support s has sum(w s²) = 1."""

import math
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.checks import check_choice
from fewparts.multiway._checks import SUPPORT_KINDS, check_supports
from fewparts.multiway.products._marginals import (
    Marginals,
    covectors_of,
    quality,
    read_marginals,
    subsets,
    with_lower,
)
from fewparts.multiway.products._source import Axes, Vectors, WeightedArray
from fewparts.multiway.products._spectral import gram, leading_eigenvector, leading_support

_MOST_SWEEPS = 100  # bounds the time, as each reads the array about once an axis
#: Optimising ends when a sweep takes less than this part off the squared error.
_SETTLED = 1e-9
_ROUNDING = 1e-14  # of a sum of shares: some 50 roundings in float64


class Supports(NamedTuple):
    vectors: Vectors
    notes: tuple[str, ...] = ()
    reduction: Axes | None = None


def fixed_supports(supports: Any, weights: Vectors) -> tuple[str, Vectors | None]:
    """The kind of `supports`, and the vectors themselves unless they depend on the array."""
    if isinstance(supports, str):
        check_choice(supports, "supports", SUPPORT_KINDS)
        return supports, constant_supports(weights) if supports == "constant" else None
    vectors = check_supports(supports, [len(vector) for vector in weights])
    return "given", [v / math.sqrt(w @ v**2) for v, w in zip(vectors, weights, strict=True)]


def constant_supports(weights: Vectors) -> Vectors:
    return [np.ones(len(vector)) for vector in weights]


def rounding_level(dtype: np.dtype) -> float:
    """An average below this part of the array's norm is what centring leaves behind."""
    is_single = dtype.kind == "f" and dtype.itemsize <= 4
    return 1e3 * float(np.finfo(np.float32 if is_single else np.float64).eps)


def averaged_supports(source: WeightedArray, averages: Marginals) -> Supports:
    """Each axis's mean over all others or, where that vanishes, its leading singular vector."""
    noise = rounding_level(source.X.dtype) * math.sqrt(averages.energy)
    vectors, notes = [], []
    for (axis,), average in averages.arrays.items():
        norm = math.sqrt(source.weights[axis] @ average**2)
        if len(average) == 1:
            vectors.append(np.ones(1))
        elif norm > noise:
            vectors.append(average / norm)
        else:
            vectors.append(leading_support(source, axis))
            notes.append(
                f"The averages for axis {axis} vanish, so its support is its leading singular "
                "vector."
            )
    return Supports(vectors, tuple(notes))


def optimized_supports(
    source: WeightedArray, start: Vectors, order: int, energy: float
) -> Supports:
    """Replace one support at a time by the best for `order`, so that the quality never falls."""
    vectors, before = list(start), quality(source, start, order, energy)
    for _ in range(_MOST_SWEEPS):
        if 1 - before < _ROUNDING:
            break
        for axis in range(len(vectors)):
            vectors[axis] = _best_support(source, vectors, axis, order)
        after = quality(source, vectors, order, energy)
        if after - before < _SETTLED * (1 - after) + _ROUNDING:
            break
        before = after
    else:
        return Supports(vectors, ("The supports were still improving when optimising stopped.",))
    return Supports(vectors)


def _best_support(source: WeightedArray, supports: Vectors, axis: int, order: int) -> np.ndarray:
    """The leading eigenvector of the sum of Z_u Z_uᵀ over the sets u of `order` other axes.

    Z_u is the marginal on u and `axis`, less the supports along u. By inclusion and exclusion,
    that sum is one over the Gram matrices of plain marginals, so no Z_u is formed. It could be
    as large as the array.
    """
    n_axes, covectors = len(supports), covectors_of(supports, source.weights)
    others = [other for other in range(n_axes) if other != axis]
    grams = [gram(source, axis)] if order == n_axes - 1 else []
    sizes = [order - 1] if grams else [order]
    wanted = [tuple(sorted((*axes, axis))) for axes in subsets(others, sizes)]
    highest = read_marginals(source, covectors, wanted).arrays
    for axes, marginal in with_lower(highest, covectors, kept=(axis,)).items():
        n_short = order + 1 - len(axes)
        times = (-1) ** n_short * math.comb(n_axes - len(axes), n_short)
        part = WeightedArray(marginal, [source.weights[each] for each in axes])
        grams.append(times * gram(part, axes.index(axis)))
    return leading_eigenvector(grams, source.weights[axis])
