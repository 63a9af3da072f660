"""An SVM and nearest neighbours, with the scalings and kernels that our classifiers have."""

from collections.abc import Sequence

import numpy as np
from sklearn.svm import SVC

from fewparts.core.checks import Matrix, as_dense
from fewparts.core.rows import unit_rows
from fewparts.core.threads import split
from fewparts.evaluation._tuning import Scorer, Settings, TunedClassifier
from fewparts.preprocessing import Shape, distinct_scalings
from fewparts.selection import Split
from fewparts.sparse import Gaussian, natural_gamma

_MAX_KERNEL_ORDER = 8192  # beyond this the SVM computes its own kernel values, slowly
Cosines = tuple[np.ndarray, float]  # between all rows, and their natural gamma


class _OnCosines(TunedClassifier):
    def _views(self, X: Matrix, shape: Shape) -> Sequence[str]:
        return distinct_scalings(X)

    def _shared(self, rows: Matrix) -> Cosines:
        rows, _ = unit_rows(rows)
        return as_dense(rows @ rows.T), natural_gamma(rows)


class TunedSVM(_OnCosines):
    """Linear or Gaussian, both scaled to the data's variance so that one range of C serves."""

    settings = (
        *({"kernel": "rbf", "sharpness": s, "C": C} for s in (1, 0.25, 3) for C in (10, 1, 100)),
        *({"kernel": "linear", "C": C} for C in (10, 1, 100)),
    )

    def _views(self, X: Matrix, shape: Shape) -> Sequence[str]:
        edges = ("gradients:4", "gradients:8") if isinstance(shape, tuple) else ()
        return *super()._views(X, shape), *edges

    def _probes(self, n_rows: int) -> Sequence[Settings]:
        return {"kernel": "rbf", "sharpness": 1, "C": 10}, {"kernel": "linear", "C": 10}

    def _path(
        self, shared: Cosines, y: np.ndarray, fold: Split, among: Sequence[Settings]
    ) -> Sequence[np.ndarray]:
        (cosines, gamma), scores = shared, []
        for settings in among:
            train, test = (_kernel(cosines[np.ix_(x, fold.train)], settings, gamma) for x in fold)
            svm = self._fitted(SVC(kernel="precomputed", C=settings["C"]), train, y[fold.train])
            scores.append(self._decided(svm, test))
        return scores

    def _trained(self, rows: Matrix, y: np.ndarray, settings: Settings) -> Scorer:
        rows, _ = unit_rows(rows)
        gamma, is_small = natural_gamma(rows), rows.shape[0] <= _MAX_KERNEL_ORDER

        def values(unit: Matrix) -> Matrix:
            return _kernel(as_dense(unit @ rows.T), settings, gamma) if is_small else unit

        svm = SVC(kernel="precomputed", C=settings["C"], cache_size=512)
        if not is_small:
            kernel = "rbf" if settings["kernel"] == "rbf" else "poly"
            svm.set_params(kernel=kernel, degree=1, gamma=gamma * settings.get("sharpness", 1))
        self._fitted(svm, values(rows), y)
        return lambda queries: self._decided(svm, values(unit_rows(queries)[0]))

    def _fitted(self, svm: SVC, values: Matrix, y: np.ndarray) -> SVC:
        return svm.fit(values, y, sample_weight=self.class_weights_[y])

    def _decided(self, svm: SVC, values: Matrix) -> np.ndarray:
        scores = svm.decision_function(values)
        return self._widened(np.c_[-scores, scores] if scores.ndim == 1 else scores, svm.classes_)


class TunedNeighbours(_OnCosines):
    """Neighbours by cosine, with votes weighted by closeness."""

    settings = tuple({"k": k} for k in (1, 3, 5, 9, 15, 31))

    def _path(
        self, shared: Cosines, y: np.ndarray, fold: Split, among: Sequence[Settings]
    ) -> Sequence[np.ndarray]:
        cosines = shared[0][np.ix_(fold.test, fold.train)]
        return [self._votes(cosines, y[fold.train], settings["k"]) for settings in among]

    def _trained(self, rows: Matrix, y: np.ndarray, settings: Settings) -> Scorer:
        rows, _ = unit_rows(rows)

        def scores(queries: Matrix) -> np.ndarray:
            queries, blocks = unit_rows(queries)[0], split(queries.shape[0], 2**23 // len(y), 1)
            cosines = (as_dense(queries[block] @ rows.T) for block in blocks)
            return np.concatenate([self._votes(each, y, settings["k"]) for each in cosines])

        return scores

    def _votes(self, cosines: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
        k = min(k, len(y))
        nearest = np.argpartition(cosines, -k, axis=1)[:, -k:]
        distances = np.sqrt(np.maximum(1 - np.take_along_axis(cosines, nearest, axis=1), 1e-16))
        votes = np.zeros((len(cosines), len(self.classes_)))
        np.add.at(votes, (np.arange(len(cosines))[:, None], y[nearest]), 1 / distances)
        votes *= self.class_weights_
        return votes / votes.sum(axis=1, keepdims=True)


def _kernel(cosines: np.ndarray, settings: Settings, gamma: float) -> np.ndarray:
    if settings["kernel"] == "rbf":
        return Gaussian(settings["sharpness"] * gamma).of_cosines(cosines)
    cosines -= 1  # an SVM ignores a constant, which in its float32 cache would cost precision
    cosines *= gamma
    return cosines
