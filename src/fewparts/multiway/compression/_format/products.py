"""The product model, which holds any plain method: in each block, a sum of products of factors.

A factor spans some of a block's axes. It also has a leading axis for the blocks, and a last one
that a product sums over, whose length is 1 unless the product is of two matrices.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fewparts.multiway.compression._format.planes import Shape
from fewparts.multiway.compression._format.stream import Reader, Writer, require

MOST_FACTORS = 1000


class Factor(NamedTuple):
    axes: Shape  # rising
    step: float
    codes: np.ndarray  # (blocks, the block's sides along `axes`..., rank)


@dataclass(frozen=True)
class ProductModel:
    shape: Shape
    block: Shape
    factors: list[Factor]
    terms: list[Shape]  # the numbers of each product's factors, which span each axis at most once

    @property
    def n_values(self) -> int:
        return int(sum(np.count_nonzero(factor.codes) for factor in self.factors))

    def to_array(self) -> np.ndarray:
        n_ways, grid = len(self.shape), block_grid(self.shape, self.block)
        total = np.zeros((math.prod(grid), *self.block))
        for term in self.terms:
            operands: list[Any] = []
            for axes, step, codes in (self.factors[number] for number in term):
                operands += [step * codes, [n_ways, *axes, n_ways + 1]]
            spanned = sorted(axis for number in term for axis in self.factors[number].axes)
            sides = [side if axis in spanned else 1 for axis, side in enumerate(self.block)]
            total += np.einsum(*operands, [n_ways, *spanned], optimize=True).reshape(-1, *sides)
        interleaved = np.arange(2 * n_ways).reshape(2, n_ways).T.ravel()
        whole = total.reshape(*grid, *self.block).transpose(interleaved)
        return whole.reshape(np.multiply(grid, self.block))[tuple(map(slice, self.shape))]

    def write(self, writer: Writer) -> None:
        writer.numbers(f"{len(self.block)}IHH", *self.block, len(self.factors), len(self.terms))
        for axes, step, codes in self.factors:
            writer.flags(np.isin(range(len(self.block)), axes))
            writer.numbers("Id", codes.shape[-1], step)
            writer.integers(codes.T)
        for term in self.terms:
            writer.flags(np.isin(range(len(self.factors)), term))

    @classmethod
    def read(cls, reader: Reader, shape: Shape) -> "ProductModel":
        *block, n_factors, n_terms = reader.numbers(f"{len(shape)}IHH")
        require(all(0 < side <= whole for side, whole in zip(block, shape, strict=True)))
        require(n_terms <= n_factors <= MOST_FACTORS)
        n_blocks, room = math.prod(block_grid(shape, tuple(block))), most_values(shape)
        require(n_blocks * math.prod(block) <= room)
        factors = []
        for _ in range(n_factors):
            axes = _places(reader.flags(len(shape)))
            rank, step = reader.numbers("Id")
            sides = n_blocks, *(block[axis] for axis in axes), rank
            room -= math.prod(sides)
            require(rank > 0 and room >= 0)
            codes = reader.integers(math.prod(sides)).reshape(sides[::-1]).T
            factors.append(Factor(axes, step, codes))
        terms = [_places(reader.flags(n_factors)) for _ in range(n_terms)]
        for term in terms:
            spanned = [axis for number in term for axis in factors[number].axes]
            require(0 < len(term) <= len(shape) + 1 and len(set(spanned)) == len(spanned))
            ranks = {factors[number].codes.shape[-1] for number in term}
            require(ranks == {1} or (len(ranks), len(term), n_terms) == (1, 2, 1))
        return cls(shape, tuple(block), factors, terms)


def block_grid(shape: Shape, block: Shape) -> Shape:
    return tuple(-(-whole // side) for whole, side in zip(shape, block, strict=True))


def most_values(shape: Shape) -> int:
    """The limit on the factors' entries, and on those of the blocks with their overhang."""
    return 3 * math.prod(shape)


def _places(flags: np.ndarray) -> Shape:
    return tuple(np.flatnonzero(flags).tolist())
