"""An adaptive binary range coder. Each function both writes and reads, so the two cannot differ.

A coder is the tuple (low, span, the next word's place, whether it reads). A function is given the
value to write, which a reader ignores, and returns the coder and the value.
"""

from typing import TypeAlias

import numpy as np

from fewparts.core.jit import strict_inlined

Coder: TypeAlias = tuple[int, int, int, bool]

#: A chance is the probability of a 0 in 22 bits, above 9 bits that count its uses.
COUNT_BITS, CERTAIN = 9, 2**22
_MOST_COUNT = 2**COUNT_BITS - 1
_RATES = 2**16 // (np.arange(_MOST_COUNT + 1) + 2)
_WORD, _WINDOW = 16, 48
N_WINDOW_WORDS = _WINDOW // _WORD
#: Tokens are unary up to here, each level with a chance of its own.
N_UNARY = 12
N_CHANCES = N_UNARY + 4
_MOST_BITS = 52


@strict_inlined
def _word(words: np.ndarray, at: int) -> int:
    return np.int64(words[at]) if at < len(words) else 0  # type: ignore[return-value]


@strict_inlined
def start(words: np.ndarray, reads: bool) -> Coder:
    if reads:
        low = _word(words, 0) << 2 * _WORD | _word(words, 1) << _WORD | _word(words, 2)
        return low, 1 << _WINDOW, N_WINDOW_WORDS, reads
    return 0, 1 << _WINDOW, 0, reads


@strict_inlined
def _shifted(coder: Coder, words: np.ndarray) -> Coder:
    low, span, at, reads = coder
    if reads:
        return low << _WORD | _word(words, at), span << _WORD, at + 1, reads
    if at < len(words):
        carry, earlier = low >> _WINDOW, at - 1
        while carry:
            words[earlier] = (words[earlier] + 1) & 0xFFFF
            carry, earlier = int(words[earlier] == 0), earlier - 1
        words[at] = low >> _WINDOW - _WORD & 0xFFFF
    return (low << _WORD) & (1 << _WINDOW) - 1, span << _WORD, at + 1, reads


@strict_inlined
def finish(coder: Coder, words: np.ndarray) -> int:
    """The number of words that were written or read."""
    low, span, at, reads = coder
    if reads:
        return at - N_WINDOW_WORDS + 1
    below = (1 << _WINDOW - _WORD) - 1  # a reader takes what follows the last word for zeros
    return _shifted(((low + below) & ~below, span, at, reads), words)[2]


@strict_inlined
def _split(coder: Coder, words: np.ndarray, bound: int, bit: int) -> tuple[Coder, int]:
    low, span, at, reads = coder
    if reads:
        bit = int(low >= bound)
        low -= bound * bit
    else:
        low += bound * bit
    span = span - bound if bit else bound
    if span < 1 << _WINDOW - _WORD:
        return _shifted((low, span, at, reads), words), bit
    return (low, span, at, reads), bit


@strict_inlined
def flag(
    coder: Coder, words: np.ndarray, chances: np.ndarray, place: int, bit: int
) -> tuple[Coder, int]:
    at = np.uintp(place)  # a signed index is tested for being negative
    chance, count = chances[at] >> COUNT_BITS, chances[at] & _MOST_COUNT
    coder, bit = _split(coder, words, (coder[1] >> _WORD) * (chance >> 6 | 1), bit)
    chance += ((CERTAIN - 1) * (1 - bit) - chance) * _RATES[count] >> 16
    chances[at] = chance << COUNT_BITS | min(count + 1, _MOST_COUNT)
    return coder, bit


@strict_inlined
def _plain_bits(coder: Coder, words: np.ndarray, n_bits: int, value: int) -> tuple[Coder, int]:
    found = 0
    for place in range(n_bits - 1, -1, -1):
        coder, bit = _split(coder, words, coder[1] >> 1, value >> place & 1)
        found |= bit << place
    return coder, found


@strict_inlined
def magnitude(
    coder: Coder, words: np.ndarray, chances: np.ndarray, first: int, shift: int, value: int
) -> tuple[Coder, int]:
    """Its token, which is all but `shift` bits, and then those. It uses `N_CHANCES` chances."""
    token, wanted = 0, value >> shift
    while token < N_UNARY:
        coder, is_more = flag(coder, words, chances, first + token, int(wanted > token))
        if not is_more:
            break
        token += 1
    if token == N_UNARY:  # the rest as Elias's gamma code
        n_bits, rest = 0, wanted - N_UNARY + 1
        while n_bits + shift < _MOST_BITS:
            coder, is_more = flag(coder, words, chances, first + N_UNARY, int(rest >> n_bits > 1))
            if not is_more:
                break
            n_bits += 1
        coder, rest = _plain_bits(coder, words, n_bits, rest)
        token += (1 << n_bits) + rest - 1
    if not shift:
        return coder, token
    place = first + N_UNARY + 1 + min(token, 2)
    coder, top = flag(coder, words, chances, place, value >> shift - 1 & 1)
    coder, rest = _plain_bits(coder, words, shift - 1, value)
    return coder, token << shift | top << shift - 1 | rest
