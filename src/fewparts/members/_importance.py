"""Which of the input's features a committee's answers rest on."""

import numpy as np

from fewparts.core.checks import Matrix, reciprocal
from fewparts.members._committee import Committee
from fewparts.members._space import squared_lengths

_ASSOCIATION = 0.05  # of the whole, to rank the features that no member uses


def feature_importances(committee: Committee, X: Matrix, targets: np.ndarray) -> np.ndarray:
    """From some training rows: the members' reliance on each feature, weighed, with sum one."""
    targets = targets - targets.mean(axis=0)
    targets /= np.abs(targets).max() or 1
    total = np.zeros(X.shape[1])
    for own in committee.by_view():
        features = own[0].space.features(X)
        reliances = [np.abs(x.scorer.reliance(x.space, features, targets)) for x in own]
        amounts = np.array([x.weight for x in own]) @ np.array([*map(_shares, reliances)])
        total += own[0].space.view.to_inputs(amounts, X)
    X = X / (abs(X).max() or 1)
    variances = squared_lengths(X.T) - X.shape[0] * X.mean(axis=0) ** 2
    varies = variances > 1e-13 * squared_lengths(X.T)
    association = np.square(X.T @ targets).sum(axis=1) * reciprocal(variances * varies)
    shares = _shares(
        (1 - _ASSOCIATION) * _shares(total * varies) + _ASSOCIATION * _shares(association)
    )
    return shares if shares.any() else np.full(len(shares), 1 / len(shares))


def _shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / (amounts.sum() or 1)
