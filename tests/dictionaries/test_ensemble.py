"""Ensembles of class dictionaries."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewparts import DictionaryEnsemble, InputError
from fewparts.classify.learned import _members


@parametrize_with_checks([DictionaryEnsemble(n_estimators=2, n_iter=1, scaling="center")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_probability_is_the_mean_of_the_members_posteriors(digits):
    X, y, T, _ = digits
    model = DictionaryEnsemble(n_estimators=3, n_atoms=4, n_nonzero=4, scaling="none").fit(X, y)
    posteriors = []
    for member in model.ensemble_.members:
        queries = T[:, member.features] / np.linalg.norm(T[:, member.features], axis=1)[:, None]
        classes = np.split(member.dictionaries.atoms, 10)
        squares = np.column_stack([np.linalg.lstsq(atoms.T, queries.T)[1] for atoms in classes])
        odds = squares**-model.ensemble_.member_power
        posteriors.append(odds / odds.sum(axis=1)[:, None])
    odds = np.mean(posteriors, axis=0) ** model.ensemble_.pooled_power
    np.testing.assert_allclose(model.predict_proba(T), odds / odds.sum(axis=1)[:, None], atol=1e-3)


@pytest.mark.parametrize(("sampling", "width"), [("subspace", 32), ("bagging", 64)])
def test_members_differ_and_together_are_right_and_calibrated(digits, sampling, width):
    X, y, T, truth = digits
    model = DictionaryEnsemble(sampling=sampling, n_estimators=8, scaling="none").fit(X, y)
    members = model.ensemble_.members
    assert {len(member.features) for member in members} == {width}
    assert len({tuple(member.features) for member in members}) == (8 if width < 64 else 1)
    n_atoms = np.mean([len(member.dictionaries.atoms) for member in members])
    assert n_atoms == pytest.approx(300 if width < 64 else 300 * (1 - 1 / np.e), rel=0.06)
    assert model.score(T, truth) > 0.95
    assert model.predict_proba(T).max(axis=1).mean() == pytest.approx(
        model.score(T, truth), abs=0.07
    )


def test_threads_units_and_sparsity_change_nothing(digits, monkeypatch):
    monkeypatch.setattr(_members, "_CELLS_FOR_THREADS", 0)
    X, y, T, _ = digits
    options = {"n_estimators": 2, "n_atoms": 8, "scaling": "sqrt"}
    one = DictionaryEnsemble(n_jobs=1, **options).fit(X, y)
    two = DictionaryEnsemble(n_jobs=2, **options).fit(sparse.csr_array(X * 256), y)
    np.testing.assert_allclose(two.predict_proba(T * 256), one.predict_proba(T), atol=1e-8)


def test_a_query_is_judged_on_the_features_it_has(digits):
    X, y, T, truth = digits
    model = DictionaryEnsemble(n_estimators=8, scaling="none").fit(X, y)
    assert (
        model.score(np.where(np.random.default_rng(0).random(T.shape) < 0.3, np.nan, T), truth)
        > 0.9
    )
    np.testing.assert_allclose(model.predict_proba(np.full((1, 64), np.nan)), 0.1)


def test_max_features_is_a_number_or_a_share(digits):
    X, y = digits[0][:30], digits[1][:30] % 2
    for wanted, width in [(5, 5), (0.25, 16), (1.0, 64), (1000, 64)]:
        model = DictionaryEnsemble(n_estimators=1, max_features=wanted, scaling="none").fit(X, y)
        assert len(model.ensemble_.members[0].features) == width
    for wanted in (0, 1.5, "sqrt", True):
        with pytest.raises(InputError, match="max_features"):
            DictionaryEnsemble(max_features=wanted).fit(X, y)
