"""An SVM and nearest neighbours, tuned with the scalings and kernels that our classifier has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from fewparts.classify import MAX_SEARCHED, natural_gamma
from fewparts.core.checks import Matrix, as_dense
from fewparts.core.rows import unit_rows
from fewparts.core.threads import map_blocks, split, thread_count
from fewparts.preprocessing import Scaling, distinct_scalings, feature_means, filled
from fewparts.selection import Split, find_units, stratified_folds, subsample
from fewparts.sparse import Gaussian

_INNER_FOLDS = 3
_MAX_KERNEL_ORDER = 8192  # beyond this the SVM computes its own kernel values, slowly
Settings = dict[str, Any]


class _Tuned(ClassifierMixin, BaseEstimator, ABC):
    """Inner folds choose a scaling with a few probing settings, and then among all settings."""

    probes: Sequence[Settings]
    settings: Sequence[Settings]

    def __init__(self, *, random_state: int = 0, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    @abstractmethod
    def _try(
        self, settings: Settings, cosines: np.ndarray, gamma: float, y: np.ndarray, fold: Split
    ) -> np.ndarray:
        """Predictions for the fold's test rows. `gamma` is the natural one for these rows."""

    @abstractmethod
    def _fit(self, settings: Settings, rows: Matrix, y: np.ndarray) -> None:
        """Fit on unit rows."""

    @abstractmethod
    def _predict(self, rows: Matrix) -> np.ndarray:
        """Predict from unit rows."""

    def fit(self, X: Matrix, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.classes_, y = np.unique(y, return_inverse=True)
        self.means_ = feature_means(X)
        X = filled(X, self.means_)
        some = subsample(y, MAX_SEARCHED, np.random.RandomState(self.random_state))
        units = find_units(X[some], y[some], None if groups is None else groups[some]).units
        folds = stratified_folds(y[some], units, _INNER_FOLDS, self.random_state)
        folds = [fold for fold in folds if len(np.unique(y[some][fold.train])) > 1]

        def best(scaling: str, among: Sequence[Settings]) -> tuple[int, Settings]:
            hits = self._hits(scaling, among, X[some], y[some], folds)
            return hits.max(), among[int(hits.argmax())]

        scaling = max(distinct_scalings(X), key=lambda name: best(name, self.probes)[0])
        _, settings = best(scaling, self.settings)
        self.best_params_ = {"scaling": scaling, **settings}
        self.scaling_ = Scaling.learn(scaling, X)
        self._fit(settings, unit_rows(self.scaling_.apply(X))[0], y)
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        def work(block: slice) -> np.ndarray:
            return self._predict(unit_rows(self.scaling_.apply(filled(X[block], self.means_)))[0])

        n_threads = thread_count(self.n_jobs)
        blocks = map_blocks(work, split(X.shape[0], 1024, n_threads), n_threads)
        return self.classes_[np.concatenate(list(blocks))]

    def _hits(
        self, scaling: str, among: Sequence[Settings], X: Matrix, y: np.ndarray, folds: list[Split]
    ) -> np.ndarray:
        rows, _ = unit_rows(Scaling.learn(scaling, X).apply(X))
        cosines, gamma = as_dense(rows @ rows.T), natural_gamma(rows)

        def work(task: tuple[Settings, Split]) -> int:
            settings, fold = task
            return int(np.sum(self._try(settings, cosines, gamma, y, fold) == y[fold.test]))

        tasks = [(settings, fold) for settings in among for fold in folds]
        hits = list(map_blocks(work, tasks, thread_count(self.n_jobs)))
        return np.reshape(hits, (len(among), len(folds))).sum(axis=1)


class TunedSVM(_Tuned):
    """Linear or Gaussian, both scaled to the data's variance so that one range of C serves."""

    probes = ({"kernel": "rbf", "sharpness": 1, "C": 10}, {"kernel": "linear", "C": 10})
    settings = (
        *({"kernel": "rbf", "sharpness": s, "C": C} for s in (1, 0.25, 3) for C in (10, 1, 100)),
        *({"kernel": "linear", "C": C} for C in (10, 1, 100)),
    )

    def _try(
        self, settings: Settings, cosines: np.ndarray, gamma: float, y: np.ndarray, fold: Split
    ) -> np.ndarray:
        train, test = (_kernel(cosines[np.ix_(rows, fold.train)], settings, gamma) for rows in fold)
        return SVC(kernel="precomputed", C=settings["C"]).fit(train, y[fold.train]).predict(test)

    def _fit(self, settings: Settings, rows: Matrix, y: np.ndarray) -> None:
        gamma = natural_gamma(rows)
        if rows.shape[0] <= _MAX_KERNEL_ORDER:
            self.kernel_ = lambda queries: _kernel(as_dense(queries @ rows.T), settings, gamma)
            self.svm_ = SVC(kernel="precomputed", C=settings["C"])
        else:
            self.kernel_ = lambda queries: queries
            gamma *= settings.get("sharpness", 1)
            kernel = "rbf" if settings["kernel"] == "rbf" else "poly"
            self.svm_ = SVC(kernel=kernel, degree=1, gamma=gamma, C=settings["C"], cache_size=512)
        self.svm_.fit(self.kernel_(rows), y)

    def _predict(self, rows: Matrix) -> np.ndarray:
        return self.svm_.predict(self.kernel_(rows))


class TunedNeighbours(_Tuned):
    """Neighbours by cosine, with votes weighted by closeness."""

    probes = ({"k": 1}, {"k": 5})
    settings = tuple({"k": k} for k in (1, 3, 5, 9, 15, 31))

    def _try(
        self, settings: Settings, cosines: np.ndarray, gamma: float, y: np.ndarray, fold: Split
    ) -> np.ndarray:
        return _vote(cosines[np.ix_(fold.test, fold.train)], y[fold.train], settings["k"])

    def _fit(self, settings: Settings, rows: Matrix, y: np.ndarray) -> None:
        self.rows_, self.y_ = rows, y

    def _predict(self, rows: Matrix) -> np.ndarray:
        blocks = split(rows.shape[0], 2**23 // len(self.y_), 1)
        cosines = (as_dense(rows[block] @ self.rows_.T) for block in blocks)
        return np.concatenate([_vote(each, self.y_, self.best_params_["k"]) for each in cosines])


def baselines(seed: int, n_jobs: int | None) -> dict[str, Any]:
    return {
        "SVM": TunedSVM(random_state=seed, n_jobs=n_jobs),
        "nearest neighbours": TunedNeighbours(random_state=seed, n_jobs=n_jobs),
    }


def _kernel(cosines: np.ndarray, settings: Settings, gamma: float) -> np.ndarray:
    if settings["kernel"] == "rbf":
        return Gaussian(settings["sharpness"] * gamma).of_cosines(cosines)
    cosines -= 1  # an SVM ignores a constant, which in its float32 cache would cost precision
    cosines *= gamma
    return cosines


def _vote(cosines: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    k = min(k, len(y))
    nearest = np.argpartition(cosines, -k, axis=1)[:, -k:]
    distances = np.sqrt(np.maximum(1 - np.take_along_axis(cosines, nearest, axis=1), 1e-16))
    votes = np.zeros((len(cosines), y.max() + 1))
    np.add.at(votes, (np.arange(len(cosines))[:, None], y[nearest]), 1 / distances)
    return votes.argmax(axis=1)
