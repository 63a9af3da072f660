"""`TMEMPR` as a scikit-learn transformer, and as a feature step."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewparts import TMEMPR, Features, tmempr


@parametrize_with_checks([TMEMPR(), TMEMPR(2, refine=True)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_features_are_products_with_the_supports(digits):
    X, _, queries, _ = digits
    expected = queries @ tmempr(X, rank=6).V
    for step in TMEMPR(6), Features(kind="tmempr", n_components=6):
        assert_allclose(step.fit(X).transform(queries), expected, atol=1e-9)
        assert_allclose(step.fit(sparse.csr_array(X)).transform(queries), expected, atol=1e-6)


def test_refined_it_loses_as_little_as_a_truncated_svd(digits):
    X, steps = digits[0], (TMEMPR(6, refine=True), TruncatedSVD(6, algorithm="arpack"))
    ours, theirs = (np.linalg.norm(X - s.inverse_transform(s.fit_transform(X))) for s in steps)
    assert theirs <= ours <= 1.01 * theirs


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_gaps_are_fitted_around(form):
    random = np.random.default_rng(0)
    X = random.normal(size=(30, 2)) @ random.normal(size=(2, 80))
    holed = np.where(random.uniform(size=X.shape) < 0.5, np.nan, X)
    step = TMEMPR(2).fit(X)
    assert_allclose(step.transform(form(holed)), step.transform(X), rtol=0.05, atol=0.2)
    filled = np.where(np.isnan(holed), np.nanmean(holed, axis=0), X)
    assert_allclose(step.fit(form(holed)).components_, TMEMPR(2).fit(filled).components_)


def test_the_number_of_components_is_an_upper_bound():
    assert TMEMPR(9).fit(np.eye(3, 5)).n_components_ == 3
    assert TMEMPR(9).fit_transform(np.zeros((4, 5))).tolist() == [[0]] * 4
