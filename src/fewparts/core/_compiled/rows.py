"""Bringing rows to unit length."""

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
