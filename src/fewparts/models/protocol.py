"""All that jobs, pages and saved files may ask of a fitted classifier."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from fewparts.core.description import Description
from fewparts.selection import Score


@runtime_checkable
class Explainer(Protocol):
    """Only methods, so that an estimator can be told by its class, before it is fitted."""

    def describe(self) -> Description: ...

    def predict_proba(self, X: Any) -> np.ndarray: ...

    def explain(self, X: Any, *, n_parts: int, reject_rate: float) -> Sequence[Any]:
        """For each sample an `Explanation`, or a `BagExplanation` if its parts are instances."""


class Classifier(Explainer, Protocol):
    """A scikit-learn classifier with `random_state` and `n_jobs`, whose `fit` may take `groups`."""

    classes_: np.ndarray
    class_counts_: np.ndarray  # of training samples
    n_features_in_: int
    held_out_: Score | None  # None only if no sample could be held out
    stranger_rate_: float | None  # None if it is not measured


class AtomClassifier(Classifier, Protocol):
    """What it must also be if its parts are samples or atoms, which its explanations number."""

    atom_labels_: np.ndarray

    def atom_rows(self, indices: np.ndarray) -> np.ndarray | None:
        """These atoms like the rows that it is given, if they can be shown so."""
