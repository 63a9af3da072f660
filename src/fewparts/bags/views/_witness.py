"""A score for each instance, learned from the bags' labels alone.

A bag's score for a class is a soft maximum of its instances' scores s, plus a bias:

    z = log(mean(exp(2 s))) / 2 + b.

The weights behind s minimise the cross-entropy of softmax(z), plus their squared length.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from fewparts.core.checks import Matrix

_POOLING_GAIN = 2.0  # 0 would pool by the mean, and more by the maximum; set by hand


@dataclass(frozen=True)
class Witness:
    """Scores that are linear in an instance and its length, or in its closeness to prototypes."""

    kernel: str
    weights: np.ndarray  # a column for each class; zeros for one that has no telling instances
    bias: np.ndarray

    def scores(self, features: Matrix) -> np.ndarray:
        return features @ self.weights.astype(features.dtype) + self.bias

    def pooled(self, scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
        sizes = np.diff(starts)
        return soft_maxima(scores, starts, -np.log(np.repeat(sizes, sizes)))[0]


def soft_maxima(
    scores: np.ndarray, starts: np.ndarray, log_shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each bag's soft maximum, and each instance's part in it, which is also its derivative.

    An instance stands for the share ``exp(log_shares)`` of its bag.
    """
    sizes, exponents = np.diff(starts), _POOLING_GAIN * scores + log_shares[:, None]
    top = np.maximum.reduceat(exponents, starts[:-1])
    parts = np.exp(np.maximum(exponents - np.repeat(top, sizes, axis=0), -50))
    totals = np.add.reduceat(parts, starts[:-1])
    return (top + np.log(totals)) / _POOLING_GAIN, parts / np.repeat(totals, sizes, axis=0)


@dataclass(frozen=True)
class Problem:
    """Packed instances as `features`, whose weights are ``basis @ parameters``."""

    features: Matrix  # in single precision, as reading them is most of the work
    basis: Matrix
    origin: np.ndarray  # of the features; it moves no optimum, but shortens the way there
    starts: np.ndarray
    log_shares: np.ndarray
    targets: np.ndarray  # a row of class probabilities for each bag
    classes: np.ndarray  # those whose instances get a score
    penalty: float

    def loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalised cross-entropy and its gradient."""
        free, bias = self._split(parameters)
        weights = self.basis @ free
        scores = self.features @ weights.astype(self.features.dtype)
        pooled, parts = soft_maxima(scores, self.starts, self.log_shares)
        logits = np.tile(bias, (len(pooled), 1))
        logits[:, self.classes] += pooled - self.origin @ weights
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        errors = np.exp(logits) - self.targets
        parts *= np.repeat(errors[:, self.classes], np.diff(self.starts), axis=0)
        pull = self.features.T @ parts.astype(self.features.dtype)
        slope = self.basis.T @ (pull - np.outer(self.origin, parts.sum(axis=0)))
        value = self.penalty / 2 * np.vdot(free, free) - np.vdot(logits, self.targets)
        return value, np.append(slope + self.penalty * free, errors.sum(axis=0))

    def solve(self, start: np.ndarray, n_steps: int) -> np.ndarray:
        options = {"maxiter": n_steps, "maxfun": 2 * n_steps, "ftol": 1e-4}
        return optimize.minimize(self.loss, start, jac=True, method="L-BFGS-B", options=options).x

    def witness(self, kernel: str, parameters: np.ndarray) -> Witness:
        free, bias = self._split(parameters)
        weights = np.zeros((self.basis.shape[0], len(bias)))
        weights[:, self.classes] = self.basis @ free
        return Witness(kernel, weights, bias - self.origin @ weights)

    def _split(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_classes = self.targets.shape[1]
        return parameters[:-n_classes].reshape(-1, len(self.classes)), parameters[-n_classes:]
