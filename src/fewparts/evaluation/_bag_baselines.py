"""What a practitioner tries first on bags: pool each feature, and classify that."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from fewparts.bags import PackedBags
from fewparts.core.checks import Matrix, as_dense
from fewparts.evaluation._linear_baselines import TunedLogistic
from fewparts.preprocessing import filled


class PooledLogistic(ClassifierMixin, BaseEstimator):
    """Tuned logistic regression on each bag's means or maxima, whichever inner folds favour."""

    def __init__(self, logistic: TunedLogistic) -> None:
        self.logistic = logistic

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        models = {x: clone(self.logistic).fit(_pooled(X, x), y, groups) for x in ("mean", "max")}
        pooling, self.model_ = min(models.items(), key=lambda each: each[1].loss_)
        self.classes_ = self.model_.classes_
        self.best_params_ = {"pooling": pooling, **self.model_.best_params_}
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.model_.predict(_pooled(X, self.best_params_["pooling"])))

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.asarray(self.model_.predict_proba(_pooled(X, self.best_params_["pooling"])))


@np.errstate(invalid="ignore")  # a feature may be missing throughout a bag
def _pooled(X: Any, pooling: str) -> Matrix:
    def row(bag: Matrix) -> np.ndarray:
        if pooling == "max":
            return as_dense(bag.nanmax(axis=0)) if sparse.issparse(bag) else np.fmax.reduce(bag)
        totals = filled(bag, np.zeros(bag.shape[1])).sum(axis=0, dtype=np.float64)
        return np.asarray(totals / (bag.shape[0] - (bag != bag).sum(axis=0)))

    bags = PackedBags.checked(X)
    rows = (row(bag).reshape(1, -1) for bag in bags.parts)
    return sparse.vstack([*map(sparse.csr_array, rows)]) if bags.is_sparse else np.vstack([*rows])
