"""Folds, calibration and weights, against plain versions and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from sklearn.linear_model import LogisticRegression

import fewparts as fp
from fewparts.evaluation import plan_folds
from fewparts.selection import HeldOut, Stacking, calibrate, deal, find_units, softened_targets
from fewparts.selection._calibration import fit_softmax


def dealt_one_by_one(y, units, n_folds):
    counts = np.zeros((units.max() + 1, y.max() + 1))
    np.add.at(counts, (units, y), 1)
    taken, folds = np.zeros((min(n_folds, len(counts)), counts.shape[1])), {}
    for unit in sorted(range(len(counts)), key=lambda u: (-counts[u].sum(), counts[u].argmax())):
        crowding = (taken @ (counts[unit] / np.bincount(y) ** 2)).round(12)
        folds[unit] = min(range(len(taken)), key=lambda f: (crowding[f], taken[f].sum()))
        taken[folds[unit]] += counts[unit]
    return [folds[unit] for unit in units]


@pytest.mark.parametrize("seed", range(20))
def test_placing_single_rows_at_once_changes_no_fold(seed):
    random, n_folds = np.random.default_rng(seed), 2 + seed % 5
    y, units = (np.unique(random.integers(n, size=64), return_inverse=True)[1] for n in (4, 100))
    assert_array_equal(deal(y, units, n_folds), dealt_one_by_one(y, units, n_folds))


@pytest.mark.parametrize("estimator", [fp.SparseClassifier, fp.DictionaryClassifier])
def test_evaluation_and_a_classifier_hold_the_same_samples_together(estimator):
    """Each row has a copy in another group, and the labels are noise."""
    random = np.random.default_rng(0)
    X, y = np.tile(random.normal(size=(60, 20)), (2, 1)), np.tile(np.arange(60) % 2, 2)
    groups = np.arange(120) // 2
    units = find_units(X, y, groups).units
    assert_array_equal(units, plan_folds(X, y, groups, 5, 0).units)
    assert np.bincount(np.unique(units, return_inverse=True)[1]).tolist() == [4] * 30
    score = estimator().fit(X, y, groups).held_out_
    assert score.accuracy < 0.7
    assert np.ptp(score.interval) > 0.3  # as of 30 trials, and not of 120


def test_the_softmax_of_two_classes_is_logistic_regression():
    random, y = np.random.default_rng(0), np.arange(200) % 2
    margins = (y[:, None] - 0.4) * [1, 2] + random.normal(size=(200, 2))
    scores = np.stack([np.zeros((2, 200)), margins.T], axis=2)
    found = fit_softmax(scores, np.eye(2)[y], on_squares=3.0, on_bias=0)
    peer = LogisticRegression(C=1 / 3, tol=1e-10).fit(margins, y)
    assert_allclose(found.weights, peer.coef_[0], atol=1e-5)
    assert_allclose(np.diff(found.bias), peer.intercept_, atol=1e-5)
    assert_allclose(found.losses, -peer.predict_log_proba(margins)[np.arange(200), y], atol=1e-4)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e6])
def test_calibration_finds_the_true_temperature_in_any_unit(unit):
    random = np.random.default_rng(0)
    costs = random.exponential(size=(5000, 4))
    truth = (np.log(special.softmax(-3 * costs, axis=1)) + random.gumbel(size=costs.shape)).argmax(
        1
    )
    found = calibrate(unit * costs[None], softened_targets(truth, 4))
    assert found.weights[0] * unit == pytest.approx(3, rel=0.05)


def test_members_of_rows_are_weighed_by_what_they_have_not_seen():
    random, y = np.random.default_rng(0), np.arange(60) % 2
    views = [random.normal(size=(60, 3)) + 2 * y[:, None], random.normal(size=(60, 100))]

    def try_members(splits):
        def scores(X, train, test):
            return LogisticRegression().fit(X[train], y[train]).predict_log_proba(X[test])

        return [HeldOut(x, np.stack([scores(X, *x) for X in views], axis=1)) for x in splits]

    weighing, answers = Stacking(y, 2, try_members, np.ones(2)).run(None, np.random.RandomState(0))
    assert weighing.shares.tolist() == [1, 0]  # though the second fits its own rows exactly
    signal, noise, both = (answers == y[:, None]).mean(axis=0)
    assert min(signal, both) > 0.9 > 0.7 > noise
