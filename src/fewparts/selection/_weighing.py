"""Weights for an ensemble's members, and calibration, from their scores for held-out samples.

The weights are a logistic regression on the standardised scores (stacking; Wolpert 1992), and are
never negative. A penalty on their squares evens them out among members that do about as well, since
a hundred samples cannot rank those. A penalty on their sum drops a member that gains no more than
chance would. Both make the probabilities timid, so the sum's scale is then fitted again.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.checks import check_number, reciprocal
from fewparts.core.errors import InputError
from fewparts.selection._calibration import Softmax, fit_softmax, softened_targets

_L2_PENALTY = 12.0  # set by hand on the benchmark's bags
_L1_PENALTY = 1.0  # times the root of the number of samples; a useless member's slope has sd ½ that
_SLIGHT = 0.05  # a penalty that only keeps the optimum finite
_LEAST_SCALE = 0.01  # so that samples are still ranked where no member beat chance


class Weighing(NamedTuple):
    weights: np.ndarray  # of the members' scores as they are
    bias: np.ndarray
    shares: np.ndarray  # the weights of the standardised scores, with sum one
    alone: list[tuple[float, np.ndarray]]  # each member's weight and bias, were it the only one

    def favouring(self, class_weights: np.ndarray) -> "Weighing":
        """As if each class had been so many times as common."""
        shift = np.log(class_weights) - np.log(class_weights).mean()
        alone = [(weight, bias + shift) for weight, bias in self.alone]
        return self._replace(bias=self.bias + shift, alone=alone)

    def answers(self, scores: np.ndarray) -> np.ndarray:
        """For each sample, the class that each member gives alone, and then that which all give."""
        logits = [scores[:, i] * weight + bias for i, (weight, bias) in enumerate(self.alone)]
        return np.argmax([*logits, self.weights @ scores + self.bias], axis=2).T


def class_weights(given: Any, classes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """From an estimator's `class_weight`."""
    if isinstance(given, Mapping) and given.keys() & set(labels := classes.tolist()):
        for weight in given.values():
            check_number(weight, "Each class_weight", above=0)
        return np.array([given.get(label, 1) for label in labels], float)
    if given is not None and not (isinstance(given, str) and given == "balanced"):
        raise InputError(
            f"class_weight must be None, 'balanced' or a dict by class, not {given!r}."
        )
    return 1 / np.bincount(truth) if given else np.ones(len(classes))


def weigh(scores: np.ndarray, truth: np.ndarray, *, only_one: bool) -> Weighing:
    """`scores` are for each sample, member and class."""
    n_samples, n_members, n_classes = scores.shape
    if len(np.unique(truth)) < 2:
        even = np.eye(n_members)[0] if only_one else np.full(n_members, 1 / n_members)
        return Weighing(even, np.zeros(n_classes), even, [(1, np.zeros(n_classes))] * n_members)
    targets = softened_targets(truth, n_classes)
    standard, means, factors = _standardised(scores)
    alone = [_fit(standard[:, [member]], targets, _SLIGHT, 0) for member in range(n_members)]
    shares = np.zeros(n_members)
    if not only_one:
        shares = _fit(standard, targets, _L2_PENALTY, _L1_PENALTY * np.sqrt(n_samples)).weights
    if not shares.any():
        shares[np.argmin([each.objective for each in alone])] = 1
    shares /= shares.sum()
    joint, _, factor = _standardised(np.einsum("ivk,v->ik", standard, shares)[:, None])
    final = _fit(joint, targets, _SLIGHT, 0)
    weights = shares * factors * factor * max(final.weights[0], _LEAST_SCALE)
    own = np.maximum([each.weights[0] for each in alone], _LEAST_SCALE) * factors
    lone = [
        (own[member], each.bias - own[member] * means[member]) for member, each in enumerate(alone)
    ]
    return Weighing(weights, final.bias - weights @ means, shares, lone)


def _standardised(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scores whose difference, for two classes, has mean 0 and sd 1; their means; their factors."""
    means = scores.mean(axis=0)
    centred = scores - means
    centred -= centred.mean(axis=2, keepdims=True)
    deviations = np.sqrt(2 * np.einsum("ivk,ivk->v", centred, centred) / len(scores))
    factors = reciprocal(deviations * (deviations > 1e-6))  # less than that is rounding
    return centred * factors[:, None], means, factors


def _fit(scores: np.ndarray, targets: np.ndarray, on_squares: float, on_sum: float) -> Softmax:
    penalties = {"on_squares": on_squares, "on_sum": on_sum, "on_bias": _SLIGHT}
    return fit_softmax(scores.swapaxes(0, 1), targets, **penalties)
