"""Moments and scalings, against NumPy and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewparts import FeatureScaler, SparseClassifier, WithFeatures
from fewparts.preprocessing import Moments


@pytest.fixture
def gappy():
    random = np.random.default_rng(0)
    X = random.normal(size=(700, 600)) + 5
    X[random.random(X.shape) < 0.1] = X[:300, 0] = np.nan  # a whole block lacks a feature
    return X


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_moments_in_blocks_are_numpys(gappy, unit):
    found = Moments.of(gappy * unit)
    for own, function in zip(found[1:], (np.nanmean, np.nanstd, np.nanmin, np.nanmax), strict=True):
        assert_allclose(own, function(gappy, axis=0) * unit, rtol=1e-12)


def test_standardising_is_scikit_learns(gappy):
    assert_allclose(
        FeatureScaler().fit_transform(gappy), StandardScaler().fit_transform(gappy), atol=1e-12
    )


@pytest.mark.parametrize("kind", ["none", "sqrt", "shift", "shift-sqrt"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_scaler_in_front_is_the_classifiers_own_scaling(digits, kind, form):
    X, y, queries = form(digits[0] - 1), digits[1], form(digits[2] - 1)
    chained = WithFeatures(FeatureScaler(kind), SparseClassifier()).fit(X, y)
    assert_allclose(
        chained.residuals(queries),
        SparseClassifier(scaling=kind).fit(X, y).residuals(queries),
        atol=1e-9,
    )


@parametrize_with_checks([FeatureScaler(), FeatureScaler("sqrt")])
def test_scikit_learns_contract(estimator, check):
    check(estimator)
