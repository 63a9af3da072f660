"""Knowing a training sample again, without keeping it.

A training sample helped to draw the axes, so its score has not shrunk and must not be corrected.
Ids cannot tell, and a sample that was measured again differs in some values and lacks others.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_MOST_SUMS, _MOST_TERMS, _LEAST_TERMS = 128, 32, 4
_CHANCE = 1e-4


@dataclass(frozen=True)
class Sketch:
    """A few sums of features, with random signs, which keep the distances between samples."""

    features: np.ndarray  # a row for each sum
    signs: np.ndarray
    of_training: np.ndarray

    @classmethod
    def learn(cls, columns: Callable[[np.ndarray], np.ndarray], usable: np.ndarray) -> "Sketch":
        n_sums = int(np.clip(len(usable) // _LEAST_TERMS, 1, _MOST_SUMS))
        n_terms = min(len(usable) // n_sums, _MOST_TERMS)
        random = np.random.default_rng(0)
        features = random.permutation(usable)[: n_sums * n_terms].reshape(n_sums, n_terms)
        signs = random.choice([-1.0, 1.0], features.shape)
        return cls(features, signs, _sums(columns, features, signs))

    def is_training(self, columns: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Whether each sample is far nearer to one training sample than to any other."""
        from sklearn.neighbors import NearestNeighbors

        finder = NearestNeighbors(n_neighbors=2, algorithm="brute").fit(self.of_training)
        nearest, next_nearest = finder.kneighbors(_sums(columns, self.features, self.signs))[0].T
        # Among scattered points in d dimensions, this ratio's power d is uniform.
        ratio = min(0.5**0.5, _CHANCE ** (1 / len(self.features)))
        return nearest <= ratio * next_nearest + 1e-6 * np.abs(self.of_training).max()


def _sums(
    columns: Callable[[np.ndarray], np.ndarray], features: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    sums = [
        columns(own) @ sign.astype(np.float32) for own, sign in zip(features, signs, strict=True)
    ]
    return np.column_stack(sums).astype(np.float64)
