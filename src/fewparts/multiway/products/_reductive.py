"""The supports of Reductive EMPR, and the search for the best order of reduction.

Reducing an axis takes its leading singular vector for its support, and contracts the array with
it. The next axis is reduced in what remains.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

import numpy as np

from fewparts.core.progress import tracked
from fewparts.multiway.products._marginals import quality, read_marginals
from fewparts.multiway.products._source import Axes, Vectors, WeightedArray
from fewparts.multiway.products._spectral import leading_support
from fewparts.multiway.products._supports import Supports

_MOST_SEARCHED_IN_FULL = 6  # axes, with 6!/2 = 360 orders; more are searched greedily
#: A later order must gain this much, or rounding would choose among equals.
TIE = 1e-13


def distinct_orders(axes: Sequence[int]) -> list[Axes]:
    """The last two axes come from one SVD, so their order does not matter."""
    return [order for order in permutations(axes) if order[-2:] == tuple(sorted(order[-2:]))]


def reductive_supports(
    source: WeightedArray, reduction: Axes | None, order: int, energy: float
) -> Supports:
    """For the given order of reduction, or else for the one with the highest quality."""
    tree = _Tree(source)
    if reduction is None:
        long = tuple(axis for axis, length in enumerate(source.shape) if length > 1)

        def best_of(orders: Sequence[Axes]) -> Axes:
            best, highest = orders[0], -1.0
            for each in tracked(orders, "Orders of reduction", len(orders)):
                score = quality(source, tree.supports(each), order, energy)
                if score > highest + TIE:
                    best, highest = each, score
            return best

        if len(long) <= _MOST_SEARCHED_IN_FULL:
            reduction = best_of(distinct_orders(long))
        else:
            reduction = long
            for depth in range(len(long) - 2):
                reduction = best_of(list(_choices_at(depth, reduction)))
        reduction += tuple(axis for axis in range(len(source.shape)) if axis not in long)
    return Supports(tree.supports(reduction), reduction=reduction)


def _choices_at(depth: int, order: Axes) -> Iterator[Axes]:
    """`order`, with each axis that is not yet settled moved to `depth`."""
    for axis in order[depth:]:
        yield (*order[:depth], axis, *(other for other in order[depth:] if other != axis))


class _Tree:
    """Keeps the last path of reductions, so that orders with a common start share its work."""

    def __init__(self, source: WeightedArray) -> None:
        self.root = source
        self.path: list[tuple[int, np.ndarray, WeightedArray]] = []

    def supports(self, reduction: Iterable[int]) -> Vectors:
        shape = self.root.shape
        source, left = self.root, list(range(len(shape)))
        vectors = [np.ones(length) for length in shape]
        for depth, axis in enumerate(axis for axis in reduction if shape[axis] > 1):
            if depth == len(self.path) or self.path[depth][0] != axis:
                del self.path[depth:]
                self.path.append((axis, *_reduce(source, left.index(axis))))
            _, vectors[axis], source = self.path[depth]
            left.remove(axis)
        return vectors


def _reduce(source: WeightedArray, axis: int) -> tuple[np.ndarray, WeightedArray]:
    support = leading_support(source, axis)
    others = tuple(other for other in range(len(source.shape)) if other != axis)
    covectors = [w * support if i == axis else w for i, w in enumerate(source.weights)]
    remainder = read_marginals(source, covectors, [others]).arrays[others]
    return support, WeightedArray(remainder, [source.weights[other] for other in others])
