"""The transforms along an axis. What a reader needs of them has the same bits on every machine."""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from scipy import fft

from fewparts.core.threads import side_by_side
from fewparts.multiway.compression._compiled import transforms

#: The wavelet splits a band of at least this many.
SHORTEST_SPLIT = 6
_WIDE = 32  # entries, along which a product is worth vectorising


_LANES = 32  # fibres that are lifted together


class _Split(NamedTuple):
    box: Sequence[int]  # the corner of the array that is split
    axis: int
    lengths: np.ndarray  # at each of its levels


def wavelet_levels(shape: Sequence[int]) -> list[tuple[int, ...]]:
    """The shape, and that of its low band after each split of all the axes that are long enough."""
    levels = [tuple(shape)]
    while max(levels[-1]) >= SHORTEST_SPLIT:
        levels.append(tuple((n + 1) // 2 if n >= SHORTEST_SPLIT else n for n in levels[-1]))
    return levels


def to_wavelets(values: np.ndarray, axes: Sequence[int]) -> np.ndarray:
    """Mallat's pyramid over `axes`, with each low band first. `values` may be overwritten."""
    return _lifted(values, _splits(values.shape, axes), undo=False)


def from_wavelets(bands: np.ndarray, axes: Sequence[int]) -> np.ndarray:
    """Undo `to_wavelets`."""
    return _lifted(bands, _splits(bands.shape, axes)[::-1], undo=True)


def _splits(shape: Sequence[int], axes: Sequence[int]) -> list[_Split]:
    levels = wavelet_levels([shape[axis] for axis in axes])[:-1] if axes else []
    if len(axes) == 1 and levels:
        return [_Split(shape, axes[0], np.ravel(levels))]
    boxes = (
        [dict(zip(axes, low, strict=True)).get(*each) for each in enumerate(shape)]
        for low in levels
    )
    return [
        _Split(box, a, np.array([box[a]]))
        for box in boxes
        for a in axes
        if box[a] >= SHORTEST_SPLIT
    ]


def _lifted(array: np.ndarray, splits: Sequence[_Split], undo: bool) -> np.ndarray:
    array = np.ascontiguousarray(array)
    lifts = np.array(transforms.LIFTS, array.dtype)
    strides = [math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim)]

    def lift(box: Sequence[int], axis: int, lengths: np.ndarray) -> None:
        across = (np.arange(n) * strides[a] for a, n in enumerate(box) if a != axis)
        starts = reduce(np.add.outer, across, np.zeros(1, np.int64)).ravel()

        def lift_part(part: slice) -> None:
            room = np.empty((2, min(len(starts[part]), _LANES) * box[axis]), array.dtype)
            transforms.lift(
                array.reshape(-1), starts[part], strides[axis], lengths, lifts, undo, room
            )

        side_by_side(lift_part, len(starts), 2 * math.prod(box))

    for split in splits:
        lift(*split)
    return array


def along(matrix: np.ndarray, array: np.ndarray, axis: int) -> np.ndarray:
    """`matrix` applied to each fibre along `axis`."""
    matrix, depth = np.ascontiguousarray(matrix, array.dtype), array.shape[axis]
    width = math.prod(array.shape[axis + 1 :])
    if width >= _WIDE or (axis == 0 and len(matrix) < _WIDE):
        found = _product(matrix, np.ascontiguousarray(array).reshape(-1, depth, width))
        return found.reshape(*array.shape[:axis], -1, *array.shape[axis + 1 :])
    if len(matrix) < _WIDE:
        return np.moveaxis(along(matrix, np.moveaxis(array, axis, 0), 0), 0, axis)
    fibres = np.ascontiguousarray(np.moveaxis(array, axis, -1))
    found = _product(fibres.reshape(-1, depth), matrix.T.copy()[None])
    return np.moveaxis(found.reshape(*fibres.shape[:-1], -1), -1, axis)


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    out = np.empty((len(right), len(left), right.shape[2]), left.dtype)
    work = out.size * left.shape[1] // 16
    side_by_side(lambda part: transforms.multiply(left, right, out, part), len(left), work)
    return out


def cos_pi(numerators: np.ndarray, denominator: int) -> np.ndarray:
    """cos(π · numerators / denominator) by its series, as libraries differ in the last bit."""
    turn = np.arange(2 * denominator)
    squares = (math.pi * np.minimum(turn, 2 * denominator - turn) / denominator) ** 2
    total = np.ones(len(turn))
    for k in range(30, 0, -2):
        total = 1 - total * squares / (k * (k - 1))
    return total[numerators % len(turn)]


@lru_cache(8)
def cosines(length: int) -> np.ndarray:
    """The orthonormal DCT-II, with a wave in each row."""
    waves = cos_pi(np.outer(np.arange(length), 2 * np.arange(length) + 1), 2 * length)
    waves *= math.sqrt(2 / length)
    waves[0] = math.sqrt(1 / length)
    return waves


def lapped_shape(shape: Sequence[int], block: int) -> tuple[int, ...]:
    """With the first longest axis replaced by two: its blocks, and each one's frequencies."""
    axis = int(np.argmax(shape))
    return (*shape[:axis], -(-shape[axis] // block), block, *shape[axis + 1 :])


def to_lapped(values: np.ndarray, block: int) -> np.ndarray:
    """The modified discrete cosine transform with the sine window, along the longest axis."""
    axis, padding = int(np.argmax(values.shape)), [(0, 0)] * values.ndim
    padding[axis] = 0, -values.shape[axis] % block
    blocks = np.pad(values, padding, "reflect").reshape(lapped_shape(values.shape, block))
    return fft.dct(_folded(blocks, axis, 1), 4, axis=axis + 1, norm="ortho")


def from_lapped(coefficients: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    axis = int(np.argmax(shape))
    odd = np.arange(1, 2 * coefficients.shape[axis + 1], 2)
    waves = cos_pi(np.outer(odd, odd), 4 * len(odd)) * math.sqrt(2 / len(odd))
    blocks = _folded(along(waves, coefficients, axis + 1), axis, -1)
    return blocks.reshape(*shape[:axis], -1, *shape[axis + 1 :])[tuple(map(slice, shape))]


def _folded(blocks: np.ndarray, axis: int, sign: int) -> np.ndarray:
    """Turn each pair of entries that mirror one another across a border of blocks, in place."""
    view, half = np.moveaxis(blocks, (axis, axis + 1), (-2, -1)), blocks.shape[axis + 1] // 2
    odd = np.arange(1, 2 * half, 2)
    kept, lent = (cos_pi(2 * half + by, 8 * half).astype(blocks.dtype) for by in (-odd, odd))
    before, after = view[..., :-1, : half - 1 : -1], view[..., 1:, :half]
    before[...], after[...] = (
        kept * before - sign * lent * after,
        kept * after + sign * lent * before,
    )
    return blocks
