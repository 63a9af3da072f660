"""Counting, decoding and pruning packed genotypes."""

import numpy as np

from fewparts.core.jit import kernel
from fewparts.core.simd import bit_count


@kernel
def count_codes(calls: np.ndarray, rows: np.ndarray, used: np.ndarray, counts: np.ndarray) -> None:
    """counts[j, c] = the samples with code c > 0 in calls[rows[j]], of those set in `used`."""
    for j in range(len(rows)):
        row, low, high, both = calls[rows[j]], 0, 0, 0
        for i in range(len(row)):
            byte = row[i] & used[i]
            low += bit_count(byte & 0x55)
            high += bit_count(byte & 0xAA)
            both += bit_count(byte & byte >> 1 & 0x55)
        counts[j, 1], counts[j, 2], counts[j, 3] = low - both, high - both, both


@kernel
def decode(calls: np.ndarray, rows: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """out[j, i] = values[j, code of sample i in calls[rows[j]]], padding included."""
    for j in range(len(rows)):
        row, own, line = calls[rows[j]], values[j], out[j]
        for i in range(len(row)):
            for place in range(4):
                line[4 * i + place] = own[row[i] >> 2 * place & 3]


@kernel
def prune(
    planes: np.ndarray,
    moments: np.ndarray,
    chromosomes: np.ndarray,
    n_window: int,
    least_r2: float,
    kept: np.ndarray,
    n_kept: int,
) -> int:
    """Append to kept[:n_kept] each later variant that is linked to none of the last `n_window`
    kept ones on its chromosome, and return the new length.

    A call is -1, 0 or 1. planes[j] has the bits of those that are not 0, and of their signs. With
    moments[j] = (sum / √n, sum of squares less the square of that), r² needs only a dot product.
    """
    for j in range(n_kept, len(planes)):
        is_linked = False
        some, sign = planes[j, 0], planes[j, 1]
        for back in range(min(n_kept, n_window)):
            other = kept[n_kept - 1 - back]
            if chromosomes[other] != chromosomes[j]:
                break
            other_some, other_sign, dot = planes[other, 0], planes[other, 1], 0
            for w in range(len(some)):
                both = some[w] & other_some[w]
                dot += bit_count(both) - 2 * bit_count(both & (sign[w] ^ other_sign[w]))
            covariance = dot - moments[j, 0] * moments[other, 0]
            if covariance * covariance > least_r2 * moments[j, 1] * moments[other, 1]:
                is_linked = True
                break
        if not is_linked:
            kept[n_kept] = j
            n_kept += 1
    return n_kept
