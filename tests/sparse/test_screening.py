"""The float32 shortcut gives what the engine gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import normalize

from fewparts import sparse_code
from fewparts.sparse import _screening

random = np.random.default_rng(0)
X, ATOMS = random.normal(size=(700, 37)), random.normal(size=(150, 37))
PLACES = np.linspace(0, 1, 37)
BUMPS = np.exp(-np.square((PLACES - np.linspace(0, 1, 90)[:, None]) / 0.06))
SPARSE = np.where(np.arange(700)[:, None] % 3, X, X[:, :2] @ ATOMS[:2])
SPARSE[5] = 0
PROBLEMS = {
    "gaussian": (X, ATOMS),
    "several tiles of peaks": (X, random.normal(size=(600, 37))),
    "any scale": (X * 10.0 ** random.integers(-200, 200, (700, 1)), ATOMS * 1e-90),
    "duplicates and zeros": (X, np.vstack([np.zeros(37), ATOMS, ATOMS[:50], -ATOMS[:9]])),
    "twins that float32 cannot tell apart": (X, np.vstack([ATOMS, ATOMS + 1e-8 * X[:150]])),
    "a common direction": (X + 5, ATOMS + 5),
    "overlapping bumps": (random.random((700, 90)) @ BUMPS, BUMPS),
    "ties": (random.integers(-2, 3, (700, 37)), np.eye(37)),
    "codes that end early": (SPARSE, ATOMS),
}


@pytest.fixture
def screened(monkeypatch):
    """Codes with the shortcut, whatever its trial says, and the share of rows that it kept."""

    def screened(X, atoms, **options):
        screens, code = [], _screening._Screen.to_csr
        with monkeypatch.context() as patch:
            patch.setattr(_screening, "_LEAST_PRODUCT", 0)
            patch.setattr(_screening, "_passes_trial", lambda *_: True)
            patch.setattr(_screening._Screen, "to_csr", lambda *a: screens.append(a[0]) or code(*a))
            patch.setattr(_screening, "_BLOCK_BYTES", 0)
            codes = sparse_code(X, atoms, **options)
        return codes, 1 - screens[0].is_left.mean()

    return screened


@pytest.mark.parametrize("solver", ["omp", "ols"])
@pytest.mark.parametrize("problem", PROBLEMS)
def test_float64_codes_are_the_engines(problem, solver, screened):
    X, atoms = PROBLEMS[problem]
    found, kept = screened(X, atoms, solver=solver, n_nonzero=6)
    expected = sparse_code(X, atoms, solver=solver, n_nonzero=6)
    assert kept > 0.5
    assert_array_equal(found.indptr, expected.indptr)
    assert_array_equal(found.indices, expected.indices)
    sizes = np.repeat(abs(expected).max(axis=1).toarray(), np.diff(expected.indptr))
    assert_allclose(found.data / sizes, expected.data / sizes, atol=1e-11, rtol=0)


def test_omp_is_scikit_learns(screened):
    atoms = normalize(ATOMS)
    found, kept = screened(X, atoms, n_nonzero=20, n_jobs=2)
    assert kept == 1
    assert_allclose(found.toarray(), orthogonal_mp(atoms.T, X.T, n_nonzero_coefs=20).T, atol=1e-11)


@pytest.mark.parametrize("solver", ["omp", "ols"])
@pytest.mark.parametrize("problem", ["gaussian", "overlapping bumps", "codes that end early"])
def test_float32_codes_fit_as_well(problem, solver, screened):
    X, atoms = (each.astype(np.float32) for each in PROBLEMS[problem])
    found, kept = screened(X, atoms, solver=solver, n_nonzero=6)
    expected = sparse_code(X.astype(float), atoms, solver=solver, n_nonzero=6)
    assert found.dtype == np.float32
    assert kept > 0.5
    errors = [np.linalg.norm(X - codes @ atoms, axis=1) for codes in (found, expected)]
    assert np.isclose(*errors, rtol=1e-4, atol=1e-5).mean() > 0.99


def test_the_trial_tells_where_float32_is_too_coarse():
    assert _screening._passes_trial(X, ATOMS, "ols", 6, True)
    assert not _screening._passes_trial(X + 300, ATOMS + 300, "ols", 6, True)


@pytest.mark.parametrize("solver", ["omp", "ols"])
@pytest.mark.parametrize("shape", [(3, 3), (63, 17), (64, 32), (65, 33), (257, 35)])
def test_shapes_at_the_edges_of_tiles_in_any_layout(shape, solver, screened):
    atoms = np.asfortranarray(np.random.default_rng(1).normal(size=shape), np.float32)
    rows = np.asfortranarray(X[:131, : shape[1]])
    atoms.flags.writeable = rows.flags.writeable = False
    found, kept = screened(rows, atoms, solver=solver, n_nonzero=2)
    expected = sparse_code(rows, atoms, solver=solver, n_nonzero=2)
    assert kept > 0.9
    assert_allclose(found.toarray(), expected.toarray(), atol=1e-11, rtol=0)
