"""The baselines that evaluate runs."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyRegressor

from fewparts.evaluation._kernel_baselines import TunedNeighbours, TunedSVM
from fewparts.evaluation._linear_baselines import TunedLDA, TunedLogistic, TunedPLS
from fewparts.evaluation._plan import Plan


class OneAnswer(ClassifierMixin, BaseEstimator):
    """Unlike scikit-learn's dummy, it need not have seen its `label`."""

    def __init__(self, label: Any) -> None:
        self.label = label

    def fit(self, X: Any, y: Any) -> Self:
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.full(X.shape[0], self.label)


def baselines(
    seed: int,
    n_jobs: int | None,
    *,
    shape: Any = "auto",
    class_weight: Any = None,
    has_amounts: bool = False,
) -> dict[str, Any]:
    common = {"shape": shape, "random_state": seed, "n_jobs": n_jobs}
    if has_amounts:
        return {"PLS": TunedPLS(**common)}
    kinds: dict[str, Any] = {
        "SVM": TunedSVM,
        "nearest neighbours": TunedNeighbours,
        "shrinkage LDA": TunedLDA,
        "logistic regression": TunedLogistic,
    }
    return {name: kind(**common, class_weight=class_weight) for name, kind in kinds.items()}


def without_skill(plan: Plan) -> dict[str, Any]:
    """The training mean, or the largest tested class.

    Each fold's own largest class would do worse than chance where classes are of one size.
    """
    if plan.has_amounts:
        return {"the mean": DummyRegressor()}
    classes, sizes = np.unique(plan.y[plan.tested], return_counts=True)
    return {"the largest class": OneAnswer(classes[sizes.argmax()])}
