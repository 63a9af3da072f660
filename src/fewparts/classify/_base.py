"""What the residual classifiers share: their checks, and everything they answer once fitted."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fewparts.classify._calibration import Calibration
from fewparts.classify._coder import Coder
from fewparts.classify._evidence import Evidence
from fewparts.classify._oddity import Spread
from fewparts.classify._repair import LEAST_FEATURES, Repairer, Repairs
from fewparts.classify._sampling import subsample
from fewparts.classify._scaling import filled
from fewparts.core.checks import Matrix, check_count, check_number, may_be_dense
from fewparts.core.errors import InputError
from fewparts.core.threads import serial_blas, thread_count

#: About this many training samples are held out in turn for calibration.
MAX_HELD_OUT = 2000


@dataclass(frozen=True)
class Explanation:
    """One answer, and the training samples behind it, the heaviest first.

    The weights rebuild the query from the training samples, all scaled and of unit length.
    """

    prediction: Any
    probability: float
    known: bool
    residual: float  # of the predicted class
    indices: np.ndarray  # rows of the training data
    labels: np.ndarray
    weights: np.ndarray
    distrusted: np.ndarray | None = None  # features found corrupt, if the query was repaired
    repaired: np.ndarray | None = None  # the query with those and any missing ones replaced


class ResidualClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier by the least class residual. Subclasses say how the coder is made."""

    n_jobs: int | None
    random_state: Any
    robust: bool | str

    @abstractmethod
    def _make_coder(
        self,
        X: Matrix,
        class_of_row: np.ndarray,
        n_classes: int,
        groups: np.ndarray | None,
        random: np.random.RandomState,
    ) -> Coder:
        """The coder for training data that is checked and complete."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Keep the training samples as atoms, and calibrate on each one held out in turn.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            A NaN is replaced by its feature's mean.
        y : array of shape (n_samples,)
            Labels: whole numbers, texts or booleans.
        groups : array of shape (n_samples,), optional
            Samples that belong together, such as one patient's, and are held out together.
        """
        n_threads, random = thread_count(self.n_jobs), check_random_state(self.random_state)
        self.__dict__.pop("calibration_", None)  # so that a failure leaves no half-fitted model
        if self.robust not in (True, False, "auto"):
            raise InputError(f"robust must be True, False or 'auto', not {self.robust!r}.")
        X, y = validate_data(self, _unmasked(X), y, **self._accepted)
        check_classification_targets(np.tile(y, 3))  # tiled, or classes of one or two get a warning
        classes, class_of_row = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError(
                f"All samples are of one class, {classes.tolist()[0]!r}; at least two are needed."
            )
        group_of_row = _group_numbers(groups, len(y))
        X = filled(_canonical(X))
        coder = self._make_coder(X, class_of_row, len(classes), group_of_row, random)
        held = subsample(class_of_row, MAX_HELD_OUT, random)
        evidence, usable = coder.hold_out(held, group_of_row, n_threads)
        coder.release_memory()
        self.classes_, self.coder_, self.repairer_ = classes, coder, self._make_repairer(coder, X)
        self.source_: Any = None  # the commands note here how the training file was read
        self.spread_, oddities = None, np.zeros((len(held), 2))
        with serial_blas():
            if not self._is_precomputed:
                self.spread_, oddities = Spread.learn(X, coder.scaling.offset, held, group_of_row)
            self.calibration_ = Calibration.learn(evidence, oddities, class_of_row[held], usable)
        right = (evidence.distances.argmin(axis=1) == class_of_row[held])[usable]
        self.held_out_accuracy_ = float(right.mean()) if len(right) else None
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class with the least residual. A NaN in `X` is a missing value."""
        best = self._weigh(self._queries(X)).distances.argmin(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, given that the row belongs to one of them."""
        evidence = self._weigh(self._queries(X))
        return self.calibration_.probabilities(evidence)

    def residuals(self, X: Any) -> np.ndarray:
        """Per class, the length of what its weights leave of a row of length one.

        For ridge, it is divided by the length of those weights.
        """
        return self._as_residuals(self._weigh(self._queries(X)).distances)

    def score_samples(self, X: Any) -> np.ndarray:
        """How familiar each row is: at most 1, and less the stranger it is."""
        evidence, oddities, _ = self._judge(self._queries(X))
        return self.calibration_.scores(evidence, oddities)

    def is_known(self, X: Any, reject_rate: float = 0.05) -> np.ndarray:
        """Whether each row is familiar. Rows of known classes fail at about `reject_rate`."""
        check_number(reject_rate, "reject_rate", above=0, below=1)
        evidence, oddities, _ = self._judge(self._queries(X))
        return self.calibration_.is_known(evidence, oddities, reject_rate)

    def explain(self, X: Any, *, n_parts: int = 30, reject_rate: float = 0.05) -> list[Explanation]:
        """Each row's answer with the training samples, at most `n_parts`, that weigh most in it."""
        check_count(n_parts, "n_parts")
        check_number(reject_rate, "reject_rate", above=0, below=1)
        evidence, oddities, repairs = self._judge(self._queries(X), n_parts)
        codes, best = evidence.codes, evidence.distances.argmin(axis=1)
        assert codes is not None
        probabilities = self.calibration_.probabilities(evidence).max(axis=1).tolist()
        known = self.calibration_.is_known(evidence, oddities, reject_rate).tolist()
        residuals = self._as_residuals(evidence.distances.min(axis=1)).tolist()
        rows = np.repeat(np.arange(len(best)), np.diff(codes.indptr))
        order = np.lexsort((-np.abs(codes.data), rows))
        indices = codes.indices[order]
        parts = (indices, self.classes_[self.coder_.class_of_atom[indices]], codes.data[order])
        answers = zip(
            self.classes_[best].tolist(),
            probabilities,
            known,
            residuals,
            *(np.split(values, codes.indptr[1:-1]) for values in parts),
            strict=True,
        )
        explanations = [Explanation(*answer) for answer in answers]
        for batch in repairs:
            for row, features, sample in zip(
                batch.rows, batch.distrusted, batch.samples, strict=True
            ):
                explanations[row] = replace(explanations[row], distrusted=features, repaired=sample)
        return explanations

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "calibration_")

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
        # Infinity is otherwise found by our own check, which says where it is.
        finite = self._is_precomputed
        return {"accept_sparse": "csr", "dtype": [float, np.float32], "ensure_all_finite": finite}

    def _queries(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return _canonical(validate_data(self, _unmasked(X), reset=False, **self._accepted))

    def _make_repairer(self, coder: Coder, X: Matrix) -> Repairer | None:
        rows = coder.dictionary.rows
        if self.robust == "auto":
            suits = (
                not (self._is_precomputed or sparse.issparse(rows)) and X.shape[1] >= LEAST_FEATURES
            )
            return Repairer(coder, always=False) if suits else None
        if self.robust and (self._is_precomputed or not may_be_dense(rows)):
            raise InputError("robust=True needs dense features, not a kernel or large sparse data.")
        return Repairer(coder, always=True) if self.robust and X.shape[1] >= LEAST_FEATURES // 4 else None

    def _weigh(self, X: Matrix) -> Evidence:
        return self._weigh_plainly(X, 0) if self.repairer_ is None else self._judge(X)[0]

    def _weigh_plainly(self, X: Matrix, n_parts: int) -> Evidence:
        evidence = self.coder_.weigh(X, thread_count(self.n_jobs), n_parts)
        self.coder_.release_memory()
        return evidence

    def _judge(self, X: Matrix, n_parts: int = 0) -> tuple[Evidence, np.ndarray, list[Repairs]]:
        """The evidence and the oddities of each row, after any repairs."""
        evidence, rows = self._weigh_plainly(X, n_parts), np.arange(X.shape[0])
        with serial_blas():
            oddities = (
                np.zeros((len(rows), 2)) if self.spread_ is None else self.spread_.oddities(X)
            )
        if self.repairer_ is None:
            return evidence, oddities, []
        suspects = (
            rows
            if self.repairer_.always
            else rows[self.calibration_.is_suspect(evidence, oddities)]
        )
        repairs = self.repairer_.repair(X, suspects, thread_count(self.n_jobs), n_parts)
        self.coder_.release_memory()
        if repairs:
            repaired = np.concatenate([batch.rows for batch in repairs])
            rows[repaired], oddities[repaired] = len(rows) + np.arange(len(repaired)), 0
            evidence = Evidence.join([evidence, *(batch.evidence for batch in repairs)]).take(rows)
        return evidence, oddities, repairs

    def _as_residuals(self, distances: np.ndarray) -> np.ndarray:
        if self.coder_.solver.name == "ridge":
            distances = distances / np.maximum(1 - distances, np.finfo(float).eps)
        return np.sqrt(distances)


def _canonical(X: Matrix) -> Matrix:
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=not X.has_canonical_format)
        X.sum_duplicates()
    return X


def _unmasked(X: Any) -> Any:
    return np.ma.filled(X.astype(np.float64), np.nan) if np.ma.isMaskedArray(X) else X


def _group_numbers(groups: Any, n_samples: int) -> np.ndarray | None:
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.shape != (n_samples,):
        raise InputError(f"groups has shape {groups.shape}, but there are {n_samples} samples.")
    comparable = groups.astype(str) if groups.dtype == object else groups
    return np.unique(comparable, return_inverse=True)[1]
