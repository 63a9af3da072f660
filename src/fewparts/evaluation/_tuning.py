"""How every baseline chooses its pretreatment and its settings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from fewparts.classify import MAX_SEARCHED
from fewparts.core.checks import Matrix, as_matrix, may_be_dense
from fewparts.core.threads import map_blocks, split, thread_count
from fewparts.preprocessing import Shape, View, feature_means, filled, recognised_shape
from fewparts.selection import (
    Split,
    amount_strata,
    calibrate,
    calibration_folds,
    class_numbers,
    find_units,
    group_numbers,
    softened_targets,
    subsample,
)

Settings = dict[str, Any]
#: From treated rows to a score for each class, or to amounts.
Scorer = Callable[[Matrix], np.ndarray]
_TYPICAL_LOG_ODDS = 4
_ROWS: dict[str, Any] = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}


class Tuned(BaseEstimator, ABC):
    """Five inner folds choose a view and settings. Of large data, fewer folds and rows serve."""

    settings: Sequence[Settings]  # of equals, the first is chosen

    def __init__(
        self, *, shape: Any = "auto", random_state: int = 0, n_jobs: int | None = None
    ) -> None:
        self.shape = shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    @abstractmethod
    def _views(self, X: Matrix, shape: Shape) -> Sequence[str]: ...

    def _probes(self, n_rows: int) -> Sequence[Settings]:
        """A few settings that choose the view, if all would take too long."""
        return ()

    def _shared(self, rows: Matrix) -> Any:
        """What all folds and settings need of a view's rows."""
        return rows

    @abstractmethod
    def _path(
        self, shared: Any, y: np.ndarray, fold: Split, among: Sequence[Settings]
    ) -> Sequence[np.ndarray]:
        """Under each of the settings, the scores of the fold's test rows."""

    @abstractmethod
    def _trained(self, rows: Matrix, y: np.ndarray, settings: Settings) -> Scorer: ...

    @abstractmethod
    def _loss(self, scores: np.ndarray, y: np.ndarray) -> Any: ...

    def _tune(
        self, X: Matrix, y: np.ndarray, strata: np.ndarray, groups: Any
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Choose and fit. Gives the choice's held-out scores and their truth, if there are any."""
        self.means_ = feature_means(X := as_matrix(X, "X"))
        X, random = filled(X, self.means_), np.random.RandomState(self.random_state)
        shape = recognised_shape(X, self.shape) if may_be_dense(X) else "table"
        views = self._views(X, shape) if may_be_dense(X) else ("none", "sqrt")
        some = subsample(strata, MAX_SEARCHED, random)
        rows, truth, strata = X[some], y[some], strata[some]
        units = find_units(rows, strata, None if groups is None else groups[some]).units
        folds = self._usable(calibration_folds(strata, units, random), truth)
        view, settings, held_out = views[0], self.settings[0], None
        if folds:
            tested = truth[np.concatenate([fold.test for fold in folds])]

            def best(name: str, among: Sequence[Settings]) -> tuple[Any, str, Settings, np.ndarray]:
                shared = self._shared(View.learn_and_apply(name, rows, shape)[1])
                paths = map_blocks(
                    lambda fold: self._path(shared, truth, fold, among),
                    folds,
                    thread_count(self.n_jobs),
                )
                scores = np.concatenate(list(paths), axis=1)
                losses = [self._loss(each, tested) for each in scores]
                place = losses.index(min(losses))
                return losses[place], name, among[place], scores[place]

            probes = self._probes(len(some))
            found = (best(name, probes or self.settings) for name in views)
            _, view, settings, scores = min(found, key=lambda each: each[0])
            if probes:
                _, _, settings, scores = best(view, self.settings)
            held_out = scores, tested
        self.best_params_ = {"scaling": view, **settings}
        self.view_, viewed = View.learn_and_apply(view, X, shape)
        self.scorer_ = self._trained(viewed, y, settings)
        return held_out

    def _usable(self, folds: list[Split], y: np.ndarray) -> list[Split]:
        return [fold for fold in folds if len(fold.train)]

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = as_matrix(validate_data(self, X, reset=False, **_ROWS), "X")

        def work(block: slice) -> np.ndarray:
            return self.scorer_(self.view_.apply(filled(X[block], self.means_)))

        n_threads = thread_count(self.n_jobs)
        return np.concatenate([*map_blocks(work, split(X.shape[0], 1024, n_threads), n_threads)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


class TunedClassifier(ClassifierMixin, Tuned):
    """Its probabilities are calibrated on the inner folds, so that they compare between fits."""

    def __init__(
        self,
        *,
        shape: Any = "auto",
        class_weight: Any = None,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(shape=shape, random_state=random_state, n_jobs=n_jobs)
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, **_ROWS)
        self.classes_, numbers = class_numbers(y)
        self.class_weights_ = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        self.sharpness_, self.loss_ = 1.0, (np.inf, np.inf)
        if held_out := self._tune(X, numbers, numbers, group_numbers(groups, y)):
            self.loss_ = self._loss(*held_out)
            targets = softened_targets(held_out[1], len(self.classes_))
            self.sharpness_ = calibrate(-held_out[0][None], targets).weights[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        return special.softmax(self._scores(X) * self.sharpness_, axis=1)

    def _usable(self, folds: list[Split], y: np.ndarray) -> list[Split]:
        return [each for fold in folds if len((each := fold.answerable(y)).test)]

    def _loss(self, scores: np.ndarray, y: np.ndarray) -> tuple[float, float]:
        """The mistakes; and, as they often tie, the log loss of scores brought to one margin."""
        weights, rows = self.class_weights_[y], np.arange(len(y))
        gaps = scores - scores.max(axis=1, keepdims=True)
        margin = -np.partition(gaps, -2)[:, -2].mean() or 1
        logs = special.log_softmax(gaps * (_TYPICAL_LOG_ODDS / margin), axis=1)
        return round(weights @ (scores.argmax(axis=1) != y), 9), -weights @ logs[rows, y]

    def _widened(self, scores: np.ndarray, trained: np.ndarray) -> np.ndarray:
        """With a column for every class. Those that were not `trained` on score least."""
        wide = np.repeat(scores.min(axis=1, keepdims=True) - 1, len(self.classes_), axis=1)
        wide[:, trained] = scores
        return wide


class TunedRegressor(RegressorMixin, Tuned):
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, **_ROWS)
        self._tune(X, y.astype(float), amount_strata(y), group_numbers(groups, y))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)

    def _loss(self, scores: np.ndarray, y: np.ndarray) -> float:
        return float(np.square(scores - y).sum())
