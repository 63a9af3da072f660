"""The sums behind `OutlierModel.scores`, for dense rows."""

import math

import numpy as np

from fewparts.core.jit import kernel


@kernel
def outlier_sums(
    rows: np.ndarray, centre: np.ndarray, precision: np.ndarray, to_unit: bool, out: np.ndarray
) -> None:
    """out[i] = the weighted squared distance of row i from `centre`; and, at unit length, its
    sum and its summed squared steps. All are NaN if it has gaps or is too small or large to square.
    """
    for i in range(len(rows)):
        row = rows[i]
        squares = total = steps = distance = 0.0
        for j in range(len(row)):
            squares += np.float64(row[j]) * row[j]
            total += row[j]
        for j in range(len(row) - 1):
            steps += (np.float64(row[j + 1]) - row[j]) ** 2
        unit = 1 / math.sqrt(squares) if 1e-60 < squares < 1e60 else math.nan
        scale = unit if to_unit else 1.0
        for j in range(len(row)):
            distance += precision[j] * (row[j] * scale - centre[j]) ** 2
        out[i, 0], out[i, 1], out[i, 2] = distance + 0 * unit, total * unit, steps * unit * unit
