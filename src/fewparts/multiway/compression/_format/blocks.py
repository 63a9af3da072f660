"""The block model of format 1, which is only read: shared supports times planes of blocks.

In the cosine basis, and in units of the step, a block is

    constant + sum over its terms of (a / |a|) b' + remainder,

where the constant sits at [0, 0], the remainder fills the other places, and all are integers.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewparts.multiway.compression._format import planes
from fewparts.multiway.compression._format.planes import Shape
from fewparts.multiway.compression._format.stream import Reader, require


class BlockCodes(NamedTuple):
    """The blocks of all planes that are cut to one shape, plane by plane and row by row."""

    shape: Shape
    constants: np.ndarray  # (planes, down, across)
    n_terms: np.ndarray  # (blocks,)
    terms: np.ndarray  # (all terms, height + width), block by block: a, then b
    remainders: np.ndarray  # (blocks, height * width - 1), in `remainder_order`

    def coefficients(self) -> np.ndarray:
        height = self.shape[0]
        flat = np.zeros((len(self.n_terms), math.prod(self.shape)))
        flat[:, 0] = self.constants.ravel()
        flat[:, planes.remainder_order(self.shape)] = self.remainders
        blocks, firsts = flat.reshape(-1, *self.shape), np.cumsum(self.n_terms) - self.n_terms
        for count in np.unique(self.n_terms[self.n_terms > 0]):
            members = np.flatnonzero(self.n_terms == count)
            terms = self.terms[firsts[members, None] + np.arange(count)]
            blocks[members] += planes.unit_rows(terms[..., :height]).mT @ terms[..., height:]
        return blocks.reshape(*self.constants.shape, *self.shape)

    @classmethod
    def read(cls, reader: Reader, shape: Shape, grid: Shape) -> "BlockCodes":
        constants = reader.integers(math.prod(grid)).reshape(grid)
        constants[..., 0] = np.cumsum(constants[..., 0], axis=1)
        n_terms = reader.integers(constants.size)
        require(0 <= n_terms.min() <= n_terms.max() <= most_terms(shape))
        terms = reader.rows(int(n_terms.sum()), sum(shape))[:, np.argsort(planes.term_order(shape))]
        remainders = reader.rows(constants.size, math.prod(shape) - 1)
        return cls(shape, np.cumsum(constants, axis=2), n_terms, terms, remainders)


@dataclass(frozen=True)
class BlockModel:
    shape: Shape
    step: float
    supports: dict[int, np.ndarray]  # for each shared axis, in order: (rank, length) integers
    cut_of_plane: np.ndarray
    cuts: list[BlockCodes]

    def to_array(self) -> np.ndarray:
        shared, core_shape = tuple(self.supports), _core_shape(self.shape, self.supports)
        stack = np.empty(planes.planes_shape(core_shape, shared))
        for number, cut in enumerate(self.cuts):
            members = self.cut_of_plane == number
            stack[members] = planes.from_blocks(cut.coefficients(), stack.shape[1:])
        stack *= self.step
        matrices = {axis: planes.support_vectors(codes).T for axis, codes in self.supports.items()}
        return planes.along_axes(planes.from_planes(stack, core_shape, shared), matrices)

    @classmethod
    def read(cls, reader: Reader, shape: Shape) -> "BlockModel":
        step, *ranks, n_cuts = reader.numbers(f"d{len(shape)}IB")
        require(ranks.count(0) <= 2)
        supports = {}
        for axis, (rank, side) in enumerate(zip(ranks, shape, strict=True)):
            require(rank <= min(side, math.prod(shape) // side))
            if rank:
                supports[axis] = reader.integers(rank * side).reshape(rank, side)
        n_planes, height, width = planes.planes_shape(_core_shape(shape, supports), tuple(supports))
        cut_of_plane, cuts = reader.integers(n_planes), []
        require(np.array_equal(np.unique(cut_of_plane), np.arange(n_cuts)))
        for count in np.bincount(cut_of_plane):
            block = reader.numbers("II")
            require(0 < block[0] <= height and 0 < block[1] <= width)
            grid = int(count), *planes.grid_shape((height, width), block)
            cuts.append(BlockCodes.read(reader, block, grid))
        return cls(shape, step, supports, cut_of_plane, cuts)


def most_terms(block: Shape) -> int:
    """More would hold more numbers than the block."""
    return math.prod(block) // sum(block)


def _core_shape(shape: Shape, supports: dict[int, np.ndarray]) -> Shape:
    return tuple(len(supports[a]) if a in supports else side for a, side in enumerate(shape))
