"""Rates are scikit-learn's, paired intervals cover, and shuffles are fair."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor, NearestCentroid

from fewparts.evaluation import (
    compare,
    lead,
    permutation_test,
    plan_folds,
    plan_given_folds,
    plan_test,
    positive_class,
    without_skill,
)
from fewparts.evaluation._lead import lead_in_accuracy, lead_in_rmse
from fewparts.evaluation._permutation import shuffled


def blurred(y, seed=0):
    return np.eye(4)[y] + np.random.default_rng(seed).normal(0, 0.8, (len(y), 4))


def of_gains(gains, units=None, weights=None):
    n = len(gains)
    weights = np.ones(n) if weights is None else weights
    units = np.arange(n) if units is None else units
    return lead_in_accuracy(np.array(gains), weights / weights.sum(), units, np.zeros(n, int))


@pytest.mark.parametrize(
    ("estimator", "asked"),
    [(LogisticRegression(), "predict_proba"), (RidgeClassifier(), "decision_function")],
)
@pytest.mark.parametrize("names", [["ill", "well"], ["a", "b", "c"]])
def test_rates_are_scikit_learns(estimator, asked, names):
    numbers = np.arange(70) % 5 % len(names)
    X, y = blurred(numbers), np.array(names)[numbers]
    plan = plan_folds(X, y, None, 3, 0)
    (found,) = compare({"": estimator}, plan)
    ratings = cross_val_predict(estimator, X, y, cv=plan.splits, method=asked)
    ratings = np.c_[-ratings, ratings] if ratings.ndim == 1 else ratings
    said, positives = np.array(names)[ratings.argmax(axis=1)], names[: 1 if "ill" in names else 3]
    expected = [
        [
            metrics.roc_auc_score(y == name, ratings[:, k]),
            metrics.recall_score(y == name, said == name),
            metrics.recall_score(y != name, said != name),
        ]
        for k, name in enumerate(positives)
    ]
    rates = [found.auc, found.sensitivity, found.specificity]
    assert rates == pytest.approx(np.mean(expected, axis=0))


@pytest.mark.parametrize(
    ("classes", "place"),
    [
        ([0, 1], 1),
        (["cancer", "Healthy"], 0),
        (["no", "yes"], 1),
        (["+", "-"], 0),
        ([*"abc"], None),
    ],
)
def test_the_positive_class_is_not_the_control(classes, place):
    assert positive_class(np.array(classes)) == place


def test_amounts_score_as_in_scikit_learn():
    X = blurred(np.arange(90) % 4)
    y = X[:, 0] ** 3
    plan = plan_folds(X, y, None, 5, 0, has_amounts=True)
    linear, mean = compare({"linear": LinearRegression(), **without_skill(plan)}, plan)
    said = cross_val_predict(LinearRegression(), X, y, cv=plan.splits)
    expected = (
        metrics.root_mean_squared_error(y, said),
        metrics.r2_score(y, said),
        (said - y).mean(),
    )
    assert (linear.rmse, linear.r2, linear.bias) == pytest.approx(expected)
    assert lead(plan, linear, mean).value == pytest.approx(mean.rmse - linear.rmse)
    assert -0.05 < mean.r2 < 0
    assert {np.sum(y[test] > np.quantile(y, 2 / 3)) for _, test in plan.splits} == {6}


def test_copies_with_random_amounts_score_at_chance():
    random, groups = np.random.default_rng(0), np.arange(180) // 3
    X = random.normal(size=(60, 30))[groups] + 0.05 * random.normal(size=(180, 30))
    plan = plan_folds(X, random.random(60)[groups], None, 5, 0, has_amounts=True)
    assert compare({"": KNeighborsRegressor(1)}, plan)[0].r2 < 0


def test_a_specimen_is_answered_by_the_mean_of_its_probabilities():
    groups = np.arange(120) // 4
    X, y = blurred(groups % 3), groups % 3
    plan = plan_folds(X, y, groups, 3, 0)
    odds = cross_val_predict(GaussianNB(), X, y, cv=plan.splits, method="predict_proba")
    votes = np.eye(3)[cross_val_predict(RidgeClassifier(), X, y, cv=plan.splits)]
    results = compare({"odds": GaussianNB(), "votes": RidgeClassifier()}, plan)
    for found, shares in zip(results, (odds, votes), strict=True):
        expected = np.mean(shares.reshape(30, 4, 3).sum(axis=1).argmax(axis=1) == y[::4])
        assert found.specimens.accuracy == pytest.approx(expected)
        assert found.specimens.accuracy > found.accuracy
    assert plan_folds(X, np.arange(120) % 3, groups, 3, 0).specimens is None


def test_the_lead_is_clear_just_when_mcnemars_test_is_significant():
    for won in range(12):
        for lost in range(6):
            gains = np.repeat([1, -1, 0], [won, lost, 30])
            is_significant = (won - lost) ** 2 > stats.chi2.ppf(0.95, 1) * (won + lost)
            assert of_gains(gains).is_clear == is_significant


def test_full_agreement_and_full_disagreement_leave_wilsons_doubt():
    doubt = stats.binomtest(0, 20).proportion_ci(method="wilson").high
    assert of_gains([0] * 20).interval == pytest.approx((-doubt, doubt))
    assert of_gains([1] * 20).interval == pytest.approx((1 - 2 * doubt, 1))
    assert of_gains([0] * 100, np.arange(100) // 5).interval == pytest.approx((-doubt, doubt))


@pytest.mark.parametrize(
    ("sizes", "won", "lost"),
    [
        ([1] * 10, 0.2, 0),
        ([1] * 30, 0.05, 0.02),
        ([1] * 200, 0.2, 0.1),
        ([5] * 12, 0.3, 0.1),
        ([1, 2, 4, 20] * 6, 0.15, 0.05),
    ],
)
def test_the_interval_of_a_lead_covers_though_groups_err_together(sizes, won, lost):
    random, units = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    draws = random.choice([1, -1, 0], (600, len(sizes)), p=[won, lost, 1 - won - lost])
    low, high = np.transpose([of_gains(gains[units], units).interval for gains in draws])
    assert np.mean((low <= won - lost) & (won - lost <= high)) > 0.93


def test_a_balanced_lead_covers_though_it_rests_on_a_rare_class():
    random, is_rare = np.random.default_rng(0), np.arange(150) < 15
    draws = random.random((600, 150)) < np.where(is_rare, 0.4, 0.02)
    weights = np.where(is_rare, 9.0, 1)
    low, high = np.transpose([of_gains(1 * gains, None, weights).interval for gains in draws])
    assert np.mean((low <= 0.21) & (high >= 0.21)) > 0.93


@pytest.mark.parametrize(("n_units", "size"), [(15, 1), (100, 1), (20, 5)])
def test_the_interval_of_a_lead_in_rmse_covers(n_units, size):
    random, units = np.random.default_rng(0), np.arange(n_units * size) // size
    errors = random.multivariate_normal([0, 0], [[1, 1], [1, 1.44]], (1000, n_units))[:, units]
    low, high = np.transpose(
        [lead_in_rmse(*each.T**2, units, 0 * units).interval for each in errors]
    )
    assert 0.925 < np.mean((low <= 0.2) & (high >= 0.2)) < 0.975


@pytest.mark.parametrize("has_amounts", [False, True])
def test_repeats_are_the_next_seeds_and_narrow_no_interval(has_amounts):
    y = np.arange(60) % 2
    methods = {"a": GaussianNB(), "b": NearestCentroid()}
    if has_amounts:
        methods = {"a": LinearRegression(), "b": KNeighborsRegressor()}

    def found(seed, repeats):
        plan = plan_folds(blurred(y), y, None, 3, seed, repeats=repeats, has_amounts=has_amounts)
        a, b = compare(methods, plan)
        return a.fold_figures, np.ptp(a.interval), np.ptp(lead(plan, a, b).interval)

    folds, *widths = zip(*(found(seed, 1) for seed in range(4, 10)), strict=True)
    together = found(4, 6)
    assert together[0] == np.ravel(folds).tolist()
    assert (together[1:] > 0.95 * np.mean(widths, axis=1)).all()


def test_groups_exchange_their_label_or_shuffle_their_own():
    units = np.r_[np.arange(30) // 3, [10, 11] * 6]
    y = np.r_[units[:30] % 2, np.arange(12) + 2]
    new = shuffled(y, units, np.random.default_rng(0))
    assert (new[:30] == np.repeat(new[:30:3], 3)).all()
    for rows in (units < 10, units == 10, units == 11):
        assert sorted(new[rows]) == sorted(y[rows])
        assert (new[rows] != y[rows]).any()


def test_p_values_are_uniform_if_groups_are_all_there_is_to_learn():
    random, groups, p_values = np.random.default_rng(0), np.arange(36) // 3, []
    for seed in range(80):
        X = random.normal(size=(12, 2))[groups] + 0.1 * random.normal(size=(36, 2))
        plan = plan_folds(X, groups % 2, groups, 2, seed)
        (found,) = compare({"": GaussianNB()}, plan)
        p_values.append(permutation_test(GaussianNB(), plan, found, 3, seed).p_value)
    assert np.mean(p_values) == pytest.approx(5 / 8, abs=0.1)  # three standard errors


@pytest.mark.parametrize("kind", ["classes", "amounts", "test set", "given folds"])
def test_a_true_signal_gets_the_least_p_value(kind):
    y, method = np.arange(80) % 4, LinearRegression() if kind == "amounts" else GaussianNB()
    X = blurred(y) + 2 * np.eye(4)[y]
    plan = {
        "test set": plan_test(X[:40], y[:40], None, X[40:], y[40:], None),
        "given folds": plan_given_folds(X, y, None, np.arange(80) // 40),
    }.get(kind) or plan_folds(X, y, None, 2, 0, has_amounts=kind == "amounts")
    shuffles = permutation_test(method, plan, compare({"": method}, plan)[0], 9, 0)
    assert shuffles.p_value == 0.1
    assert len(set(shuffles.figures)) > 4
