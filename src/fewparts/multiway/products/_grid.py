"""A grid of blocks over an array, with shorter blocks at the far edges.

What the blocks hold for an axis is kept in one array, of the grid's shape except along that axis,
where it has the array's length. So the blocks' vectors lie end to end, whatever their lengths.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.checks import check_count
from fewparts.core.errors import InputError
from fewparts.multiway._checks import Where
from fewparts.multiway.products._source import Axes, along


def check_block(block: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    """A side for each axis, no longer than the axis."""
    sides = list(block) if isinstance(block, Iterable) else [block] * len(shape)
    if len(sides) != len(shape):
        raise InputError(
            f"block must be one side, or one for each of the {len(shape)} axes, not {block!r}."
        )
    for side in sides:
        if side is not None:
            check_count(side, "A block's side")
    return tuple(min(int(side or n), n) for side, n in zip(sides, shape, strict=True))


def gridded_shape(shape: Sequence[int], block: Sequence[int], axes: Axes) -> tuple[int, ...]:
    """The shape of the array with all blocks' components on `axes`."""
    return tuple(n if i in axes else -(-n // block[i]) for i, n in enumerate(shape))


class Region(NamedTuple):
    """A box of blocks of one shape."""

    where: Where
    #: The same box, counted in blocks.
    cells: Where
    counts: tuple[int, ...]
    sides: tuple[int, ...]

    def to_blocks(self, values: np.ndarray) -> np.ndarray:
        """The box's values, with one block after another along a new first axis."""
        sides = [length // count for length, count in zip(values.shape, self.counts, strict=True)]
        paired = values.reshape([n for pair in zip(self.counts, sides, strict=True) for n in pair])
        ordered = paired.transpose(*range(0, paired.ndim, 2), *range(1, paired.ndim, 2))
        return ordered.reshape(-1, *sides)

    def from_blocks(self, blocks: np.ndarray) -> np.ndarray:
        n_axes, sides = len(self.counts), blocks.shape[1:]
        paired = blocks.reshape(*self.counts, *sides).transpose(
            [axis + shift for axis in range(n_axes) for shift in (0, n_axes)]
        )
        return paired.reshape([count * n for count, n in zip(self.counts, sides, strict=True)])

    def place(self, axes: Axes) -> Where:
        """The box's place in the gridded array for `axes`."""
        return tuple(self.where[i] if i in axes else cells for i, cells in enumerate(self.cells))

    def rows(self, gridded: np.ndarray, axes: Axes) -> np.ndarray:
        return self.to_blocks(gridded[self.place(axes)]).reshape(math.prod(self.counts), -1)

    def put(self, rows: np.ndarray, gridded: np.ndarray, axes: Axes) -> None:
        sides = [side if i in axes else 1 for i, side in enumerate(self.sides)]
        gridded[self.place(axes)] = self.from_blocks(rows.reshape(-1, *sides))

    def pieces(self, vector: np.ndarray, axis: int) -> np.ndarray:
        """Each block's piece of a vector that runs along a whole axis."""
        shape = [n * self.sides[i] if i == axis else n for i, n in enumerate(self.counts)]
        repeated = np.broadcast_to(along(vector[self.where[axis]], axis, len(shape)), shape)
        return self.to_blocks(repeated).reshape(-1, self.sides[axis])


def regions(slab: Where, block: Sequence[int]) -> Iterator[Region]:
    """The boxes of full and of shorter blocks in a slab that starts on the grid."""
    for runs in product(*map(_runs, slab, block)):
        yield Region(*zip(*runs, strict=True))


def _runs(part: slice, side: int) -> Iterator[tuple[slice, slice, int, int]]:
    n_full, rest = divmod(part.stop - part.start, side)
    first, edge = part.start // side, part.stop - rest
    if n_full:
        yield slice(part.start, edge), slice(first, first + n_full), n_full, side
    if rest:
        yield slice(edge, part.stop), slice(first + n_full, first + n_full + 1), 1, rest
