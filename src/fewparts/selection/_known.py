"""How familiar a query must be to count as known: conformal thresholds on held-out scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

#: `is_known`'s default, as a test's level is. The share of strangers that pass is measured at it.
REJECT_RATE = 0.05
#: The share of so many strangers that pass is known to within 3.5 points.
MOST_STRANGERS = 200
_SIGNIFICANCE = 0.05  # the customary level
_TIE = 1e-9  # so that rounding settles none


@dataclass(frozen=True)
class Thresholds:
    """One threshold serves all classes, as a few samples set their own very noisily.

    A class whose held-out samples fail it significantly too often gets its own, which
    applies to the queries that it wins, or would win were it as large as the winning class.
    """

    scores: np.ndarray  # of held-out samples, sorted
    classes: np.ndarray  # the number of each one's class
    are_strangers: bool  # none of them was left a classmate
    stranger_rate: float | None = None  # the share of held-out classes' samples that pass

    @classmethod
    def learn(
        cls, scores: np.ndarray, truth: np.ndarray, has_classmate: np.ndarray
    ) -> "Thresholds":
        kept = np.flatnonzero(has_classmate | ~has_classmate.any())
        order = kept[np.argsort(scores[kept], kind="stable")]
        return cls(scores[order], truth[order], not has_classmate.any())

    def with_strangers(self, passed: np.ndarray, truth: np.ndarray) -> "Thresholds":
        """Each class counts by how much of the model is left without it.

        The rate is at least 1 / (n + 1): the chance that a stranger tops n others.
        """
        sizes, n = np.bincount(truth)[truth], len(truth)
        rate = np.average(passed, weights=(n + 1 - sizes) / sizes) if n else 1
        return replace(self, stranger_rate=float(max(rate, 1 / (n + 1))))

    def accept(
        self, scores: np.ndarray, reject_rate: float, probabilities: Callable[[], np.ndarray]
    ) -> np.ndarray:
        """Which queries are known. Their `probabilities` are asked for only if they matter."""
        if self.are_strangers:  # then the rate is that of the strangers that pass
            return scores > -least_known(-self.scores[::-1], reject_rate)
        common = least_known(self.scores, reject_rate)
        known, sizes = scores >= common, np.bincount(self.classes)
        n_low = np.bincount(self.classes, self.scores < common + 2 * _TIE).astype(int)
        atypical = np.flatnonzero(special.bdtrc(n_low - 1, sizes, reject_rate) < _SIGNIFICANCE)
        if len(atypical) and not known.all():
            own = [least_known(self.scores[self.classes == k], reject_rate) for k in atypical]
            odds = probabilities()
            winning = np.bincount(self.classes, minlength=odds.shape[1])[odds.argmax(axis=1), None]
            handicap = sizes[atypical] / np.maximum(winning, sizes[atypical])
            is_plausible = odds[:, atypical] >= handicap * odds.max(axis=1, keepdims=True)
            known |= (is_plausible & (scores[:, None] >= own)).any(axis=1)
        return known


def least_known(held_out_scores: np.ndarray, reject_rate: float) -> float:
    """A new sample falls below the k-th of n sorted scores with probability k / (n + 1)."""
    rank = max(int(reject_rate * (len(held_out_scores) + 1)), 1)
    return held_out_scores[rank - 1] - _TIE
