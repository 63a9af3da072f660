"""Weights for many members that are much alike: how often each would be the best.

Each of Rubin's Bayesian bootstraps weighs the held-out samples at random, and shares one vote among
the members by their losses under it. Choosing the one best member is a point or two worse, and
stacking hundreds of members on a few samples up to a point.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

_N_DRAWS = 200
_SHARPNESS = 2.0  # times the root of the number of units; from 1 to 4 it matters little
_KEPT_SHARE = 0.9


def bootstrap_weights(
    losses: np.ndarray,
    priors: np.ndarray,
    units: np.ndarray,
    fold_of_row: np.ndarray,
    risk: Callable[[np.ndarray], np.ndarray],
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """From each member's loss on each row: the weights, and those learned without each fold."""
    names, unit_of_row = np.unique(units, return_inverse=True)
    draws = np.random.default_rng(seed).exponential(size=(len(names), _N_DRAWS))[unit_of_row]
    folds = [fold_of_row == fold for fold in range(fold_of_row.max() + 1)]
    totals = np.array([0 * losses[:, :1] @ draws[:1], *(losses[:, x] @ draws[x] for x in folds)])
    sizes = np.array([0 * draws[0], *(draws[x].sum(axis=0) for x in folds)])[:, None]
    means = np.maximum(totals.sum(axis=0) - totals, 0) / (sizes.sum(axis=0) - sizes + 1e-12)
    votes = np.log(priors)[:, None] - _SHARPNESS * np.sqrt(len(names)) * risk(means)
    weights = special.softmax(votes, axis=1).mean(axis=2)
    return weights[0], weights[1:]


def leading(weights: np.ndarray, most: int) -> np.ndarray:
    """With the lightest set to zero: those that hold a tenth together, and all past `most`."""
    order = np.argsort(-weights.round(9), kind="stable")[:most]
    kept = order[np.cumsum(weights[order]) - weights[order] < _KEPT_SHARE]
    result = np.zeros_like(weights)
    result[kept] = weights[kept] / weights[kept].sum()
    return result
