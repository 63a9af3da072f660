"""Reductions over the rows of each bag, which NumPy's `reduceat` makes one column at a time."""

import numpy as np

from fewparts.core.jit import kernel


@kernel
def nearest(
    products: np.ndarray,
    squares: np.ndarray,
    inverse_lengths: np.ndarray,
    starts: np.ndarray,
    least: np.ndarray,
) -> None:
    """For bag b and prototype p, ``least[:, b, p]`` is the minimum over the bag's instances x of

    |x|² - 2 x·p,    -x·p / |x|,    -x·p.
    """
    least[:] = np.inf
    for bag in range(len(starts) - 1):
        gap, angle, inner = least[0, bag], least[1, bag], least[2, bag]
        for i in range(starts[bag], starts[bag + 1]):
            row, square, inverse = products[i], squares[i], inverse_lengths[i]
            for j in range(len(row)):
                value = -row[j]
                gap[j] = min(gap[j], square + (value + value))
                angle[j] = min(angle[j], value * inverse)
                inner[j] = min(inner[j], value)


@kernel
def extremes_and_sums(instances: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """``out[:, b]`` holds each feature's minimum, maximum and sum over bag b."""
    for bag in range(len(starts) - 1):
        low, high, total = out[0, bag], out[1, bag], out[2, bag]
        low[:], high[:], total[:] = np.inf, -np.inf, 0.0
        for i in range(starts[bag], starts[bag + 1]):
            row = instances[i]
            for j in range(len(row)):
                low[j] = min(low[j], row[j])
                high[j] = max(high[j], row[j])
                total[j] += row[j]
