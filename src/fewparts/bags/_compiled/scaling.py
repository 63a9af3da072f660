"""Standardising and most of asinh in one pass, as NumPy's `arcsinh` is ten times as slow."""

import numpy as np

from fewparts.core.jit import kernel


@kernel
def before_logarithm(
    X: np.ndarray, offset: np.ndarray, factor: np.ndarray, out: np.ndarray
) -> None:
    """``log(out)`` is ``asinh((X - offset) * factor)``, and zero for NaN."""
    one, largest = np.float32(1), np.float32(1e18)  # whose square is finite
    for i in range(len(X)):
        row, own = X[i], out[i]
        for j in range(len(row)):
            z = np.float32((row[j] - offset[j]) * factor[j])
            size = min(abs(z), largest) if z == z else np.float32(0)
            size += np.sqrt(size * size + one)
            own[j] = one / size if z < 0 else size
