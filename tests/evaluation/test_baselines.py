"""Each baseline is scikit-learn's method, tuned without a leak."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from fewparts.evaluation import (
    TunedLDA,
    TunedLogistic,
    TunedNeighbours,
    TunedPLS,
    TunedSVM,
    _kernel_baselines,
    _linear_solvers,
    _tuning,
)

CLASSIFIERS = [TunedSVM, TunedNeighbours, TunedLDA, TunedLogistic]


@pytest.fixture(params=["tall", "wide", "sparse tall", "sparse wide", "too large"])
def form(request, monkeypatch):
    """Rows, three unequal classes, other rows, and how to store them. No view changes them."""
    random = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [25, 10, 5])
    X, T = random.normal(3, 7, (2, 40, 90 if "wide" in request.param else 12))
    X[:, :3] += 9 * np.eye(3)[y]
    for baseline in (TunedLDA, TunedLogistic, TunedPLS):
        monkeypatch.setattr(baseline, "_views", lambda *_: ["none"])
    if request.param in ("tall", "wide"):
        return X, y, T, np.asarray
    monkeypatch.setattr(_linear_solvers, "may_be_dense", lambda _: False)
    if request.param == "too large":
        monkeypatch.setattr(_linear_solvers, "MAX_DECOMPOSED", 5)
    return X, y, T, sparse.csr_array


@pytest.mark.parametrize("shrinkage", [0.6, 1e-3])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_lda_is_scikit_learns_in_the_span(form, shrinkage, class_weight, monkeypatch):
    monkeypatch.setattr(TunedLDA, "settings", [{"shrinkage": shrinkage}])
    X, y, T, stored = form
    tuned = TunedLDA(class_weight=class_weight).fit(stored(X), y)
    span = PCA(min(len(X) - 1, X.shape[1]), svd_solver="full").fit(X)
    plain = LinearDiscriminantAnalysis("lsqr", shrinkage).fit(span.transform(X), y)
    expected = plain.decision_function(span.transform(T)) - bool(class_weight) * np.log(
        plain.priors_
    )
    found = tuned._scores(stored(T))
    assert_allclose(np.diff(found), np.diff(expected), rtol=1e-4, atol=2e-3)


@pytest.mark.parametrize(("n_classes", "class_weight"), [(2, None), (3, None), (3, "balanced")])
def test_logistic_regression_is_scikit_learns(form, n_classes, class_weight, monkeypatch):
    monkeypatch.setattr(TunedLogistic, "settings", [{"C": 100}])
    X, y, T, stored = form
    tuned = TunedLogistic(class_weight=class_weight).fit(stored(X), y % n_classes)
    size = np.sqrt(X.var(axis=0).sum())
    plain = LogisticRegression(C=100, class_weight=class_weight, tol=1e-10, max_iter=5000)
    expected = plain.fit(X / size, y % n_classes).predict_proba(T / size)
    assert_allclose(special.softmax(tuned._scores(stored(T)), axis=1), expected, atol=0.01)


@pytest.mark.parametrize("n_components", [1, 7])
def test_pls_is_scikit_learns(form, n_components, monkeypatch):
    monkeypatch.setattr(TunedPLS, "settings", [{"components": n_components}])
    X, y, T, stored = form
    expected = PLSRegression(n_components, scale=False).fit(X, y + X[:, 5]).predict(T)
    assert_allclose(TunedPLS().fit(stored(X), y + X[:, 5]).predict(stored(T)), expected)


def test_pls_with_more_components_than_features_is_least_squares():
    X, y = np.random.default_rng(0).normal(5, 1, (30, 3)), np.arange(30.0)
    found = _linear_solvers.partial_least_squares(X, y, 20)[-1]
    assert_allclose(
        np.r_[found.coefficients, found.intercept], np.linalg.lstsq(np.c_[X, np.ones(30)], y)[0]
    )


@pytest.mark.parametrize("largest", [10, 8192])
@pytest.mark.parametrize(
    "settings", [{"kernel": "linear", "C": 1}, {"kernel": "rbf", "sharpness": 3, "C": 10}]
)
def test_the_svm_is_scikit_learns(digits, settings, largest, monkeypatch):
    monkeypatch.setattr(_kernel_baselines, "_MAX_KERNEL_ORDER", largest)
    monkeypatch.setattr(TunedSVM, "settings", [settings])
    X, y, T, _ = digits
    tuned = TunedSVM().fit(X, y)
    X, T = (normalize(tuned.view_.apply(rows)) for rows in (X, T))
    gamma = 0.5 / X.var(axis=0).sum()
    plain = SVC(kernel="linear", C=gamma) if settings["C"] == 1 else SVC(C=10, gamma=3 * gamma)
    plain.set_params(break_ties=True)
    assert np.array_equal(tuned.predict(digits[2]), plain.fit(X, y).predict(T))


def test_the_neighbours_are_scikit_learns(digits, monkeypatch):
    monkeypatch.setattr(TunedNeighbours, "settings", [{"k": 9}])
    X, y, T, _ = digits
    tuned = TunedNeighbours().fit(X, y)
    X, T = (normalize(tuned.view_.apply(rows)) for rows in (X, T))
    plain = KNeighborsClassifier(9, weights="distance").fit(X, y)
    assert np.array_equal(tuned.predict(digits[2]), plain.predict(T))


@pytest.mark.parametrize("baseline", [*CLASSIFIERS, TunedPLS])
def test_five_inner_folds_divide_no_group(baseline, digits, monkeypatch):
    X, y, groups, seen = digits[0][:100], digits[1][:100] % 2, np.arange(100) // 10, []
    real = baseline._path
    monkeypatch.setattr(baseline, "_path", lambda *given: seen.append(given[3]) or real(*given))
    baseline().fit(X, y, groups)
    assert len({tuple(test) for _, test in seen}) == 5
    assert not any(set(groups[train]) & set(groups[test]) for train, test in seen)


@pytest.mark.parametrize("baseline", CLASSIFIERS)
def test_they_choose_a_scaling_and_take_missing_values(baseline):
    X, y = load_wine(return_X_y=True)
    X[::7, 3] = np.nan
    tuned = baseline().fit(X[::2], y[::2])
    assert tuned.score(X[1::2], y[1::2]) > 0.92
    assert tuned.best_params_["scaling"] != "none"
    assert (tuned.predict_proba(X).argmax(axis=1) == tuned.predict(X)).all()


@pytest.mark.parametrize("baseline", [*CLASSIFIERS, TunedPLS])
@pytest.mark.parametrize("X", [np.ones((6, 4)), np.eye(2), np.arange(5.0)[:, None]])
def test_they_bear_constant_features_and_lone_samples(baseline, X):
    y = np.minimum(np.arange(len(X)), 1)
    tuned = baseline().fit(X, y)
    assert np.isfinite(getattr(tuned, "predict_proba", tuned.predict)(X)).all()


@pytest.mark.parametrize("baseline", CLASSIFIERS)
def test_balanced_they_find_more_of_a_rare_class(baseline):
    y = np.arange(1200) % 8 == 0
    X = np.random.default_rng(0).normal(size=(1200, 3)) + 0.7 * y[:, None]
    plain, balanced = (
        baseline(class_weight=each).fit(X[:240], y[:240]).predict(X[240:][y[240:]]).mean()
        for each in (None, "balanced")
    )
    assert balanced > plain + 0.15


@pytest.mark.parametrize("baseline", [TunedSVM, TunedLDA])
def test_on_images_they_try_gradients(baseline):
    """Stripes of any phase, under lighting that drowns them."""
    random, y = np.random.default_rng(0), np.arange(40) % 2
    waves = np.sin(random.uniform(1, 2, (40, 1)) * np.arange(12) + random.uniform(0, 7, (40, 1)))
    images = np.where(y[:, None, None], waves[:, None], waves[:, :, None])
    X = images.reshape(40, -1) + random.normal(0, 20, (40, 1))
    assert "gradients" in baseline(shape=(12, 12)).fit(X, y).best_params_["scaling"]


def test_pls_finds_the_pretreatment_that_removes_a_sloping_baseline():
    random, channels = np.random.default_rng(0), np.linspace(0, 1, 80)
    y, peak = random.random(30), np.exp(-np.square((channels - 0.5) / 0.05))
    drifts = np.cumsum(np.cumsum(np.cumsum(random.normal(size=(30, 80)), 1), 1), 1)
    tuned = TunedPLS().fit(y[:, None] * peak + drifts / 1000, y)
    assert tuned.view_.steps[-1].startswith(("slope", "curvature"))


def test_only_some_rows_are_searched(digits, monkeypatch):
    monkeypatch.setattr(_tuning, "MAX_SEARCHED", 100)
    sizes, real = [], TunedLDA._shared
    monkeypatch.setattr(TunedLDA, "_shared", lambda *x: sizes.append(len(x[1])) or real(*x))
    assert TunedLDA().fit(*digits[:2]).score(*digits[2:]) > 0.9
    assert 90 < max(sizes) < 130


@pytest.mark.parametrize("baseline", [*CLASSIFIERS, TunedPLS])
def test_large_sparse_rows_are_never_filled_in(baseline, monkeypatch):
    monkeypatch.setattr("fewparts.core.checks.MAX_DENSE_CELLS", 10**6)
    y = np.arange(100) % 2
    X = sparse.random_array((100, 10**5), density=1e-4, rng=0)
    X = sparse.hstack([X, 3 * np.eye(2)[y]], format="csr")  # 80 MB, if dense
    tracemalloc.start()
    tuned = baseline().fit(X[:80], y[:80])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e7
    assert (tuned.predict(X[80:]).round() == y[80:]).all()
