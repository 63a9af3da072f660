"""Kernel ridge regression of the classes on the bags' vectors."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from fewparts.bags._prototypes import Prototypes
from fewparts.core.threads import split

_MOST_CENTRES = 1000  # more bags than this only steer the weights of the others
_PENALTY = 0.1  # beside a kernel of diagonal one; set by hand on the benchmark's bags
_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class KernelRidge:
    mean: np.ndarray
    centres: Prototypes  # training vectors, less the mean
    gamma: float
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def learn(cls, X: np.ndarray, truth: np.ndarray, n_classes: int, seed: int) -> "KernelRidge":
        mean = X.mean(axis=0, dtype=np.float64)
        centres = Prototypes(
            X[np.random.default_rng(seed).permutation(len(X))[:_MOST_CENTRES]] - mean
        )
        gamma = 0.5 / centres.total_variance()
        basis = centres.whitening(gamma, jitter=1e-6)
        features = centres.closeness(X - mean, gamma) @ basis
        targets = np.eye(n_classes)[truth]
        middle, shares = features.mean(axis=0), targets.mean(axis=0)
        features -= middle
        gram = features.T @ features + _PENALTY * np.eye(len(basis))
        solution = linalg.cho_solve(linalg.cho_factor(gram), features.T @ (targets - shares))
        return cls(mean, centres, gamma, basis @ solution, shares - middle @ solution)

    def scores(self, X: np.ndarray, n_threads: int) -> np.ndarray:
        blocks = (X[rows] - self.mean for rows in split(len(X), _BLOCK_ROWS, 1))
        fitted = [self.centres.closeness(block, self.gamma) @ self.weights for block in blocks]
        return np.concatenate(fitted) + self.bias
