"""From class residuals to probabilities and to "known", both fitted on held-out samples."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fewparts.classify._evidence import Evidence
from fewparts.selection import (
    REJECT_RATE,
    Softmax,
    Thresholds,
    calibrate,
    least_known,
    softened_targets,
)

# With nothing held out to learn from, a class that explains 0.1 more of a query is twice as likely.
_DEFAULT_WEIGHTS = (1e-3, 7.0, 0.0)
_ROUGHNESS_MARGIN = 1.5  # set by hand: so far past the held-out 95th percentile, a row is rough
_ORDINARY_SHARE = 0.99  # of held-out samples, that are not outlying
_SUSPECT_SHARE = 0.1  # of sound queries that pay for a look at repair: twice those called unknown
_ROUNDING = 1e-6  # residuals below this are all alike


@dataclass(frozen=True)
class Calibration:
    """Probabilities are a softmax over rising functions of the class distances.

    Their `weights` are never negative, so the likeliest class is the one with the least residual.
    """

    weights: np.ndarray
    limits: np.ndarray  # the limits of ordinary outlyingness and roughness
    thresholds: Thresholds

    @classmethod
    def learn(
        cls,
        evidence: Evidence,
        outlier_scores: np.ndarray,
        truth: np.ndarray,
        has_classmate: np.ndarray,
        ordinary_share: float = _ORDINARY_SHARE,
    ) -> "Calibration":
        weights, ordinary = np.array(_DEFAULT_WEIGHTS), outlier_scores
        if has_classmate.any():
            weights = calibrate_distances(
                evidence.distances[has_classmate], truth[has_classmate]
            ).weights
            ordinary = outlier_scores[has_classmate]
        limits = outlier_limits(ordinary, ordinary_share)
        scores = _familiarity(evidence, outlier_scores, limits)
        return cls(weights, limits, Thresholds.learn(scores, truth, has_classmate))

    def with_strangers(
        self, evidence: Evidence, outlier_scores: np.ndarray, truth: np.ndarray
    ) -> "Calibration":
        """Given training samples that were coded without their class."""
        passed = self.is_known(evidence, outlier_scores, REJECT_RATE)
        return replace(self, thresholds=self.thresholds.with_strangers(passed, truth))

    def costs(self, evidence: Evidence) -> np.ndarray:
        """Negative log-probabilities, but for a constant in each row."""
        if evidence.costs is not None:
            return evidence.costs
        return np.einsum("k,kij->ij", self.weights, _terms(evidence.distances))

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        """Missing features and disputed labels flatten them, but never change their order."""
        # Evidence goes as the root of the observed share, or as the share once codes fit anything.
        costs = self.costs(evidence) * (evidence.observed ** (1 - evidence.freedom / 2))[:, None]
        odds = special.softmax(-costs, axis=1)
        even, top = 1 / odds.shape[1], odds.max(axis=1)
        lead = np.maximum(evidence.ceiling - even, 1e-3)
        flattened = even + (odds - even) * (lead / np.maximum(top - even, lead))[:, None]
        return np.where((top > evidence.ceiling)[:, None], flattened, odds)

    def scores(self, evidence: Evidence, outlier_scores: np.ndarray) -> np.ndarray:
        return _familiarity(evidence, outlier_scores, self.limits)

    def is_known(
        self, evidence: Evidence, outlier_scores: np.ndarray, reject_rate: float
    ) -> np.ndarray:
        scores = self.scores(evidence, outlier_scores)
        passed = self.thresholds.accept(scores, reject_rate, lambda: self.probabilities(evidence))
        return _has_code(evidence) & passed

    def is_suspect(self, evidence: Evidence, outlier_scores: np.ndarray) -> np.ndarray:
        """Whether a query is among the worst fitted or the roughest, and so may be corrupted."""
        is_rough = outlier_scores[:, 1] > self.limits[1] / _ROUGHNESS_MARGIN
        least = least_known(self.thresholds.scores, _SUSPECT_SHARE)
        return is_rough | ~_has_code(evidence) | (self.scores(evidence, outlier_scores) < least)


def _has_code(evidence: Evidence) -> np.ndarray:
    return (evidence.distances != 1).any(axis=1) & (evidence.freedom > 0)


def outlier_limits(outlier_scores: np.ndarray, share: float = _ORDINARY_SHARE) -> np.ndarray:
    outlying = np.quantile(outlier_scores[:, 0], share, method="higher")
    rough = _ROUGHNESS_MARGIN * np.quantile(outlier_scores[:, 1], 0.95, method="higher")
    return np.maximum([outlying, rough], _ROUNDING)


def calibrate_distances(distances: np.ndarray, truth: np.ndarray) -> Softmax:
    return calibrate(_terms(distances), softened_targets(truth, distances.shape[1]))


def _terms(distances: np.ndarray) -> np.ndarray:
    """They tell apart distances near zero, in the middle, and near one, as unused classes have."""
    capped = np.minimum(distances, 1)  # to the eighth by squaring, which is faster than a power
    return np.stack([np.log(distances + _ROUNDING), capped, ((capped**2) ** 2) ** 2])


def _familiarity(evidence: Evidence, outlier_scores: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The share of a query that its best class explains, less if the query is odd."""
    excess = np.maximum(outlier_scores / limits, 1)
    least, free = evidence.distances.min(axis=1), evidence.freedom
    misfit = np.divide(least, free, out=np.ones_like(free), where=free > 0)
    return 1 - misfit - np.log(excess).sum(axis=1)
