"""From class residuals to probabilities and to "known", both fitted on held-out samples."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from fewparts.classify._evidence import Evidence
from fewparts.classify._known import REJECT_RATE, Thresholds, least_known

# With nothing held out to learn from, a class that explains 0.1 more of a query is twice as likely.
_DEFAULT_WEIGHTS = (1e-3, 7.0, 0.0)
_ROUGHNESS_MARGIN = 1.5
_SUSPECT_SHARE = 0.1
_ROUNDING = 1e-6  # residuals below this are all alike


@dataclass(frozen=True)
class Calibration:
    """Probabilities are a softmax over rising functions of the class distances.

    Their `weights` are never negative, so the likeliest class is the one with the least residual.
    """

    weights: np.ndarray
    usual: np.ndarray  # the limits of ordinary outlyingness and roughness
    thresholds: Thresholds

    @classmethod
    def learn(
        cls, evidence: Evidence, oddities: np.ndarray, truth: np.ndarray, has_classmate: np.ndarray
    ) -> "Calibration":
        weights, ordinary = np.array(_DEFAULT_WEIGHTS), oddities
        if has_classmate.any():
            weights, _ = fit_softmax(evidence.distances[has_classmate], truth[has_classmate])
            ordinary = oddities[has_classmate]
        usual = usual_oddities(ordinary)
        scores = _familiarity(evidence, oddities, usual)
        return cls(weights, usual, Thresholds.learn(scores, truth, has_classmate))

    def with_strangers(
        self, evidence: Evidence, oddities: np.ndarray, truth: np.ndarray
    ) -> "Calibration":
        """Given training samples that were coded without their class."""
        passed = self.is_known(evidence, oddities, REJECT_RATE)
        return replace(self, thresholds=self.thresholds.with_strangers(passed, truth))

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        """Missing features and disputed labels flatten them, but never change their order."""
        costs = np.einsum("k,kij->ij", self.weights, _terms(evidence.distances))
        # Evidence goes as the root of the observed share, or as the share once codes fit anything.
        costs *= (evidence.observed ** (1 - evidence.freedom / 2))[:, None]
        odds = special.softmax(-costs, axis=1)
        even, top = 1 / odds.shape[1], odds.max(axis=1)
        lead = np.maximum(evidence.ceiling - even, 1e-3)
        flattened = even + (odds - even) * (lead / np.maximum(top - even, lead))[:, None]
        return np.where((top > evidence.ceiling)[:, None], flattened, odds)

    def scores(self, evidence: Evidence, oddities: np.ndarray) -> np.ndarray:
        return _familiarity(evidence, oddities, self.usual)

    def is_known(self, evidence: Evidence, oddities: np.ndarray, reject_rate: float) -> np.ndarray:
        scores = self.scores(evidence, oddities)
        passed = self.thresholds.accept(scores, reject_rate, lambda: self.probabilities(evidence))
        return _has_code(evidence) & passed

    def is_suspect(self, evidence: Evidence, oddities: np.ndarray) -> np.ndarray:
        """Whether a query is among the worst fitted or the roughest, and so may be corrupted."""
        is_rough = oddities[:, 1] > self.usual[1] / _ROUGHNESS_MARGIN
        least = least_known(self.thresholds.scores, _SUSPECT_SHARE)
        return is_rough | ~_has_code(evidence) | (self.scores(evidence, oddities) < least)


def _has_code(evidence: Evidence) -> np.ndarray:
    return (evidence.distances != 1).any(axis=1) & (evidence.freedom > 0)


def usual_oddities(oddities: np.ndarray) -> np.ndarray:
    outlying = np.quantile(oddities[:, 0], 0.99, method="higher")
    rough = _ROUGHNESS_MARGIN * np.quantile(oddities[:, 1], 0.95, method="higher")
    return np.maximum([outlying, rough], _ROUNDING)


def softened_targets(truth: np.ndarray, n_classes: int) -> np.ndarray:
    """As in Platt (1999), n right answers count as a certainty of (n + 1) / (n + 2), not of one."""
    n_samples = len(truth)
    targets = np.full((n_samples, n_classes), 1 / (n_samples + 2) / max(n_classes - 1, 1))
    targets[np.arange(n_samples), truth] = (n_samples + 1) / (n_samples + 2)
    return targets


def fit_softmax(distances: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights of least cross-entropy, and each sample's cross-entropy under them."""
    n_samples, targets = len(truth), softened_targets(truth, distances.shape[1])
    terms = _terms(distances)
    terms -= terms.min(axis=2, keepdims=True)
    spread = np.maximum(terms.mean(axis=(1, 2)), 1e-6)
    terms = terms.reshape(len(terms), -1) / spread[:, None]
    wanted = np.einsum("ki,i->k", terms, targets.ravel())

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(np.einsum("k,ki->i", -weights, terms)).reshape(distances.shape)
        totals = odds.sum(axis=1)
        odds /= totals[:, None]
        slope = wanted - np.einsum("ki,i->k", terms, odds.ravel())
        return (weights @ wanted + np.log(totals).sum()) / n_samples, slope / n_samples

    best = optimize.minimize(
        loss,
        np.ones(len(terms)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(1e-3, None), (0, None), (0, None)],
        options={"ftol": 1e-14, "gtol": 1e-10},
    )
    logits = np.einsum("k,ki->i", -best.x, terms).reshape(distances.shape)
    return best.x / spread, -(targets * special.log_softmax(logits, axis=1)).sum(axis=1)


def _terms(distances: np.ndarray) -> np.ndarray:
    """They tell apart distances near zero, in the middle, and near one, as unused classes have."""
    capped = np.minimum(distances, 1)  # to the eighth by squaring, which is faster than a power
    return np.stack([np.log(distances + _ROUNDING), capped, ((capped**2) ** 2) ** 2])


def _familiarity(evidence: Evidence, oddities: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The share of a query that its best class explains, less if the query is odd."""
    excess = np.maximum(oddities / usual, 1)
    least, free = evidence.distances.min(axis=1), evidence.freedom
    misfit = np.divide(least, free, out=np.ones_like(free), where=free > 0)
    return 1 - misfit - np.log(excess).sum(axis=1)
