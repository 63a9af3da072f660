"""Dictionary learning against its mathematics, a planted answer and scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewparts import DictionaryLearner, InputError, sparse_code
from fewparts.sparse import SOLVERS, Solver
from fewparts.sparse.learning import METHODS, LearningState
from fewparts.sparse.learning._update import update_atoms

both_methods = pytest.mark.parametrize("method", METHODS)


def planted(seed, n_atoms=50, n_features=20, n_nonzero=3, n_samples=1500, noise=0.1):
    random = np.random.default_rng(seed)
    atoms = normalize(random.normal(size=(n_atoms, n_features)))
    chosen = random.random((n_samples, n_atoms)).argsort(axis=1)[:, :n_nonzero]
    X = np.einsum("ik,ikj->ij", random.normal(size=chosen.shape), atoms[chosen])
    return X + noise * X.std() * random.normal(size=X.shape), atoms


def share_found(atoms, model):
    return np.mean(np.abs(atoms @ model.components_.T).max(axis=1) > 0.99)


def error(X, model):
    return np.linalg.norm(X - model.inverse_transform(model.transform(X))) / np.linalg.norm(X)


@parametrize_with_checks([DictionaryLearner(n_atoms=6, n_iter=3, method=m) for m in METHODS])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_update_converges_to_ksvds_singular_pairs():
    X, atoms = planted(0, 8, 6, 2, 100)
    codes = sparse_code(X, atoms, n_nonzero=2).tocsc()
    expected, weights = atoms.copy(), codes.toarray()
    for j, users in enumerate(weights.T != 0):
        weights[users, j] = 0
        left, values, right = np.linalg.svd((X - weights @ expected)[users])
        expected[j], weights[users, j] = right[0], values[0] * left[:, 0]
    residuals = X - codes @ atoms
    update_atoms(atoms, residuals, codes, np.zeros(8), n_rounds=30, refit=True, positive=False)
    np.testing.assert_allclose(np.abs((atoms * expected).sum(axis=1)), 1)
    np.testing.assert_allclose(residuals, X - weights @ expected, atol=1e-10)
    np.testing.assert_allclose(residuals, X - codes @ atoms, atol=1e-10)


def test_the_online_update_is_least_squares_held_near_the_old_atom():
    random = np.random.default_rng(0)
    X, weights, old = random.normal(size=(9, 4)), random.normal(size=(9, 1)), np.eye(1, 4)
    expected = np.linalg.lstsq(np.vstack([weights, [[2]]]), np.vstack([X, 2 * old]))[0]
    codes, inertia = sparse.csc_array(weights), np.array([4.0])
    update_atoms(old, X - weights @ old, codes, inertia, n_rounds=1, refit=False, positive=False)
    np.testing.assert_allclose(old, normalize(expected))


@both_methods
def test_planted_atoms_are_found(method):
    model = DictionaryLearner(n_atoms=50, n_nonzero=3, method=method)
    shares = [share_found(atoms, model.fit(X)) for X, atoms in map(planted, range(3))]
    assert min(shares) >= 0.9
    assert np.mean(shares) >= 0.96


def test_planted_atoms_are_found_from_a_stream_that_starts_with_one_sample():
    X, atoms = planted(0, n_samples=40_000)
    model = DictionaryLearner(n_atoms=50, n_nonzero=3).partial_fit(X[:1])
    kept = model.components_
    first = kept.copy()
    for chunk in np.array_split(X[1:], 20):
        model.partial_fit(chunk)
    assert share_found(atoms, model) >= 0.9
    np.testing.assert_array_equal(kept, first)


@both_methods
def test_planted_atoms_are_found_around_missing_values(method):
    X, atoms = planted(0, 12, 20, 2, 400, noise=0.01)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    X[0] = np.nan
    model = DictionaryLearner(n_atoms=12, n_nonzero=2, method=method, n_iter=40).fit(X)
    assert share_found(atoms, model) >= 0.9
    assert not model.transform(X[:1]).any()


def test_scikit_learns_atoms_fit_no_better(digits):
    X = normalize(digits[0])
    theirs = MiniBatchDictionaryLearning(24, alpha=0.1, max_iter=5, batch_size=60, random_state=0)
    ours = DictionaryLearner(n_atoms=24, n_nonzero=3, n_iter=25, batch_size=60).fit(X)
    atoms = theirs.fit(X).components_
    codes = orthogonal_mp(atoms.T, X.T, n_nonzero_coefs=3).T
    assert error(X, ours) <= np.linalg.norm(X - codes @ atoms) / np.linalg.norm(X)
    codes = orthogonal_mp(ours.components_.T, X.T, n_nonzero_coefs=3).T
    np.testing.assert_allclose(ours.transform(X), codes, atol=1e-8)


@both_methods
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("solver", SOLVERS)
def test_learning_lowers_the_error_with_any_coder(digits, method, solver, positive):
    X = digits[0]
    options = {"method": method, "solver": solver, "positive": positive, "alpha": 0.01}
    first, last = (DictionaryLearner(n_atoms=16, n_iter=n, **options).fit(X) for n in (1, 10))
    assert error(X, last) < error(X, first)
    np.testing.assert_allclose(np.linalg.norm(last.components_, axis=1), 1)
    assert not positive or last.transform(X).min() >= 0


@pytest.mark.parametrize("online", [False, True])
def test_dead_and_duplicate_atoms_become_the_worst_fitted_samples(online):
    X = np.repeat(np.diag([3.0, 2, 1, 0])[:3], 10, axis=0)
    training = LearningState(np.eye(4)[[0, 0, 3]], np.zeros(3), 1.0)
    training.step(X, Solver("omp", 1), 1, online=online, explore=False)
    np.testing.assert_allclose(training.atoms, np.eye(3, 4))


@both_methods
def test_atoms_as_alike_as_spectra_are_not_taken_for_duplicates(method):
    random = np.random.default_rng(0)
    atoms = 1 + 0.05 * random.normal(size=(10, 30))  # cosines of about 0.997
    noise = 0.005 * random.normal(size=(500, 30))
    X = np.tile(atoms, (50, 1)) + noise
    model = DictionaryLearner(n_atoms=10, n_nonzero=1, method=method, n_iter=30).fit(X)
    assert error(X, model) <= np.linalg.norm(noise) / np.linalg.norm(X)


@both_methods
def test_threads_do_not_change_a_single_bit(method):
    X = np.random.default_rng(0).normal(size=(1100, 256))
    options = {"n_atoms": 256, "method": method, "n_iter": 2, "batch_size": 1100}
    one, three = (DictionaryLearner(n_jobs=n, **options).fit(X).components_ for n in (1, 3))
    np.testing.assert_array_equal(one, three)
    assert not np.allclose(one, DictionaryLearner(random_state=1, **options).fit(X).components_)


@both_methods
@pytest.mark.parametrize("scale", [255, 1e-200, 1e200])
def test_the_atoms_are_the_same_at_any_scale(method, scale):
    X, _ = planted(0, n_samples=300)
    model = DictionaryLearner(n_atoms=20, method=method, n_iter=8, solver="lasso", alpha=0.2)
    atoms = model.fit(X).components_
    scaled = model.set_params(alpha=0.2 * scale).fit(X * scale).components_
    np.testing.assert_allclose(scaled, atoms, atol=1e-8)


@both_methods
def test_sparse_samples_give_the_same_atoms(digits, method):
    model = DictionaryLearner(n_atoms=12, method=method, n_iter=5, batch_size=100)
    atoms = model.fit(digits[0]).components_
    np.testing.assert_array_equal(model.fit(sparse.csc_matrix(digits[0])).components_, atoms)


@both_methods
@pytest.mark.parametrize(
    "X",
    [
        np.tile(np.random.default_rng(0).normal(size=(3, 8)), (100, 1)),
        np.random.default_rng(0).normal(size=(4, 30)),
        np.full((20, 9), 7.0),
        np.zeros((20, 9)),
        np.arange(5.0)[:, None],
    ],
    ids=["three distinct rows", "more atoms than samples", "constant", "zero", "one feature"],
)
def test_few_distinct_samples_give_finite_atoms_and_no_error(X, method):
    model = DictionaryLearner(n_atoms=10, method=method, n_iter=25).fit(X)
    np.testing.assert_allclose(np.linalg.norm(model.components_, axis=1), np.ones(10))
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)), X, atol=1e-9)


@pytest.mark.parametrize(
    "option",
    [{"n_atoms": 0}, {"method": "mod"}, {"n_iter": 0}, {"batch_size": 0.5}, {"n_nonzero": -1}],
    ids=str,
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        DictionaryLearner(**option).fit(np.eye(3))


def test_misuse_is_explained():
    model = DictionaryLearner(n_atoms=2, n_iter=1).fit(np.eye(3))
    with pytest.raises(InputError, match=r"X\[0, 1\] is infinity"):
        model.partial_fit([[0, np.inf, 0]])
    with pytest.raises(InputError, match="there are 2 atoms"):
        model.inverse_transform(np.eye(3))
    with pytest.raises(InputError, match="call fit"):
        model.set_params(n_atoms=3).partial_fit(np.eye(3))
    with pytest.raises(InputError, match="method='online'"):
        DictionaryLearner(method="ksvd").fit(sparse.eye_array(10_000))
    assert not hasattr(DictionaryLearner(method="ksvd"), "partial_fit")
