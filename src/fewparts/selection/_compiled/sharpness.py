"""One-parameter calibration, which every member needs at every penalty."""

import math

import numpy as np

from fewparts.core.jit import kernel

_MOST_STEPS = 30
_LEAST = 0.01  # so that samples are still ranked where nothing beat chance


@kernel
def sharpen(
    gaps: np.ndarray,
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    sharpness: np.ndarray,
    losses: np.ndarray,
) -> None:
    """For each setting, the t of least weighted cross-entropy in softmax(offsets - t gaps).

    `gaps` are by setting, sample and class, are zero for the best class, and are typically one.
    Newton's method starts from the last setting's t. `losses` gets each sample's cross-entropy.
    """
    t = 2.0
    for setting in range(len(gaps)):
        for _ in range(_MOST_STEPS):
            slope = curvature = 0.0
            for i in range(gaps.shape[1]):
                total = mean = square = wanted = offset = 0.0
                for k in range(gaps.shape[2]):
                    gap = gaps[setting, i, k]
                    odds = math.exp(offsets[k] - t * gap)
                    total += odds
                    mean += odds * gap
                    square += odds * gap * gap
                    wanted += targets[i, k] * gap
                    offset += targets[i, k] * offsets[k]
                mean /= total
                slope += weights[i] * (mean - wanted)
                curvature += weights[i] * (square / total - mean * mean)
                losses[setting, i] = math.log(total) - offset + t * wanted
            better = min(max(t + slope / max(curvature, 1e-9), t / 4, _LEAST), 3 * t)
            sharpness[setting] = t
            if abs(better - t) < 0.01 * t:
                break
            t = better
