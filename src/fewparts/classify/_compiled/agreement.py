"""How well a query agrees with each atom, if any of its values may be noise."""

import math

import numpy as np

from fewparts.core.jit import inlined, kernel

# Set by hand on noisy digits and faces, for values from 0 to 1.
_SCALE, _NOISE_SHARE = 0.15, 0.3
_PEAK = (1 - _NOISE_SHARE) * 0.55 / _SCALE


@inlined
def sound_density(error: float) -> float:
    """Of Student's t with 3 degrees of freedom, times the share of sound values."""
    return _PEAK / (1 + (error / _SCALE) ** 2) ** 2


def trust_in(errors: np.ndarray) -> np.ndarray:
    """The probability that a value with this error is sound."""
    density = sound_density(errors)  # type: ignore[arg-type]
    return np.asarray(density / (density + _NOISE_SHARE))


@kernel
def agreements(queries: np.ndarray, atoms: np.ndarray, out: np.ndarray) -> None:
    """out[i, k] = the log-likelihood of query i, each value near atom k's or else uniform."""
    for i in range(len(queries)):
        for k in range(len(atoms)):
            total = 0.0
            for start in range(0, atoms.shape[1], 256):  # so many factors cannot overflow
                query, atom, product = (
                    queries[i, start : start + 256],
                    atoms[k, start : start + 256],
                    1.0,
                )
                for j in range(len(query)):
                    product *= sound_density(query[j] - atom[j]) + _NOISE_SHARE
                total += math.log(product)
            out[i, k] = total
