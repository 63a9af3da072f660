"""What the classifiers of rows share: their checks, and what the residual ones answer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, starmap
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from fewparts.classify._calibration import Calibration
from fewparts.classify._evidence import Evidence, in_order, two_best
from fewparts.classify._outliers import OutlierModel
from fewparts.classify._repair import Repairs
from fewparts.core.checks import Matrix, canonical, check_count, check_number, forget_fit, unmasked
from fewparts.core.cluster import in_blocks
from fewparts.core.threads import serial_blas
from fewparts.preprocessing import ROWS, filled
from fewparts.selection import (
    REJECT_RATE,
    Scored,
    class_numbers,
    find_units,
    group_numbers,
    nested_score,
)

# Up to here, tuning flatters a held-out score by more than a point or two, and is quick to repeat.
_MOST_NESTED = 300


@dataclass(frozen=True)
class Explanation:
    """One answer, and the atoms behind it: first those that speak for it, the heaviest first.

    The weights rebuild the query from the atoms, all scaled and of unit length.
    """

    prediction: Any
    probability: float
    known: bool
    residual: float  # of the predicted class
    indices: np.ndarray  # rows of the training data, or of a learned dictionary
    labels: np.ndarray
    weights: np.ndarray
    distrusted: np.ndarray | None = None  # features found corrupt, if the query was repaired
    repaired: np.ndarray | None = None  # the query with those and any missing ones replaced
    rival: Any = None  # the second likeliest class
    rival_probability: float = 0.0
    rival_index: int | None = None  # the atom that speaks most for it, if any does

    def __repr__(self) -> str:
        found = zip(self.indices[:3].tolist(), self.labels.tolist(), self.weights, strict=False)
        parts = [f"{weight:+.2f} × row {row} ({label!r})" for row, label, weight in found]
        parts += [f"and {len(self.indices) - 3} more"] * (len(self.indices) > 3)
        repair = "" if self.distrusted is None else f", repaired in {len(self.distrusted)} features"
        return (
            f"<Explanation: {self.prediction!r} with probability {self.probability:.3f}, "
            f"{'known' if self.known else 'unknown'}{repair}; {' '.join(parts) or 'no parts'}>"
        )


class Judgement(NamedTuple):
    """Repair may mend a row's class. Whether the row is known is judged as it came."""

    as_it_came: Evidence
    outlier_scores: np.ndarray
    repaired: Evidence
    repairs: list[Repairs]


class GroupedClassifier(ClassifierMixin, BaseEstimator):
    """Under scikit-learn's metadata routing, its `fit` gets `groups` without asking for them."""

    __metadata_request__fit: ClassVar = {"groups": True}


class RowClassifier(Scored, GroupedClassifier):
    """A classifier of dense or sparse rows, in which a NaN is a missing value."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self._is_precomputed
        tags.input_tags.allow_nan = not self._is_precomputed
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return getattr(self, "kernel", None) == "precomputed"

    @property
    def _accepted(self) -> dict[str, Any]:
        return ROWS | {"ensure_all_finite": self._is_precomputed}

    def _queries(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return canonical(validate_data(self, unmasked(X), reset=False, **self._accepted))

    def _training_data(
        self, X: Any, y: Any, groups: Any
    ) -> tuple[Matrix, np.ndarray, np.ndarray, np.ndarray | None]:
        """Begin a fit. Gives complete rows, the classes, and each row's class and unit."""
        forget_fit(self)
        X, y = validate_data(self, unmasked(X), y, **self._accepted)
        classes, class_of_row = class_numbers(y)
        X, groups = self._completed(canonical(X)), group_numbers(groups, class_of_row)
        if groups is None and self._is_precomputed:  # a kernel's rows show no replicates
            groups = np.arange(len(y))
        return X, classes, class_of_row, find_units(X, class_of_row, groups).shared

    def _completed(self, X: Matrix) -> Matrix:
        return filled(X)

    def _nest_score(
        self, X: Matrix, class_of_row: np.ndarray, units: np.ndarray | None, **parameters: Any
    ) -> None:
        """End a fit that chose settings. Few samples are scored afresh, when first asked for."""
        if len(class_of_row) <= _MOST_NESTED:
            data = X.copy(), class_of_row, self.classes_, units
            self._score = partial(nested_score, clone(self).set_params(**parameters), *data)


class ResidualClassifier(RowClassifier, ABC):
    """A classifier by the least class residual."""

    classes_: np.ndarray
    calibration_: Calibration
    outlier_model_: OutlierModel | None

    @property
    @abstractmethod
    def atom_labels_(self) -> np.ndarray:
        """The class of each atom."""

    @abstractmethod
    def _weigh_plainly(self, X: Matrix, n_parts: int) -> Evidence:
        """The evidence on checked rows, taken as they are."""

    @in_blocks
    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class. A NaN in `X` is a missing value."""
        best = self._weigh(self._queries(X)).ranking.argmin(axis=1)
        return self.classes_[best]

    @in_blocks
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, given that the row belongs to one of them."""
        evidence = self._weigh(self._queries(X))
        return self.calibration_.probabilities(evidence)

    @in_blocks
    def residuals(self, X: Any) -> np.ndarray:
        """Per class, the length of what its weights leave of a row of length one.

        For ridge, it is divided by the length of those weights.
        """
        return self._as_residuals(self._weigh(self._queries(X)).distances)

    @in_blocks
    def score_samples(self, X: Any) -> np.ndarray:
        """How familiar each row is, as it came: at most 1, and less the stranger it is."""
        evidence, outlier_scores, *_ = self._judge(self._queries(X), repair=False)
        return self.calibration_.scores(evidence, outlier_scores)

    @in_blocks
    def is_known(self, X: Any, reject_rate: float = REJECT_RATE) -> np.ndarray:
        """Whether each row is familiar. Rows of each known class fail at about `reject_rate`."""
        check_number(reject_rate, "reject_rate", above=0, below=1)
        return self._is_known(self._judge(self._queries(X)), reject_rate)

    @in_blocks
    def explain(
        self, X: Any, *, n_parts: int = 30, reject_rate: float = REJECT_RATE
    ) -> list[Explanation]:
        """Each row's answer with the atoms, at most `n_parts`, that weigh most in it."""
        check_count(n_parts, "n_parts")
        check_number(reject_rate, "reject_rate", above=0, below=1)
        *_, evidence, repairs = judgement = self._judge(self._queries(X), n_parts)
        codes, rival_atoms, (best, rival) = (
            evidence.codes,
            evidence.rival_atoms,
            two_best(evidence.ranking),
        )
        assert codes is not None
        assert rival_atoms is not None
        rows, odds = np.arange(len(best)), self.calibration_.probabilities(evidence)
        order = in_order(codes, self.atom_labels_, self.classes_[best])
        indices = codes.indices[order]
        parts = (indices, self.atom_labels_[indices], codes.data[order])
        spans = list(starmap(slice, pairwise(codes.indptr.tolist())))
        answers = zip(
            self.classes_[best].tolist(),
            odds[rows, best].tolist(),
            self._is_known(judgement, reject_rate).tolist(),
            self._as_residuals(evidence.distances[rows, best]).tolist(),
            *(map(values.__getitem__, spans) for values in parts),
            *[[None] * len(best)] * 2,
            self.classes_[rival].tolist(),
            odds[rows, rival].tolist(),
            [None if atom < 0 else atom for atom in rival_atoms.tolist()],
            strict=True,
        )
        explanations = [Explanation(*answer) for answer in answers]
        for batch in repairs:
            for row, features, sample in zip(
                batch.rows, batch.distrusted, batch.samples, strict=True
            ):
                explanations[row] = replace(explanations[row], distrusted=features, repaired=sample)
        return explanations

    @property
    def stranger_rate_(self) -> float | None:
        return self.calibration_.thresholds.stranger_rate

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "calibration_")

    def _weigh(self, X: Matrix) -> Evidence:
        return self._weigh_plainly(X, 0)

    def _judge(self, X: Matrix, n_parts: int = 0, repair: bool = True) -> Judgement:
        evidence = self._weigh_plainly(X, n_parts)
        return Judgement(evidence, self._outlier_scores(X), evidence, [])

    def _outlier_scores(self, X: Matrix) -> np.ndarray:
        if self.outlier_model_ is None:
            return np.zeros((X.shape[0], 2))
        with serial_blas():
            return self.outlier_model_.scores(X)

    def _is_known(self, judgement: Judgement, reject_rate: float) -> np.ndarray:
        known = self.calibration_.is_known(
            judgement.as_it_came, judgement.outlier_scores, reject_rate
        )
        for batch in judgement.repairs:  # a narrow band of corruption hardly moves the score
            known[batch.rows[batch.is_plain]] = False
        return known

    def _as_residuals(self, distances: np.ndarray) -> np.ndarray:
        return np.sqrt(distances)
