"""Each solver against its definition, another implementation, or its optimality conditions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.optimize import linprog, nnls
from sklearn.linear_model import Lasso, Ridge, orthogonal_mp

from fewparts import sparse_code


def problem(n_features=20, n_atoms=70, n_samples=25, seed=0, offset=0.0):
    rng = np.random.default_rng(seed)
    atoms = rng.standard_normal((n_atoms, n_features)) + offset
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    return rng.standard_normal((n_samples, n_features)) + offset, atoms


def fit_on(x, atoms, support):
    code = np.zeros(len(atoms))
    code[support] = np.linalg.lstsq(atoms[support].T, x)[0]
    return code


def test_mp_keeps_earlier_coefficients():
    X, atoms = problem(n_features=6, n_atoms=9)
    expected, residual = np.zeros((len(X), len(atoms))), X.copy()
    for _ in range(12):
        for code, left in zip(expected, residual, strict=True):
            best = np.abs(atoms @ left).argmax()
            code[best] += atoms[best] @ left
            left -= (atoms[best] @ left) * atoms[best]
    assert_allclose(
        sparse_code(X, atoms, solver="mp", n_nonzero=12).toarray(), expected, atol=1e-12
    )


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-10), (np.float32, 1e-4)])
@pytest.mark.parametrize("n_nonzero", [1, 5, 17, 35])
def test_omp_equals_scikit_learn(n_nonzero, dtype, error):
    X, atoms = problem(n_features=60, n_atoms=150)
    codes = sparse_code(X.astype(dtype), atoms.astype(dtype), n_nonzero=n_nonzero)
    assert codes.dtype == dtype
    assert_allclose(
        codes.toarray(), orthogonal_mp(atoms.T, X.T, n_nonzero_coefs=n_nonzero).T, atol=error
    )


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-10), (np.float32, 1e-4)])
def test_ols_adds_the_atom_that_lowers_the_residual_most(dtype, error):
    X, atoms = problem(n_samples=6, offset=1.0)
    codes = sparse_code(X.astype(dtype), atoms.astype(dtype), solver="ols", n_nonzero=7).toarray()
    for x, code in zip(X, codes, strict=True):
        support = []
        for _ in range(7):
            left = [np.linalg.norm(x - fit_on(x, atoms, [*support, j]) @ atoms) for j in range(70)]
            support.append(np.argmin(left))
        assert_allclose(code, fit_on(x, atoms, support), atol=error)


@pytest.mark.parametrize("solver", ["omp", "ols", "bp"])
def test_a_sparse_signal_is_recovered_with_no_extra_atom(solver):
    rng = np.random.default_rng(1)
    atoms = rng.standard_normal((256, 100))
    planted = np.zeros((40, 256))
    for code in planted:
        code[rng.choice(256, 8, replace=False)] = rng.standard_normal(8)
    codes = sparse_code(planted @ atoms, atoms, solver=solver)
    assert_allclose(codes.toarray(), planted, atol=1e-10)
    assert codes.nnz == 8 * 40


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("solver", ["mp", "omp", "ols"])
@pytest.mark.parametrize("tol", [0.3, 1e-3])
def test_greedy_solvers_stop_as_soon_as_tol_is_met(solver, tol, dtype):
    X, atoms = (part.astype(dtype) for part in problem())
    codes = sparse_code(X, atoms, solver=solver, tol=tol)
    lengths = np.linalg.norm(X, axis=1)
    assert (np.linalg.norm(X - codes @ atoms, axis=1) <= tol * lengths).all()
    if solver != "mp":
        for x, length, size in zip(X, lengths, np.diff(codes.indptr), strict=True):
            shorter = sparse_code([x], atoms, solver=solver, n_nonzero=size - 1)
            assert np.linalg.norm(x - shorter @ atoms) > tol * length


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("alpha", [0.02, 0.5, 50.0])
def test_lasso_equals_coordinate_descent(alpha, positive):
    X, atoms = problem(n_samples=8, offset=0.5)
    peer = Lasso(alpha / 20, fit_intercept=False, positive=positive, tol=1e-14, max_iter=10**6)
    codes = sparse_code(X, atoms, solver="lasso", alpha=alpha, positive=positive)
    assert_allclose(codes.toarray(), peer.fit(atoms.T, X.T).coef_, atol=1e-8)


@pytest.mark.parametrize("positive", [False, True])
def test_bp_reaches_the_linear_programs_optimum(positive):
    X, atoms = problem(n_samples=8, n_atoms=120)
    codes = sparse_code(X, atoms, solver="bp", positive=positive).toarray()
    signed = atoms if positive else np.vstack([atoms, -atoms])
    assert_allclose(codes @ atoms, X, atol=1e-10)
    for x, code in zip(X, codes, strict=True):
        optimum = linprog(np.ones(len(signed)), A_eq=signed.T, b_eq=x).fun
        assert np.abs(code).sum() == pytest.approx(optimum, rel=1e-8)


def test_bp_ends_on_the_lassos_path_exactly_at_tol():
    X, atoms = problem()
    codes = sparse_code(X, atoms, solver="bp", tol=0.2).toarray()
    residual = X - codes @ atoms
    assert_allclose(np.linalg.norm(residual, axis=1), 0.2 * np.linalg.norm(X, axis=1))
    correlations = residual @ atoms.T
    level = np.abs(correlations).max(axis=1, keepdims=True)
    assert_allclose((correlations / level)[codes != 0], np.sign(codes[codes != 0]))


@pytest.mark.parametrize("n_atoms", [10, 70])
@pytest.mark.parametrize("alpha", [0.01, 3.0])
def test_ridge_equals_scikit_learn(n_atoms, alpha):
    X, atoms = problem(n_atoms=n_atoms)
    expected = Ridge(alpha, fit_intercept=False).fit(atoms.T, X.T).coef_
    assert_allclose(
        sparse_code(X, atoms, solver="ridge", alpha=alpha).toarray(), expected, atol=1e-10
    )


@pytest.mark.parametrize(("solver", "alpha"), [("omp", None), ("ols", None), ("ridge", 0.3)])
def test_unbounded_non_negative_codes_are_non_negative_least_squares(solver, alpha):
    X, atoms = problem(n_atoms=40, offset=0.7)
    tol = None if alpha else 0
    codes = sparse_code(X, atoms, solver=solver, alpha=alpha, tol=tol, positive=True).toarray()
    stacked = np.vstack([atoms.T, np.sqrt(alpha or 0) * np.eye(40)])
    assert_allclose(codes, [nnls(stacked, np.r_[x, np.zeros(40)])[0] for x in X], atol=1e-9)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("solver", ["mp", "omp", "ols", "lasso", "bp", "ridge"])
def test_every_solver_honours_the_bound_and_the_sign(solver, positive):
    X, atoms = problem(offset=0.5)
    codes = sparse_code(X, atoms, solver=solver, n_nonzero=6, positive=positive)
    assert np.diff(codes.indptr).max() == 6
    assert (codes.data.min() > 0) == positive
    assert (np.linalg.norm(X - codes @ atoms, axis=1) < np.linalg.norm(X, axis=1)).all()


# Small whole numbers are full of ties, duplicates, zero rows and linear dependence.
@st.composite
def degenerate_problems(draw):
    n_features, n_atoms = draw(st.integers(1, 6)), draw(st.integers(1, 14))
    whole = {"dtype": float, "elements": st.integers(-2, 2), "fill": st.nothing()}
    atoms = draw(arrays(shape=(n_atoms, n_features), **whole))
    atoms /= np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1)
    return draw(arrays(shape=(12, n_features), **whole)), atoms


@given(degenerate_problems(), st.sampled_from([1e-3, 0.1, 1.0]), st.booleans())
def test_lasso_is_optimal_on_degenerate_problems(case, alpha, positive):
    X, atoms = case
    codes = sparse_code(X, atoms, solver="lasso", alpha=alpha, positive=positive).toarray()
    correlations = (X - codes @ atoms) @ atoms.T
    assert (correlations if positive else np.abs(correlations)).max() <= alpha + 1e-9
    assert_allclose(correlations[codes != 0], alpha * np.sign(codes[codes != 0]), atol=1e-9)


@given(degenerate_problems(), st.sampled_from(["omp", "ols", "bp"]), st.booleans())
def test_unbounded_codes_reach_the_projection_on_degenerate_problems(case, solver, positive):
    X, atoms = case
    codes = sparse_code(X, atoms, solver=solver, tol=0, positive=positive).toarray()
    correlations = (X - codes @ atoms) @ atoms.T
    assert (correlations if positive else np.abs(correlations)).max() <= 1e-9
    assert_allclose(correlations[codes != 0], 0, atol=1e-9)


@pytest.mark.parametrize("width", [0.001, 0.005, 0.02])
def test_bp_stops_before_nearly_dependent_atoms_ruin_its_code(width):
    atoms = np.exp(-((np.linspace(0, 1, 200) - np.linspace(0, 1, 300)[:, None]) ** 2) / width)
    X = atoms[100] + atoms[200] + 1e-3 * np.random.default_rng(0).normal(size=(50, 200))
    with pytest.warns(RuntimeWarning, match="precision"):
        out_of_reach = sparse_code(X, atoms, solver="bp", tol=1e-5)
    for codes in (out_of_reach, sparse_code(X, atoms, solver="bp")):
        assert np.linalg.norm(codes @ atoms - X, axis=1).max() < 1.3e-3 * 200**0.5  # the noise
