"""KING's counts for pairs of samples, as population counts on planes of bits.

planes[sample, chunk] has three rows of `WORDS` words, with a bit for each variant: whether the call
is heterozygous, whether it is homozygous, and for which allele.
"""

import numpy as np

from fewparts.core.jit import inlined, kernel
from fewparts.core.simd import bit_count

WORDS = 32
CHUNK = 64 * WORDS  # variants


@kernel
def to_planes(calls: np.ndarray, rows: np.ndarray, samples: np.ndarray, planes: np.ndarray) -> None:
    """Of the variants calls[rows], into planes of zeros."""
    for first in range(0, len(rows), 64):
        chunk, word, own = first // CHUNK, first % CHUNK // 64, rows[first : first + 64]
        for i in range(len(samples)):
            byte, shift = samples[i] >> 2, 2 * (samples[i] & 3)
            low = high = is_there = 0
            for bit in range(len(own)):
                code = calls[own[bit], byte] >> shift
                low |= (code & 1) << bit
                high |= (code >> 1 & 1) << bit
                is_there |= 1 << bit
            planes[i, chunk, 0, word] = high & ~low
            planes[i, chunk, 1, word] = ~(high ^ low) & is_there
            planes[i, chunk, 2, word] = high


@kernel
def add_counts(planes: np.ndarray, pairs: np.ndarray, counts: np.ndarray) -> None:
    """Opposite homozygotes; both heterozygous; the first alone; the second alone; and neither."""
    for k in range(len(pairs)):
        for chunk in range(planes.shape[1]):
            found = _counts(planes[pairs[k, 0], chunk], planes[pairs[k, 1], chunk])
            for place in range(5):
                counts[k, place] += found[place]


@kernel
def mark_likely(
    planes: np.ndarray,
    first: int,
    floor: float,
    least: float,
    margins: np.ndarray,
    is_likely: np.ndarray,
) -> None:
    """is_likely[i - first, j], for j < i, unless their kinship falls too low after some chunk.

    That is under `least` less margins[chunk, 0] standard errors, or under margins[chunk, 1].
    `floor` is the fewest heterozygous calls that a chunk counts for.
    """
    for j in range(first + len(is_likely)):
        for i in range(max(first, j + 1), first + len(is_likely)):
            opposite = both = left = right = 0
            for chunk in range(planes.shape[1]):
                a, b, c, d, _ = _counts(planes[i, chunk], planes[j, chunk])
                opposite, both, left, right = opposite + a, both + b, left + c, right + d
                # All are multiplied by four times the heterozygous calls.
                scale = max(both + min(left, right), floor * (chunk + 1))
                kinship = 2 * scale - (4 * opposite + left + right)
                error = 2 * np.sqrt(both + 4 * opposite + 1)
                lower, higher = margins[chunk, 0] * error, margins[chunk, 1] * error
                if kinship < max(4 * scale * least - lower, higher):
                    break
            else:
                is_likely[i - first, j] = True


@inlined
def _counts(a: np.ndarray, b: np.ndarray) -> tuple[int, int, int, int, int]:
    opposite = both = left = right = neither = 0
    for w in range(WORDS):
        opposite += bit_count(a[1, w] & b[1, w] & (a[2, w] ^ b[2, w]))
        both += bit_count(a[0, w] & b[0, w])
        left += bit_count(a[0, w] & b[1, w])
        right += bit_count(a[1, w] & b[0, w])
        neither += bit_count(a[1, w] & b[1, w])
    return opposite, both, left, right, neither
