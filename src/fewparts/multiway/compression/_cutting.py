"""Cutting planes into blocks, and coding those at a given step."""

import numpy as np

from fewparts.core.threads import map_blocks, split, thread_count
from fewparts.multiway.compression._compiled.terms import (
    BIT_PRICE,
    DOUBLING_BITS,
    FIRST_BITS,
    GAP_BITS,
    code_blocks,
)
from fewparts.multiway.compression._format.blocks import BlockCodes, differences, most_terms
from fewparts.multiway.compression._format.planes import Shape, remainder_order

SIDES = (8, 16, 32, 64, 128)
_TASK_VALUES = 2**18
_SIZE_BITS = 2.5  # what it costs to say how large a remainder is


def block_shape(plane: Shape, side: int) -> Shape:
    """About `side` squared entries, as square as the plane allows, with little overhang."""
    height = min(plane[0], max(side, side**2 // plane[1]))
    width = min(plane[1], max(side, side**2 // height))
    n_down, n_across = -(-plane[0] // height), -(-plane[1] // width)
    return -(-plane[0] // n_down), -(-plane[1] // n_across)


def code(blocks: np.ndarray, step: float) -> tuple[BlockCodes, np.ndarray]:
    """What `to_blocks` gave, as integers; and each plane's squared error plus priced bits."""
    grid, shape = blocks.shape[:3], blocks.shape[3:]
    stack, order = blocks.reshape(-1, *shape), remainder_order(shape)
    n_blocks, n_threads = len(stack), thread_count(None)
    means, costs, n_terms = np.empty(n_blocks), np.empty(n_blocks), np.empty(n_blocks, np.int64)
    remainders = np.empty((n_blocks, len(order)), np.int64)

    def code_part(part: slice) -> np.ndarray:
        room = np.empty((len(stack[part]), most_terms(shape), sum(shape)), np.int64)
        outputs = means[part], n_terms[part], room, remainders[part], costs[part]
        code_blocks(stack[part], float(step), order, np.empty((4, len(order) + 1)), *outputs)
        return room[np.arange(room.shape[1]) < n_terms[part, None]]

    parts = split(n_blocks, _TASK_VALUES // stack[0].size, 1)
    terms = np.concatenate(list(map_blocks(code_part, parts, n_threads)))
    constants = rounded(means).reshape(grid)
    bits = bits_of(differences(constants)).ravel() + _SIZE_BITS * remainders.any(axis=1)
    costs += (means - constants.ravel()) ** 2 + BIT_PRICE * bits
    codes = BlockCodes(shape, constants, n_terms, terms, remainders)
    return codes, costs.reshape(grid[0], -1).sum(1)


def rounded(values: np.ndarray) -> np.ndarray:
    """To integers, leaning towards zero, which is cheaper to store."""
    return np.trunc(values + np.copysign(0.4, values)).astype(np.int64)


def bits_of(codes: np.ndarray) -> np.ndarray:
    """Roughly what each integer costs."""
    places, bits = np.flatnonzero(codes), np.zeros(codes.size)
    sizes, gaps = np.abs(codes.ravel()[places]), np.diff(places, prepend=-1)
    bits[places] = FIRST_BITS + DOUBLING_BITS * np.log2(sizes) + GAP_BITS * np.log2(gaps)
    return bits.reshape(codes.shape)
