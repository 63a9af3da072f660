"""A witness that is told by its likeness to examples: of witnesses, and of their nearest rivals.

An instance's score is a Gaussian kernel machine's, on whitened instances. A bag's is the mean of
its highest scores, so that one odd instance cannot pass for a handful of witnesses.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.utils.extmath import randomized_svd

from fewparts.bags._prototypes import squared_lengths

_N_AXES = 64
_SHRINKAGE = 3.0  # times the mean variance; less suits faint witnesses, and more suits images
_ANCHOR = 0.5  # of a typical length


@dataclass(frozen=True)
class Whitening:
    """Damps the axes along which all instances vary, such as tissues and stains.

    Rows then get unit length, with an `anchor` beside them that keeps how far out they lie.
    """

    mean: np.ndarray
    axes: np.ndarray  # in rows, whose squared lengths are the shares to take away
    anchor: float

    @classmethod
    def learn(cls, X: np.ndarray) -> "Whitening":
        mean = X.mean(axis=0, dtype=np.float64).astype(np.float32)
        X = X.astype(np.float32) - mean
        _, values, axes = randomized_svd(X, min(_N_AXES, *X.shape), n_iter=2, random_state=0)
        variances = values**2 + (_SHRINKAGE * squared_lengths(X.T).mean() or 1)
        axes *= np.sqrt(1 - np.sqrt(variances[-1] / variances))[:, None]
        length = np.sqrt(squared_lengths(X - X @ axes.T @ axes).mean())
        return cls(mean, axes, _ANCHOR * float(length) or 1.0)

    def apply(self, X: np.ndarray) -> np.ndarray:
        """The last column is small for an instance that is unlike most."""
        rows = np.empty((len(X), X.shape[1] + 1), np.float32)
        own = np.subtract(X, self.mean, out=rows[:, :-1])
        np.clip(own, -1e12, 1e12, out=own)  # so that squares stay finite
        own -= own @ self.axes.T @ self.axes
        rows[:, -1] = self.anchor
        rows /= np.sqrt(squared_lengths(rows))[:, None]
        return rows


@dataclass(frozen=True)
class ExemplarWitness:
    kernel: ClassVar[str] = "exemplar"

    whitening: Whitening
    examples: np.ndarray  # whitened
    gamma: float
    weights: np.ndarray  # a column for each class, all but one of which are zero
    share: float  # of a bag's instances that make its score

    def scores(self, features: np.ndarray) -> np.ndarray:
        return likeness(self.whitening.apply(features), self.examples, self.gamma) @ self.weights

    def pooled(self, scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
        def highest(own: np.ndarray) -> np.ndarray:
            n_others = len(own) - max(round(self.share * len(own)), 1)
            return np.partition(own, n_others, axis=0)[n_others:].mean(axis=0)

        return np.array(list(map(highest, np.split(scores, starts[1:-1]))))


def likeness(rows: np.ndarray, examples: np.ndarray, gamma: float) -> np.ndarray:
    """The Gaussian kernel of rows of unit length, exp(-gamma (1 - cos))."""
    values = rows @ examples.T
    values -= 1
    values *= gamma
    return np.exp(np.clip(values, -60, 0, out=values), out=values)  # subnormals are slow
