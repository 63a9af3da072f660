"""The classifiers as scikit-learn estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewparts import (
    AutoClassifier,
    AutoRegressor,
    NoveltyDetector,
    SparseClassifier,
    SparseClassifierCV,
)


@parametrize_with_checks(
    [
        SparseClassifier(),
        SparseClassifier(solver="lasso", kernel="poly", degree=0.6),
        SparseClassifier(solver="ridge", kernel="rbf", scaling="standard"),
        SparseClassifier(kernel="precomputed"),
        SparseClassifier(robust=True),
        SparseClassifierCV(),
        AutoClassifier(),
        AutoRegressor(),
        NoveltyDetector(),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline_survives_any_mix_of_options():
    X, y = load_digits(return_X_y=True)
    options = {"solver": ["omp", "lasso", "ridge"], "alpha": [0.05], "n_nonzero": [5, 5000]}
    search = GridSearchCV(
        make_pipeline(PCA(20, random_state=0), SparseClassifier()),
        {f"sparseclassifier__{name}": values for name, values in options.items()},
        cv=2,
        error_score="raise",
    )
    assert search.fit(X[:400], y[:400]).best_score_ > 0.85


def test_cross_validation_slices_a_precomputed_kernel():
    X, y = load_digits(return_X_y=True)
    kernel = rbf_kernel(X[:400], gamma=1e-3)
    assert cross_val_score(SparseClassifier(kernel="precomputed"), kernel, y[:400]).mean() > 0.9


def test_columns_in_another_order_are_refused():
    X, y = load_digits(return_X_y=True)
    table = pd.DataFrame(X[:100]).add_prefix("p")
    model = SparseClassifier().fit(table, y[:100])
    with pytest.raises(ValueError, match="same order"):
        model.predict(table.iloc[:, ::-1])


def test_a_pickle_is_about_the_size_of_the_data():
    X, y = load_digits(return_X_y=True)
    model = SparseClassifier(kernel="rbf").fit(X, y)
    pickled = pickle.dumps(model)
    assert len(pickled) < 1.2 * X.nbytes
    np.testing.assert_allclose(
        pickle.loads(pickled).residuals(X[:5] + 1), model.residuals(X[:5] + 1)
    )
