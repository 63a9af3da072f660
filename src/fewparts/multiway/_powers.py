"""Exact changes of scale."""

import numpy as np


def times_power(values: np.ndarray, exponent: int) -> np.ndarray:
    """`values` times 2 to the `exponent` in float64, with the bits of the far slower `np.ldexp`."""
    if abs(exponent) < 1023:
        return np.multiply(values, 2.0**exponent, dtype=np.float64)
    return np.ldexp(values, exponent, dtype=np.float64)
