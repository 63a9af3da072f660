"""A residual classifier as seen through a feature step, which hides gaps and noise from it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewparts.classify._base import Judgement, ResidualClassifier
from fewparts.classify._calibration import outlier_limits
from fewparts.classify._evidence import Evidence
from fewparts.classify._missing import residual_freedom
from fewparts.classify._outliers import OutlierModel
from fewparts.core.checks import Matrix, as_matrix
from fewparts.preprocessing import filled
from fewparts.selection import group_numbers


@dataclass(frozen=True)
class RawRows:
    """What is ordinary for rows before they are reduced."""

    outliers: OutlierModel
    limits: np.ndarray

    @classmethod
    def learn(cls, X: Matrix, y: Any, groups: Any) -> "RawRows":
        rows = np.arange(X.shape[0])
        units = group_numbers(groups, np.asarray(y).ravel())
        outliers, outlier_scores = OutlierModel.learn(filled(X), None, rows, units)
        return cls(outliers, outlier_limits(outlier_scores))


class BehindFeatures(ResidualClassifier):
    """Takes checked raw rows, and answers as `classifier` would if it saw gaps and noise."""

    def __init__(self, features: Any, classifier: ResidualClassifier, raw: RawRows) -> None:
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
        as_it_came, outlier_scores, repaired, repairs = self.classifier._judge(
            as_matrix(self.features.transform(X), "X"), n_parts, repair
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
        raw = self.raw.outliers.scores(X) / self.raw.limits * self.calibration_.limits
        return Judgement(as_it_came, np.maximum(outlier_scores, raw), repaired, repairs)

    def _as_residuals(self, distances: np.ndarray) -> np.ndarray:
        return self.classifier._as_residuals(distances)
