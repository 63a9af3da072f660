"""Held-out ridge and discriminant scores against refits, by NumPy and by scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special
from sklearn.linear_model import Ridge

from fewparts.members._ridge_path import PENALTIES, RidgePath
from fewparts.selection import bootstrap_weights, fit_sharpness, leading, softened_targets

y = np.arange(30) % 3
Y = np.eye(3)[y]


def rows(n_features):
    random = np.random.default_rng(n_features)
    return 5 + random.normal(size=(30, n_features)) + random.normal(size=(3, n_features))[y]


def discriminant(X, y, penalty, queries):
    means = np.array([X[y == k].mean(axis=0) for k in range(3)])
    within = X - means[y]
    precision = np.linalg.inv(within.T @ within + penalty * np.eye(X.shape[1]))
    gaps = queries[:, None] - means
    return -0.5 * np.einsum("ikp,pq,ikq->ik", gaps, precision, gaps)


def differences(scores):
    return scores - scores[:, :1]


@pytest.mark.parametrize("n_features", [4, 50])
@pytest.mark.parametrize("units", [np.arange(30), np.arange(30) // 4], ids=["rows", "groups"])
@pytest.mark.parametrize("form", ["kernel", "features"])
def test_held_out_scores_are_those_of_a_fit_without_the_unit(form, units, n_features):
    X = rows(n_features)
    inputs = X @ X.T if form == "kernel" else X
    path = (
        RidgePath.of_kernel(inputs.copy(), Y)
        if form == "kernel"
        else RidgePath.of_inputs(np.split(X, 3), Y)
    )
    scores = path.held_out(path.basis(inputs), np.arange(30), units, ["ridge", "discriminant"])
    for setting in (0, 3, 6):
        penalty = PENALTIES[setting] * X.var(axis=0).sum()
        for out in units == np.unique(units)[:, None]:
            expected = Ridge(penalty).fit(X[~out], Y[~out]).predict(X[out])
            assert_allclose(scores["ridge"][setting, out], expected, atol=1e-6)
            expected = differences(30 * discriminant(X[~out], y[~out], penalty, X[out]))
            found = differences(scores["discriminant"][setting, out])
            assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_a_solution_is_ridge_or_the_discriminant_on_all_rows():
    X, T = rows(50), rows(50)[::-1] + 0.3
    path, penalty = RidgePath.of_kernel(X @ X.T, Y), PENALTIES[3] * X.var(axis=0).sum()
    found = {
        kind: T @ X.T @ a + b
        for kind in ("ridge", "discriminant")
        for a, b in [path.solution(kind, 3)]
    }
    assert_allclose(found["ridge"], Ridge(penalty).fit(X, Y).predict(T), atol=1e-9)
    assert_allclose(
        differences(found["discriminant"]), differences(30 * discriminant(X, y, penalty, T))
    )


def test_landmarks_that_span_the_rows_lose_nothing():
    X = rows(4)
    inputs = X @ X[:8].T
    path, exact = RidgePath.of_inputs([inputs], Y, inputs[:8].copy()), RidgePath.of_inputs([X], Y)
    assert_allclose(path.answers(inputs), exact.answers(X), atol=1e-3)


def test_the_sharpness_has_the_least_weighted_cross_entropy():
    random = np.random.default_rng(0)
    scores = np.array([strength * Y + random.normal(size=Y.shape) for strength in (0.7, 2, 9)])
    gaps, targets = scores.max(axis=2, keepdims=True) - scores, softened_targets(y, 3)
    offsets, weights = np.log([0.2, 0.3, 0.5]), random.uniform(0.5, 2, 30)
    for own, found, losses in zip(
        gaps, *fit_sharpness(gaps, offsets, targets, weights), strict=True
    ):

        def entropies(t, own=own):
            return -(targets * special.log_softmax(offsets - t * own, axis=1)).sum(axis=1)

        best = optimize.minimize_scalar(lambda t: entropies(t) @ weights, bounds=(0, 50)).x
        assert found == pytest.approx(best, rel=0.02)
        assert_allclose(losses, entropies(found))


def test_equal_members_share_the_weight_and_a_fold_has_no_say_in_its_own():
    losses, folds = (
        np.array([np.full(40, 0.3), np.full(40, 0.3), np.full(40, 0.9)]),
        np.arange(40) % 4,
    )
    arguments = np.ones(3), np.arange(40), folds, lambda means: means, 0
    weights, by_fold = bootstrap_weights(losses, *arguments)
    assert_allclose(leading(weights, 20), [0.5, 0.5, 0])
    losses[0, folds == 2] = 5
    weights, changed = bootstrap_weights(losses, *arguments)
    assert weights.argmax() == 1
    assert_allclose(changed[2], by_fold[2])
