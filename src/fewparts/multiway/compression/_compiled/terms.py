"""Coding blocks: terms are taken off one by one, for as long as they pay for their bits.

A term is a TMEMPR step from supports that are optimised for what the earlier terms left, so that
its one-way components vanish. It is rounded before it is taken off, and so later terms and the
remainder make up for its rounding. Everything is in units of the quantiser's step.
"""

import math

import numpy as np

from fewparts.core.jit import inlined, kernel

#: The squared error that one bit is worth.
BIT_PRICE = 0.13
#: A non-zero integer costs about this many bits, and this many more for each doubling.
FIRST_BITS, DOUBLING_BITS = 3.0, 1.2
#: And this many for each doubling of its distance from the one before.
GAP_BITS = 0.8
_KEEP_BITS = 1.5
_ROUND_UP = 0.42
_TERM_BITS = 5.0
_POWER_STEPS = 3
#: How many terms in a row may fail to pay before the search stops.
_PATIENCE = 2


@inlined
def _quantize(values: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """Round `values` into `codes`, dropping ones too lonely to pay. Gives the error and bits."""
    error, bits, last = 0.0, 0.0, -1
    for i in range(len(values)):
        size = abs(values[i])
        code = np.floor(size + _ROUND_UP)
        if code > 0:
            gap_bits = GAP_BITS * math.log2(i - last) if i - last > 1 else 0.0
            if code > 1:
                bits += FIRST_BITS + gap_bits + DOUBLING_BITS * math.log2(code)
                last = i
            elif 2 * size - 1 > BIT_PRICE * (_KEEP_BITS + gap_bits):
                bits += FIRST_BITS + gap_bits
                last = i
            else:
                code = 0.0
        error += (size - code) ** 2
        codes[i] = math.copysign(code, values[i])
    return error, bits


@inlined
def _length(vector: np.ndarray) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return math.sqrt(total)


@inlined
def _times_direction(rest: np.ndarray, right: np.ndarray, left: np.ndarray) -> None:
    scale = 1 / max(_length(right), 1e-100)
    for i in range(rest.shape[0]):
        total = 0.0
        for j in range(rest.shape[1]):
            total += rest[i, j] * right[j]
        left[i] = total * scale


@inlined
def _direction_times(left: np.ndarray, rest: np.ndarray, right: np.ndarray) -> None:
    scale = 1 / max(_length(left), 1e-100)
    for j in range(len(right)):
        right[j] = 0.0
    for i in range(rest.shape[0]):
        if left[i] != 0:
            weight = left[i] * scale
            for j in range(rest.shape[1]):
                right[j] += weight * rest[i, j]


@inlined
def _find_term(rest: np.ndarray, left: np.ndarray, right: np.ndarray) -> float:
    """Set `left` and `right` to the rounded leading term of `rest`, and give their bits."""
    for i in range(len(left)):
        left[i] = _length(rest[i])
    longest = np.argmax(left)
    for j in range(len(right)):
        right[j] = rest[longest, j]
    bits = 0.0
    for sweep in range(_POWER_STEPS + 2):
        _times_direction(rest, right, left)
        if sweep >= _POWER_STEPS:
            bits = _quantize(left, left)[1]
        _direction_times(left, rest, right)
        if sweep >= _POWER_STEPS:
            bits += _quantize(right, right)[1]
    return bits + _TERM_BITS


@kernel
def code_blocks(
    blocks: np.ndarray,
    step: float,
    order: np.ndarray,
    scratch: np.ndarray,
    constants: np.ndarray,
    n_terms: np.ndarray,
    terms: np.ndarray,
    remainders: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Fill the last five. A cost is squared error plus priced bits, without the constant's.

    `scratch` has four rows of a block's size, and `terms` has room for each block's most terms.
    """
    _, height, width = blocks.shape
    flat, codes = scratch[0], scratch[1, : len(order)]
    rest, left, right = flat.reshape(height, width), scratch[2, :height], scratch[3, :width]
    for block in range(len(blocks)):
        for i in range(height):
            for j in range(width):
                rest[i, j] = blocks[block, i, j] / step
        constant, spent, count = 0.0, 0.0, 0
        costs[block] = np.inf
        while True:
            constant += flat[0]
            flat[0] = 0.0
            for i in range(len(order)):
                codes[i] = flat[order[i]]
            error, bits = _quantize(codes, codes)
            if error + BIT_PRICE * (spent + bits) < costs[block]:
                costs[block] = error + BIT_PRICE * (spent + bits)
                constants[block], n_terms[block] = constant, count
                for i in range(len(order)):
                    remainders[block, i] = codes[i]
            if count == terms.shape[1] or count - n_terms[block] == _PATIENCE or error + bits < 1:
                break
            spent += _find_term(rest, left, right)
            if _length(right) == 0:
                break
            scale = 1 / _length(left)
            for i in range(height):
                terms[block, count, i] = left[i]
                for j in range(width):
                    rest[i, j] -= left[i] * scale * right[j]
            for j in range(width):
                terms[block, count, height + j] = right[j]
            count += 1
