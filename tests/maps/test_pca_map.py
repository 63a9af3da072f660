"""PCAMap on tables, against mathematics and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewparts import InputError, PCAMap
from fewparts.maps import _filling, _solvers


def assert_equal_up_to_sign(ours, theirs, atol):
    assert_allclose(ours * np.sign(np.sum(ours * theirs, axis=0)), theirs, atol=atol, rtol=0)


def spiked(n_samples, n_features, strengths, seed=0, noise=1.0):
    """Samples, and their true places along the strong directions."""
    random = np.random.default_rng(seed)
    directions = np.linalg.qr(random.normal(size=(n_features, len(strengths))))[0].T
    places = random.normal(size=(n_samples, len(strengths))) * strengths
    return places @ directions + noise * random.normal(size=(n_samples, n_features)), places


@parametrize_with_checks([PCAMap(), PCAMap(2, scaling="none"), PCAMap(2, kernel="rbf")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@given(
    st.integers(3, 40), st.integers(1, 40), st.integers(1, 40), st.booleans(), st.integers(0, 99)
)
def test_complete_tables_match_the_full_solver(n, p, k, standardise, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, p)) * 10 ** random.uniform(-2, 2, p) + 5
    Z, k = StandardScaler().fit_transform(X) if standardise else X, min(k, n - 1, p)
    ours = PCAMap(k, scaling="standard" if standardise else "none").fit(X)
    theirs = PCA(k, svd_solver="full").fit(Z)
    assert_equal_up_to_sign(ours.components_.T, theirs.components_.T, 1e-9)
    assert_equal_up_to_sign(ours.transform(X), theirs.transform(Z), 1e-9 * np.abs(Z).max())
    assert_allclose(ours.explained_variance_, theirs.explained_variance_, rtol=1e-9)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_, rtol=1e-9)


@pytest.mark.parametrize("shape", [(400, 330), (330, 900)])
@pytest.mark.parametrize("noise", [1, 0])
def test_iterating_finds_the_same_map(shape, noise, monkeypatch):
    X, _ = spiked(*shape, [9, 6, 4], noise=noise)
    exact = PCAMap(6).fit(X)
    monkeypatch.setitem(_solvers._ITERATE_FROM, np.float64, 300)
    iterated = PCAMap(6).fit(X)
    assert iterated.n_components_ == exact.n_components_ == (6 if noise else 3)
    assert_allclose(iterated.components_, exact.components_, atol=1e-9)
    assert_allclose(iterated.shrinkage_, exact.shrinkage_, rtol=0.01)


def test_correlation_of_four_fifths_gives_the_diagonals():
    white = PCA(whiten=True).fit_transform(np.random.default_rng(0).normal(size=(50, 2)))
    model = PCAMap(scaling="none").fit(white @ np.linalg.cholesky([[1, 0.8], [0.8, 1]]).T)
    assert_allclose(model.explained_variance_, [1.8, 0.2])
    assert_allclose(model.components_, np.array([[1, 1], [1, -1]]) / np.sqrt(2))


def test_loadings_are_correlations(digits):
    X = digits[0][:, 18:23]
    model = PCAMap(3).fit(X)
    assert_allclose(model.loadings_, np.corrcoef(model.scores_.T, X.T)[:3, 3:], atol=1e-12)


def test_signs_do_not_depend_on_the_order_of_samples(digits):
    assert_allclose(
        *(PCAMap().fit(X).components_ for X in (digits[0], digits[0][::-1])), atol=1e-10
    )


def test_a_large_offset_in_float32_costs_nothing():
    X = (np.random.default_rng(0).normal(size=(5000, 3)) * [3, 2, 1] + 1e4).astype(np.float32)
    assert_allclose(PCAMap(scaling="none").fit(X).explained_variance_, [9, 4, 1], rtol=0.06)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_standardised_maps_ignore_the_unit(unit, digits):
    assert_allclose(*(PCAMap().fit(digits[0] * u).scores_ for u in (1, unit)), atol=1e-9)


def test_constant_columns_are_set_aside_and_remembered():
    X, _ = spiked(30, 5, [3])
    padded = np.column_stack([np.full(30, 0.1), X, np.full(30, np.nan)])
    model = PCAMap(None).fit(padded)
    assert model.constant_features_.tolist() == [0, 6]
    assert_allclose(model.inverse_transform(model.scores_)[:, :6], padded[:, :6], atol=1e-12)
    padded[:, [0, 6]] = 99
    assert_allclose(model.transform(padded), PCAMap(None).fit_transform(X), atol=1e-12)


def test_a_share_of_the_variance_takes_the_fewest_components(digits):
    ours, theirs = PCAMap(0.9, scaling="none"), PCA(0.9, svd_solver="full")
    assert ours.fit(digits[0]).n_components_ == theirs.fit(digits[0]).n_components_


def test_rebuilding_from_k_components_leaves_the_other_eigenvalues(digits):
    X = digits[0]
    model = PCAMap(None, scaling="none").fit(X)
    left = np.square(X - model.inverse_transform(model.scores_[:, :7])).sum() / (len(X) - 1)
    assert left == pytest.approx(model.explained_variance_[7:].sum())


def test_missing_values_do_not_bend_the_axes():
    X, _ = spiked(200, 30, [5, 3], noise=0)
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.3, np.nan, X)
    whole, model = (PCAMap(2, scaling="none").fit(each) for each in (X, gappy))
    assert_allclose(model.components_, whole.components_, atol=1e-3)
    assert_allclose(model.inverse_transform(model.scores_), X, atol=1e-2)


def test_a_tall_table_with_gaps_takes_its_rank_from_some_rows(monkeypatch):
    X, _ = spiked(6000, 12, [5, 3], noise=0.3)
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
    whole, from_all = (PCAMap(scaling="none").fit(each) for each in (X, gappy))
    monkeypatch.setattr(_filling, "_ENOUGH_CELLS", 1000)
    model = PCAMap(scaling="none").fit(gappy)
    assert model.n_clear_ == from_all.n_clear_ == 2
    assert_allclose(model.components_[:2], whole.components_[:2], atol=0.01)
    assert_allclose(model.explained_variance_[:2], whole.explained_variance_[:2], rtol=0.02)
    assert_allclose(model.transform(gappy[:40]), [model.transform([x])[0] for x in gappy[:40]])


def test_a_sample_with_gaps_is_placed_by_least_squares():
    X, _ = spiked(101, 300, [20, 12])
    model, seen = PCAMap(2, scaling="none").fit(X[1:]), np.arange(300) % 10 < 3
    expected = np.linalg.lstsq(model.components_.T[seen], (X[0] - model.mean_)[seen])[0]
    assert_allclose(model.transform([np.where(seen, X[0], np.nan)])[0], expected)


def test_too_few_values_give_the_conditional_mean():
    X = np.random.default_rng(0).normal(size=(100, 3)) @ [[2, 1, 0], [0, 1, 1], [0, 0, 1]]
    model, C, mean = PCAMap(scaling="none").fit(X), np.cov(X.T), X.mean(axis=0)
    rebuilt = model.inverse_transform(model.transform([[1.5, np.nan, np.nan]]))[0]
    assert_allclose(rebuilt, mean + C[0] / C[0, 0] * (1.5 - mean[0]), atol=1e-2)


def test_a_sample_without_values_has_no_place(digits):
    model, empty = PCAMap().fit(digits[0]), np.full((1, 64), np.nan)
    assert np.isnan(model.project(empty)).all()
    assert_array_equal(model.transform(empty), 0)


@pytest.mark.parametrize("n_components", [1, 2, 20])
def test_projected_samples_land_on_the_training_scale(n_components):
    X, places = spiked(1100, 4000, [10, 8])
    model = PCAMap(n_components, scaling="none").fit(X[:100])

    def slope(scores, places):
        return np.linalg.norm(np.linalg.lstsq(places - places.mean(axis=0), scores[:, 0])[0])

    trained = slope(model.scores_, places[:100])
    assert model.n_clear_ == 2
    assert slope(model.transform(X[100:]), places[100:]) < 0.8 * trained
    assert slope(model.project(X[100:]), places[100:]) == pytest.approx(trained, rel=0.06)


def test_training_samples_get_their_own_scores_even_with_gaps():
    X, _ = spiked(100, 4000, [10, 8])
    model = PCAMap(2).fit(X)
    assert_allclose(model.project(X), model.scores_)
    X[:, ::3] = np.nan
    assert_allclose(model.project(X), model.transform(X))


def test_pure_noise_has_no_clear_component():
    shapes = [(50, 2000), (300, 300), (2000, 50), (20, 20)]
    found = [
        PCAMap().fit(spiked(*shape, [0], seed)[0]).n_clear_ for seed in range(5) for shape in shapes
    ]
    assert sum(found) <= 1


@pytest.mark.parametrize("correlation", [0, 0.05, 0.8])
def test_with_many_samples_nothing_shrinks(correlation):
    X = np.random.default_rng(0).multivariate_normal(
        [0, 0], [[1, correlation], [correlation, 1]], 5100
    )
    model = PCAMap().fit(X[:5000])
    assert_array_equal(model.project(X[5000:]), model.transform(X[5000:]))


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_kernel_maps_match_kernel_pca(kernel, digits):
    X, _, queries, _ = digits
    ours = PCAMap(4, scaling="none", kernel=kernel, gamma=1e-3).fit(X)
    theirs = KernelPCA(4, kernel=kernel, gamma=1e-3, eigen_solver="dense").fit(X - X.mean(axis=0))
    assert_allclose(ours.transform(queries), theirs.transform(queries - X.mean(axis=0)), atol=1e-9)
    assert not hasattr(ours, "components_")


def test_a_precomputed_kernel_gives_the_same_map(digits):
    X, _, queries, _ = digits
    direct = PCAMap(3, scaling="none", kernel="rbf", gamma=1e-3).fit(X)
    given = PCAMap(3, kernel="precomputed").fit(rbf_kernel(X, gamma=1e-3))
    assert_allclose(
        given.transform(rbf_kernel(queries, X, gamma=1e-3)), direct.transform(queries), atol=1e-9
    )


def test_a_kernel_map_ignores_the_unit_and_survives_gaps(digits):
    X, _, queries, _ = digits
    first, second = (PCAMap(2, scaling="none", kernel="rbf").fit(X * u) for u in (1, 255))
    assert_allclose(first.scores_, second.scores_, atol=1e-9)
    gappy = np.where(np.random.default_rng(0).random(queries.shape) < 0.5, np.nan, queries)
    whole, placed = first.transform(queries).ravel(), first.transform(gappy).ravel()
    assert whole @ placed / (whole @ whole) > 0.85


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (PCAMap(), np.ones((4, 3)), "Every column is constant"),
        (PCAMap(kernel="rbf", scaling="none"), 1e-200 * np.eye(3), "too small"),
        (PCAMap(kernel="poly", degree=5000), np.eye(3), "overflow"),
        (PCAMap(0), np.eye(3), "n_components"),
        (PCAMap(1.0), np.eye(3), "n_components"),
        (PCAMap(scaling="genotype"), [[0, 1], [2, -9]], r"X\[1, 1\] is -9"),
        (PCAMap(kernel="precomputed"), np.ones((2, 3)), "square"),
    ],
)
def test_bad_input(model, X, message):
    with pytest.raises(InputError, match=message):
        model.fit(X)


@pytest.mark.parametrize("blur", [0, 0.05])
def test_a_sample_that_was_in_training_twice_is_recognised(blur):
    X, _ = spiked(60, 2000, [10, 8])
    again = X[:5] + blur * np.random.default_rng(1).normal(size=(5, 2000))
    model = PCAMap(2).fit(np.vstack([X, again]))
    X[:, ::5] = np.nan
    assert model.shrinkage_.max() < 0.9
    assert_allclose(model.project(X), model.transform(X))


@pytest.mark.parametrize("missing", [0.9, 1])
def test_samples_with_many_gaps_are_not_taken_for_each_other(missing):
    X, _ = spiked(100, 2000, [10, 8])
    chances = np.random.default_rng(1).random(X.shape)
    X[0, chances[0] < missing] = X[60:][chances[60:] < 0.8] = np.nan
    model = PCAMap(2).fit(X[:60])
    assert model.shrinkage_.max() < 0.9
    assert_allclose(model.project(X[60:]), model.transform(X[60:]) / model.shrinkage_)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_gaps_do_not_move_samples_on_a_kernel_map_of_many_features(kernel):
    X, _ = spiked(200, 1000, [10, 6])
    model = PCAMap(2, scaling="none", kernel=kernel).fit(X[:100])
    gappy = np.where(np.random.default_rng(1).random((100, 1000)) < 0.7, np.nan, X[100:])
    whole, placed = model.project(X[100:]), model.project(gappy)
    assert_allclose((whole * placed).sum(axis=0) / (whole**2).sum(axis=0), 1, atol=0.1)


def test_the_rounding_of_an_offset_is_no_component():
    X = np.random.default_rng(0).normal(size=(60, 2))
    assert PCAMap().fit(np.column_stack([X, X.sum(axis=1)]) + 1e3).n_components_ == 2
    assert PCAMap(scaling="none").fit(X * [1e9, 1] + [1e18, 0]).n_components_ == 2


def test_project_matches_a_frames_columns_by_name():
    frame = pd.DataFrame(spiked(30, 4, [3])[0], columns=list("abcd"))
    model = PCAMap().fit(frame)
    assert_allclose(model.project(frame[list("dcba")].assign(note="x")), model.scores_)
    assert_allclose(model.transform(frame[list("dcba")]), model.scores_)


@pytest.mark.parametrize(
    ("shape", "missing"),
    [
        ((60, 60), 0.1),
        ((60, 60), 0.3),
        ((20, 10), 0),
        ((20, 10), 0.3),
        ((30, 200), 0.4 * (np.arange(30) > 2)[:, None]),
        ((200, 20), np.outer(np.arange(200) < 100, np.arange(20) < 10)),
    ],
)
def test_gaps_make_no_component_of_noise(shape, missing):
    def n_clear(random):
        X = np.where(random.random(shape) < missing, np.nan, random.normal(size=shape))
        return PCAMap(2).fit(X).n_clear_

    assert sum(n_clear(np.random.default_rng(seed)) > 0 for seed in range(40)) <= 2


@pytest.mark.parametrize("strengths", [[3], [8, 6], [9, 8, 7, 6, 5]])
def test_real_components_are_counted_through_gaps(strengths):
    X, _ = spiked(100, 100, strengths)
    X[np.random.default_rng(1).random(X.shape) < 0.3] = np.nan
    assert PCAMap(scaling="none").fit(X).n_clear_ == len(strengths)
