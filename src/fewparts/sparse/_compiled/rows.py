"""Bringing rows to unit length on the way into the engine, and codes to CSR on the way out."""

import math

import numpy as np

from fewparts.core.jit import kernel


@kernel
def to_unit_length(rows: np.ndarray, unit: np.ndarray, lengths: np.ndarray) -> None:
    """Write each row over its length into `unit`. Zero rows stay zero, and NaN counts as zero."""
    for i in range(len(rows)):
        row, out = rows[i], unit[i]
        total = 0.0
        for j in range(len(row)):
            total += np.float64(row[j]) * row[j]
        if 1e-60 < total < 1e60:
            lengths[i] = math.sqrt(total)
            scale = 1.0 / lengths[i]
            for j in range(len(row)):
                out[j] = row[j] * scale
            continue
        # The squares met NaN, or may have left the range of a float.
        largest = 0.0
        for j in range(len(row)):
            if abs(row[j]) > largest:
                largest = abs(row[j])
        total = 0.0
        for j in range(len(row)):
            out[j] = row[j] / largest if abs(row[j]) > 0 else 0.0
            total += np.float64(out[j]) * out[j]
        lengths[i] = largest * math.sqrt(total)
        if largest:
            for j in range(len(row)):
                out[j] /= math.sqrt(total)


@kernel
def pack_codes(
    sizes: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
    query_lengths: np.ndarray,
    atom_scales: np.ndarray,
    counts: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> int:
    """Lay the non-zero weights end to end, in order of atom and on the caller's scale.

    `atom_scales` has one row, or a row per query. Returns how many weights there are.
    """
    end = 0
    for query in range(len(sizes)):
        atoms, code = chosen[query], weights[query]
        scales = atom_scales[min(query, len(atom_scales) - 1)]
        count = 0
        for i in range(sizes[query]):
            if code[i] != 0:
                rank = 0  # counting has no branch to mispredict, unlike sorting
                for j in range(sizes[query]):
                    rank += (atoms[j] < atoms[i]) & (code[j] != 0)
                indices[end + rank] = atoms[i]
                values[end + rank] = code[i] * (query_lengths[query] * scales[atoms[i]])
                count += 1
        counts[query] = count
        end += count
    return end
