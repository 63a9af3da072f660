"""Weights for the views, and calibration, from their scores for held-out bags.

The weights are a logistic regression on the standardised scores (stacking; Wolpert 1992), and are
never negative. A penalty on their squares evens them out among views that do about as well, since
a hundred bags cannot rank those. A penalty on their sum drops a view that gains no more than chance
would. Both make the probabilities timid, so the sum's scale is then fitted again.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from fewparts.classify import softened_targets
from fewparts.core.rows import reciprocal

_EVENNESS = 12.0
_DOUBT = 1.0  # times the root of the number of bags; the slope of a useless view has sd ½ of that
_SLIGHT = 0.05  # a penalty that only keeps the optimum finite
_LEAST_SCALE = 0.01  # so that bags are still ranked where no view beat chance


class Weighing(NamedTuple):
    weights: np.ndarray  # of the views' scores as they are
    bias: np.ndarray
    shares: np.ndarray  # the weights of the standardised scores, with sum one
    alone: list[tuple[float, np.ndarray]]  # each view's weight and bias, were it the only one

    def answers(self, scores: np.ndarray) -> np.ndarray:
        """For each bag, the class that each view gives alone, and then the one that all give."""
        logits = [scores[:, i] * weight + bias for i, (weight, bias) in enumerate(self.alone)]
        return np.argmax([*logits, self.weights @ scores + self.bias], axis=2).T


def weigh(scores: np.ndarray, truth: np.ndarray, *, only_one: bool) -> Weighing:
    """`scores` are for each bag, view and class."""
    n_bags, n_views, n_classes = scores.shape
    if len(np.unique(truth)) < 2:
        even = np.eye(n_views)[0] if only_one else np.full(n_views, 1 / n_views)
        return Weighing(even, np.zeros(n_classes), even, [(1, np.zeros(n_classes))] * n_views)
    targets = softened_targets(truth, n_classes)
    standard, means, factors = _standardised(scores)
    alone = [_fit(standard[:, [view]], targets, _SLIGHT, 0) for view in range(n_views)]
    shares = np.zeros(n_views)
    if not only_one:
        shares = _fit(standard, targets, _EVENNESS, _DOUBT * np.sqrt(n_bags)).weights
    if not shares.any():
        shares[np.argmin([each.loss for each in alone])] = 1
    shares /= shares.sum()
    joint, _, factor = _standardised(np.einsum("ivk,v->ik", standard, shares)[:, None])
    final = _fit(joint, targets, _SLIGHT, 0)
    weights = shares * factors * factor * max(final.weights[0], _LEAST_SCALE)
    own = np.maximum([each.weights[0] for each in alone], _LEAST_SCALE) * factors
    lone = [(own[view], each.bias - own[view] * means[view]) for view, each in enumerate(alone)]
    return Weighing(weights, final.bias - weights @ means, shares, lone)


def _standardised(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scores whose difference, for two classes, has mean 0 and sd 1; their means; their factors."""
    means = scores.mean(axis=0)
    centred = scores - means
    centred -= centred.mean(axis=2, keepdims=True)
    spreads = np.sqrt(2 * np.einsum("ivk,ivk->v", centred, centred) / len(scores))
    factors = reciprocal(spreads * (spreads > 1e-6))  # less than that is rounding
    return centred * factors[:, None], means, factors


class _Fit(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray
    loss: float


def _fit(scores: np.ndarray, targets: np.ndarray, on_squares: float, on_sum: float) -> _Fit:
    _, n_views, n_classes = scores.shape

    def logits(parameters: np.ndarray) -> np.ndarray:
        return parameters[:n_views] @ scores + parameters[n_views:]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = special.log_softmax(logits(parameters), axis=1)
        errors = np.exp(log_odds) - targets
        slope = np.append(np.einsum("ivk,ik->v", scores, errors), errors.sum(axis=0))
        penalty = parameters @ (squares * parameters / 2 + sums)
        return penalty - np.vdot(targets, log_odds), slope + squares * parameters + sums

    squares = np.repeat([on_squares, _SLIGHT], [n_views, n_classes])
    sums = np.repeat([on_sum, 0], [n_views, n_classes])
    best = optimize.minimize(
        loss,
        np.zeros(n_views + n_classes),
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * n_views + [(None, None)] * n_classes,
        options={"ftol": 1e-14, "gtol": 1e-8},
    )
    return _Fit(best.x[:n_views], best.x[n_views:], best.fun)
