"""Leading singular vectors of unfoldings, without the unfoldings."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from fewparts.multiway.products._source import WeightedArray

#: A longer axis's Gram matrix is only ever multiplied by, at one read of the array each time.
_LONGEST_STORED = 1024
_LONGEST_SOLVED_IN_FULL = 200


def leading_support(source: WeightedArray, axis: int) -> np.ndarray:
    """The weighted leading singular vector along `axis`, of an array that is not zero."""
    return leading_eigenvector([gram(source, axis)], source.weights[axis])


def gram(source: WeightedArray, axis: int) -> Any:
    """Z Zᵀ, where Z is the array times the roots of its weights, unfolded along `axis`."""
    length = source.shape[axis]
    if length > _LONGEST_STORED:
        return LinearOperator(
            (length, length),
            matvec=lambda vector: sum(Z @ (Z.T @ vector) for Z in _columns(source, axis)),
            dtype=np.float64,
        )
    if axis not in source.grams:
        source.grams[axis] = reduce(add, (Z @ Z.T for Z in _columns(source, axis)))
    return source.grams[axis]


def _columns(source: WeightedArray, axis: int) -> Iterator[np.ndarray]:
    fibre = [length if i == axis else 1 for i, length in enumerate(source.shape)]
    for where in source.places(fibre):
        slab = source.times_root_weights(where, source.read(where))
        yield np.moveaxis(slab, axis, 0).reshape(source.shape[axis], -1)


def leading_eigenvector(grams: Sequence[Any], weights: np.ndarray) -> np.ndarray:
    """That of the sum of `grams`, as a support of unit weighted norm."""
    total = reduce(add, grams)
    if len(weights) <= _LONGEST_SOLVED_IN_FULL:
        vector = np.linalg.eigh(total)[1][:, -1]
    else:
        start = np.random.default_rng(0).standard_normal(len(weights))
        # ARPACK fails on a zero matrix, and its tolerance is absolute for a tiny one.
        size = np.abs(total @ start).max()
        vector = eigsh(total / size, 1, which="LA", v0=start)[1][:, 0] if size else start
    vector = vector / np.linalg.norm(vector)
    return vector * signs_of(vector) / np.sqrt(weights)


def signs_of(vectors: np.ndarray) -> np.ndarray:
    """The factors that make each row's largest entry positive, so that runs can be compared."""
    largest = np.take_along_axis(vectors, np.abs(vectors).argmax(axis=-1, keepdims=True), -1)
    return np.where(largest < 0, -1.0, 1.0)
