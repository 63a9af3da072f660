"""A residual classifier as seen through a feature step, which hides gaps and noise from it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewparts.classify._base import Judgement, ResidualClassifier, group_numbers
from fewparts.classify._calibration import usual_oddities
from fewparts.classify._evidence import Evidence
from fewparts.classify._missing import residual_freedom
from fewparts.classify._oddity import Spread
from fewparts.classify._scaling import filled
from fewparts.classify.features._features import Features
from fewparts.core.checks import Matrix


@dataclass(frozen=True)
class RawRows:
    """What is usual for rows before they are reduced."""

    spread: Spread
    usual: np.ndarray

    @classmethod
    def learn(cls, X: Matrix, y: Any, groups: Any) -> "RawRows":
        rows = np.arange(X.shape[0])
        spread, oddities = Spread.learn(
            filled(X), None, rows, group_numbers(groups, np.asarray(y).ravel())
        )
        return cls(spread, usual_oddities(oddities))


class View(ResidualClassifier):
    """Takes checked raw rows, and answers as `classifier` would if it saw gaps and noise."""

    def __init__(self, features: Features, classifier: ResidualClassifier, raw: RawRows) -> None:
        self.features, self.classifier, self.raw = features, classifier, raw
        self.classes_, self.calibration_ = classifier.classes_, classifier.calibration_

    @property
    def atom_labels_(self) -> np.ndarray:
        return self.classifier.atom_labels_

    def _queries(self, X: Matrix) -> Matrix:
        return X

    def _weigh_plainly(self, X: Matrix, n_parts: int) -> Evidence:
        return self._judge(X, n_parts).repaired

    def _judge(self, X: Matrix, n_parts: int = 0, repair: bool = True) -> Judgement:
        as_it_came, oddities, repaired, repairs = self.classifier._judge(
            np.asarray(self.features.transform(X)), n_parts, repair
        )
        n_observed = X.shape[1] - (X != X).sum(axis=1)
        share = n_observed / X.shape[1]
        freedom = np.where(share < 1, residual_freedom(n_observed, X.shape[1]) * share, 1)
        as_it_came, repaired = (
            replace(
                evidence,
                observed=np.minimum(evidence.observed, share),
                freedom=np.minimum(evidence.freedom, freedom),
            )
            for evidence in (as_it_came, repaired)
        )
        raw = self.raw.spread.oddities(X) / self.raw.usual * self.calibration_.usual
        return Judgement(as_it_came, np.maximum(oddities, raw), repaired, repairs)

    def _as_residuals(self, distances: np.ndarray) -> np.ndarray:
        return self.classifier._as_residuals(distances)
