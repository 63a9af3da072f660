"""Noise is as specified, and a sweep changes nothing but its one condition."""

from typing import ClassVar

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator

from fewparts import InputError, SparseClassifier
from fewparts.evaluation import (
    compare,
    corrupted,
    plan_folds,
    plan_test,
    stratified_part,
    sweep_noise,
    sweep_setting,
    sweep_train_size,
    value_range,
)


@pytest.fixture
def spy():
    class Spy(BaseEstimator):
        fitted: ClassVar = []
        asked: ClassVar = []

        def fit(self, X, y, groups=None):
            self.fitted.append((X, y, groups))
            return self

        def predict(self, X):
            self.asked.append(X)
            return np.zeros(len(X), int)

    return Spy()


def test_noise_replaces_its_share_of_every_row_uniformly():
    X = np.full((200, 50), -1.0)
    noisy = corrupted(X, 0.3, (10, 20), 0)
    assert (X == -1).all()
    assert ((noisy != X).sum(axis=1) == 15).all()
    assert np.quantile(noisy[noisy != X], [0, 0.5, 1]) == pytest.approx([10, 15, 20], abs=0.3)
    assert (noisy != X).any(axis=0).all()


def test_more_noise_adds_to_less_and_follows_the_seed():
    X = np.zeros((20, 33))
    less, more = (corrupted(X, share, (1, 2), 4) for share in (0.2, 0.6))
    assert (more[less != 0] == less[less != 0]).all()
    assert (less != corrupted(X, 0.2, (1, 2), 5)).any()


def test_a_small_share_of_few_features_is_right_on_average():
    assert corrupted(np.zeros((2000, 4)), 0.1, (1, 1), 0).mean() == pytest.approx(0.1, abs=0.01)


def test_noise_keeps_gaps_and_sparse_storage():
    X = np.array([[np.nan, 3, 0], [5, 4, 4]])
    assert value_range(X) == value_range(sparse.csr_array(X)) == (0, 5)
    noisy = corrupted(X, 1, (8, 9), 0)
    assert (np.isnan(noisy) == np.isnan(X)).all()
    np.testing.assert_array_equal(corrupted(sparse.csr_array(X), 1, (8, 9), 0).toarray(), noisy)
    with pytest.raises(InputError, match="sparse"):
        corrupted(sparse.csr_array((10**4, 10**5)), 0.1, (0, 1), 0)


def test_methods_fit_once_and_meet_the_same_noise_from_the_training_range(spy):
    X, y = np.random.default_rng(0).random((10, 20)), np.arange(10) % 2
    sweep_noise({"a": spy, "b": spy}, plan_test(X, y, None, X + 50, y, None), [0, 0.5, 1], 0)
    assert [(rows == X).all() for rows, *_ in spy.fitted] == [True, True]
    np.testing.assert_array_equal(spy.asked[:3], spy.asked[3:])
    assert [np.mean(rows <= X.max()) for rows in spy.asked[:3]] == [0, 0.5, 1]


def test_a_sweep_passes_through_the_plain_evaluation(digits):
    plan, methods = plan_folds(*digits[:2], None, 2, 0), {"src": SparseClassifier(n_nonzero=5)}
    plain = compare(methods, plan)[0].fold_accuracies
    (clean,), (noisy,) = sweep_noise(methods, plan, [0, 0.9], 0)
    (few,), (whole,) = sweep_train_size(methods, plan, [0.1, 1], 0)
    assert clean.fold_accuracies == whole.fold_accuracies == plain
    assert noisy.accuracy < few.accuracy < whole.accuracy


def test_smaller_training_sets_keep_their_groups_and_the_test_rows(spy):
    X, y = np.arange(40.0)[:, None], np.arange(40) % 2
    sweep_train_size({"a": spy}, plan_folds(X, y, np.arange(40) // 4, 2, 0), [0.5, 6], 0)
    assert [len(rows) for rows, *_ in spy.fitted] == [10, 10, 6, 6]
    np.testing.assert_array_equal(spy.asked[:2], spy.asked[2:])
    for (rows, _, groups), tested in zip(spy.fitted, spy.asked, strict=True):
        assert (groups == rows[:, 0] // 4).all()
        assert not np.isin(tested // 4, groups).any()


def test_parts_are_nested_in_proportion_and_miss_no_class():
    y = np.repeat(["a", "b", "c"], [60, 30, 1])
    least, small, large = (stratified_part(y, n_rows, 3) for n_rows in (1, 10, 46))
    assert y[least].tolist() == ["a", "b", "c"]
    assert np.unique(y[large], return_counts=True)[1].tolist() == [30, 15, 1]
    assert set(least) < set(small) < set(large)


def test_a_method_that_the_setting_does_not_touch_runs_once(spy, digits):
    plan = plan_test(*digits[:2], None, *digits[2:], None)
    (one, level), (five, same) = sweep_setting(
        lambda n: {"src": SparseClassifier(n_nonzero=n)}, {"spy": spy}, plan, [1, 5]
    )
    assert (one.method, five.method, level.method) == ("src", "src", "spy")
    assert level == same
    assert len(spy.fitted) == 1
