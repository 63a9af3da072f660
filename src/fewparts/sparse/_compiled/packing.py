"""Bringing codes to CSR on the way out of the engine."""

import numpy as np

from fewparts.core.jit import kernel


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
