"""All that jobs, pages and saved files may ask of a fitted estimator."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from fewparts.core.description import Description
from fewparts.selection import AmountScore, Score


@runtime_checkable
class Explainer(Protocol):
    """A scikit-learn estimator with `random_state` and `n_jobs`, whose `fit` may take `groups`.

    Only methods, so that it can be told by its class, before it is fitted. It may also have a
    `shape_`, and `feature_importances_`.
    """

    def describe(self) -> Description: ...

    def explain(self, X: Any, *, n_parts: int, reject_rate: float) -> Sequence[Any]:
        """For each sample the explanation of its task, such as an `Explanation`."""


class HasAtoms(Explainer, Protocol):
    """What it must also be if its parts are samples or atoms, which its explanations number."""

    def atom_rows(self, indices: np.ndarray) -> np.ndarray | None:
        """These atoms like the rows that it is given, if they can be shown so."""


class Classifier(Explainer, Protocol):
    classes_: np.ndarray
    class_counts_: np.ndarray  # of training samples
    n_features_in_: int
    held_out_: Score | None  # None only if no sample could be held out
    stranger_rate_: float | None  # None if it is not measured

    def predict_proba(self, X: Any) -> np.ndarray: ...


class AtomClassifier(Classifier, HasAtoms, Protocol):
    atom_labels_: np.ndarray


class Detector(HasAtoms, Protocol):
    """Of one class."""

    n_samples_: int
    n_features_in_: int


class Regressor(Detector, Protocol):
    """Its `explain` also takes a `coverage`."""

    atom_labels_: np.ndarray  # the training amounts
    held_out_: AmountScore | None
    held_out_predictions_: np.ndarray  # NaN for a sample that could not be held out
