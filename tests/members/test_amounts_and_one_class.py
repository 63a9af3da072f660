"""`AutoRegressor` and `NoveltyDetector`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import root_mean_squared_error as rmse

from fewparts import AutoRegressor, Features, InputError, NoveltyDetector, WithFeatures, load, save


def coverage(model, X, y, share=0.9):
    low, high = model.predict_interval(X, share).T
    return np.mean((low <= y) & (y <= high))


def test_an_amount_is_predicted_better_than_by_the_best_pls(mixtures):
    (X, heights), (T, wanted) = mixtures(60, 0), mixtures(400, 1)
    y, t = (each[:, 2] / each.sum(axis=1) for each in (heights, wanted))
    model = AutoRegressor().fit(X, y)
    error = rmse(t, model.predict(T))
    assert error < min(rmse(t, PLSRegression(k).fit(X, y).predict(T)) for k in range(1, 15))
    assert 0.8 * error < model.held_out_.rmse < 2 * error
    assert 35 < model.feature_importances_.argmax() < 65
    assert model.is_known(T).mean() > 0.88
    far, heights = mixtures(20, 2, np.eye(6)[2])
    assert not model.is_known(far).any()
    widths = [np.diff(model.predict_interval(x)).mean() for x in (T, far, 100 * far)]
    assert 20 * widths[0] < 10 * widths[1] < widths[2]
    assert coverage(model, T, t, 0.5) < coverage(model, T, t) < coverage(model, T, t, 0.999)

    whys = model.explain(np.r_[X[:5], T[:5]], n_parts=2)
    assert [why.indices[0] for why in whys[:5]] == [0, 1, 2, 3, 4]
    assert all((why.labels == y[why.indices]).all() for why in whys)
    assert_allclose([[why.low, why.high] for why in whys[5:]], model.predict_interval(T[:5]))
    assert_allclose([model.predict(row[None])[0] for row in T[:5]], model.predict(T[:5]))

    T[:, 36:66] = np.nan  # the band itself
    assert rmse(t, model.predict(T)) > 5 * error
    assert coverage(model, T, t) > 0.75


def test_intervals_hold_although_the_members_were_chosen_on_the_same_samples():
    shares, fits = [], []
    for seed in range(8):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(330, 60)), random.normal(size=330)
        model = AutoRegressor().fit(X[:30], y[:30])
        shares.append(coverage(model, X[30:], y[30:]))
        fits.append(model.held_out_.r2)
    assert 0.86 < np.mean(shares) < 0.95
    assert np.mean(fits) < 0.03


def test_replicates_do_not_narrow_the_intervals():
    random, groups = np.random.default_rng(0), np.arange(440) // 4
    X = random.normal(size=(110, 40))[groups] + 0.3 * random.normal(size=(440, 40))
    y = random.normal(size=110)[groups]
    model = AutoRegressor().fit(X[:240], y[:240], groups[:240])
    assert model.held_out_.r2 < 0.15
    assert coverage(model, X[240:], y[240:]) > 0.75


def test_constant_amounts_are_answered_and_missing_ones_refused(mixtures):
    X, _ = mixtures(12)
    model = AutoRegressor().fit(X, np.full(12, 2.5))
    assert_allclose(model.predict_interval(X + 1), 2.5)
    assert model.held_out_.r2 is None
    with pytest.raises(ValueError, match="NaN"):
        AutoRegressor().fit(X, np.r_[np.nan, np.arange(11)])
    with pytest.raises(InputError, match="2 groups"):
        AutoRegressor().fit(X, np.arange(12), np.arange(12) % 2)
    with pytest.raises(InputError, match="all equal"):
        AutoRegressor().fit(0 * X, np.arange(12))


def test_amounts_behind_features_keep_their_intervals(mixtures, tmp_path):
    X, heights = mixtures(24)
    model = WithFeatures(Features(kind="pca", n_components=9), AutoRegressor()).fit(
        X, heights[:, 0]
    )
    save(model, tmp_path / "m")
    assert_allclose(load(tmp_path / "m").predict_interval(X), model.predict_interval(X))
    assert 0.3 < model.score(X, heights[:, 0]) <= 1


@pytest.mark.parametrize("n_samples", [25, 300])
def test_genuine_samples_fail_at_the_stated_rate(n_samples):
    rates = []
    for seed in range(12):
        X = np.random.default_rng(seed).normal(size=(n_samples + 200, 50)) * np.arange(1, 51)
        rates.append(1 - NoveltyDetector().fit(X[200:]).is_known(X[:200], 0.2).mean())
    assert np.mean(rates) == pytest.approx(0.2, abs=0.07)


def test_a_stranger_may_differ_inside_the_subspace_outside_it_or_where_nothing_varied():
    random = np.random.default_rng(0)
    axes = random.normal(size=(2, 500))
    X = random.normal(size=(80, 2)) @ axes + random.normal(size=(80, 500))
    X[:, 0] = 0
    model, T = NoveltyDetector().fit(X[:60]), X[60:]
    assert model.is_known(T).mean() > 0.8
    assert model.is_known(X[:60]).mean() > 0.9
    for change in (12 * np.r_[0, axes[0, 1:]], random.normal(size=500), 50 * np.eye(500)[0]):
        assert not model.is_known(T + change).any()
    whys = model.explain(sparse.csr_array(np.r_[T, T + 9]))
    assert [why.known for why in whys] == (model.predict(np.r_[T, T + 9]) == 1).tolist()
    assert whys[-1].p_value == 1 / 61


def test_a_row_between_two_clusters_is_unknown():
    X = np.random.default_rng(0).normal(size=(200, 3)) + 30 * (np.arange(200) % 2)[:, None]
    assert NoveltyDetector().fit(X).is_known([[0, 0, 0], [15, 15, 15]]).tolist() == [True, False]


def test_one_ruined_scan_does_not_let_strangers_pass(mixtures):
    X, strangers = mixtures(30)[0], mixtures(50, 1, 0.6 * np.eye(6)[1])[0]
    X[0] += 9 * np.random.default_rng(0).normal(size=120)
    model = NoveltyDetector().fit(X)
    assert model.is_known(strangers).mean() < 0.1
    assert model.is_known(mixtures(50, 2)[0]).mean() > 0.8


def test_oregano(real_data):
    with np.load(real_data / "spectra/oregano_oneclass.npz") as file:
        X, y, test = file["X"], file["y"], file["test"].astype(bool)
    known = NoveltyDetector().fit(X[~test]).is_known(X)
    assert known[y == "nontarget"].sum() <= 3
    assert known[test & (y == "target")].sum() >= 7


def test_fat_in_meat(real_data):
    with np.load(real_data / "amounts/tecator_fat.npz") as file:
        X, y, test = file["X"], file["y"], file["test"].astype(bool)
    assert rmse(y[test], AutoRegressor().fit(X[~test], y[~test]).predict(X[test])) < 0.8  # PLS: 2
