"""What spectroscopists and biologists fit first: LDA, logistic regression and PLS."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from fewparts.core.checks import Matrix
from fewparts.evaluation._linear_solvers import (
    Linear,
    Span,
    discriminants,
    logistic_regressions,
    partial_least_squares,
)
from fewparts.evaluation._tuning import Scorer, Settings, TunedClassifier, TunedRegressor
from fewparts.preprocessing import Shape, are_counts
from fewparts.selection import Split

_FEW_COLUMNS = 64  # so few are likely to have units of their own, and no common total
_MOST_LOGITS = 8000  # of all rows and classes, for which each view gets the whole path


def _usual_views(X: Matrix, shape: Shape) -> Sequence[str]:
    if shape == "spectrum":
        return "none", "snv", "snv slope:15", "curvature:15"
    if shape != "table":
        return "none", "snv", "gradients:6"
    if not are_counts(X):
        return "standard", "none"
    return "standard", "clr", "clr standard", *["log standard"] * (X.shape[1] < _FEW_COLUMNS)


class _InSpan(TunedClassifier):
    @abstractmethod
    def _models(
        self, rows: Matrix, y: np.ndarray, class_weights: np.ndarray, among: Sequence[Settings]
    ) -> Iterator[Linear]:
        """One for each of the settings. Every class has a row."""

    def _views(self, X: Matrix, shape: Shape) -> Sequence[str]:
        return _usual_views(X, shape)

    def _shared(self, rows: Matrix) -> Matrix:
        return Span.of(rows).coordinates

    def _path(
        self, shared: Matrix, y: np.ndarray, fold: Split, among: Sequence[Settings]
    ) -> Sequence[np.ndarray]:
        (trained, own), tested = np.unique(y[fold.train], return_inverse=True), shared[fold.test]
        models = self._models(shared[fold.train], own, self.class_weights_[trained], among)
        return [self._widened(model(tested), trained) for model in models]

    def _trained(self, rows: Matrix, y: np.ndarray, settings: Settings) -> Scorer:
        span = Span.of(rows)
        *_, model = self._models(span.coordinates, y, self.class_weights_, self._way_to(settings))
        return span.on_features(model)

    def _way_to(self, settings: Settings) -> Sequence[Settings]:
        return [settings]


class TunedLDA(_InSpan):
    """Linear discriminant analysis in the span of the rows, with a shrunken covariance."""

    settings = tuple({"shrinkage": s} for s in (0.9, 0.6, 0.3, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6))

    def _models(
        self, rows: Matrix, y: np.ndarray, class_weights: np.ndarray, among: Sequence[Settings]
    ) -> Iterator[Linear]:
        return discriminants(rows, y, class_weights, [each["shrinkage"] for each in among])


class TunedLogistic(_InSpan):
    """Logistic regression with a ridge penalty, on centred rows of mean square length 1."""

    settings = tuple({"C": C} for C in (1, 10, 100, 1000, 30000))

    def _probes(self, n_rows: int) -> Sequence[Settings]:
        return [{"C": 300}] * (n_rows * len(self.classes_) > _MOST_LOGITS)

    def _models(
        self, rows: Matrix, y: np.ndarray, class_weights: np.ndarray, among: Sequence[Settings]
    ) -> Iterator[Linear]:
        return logistic_regressions(rows, y, class_weights, [each["C"] for each in among])

    def _way_to(self, settings: Settings) -> Sequence[Settings]:
        return self.settings[: self.settings.index(settings) + 1]


class TunedPLS(TunedRegressor):
    """Partial least squares for one amount."""

    settings = tuple({"components": k} for k in range(1, 21))

    def _views(self, X: Matrix, shape: Shape) -> Sequence[str]:
        if shape != "spectrum":
            return _usual_views(X, shape)
        derivatives = [f"{kind}:{window}" for kind in ("slope", "curvature") for window in (7, 15)]
        autoscaled = "standard", "snv standard", "slope:15 standard", "curvature:15 standard"
        return "none", "snv", *derivatives, *(f"snv {each}" for each in derivatives), *autoscaled

    def _path(
        self, shared: Matrix, y: np.ndarray, fold: Split, among: Sequence[Settings]
    ) -> Sequence[np.ndarray]:
        models = partial_least_squares(shared[fold.train], y[fold.train], among[-1]["components"])
        tested = shared[fold.test]
        return [models[each["components"] - 1](tested) for each in among]

    def _trained(self, rows: Matrix, y: np.ndarray, settings: Settings) -> Scorer:
        return partial_least_squares(rows, y, settings["components"])[-1]
