"""`WithFeatures`: a feature step and a classifier, as one model."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone, is_regressor
from sklearn.utils import check_array, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from fewparts.classify._base import GroupedClassifier, ResidualClassifier
from fewparts.classify._behind_features import BehindFeatures, RawRows
from fewparts.core.checks import as_matrix, forget_fit, unmasked
from fewparts.selection import COVERAGE, REJECT_RATE, Score, fit_in_groups


def _classifier_has(name: str) -> Callable[[Any], bool]:
    return lambda model: hasattr(getattr(model, "classifier_", model.classifier), name)


class WithFeatures(GroupedClassifier):
    """Classify rows, or predict their amounts, by their `Features`.

    Unlike a pipeline, it passes on groups, explanations and "unknown", and it can be saved.

    Parameters
    ----------
    features : Features, or another transformer
    classifier : classifier, regressor or `NoveltyDetector`
        Both are cloned. A method that the classifier lacks is absent here too.

    Attributes
    ----------
    features_, classifier_
        The fitted parts.
    classes_, best_params_, held_out_, held_out_accuracy_, stranger_rate_
        The classifier's. The features were fitted on all training rows, without their labels.
    """

    def __init__(self, features: Any, classifier: Any) -> None:
        self.features = features
        self.classifier = classifier

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Fit the features, and then the classifier, with `groups` if it takes them."""
        forget_fit(self)
        features, classifier = clone(self.features), clone(self.classifier)
        fit_in_groups(classifier, as_matrix(features.fit_transform(X), "X"), y, groups)
        validate_data(self, X, skip_check_array=True)
        vars(features).pop("feature_names_in_", None)  # names are checked once, here
        is_residual = isinstance(classifier, ResidualClassifier)
        self.raw_rows_ = RawRows.learn(as_matrix(X, "X"), y, groups) if is_residual else None
        self.features_, self.classifier_ = features, classifier
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class."""
        return self._ask("predict", X)

    @available_if(_classifier_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability."""
        return self._ask("predict_proba", X)

    @available_if(_classifier_has("predict_interval"))
    def predict_interval(self, X: Any, coverage: float = COVERAGE) -> np.ndarray:
        """A low and a high end for each row's amount."""
        return self._ask("predict_interval", X, coverage=coverage)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy or, for amounts, R²."""
        kind: Any = RegressorMixin if is_regressor(self) else ClassifierMixin
        return float(kind.score(self, X, y, sample_weight))

    @available_if(_classifier_has("residuals"))
    def residuals(self, X: Any) -> np.ndarray:
        """Each class's residual, measured on the features."""
        return self._ask("residuals", X)

    @available_if(_classifier_has("score_samples"))
    def score_samples(self, X: Any) -> np.ndarray:
        """How familiar each row's features are."""
        return self._ask("score_samples", X)

    @available_if(_classifier_has("is_known"))
    def is_known(self, X: Any, reject_rate: float = REJECT_RATE) -> np.ndarray:
        """Whether each row's features are familiar."""
        return self._ask("is_known", X, reject_rate=reject_rate)

    @available_if(_classifier_has("explain"))
    def explain(self, X: Any, **options: Any) -> list[Any]:
        """The classifier's explanations. What they say of features is of the reduced ones."""
        return self._ask("explain", X, **options)

    @property
    def classes_(self) -> np.ndarray:
        return self.classifier_.classes_

    @property
    def best_params_(self) -> dict[str, Any]:
        return self.classifier_.best_params_

    @property
    def held_out_accuracy_(self) -> float | None:
        return self.classifier_.held_out_accuracy_

    @property
    def held_out_(self) -> Score | None:
        return self.classifier_.held_out_

    @property
    def stranger_rate_(self) -> float | None:
        return self.classifier_.stranger_rate_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classifier_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        own = get_tags(self.classifier)
        tags.input_tags.allow_nan = own.input_tags.allow_nan
        if own.estimator_type != "classifier":
            tags.estimator_type, tags.target_tags = own.estimator_type, own.target_tags
            tags.classifier_tags, tags.regressor_tags = None, own.regressor_tags
        return tags

    def _ask(self, method: str, X: Any, **options: Any) -> Any:
        check_is_fitted(self)
        if hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=False, skip_check_array=True)
        X = np.asarray(X) if hasattr(X, "columns") else X
        X = unmasked(X)
        if self.raw_rows_ is not None and method != "predict":
            view = BehindFeatures(self.features_, self.classifier_, self.raw_rows_)
            rows = check_array(X, accept_sparse="csr", ensure_all_finite="allow-nan")
            return getattr(view, method)(as_matrix(rows, "X"), **options)
        features = self.features_.transform(X)
        return getattr(self.classifier_, method)(as_matrix(features, "X"), **options)
