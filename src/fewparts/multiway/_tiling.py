"""Cutting an array into tiles that fit in memory."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.multiway._checks import Where, check_fits

#: The most entries of a tile. Coding or filling one takes up to eight float64 copies of it.
TILE_VALUES = 5_000_000


def tile_shape_for(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Cut the longest sides, so that short axes such as colour stay whole."""
    sides, counts = list(shape), [1] * len(shape)
    while math.prod(sides) > TILE_VALUES:
        axis = sides.index(max(sides))
        counts[axis] += 1
        sides[axis] = -(-shape[axis] // counts[axis])
    return tuple(sides)


def tile_places(shape: tuple[int, ...], tile_shape: tuple[int, ...]) -> Iterator[Where]:
    """In C order. Tiles at the far edges may be shorter."""
    along_axes = (
        [slice(start, min(start + side, whole)) for start in range(0, whole, side)]
        for side, whole in zip(tile_shape, shape, strict=True)
    )
    return product(*along_axes)


def slice_for_each(where: Where, n_axes: int) -> Where:
    """A user's slices along the first axes, and then the whole of each other axis."""
    given = np.index_exp[where]
    if len(given) > n_axes or not all(isinstance(part, slice) for part in given):
        raise InputError(f"A slab takes up to {n_axes} slices, such as np.s_[3:4], not {where!r}.")
    return given + (slice(None),) * (n_axes - len(given))


def slab_of_tiles(
    where: Where,
    shape: tuple[int, ...],
    tile_shape: tuple[int, ...],
    dtype: Any,
    tile: Callable[[int, Where], np.ndarray],
) -> np.ndarray:
    """A part of the array from the tiles it touches, which `tile` gives by number and place."""
    slices = slice_for_each(where, len(shape))
    wanted = [range(n)[each] for each, n in zip(slices, shape, strict=True)]
    check_fits(math.prod(map(len, wanted)) * np.dtype(dtype).itemsize // 8, "It", "take a slab")
    out = np.empty([len(each) for each in wanted], dtype)
    for number, place in enumerate(tile_places(shape, tile_shape)):
        overlaps = [_overlap(*pair) for pair in zip(wanted, place, strict=True)]
        if all(part.stop > part.start for part, _ in overlaps):
            in_out, in_tile = zip(*overlaps, strict=True)
            out[in_out] = tile(number, place)[in_tile]
    return out


def _overlap(wanted: range, part: slice) -> tuple[slice, slice]:
    """Which of the wanted indices lie in the part, and where in it."""
    ends = (part.start, part.stop) if wanted.step > 0 else (part.stop - 1, part.start - 1)
    first, stop = (min(len(range(wanted.start, end, wanted.step)), len(wanted)) for end in ends)
    start = wanted.start + first * wanted.step - part.start
    beyond = start + (stop - first) * wanted.step
    return slice(first, stop), slice(start, beyond if beyond >= 0 else None, wanted.step)
