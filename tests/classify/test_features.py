"""Feature steps, alone and in front of a classifier."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import fft, sparse
from sklearn.decomposition import PCA
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewparts import Features, InputError, SparseClassifier, WithFeatures
from fewparts.classify.features import FEATURE_KINDS

every_kind = pytest.mark.parametrize("kind", FEATURE_KINDS)


def small_classifier():
    return SparseClassifier(n_nonzero=5, n_jobs=1)


@parametrize_with_checks(
    [Features(kind=kind) for kind in FEATURE_KINDS if kind != "curvelet"]
    + [WithFeatures(Features(kind="dct", n_components=10), small_classifier())]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@every_kind
@pytest.mark.parametrize("shape", [(7, 9), (5, 3, 3), (1, 12)])
def test_every_kind_is_linear_and_keeps_its_bound(kind, shape):
    random = np.random.default_rng(0)
    X, weights = random.random((20, np.prod(shape))), random.normal(size=(3, 20))
    for bound in (1, 2, 11, 5000):
        step = Features(kind=kind, n_components=bound, image_shape=shape).fit(X)
        assert 1 <= step.n_components_ == step.transform(X).shape[1] <= min(bound, X.shape[1])
        assert_allclose(step.transform(weights @ X), weights @ step.transform(X), atol=1e-10)


def test_downsampling_takes_means_by_area():
    images = np.random.default_rng(0).random((2, 5, 10, 3))
    step = Features(kind="downsample", n_components=24, image_shape=(5, 10, 3))
    doubled = images.repeat(2, axis=1).repeat(2, axis=2)
    expected = doubled.reshape(2, 2, 5, 4, 5, 3).mean(axis=(2, 4))
    assert_allclose(step.fit_transform(images.reshape(2, -1)), expected.reshape(2, -1))


def test_pca_is_scikit_learns_but_for_the_mean(digits):
    X = digits[0]
    found = Features(kind="pca", n_components=10).fit_transform(X)
    assert_allclose(found - found.mean(axis=0), PCA(10).fit_transform(X), atol=1e-8)


def test_pca_of_float32_with_a_large_offset():
    X = (np.random.default_rng(0).normal(size=(4000, 3)) * [3, 2, 1] + 1e4).astype(np.float32)
    variances = Features(kind="pca", n_components=3).fit_transform(X).var(axis=0)
    assert_allclose(variances, [9, 4, 1], rtol=0.1)


def test_a_dictionary_keeps_the_coefficients_that_vary_most(digits):
    X = digits[0]
    codes = fft.dctn(X.reshape(-1, 8, 8), axes=(1, 2), norm="ortho").reshape(-1, 64)
    found = Features(kind="dct", n_components=9, image_shape=(8, 8)).fit_transform(X)
    assert_allclose(found, codes[:, np.argsort(-codes.var(axis=0))[:9]], atol=1e-10)


@pytest.mark.parametrize("width", [2000, 80_000])
def test_a_random_projection_keeps_lengths(width):
    X = np.random.default_rng(0).random((5, width))
    step = Features(kind="random").fit(X)
    assert sparse.issparse(step.components_) == (width > 2000)
    assert_allclose(np.linalg.norm(step.transform(X), axis=1), np.linalg.norm(X, axis=1), rtol=0.15)


def test_pca_of_sparse_rows_too_many_to_fill_in():
    X = sparse.random_array((3000, 30_000), density=1e-4, rng=0, format="lil")
    X[:1000, 7] = 50
    axis = Features(kind="pca", n_components=1).fit(X).components_[0]
    assert axis[7] > 0.999


@every_kind
def test_sparse_rows_and_gaps(kind, digits):
    X = digits[0][:40].copy()
    X[0], X[1, ::5] = np.nan, np.nan
    step = Features(kind=kind, n_components=16, image_shape=(8, 8))
    found = step.fit_transform(X)
    assert np.isnan(found[0]).all()
    assert_allclose(step.transform(X[:3]), found[:3], atol=1e-9)
    assert np.isfinite(found[1:]).all()
    assert_allclose(step.fit_transform(sparse.csr_matrix(X)), found, atol=1e-9)


def test_pca_places_a_row_by_its_observed_values():
    random = np.random.default_rng(0)
    X = random.normal(size=(50, 3)) @ random.normal(size=(3, 200)) + 5
    step = Features(kind="pca").fit(X)
    holed = np.where(random.random(X.shape) < 0.7, np.nan, X)
    assert step.n_components_ == 3
    assert np.abs(step.transform(holed) - step.transform(X)).max() < 0.1 * step.transform(X).std()


@every_kind
def test_constant_images(kind):
    X = np.full((4, 35), 3.0)
    found = Features(kind=kind, image_shape=(5, 7)).fit_transform(X)
    assert_allclose(found, found[[0, 0, 0, 0]])
    assert np.isfinite(found).all()


@every_kind
def test_the_wrapper_answers_as_its_parts_do_at_any_scale(kind, digits):
    X, y, queries, truth = digits
    groups, step = np.arange(len(y)) // 3, Features(kind=kind, image_shape=(8, 8))
    model = WithFeatures(step, small_classifier()).fit(X / 255, y, groups=groups)
    alone = small_classifier().fit(step.fit_transform(X), y, groups=groups)
    assert model.held_out_accuracy_ == alone.held_out_accuracy_
    for method in ("predict", "predict_proba", "residuals"):
        expected = getattr(alone, method)(step.transform(queries))
        assert_allclose(getattr(model, method)(queries / 255), expected, atol=1e-5)
    # The wrapper also sees the raw rows, which lowers the score of the oddest few.
    lowered = alone.score_samples(step.transform(queries)) - model.score_samples(queries / 255)
    assert lowered.min() > -1e-5
    assert np.mean(lowered > 1e-5) < 0.03
    assert model.score(queries / 255, truth) > 0.85


@every_kind
def test_an_all_nan_query_is_unknown_and_the_others_are_answered(kind, digits):
    X, y, queries, _ = digits
    model = WithFeatures(Features(kind=kind, image_shape=(8, 8)), small_classifier()).fit(X, y)
    first, *others = model.explain(np.vstack([np.full(64, np.nan), queries[:5]]), n_parts=2)
    assert not first.known
    assert_array_equal([why.prediction for why in others], model.predict(queries[:5]))


def test_the_wrapper_has_only_what_its_classifier_has(digits):
    X, y = digits[:2]
    model = WithFeatures(Features(kind="pca"), SVC()).fit(X, y, groups=np.arange(len(y)))
    assert not any(hasattr(model, name) for name in ("explain", "predict_proba", "best_params_"))


def test_columns_in_another_order_are_refused(digits):
    table = pd.DataFrame(digits[0]).add_prefix("p")
    model = WithFeatures(Features(kind="pca"), small_classifier()).fit(table, digits[1])
    assert model.score(table, digits[1]) == 1
    with pytest.raises(ValueError, match="same order"):
        model.predict(table.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "sift"}, "kind must be one of"),
        ({"kind": "pca", "n_components": 0}, "n_components must be"),
        ({"kind": "dct", "image_shape": (3, 3)}, "holds 9 values, but the rows have 8"),
        ({"kind": "curvelet"}, "need images"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        Features(**options).fit(np.eye(8))
