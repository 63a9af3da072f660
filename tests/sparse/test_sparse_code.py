"""`sparse_code` gives one answer whatever the input's form, scale, company or route."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from threadpoolctl import threadpool_info

from fewparts import InputError, sparse_code
from fewparts.sparse import _solver

I3 = np.eye(3)
every_greedy = pytest.mark.parametrize("solver", ["mp", "omp", "ols"])
both_precisions = pytest.mark.parametrize("dtype", [np.float64, np.float32])
every_setting = pytest.mark.parametrize(
    "options",
    [
        {"solver": "mp", "n_nonzero": 15},
        {"solver": "omp", "n_nonzero": 8},
        {"solver": "ols", "n_nonzero": 8},
        {"solver": "ols", "n_nonzero": 8, "positive": True},
        {"solver": "lasso"},
        {"solver": "lasso", "positive": True},
        {"solver": "bp", "tol": 0.05},
        {"solver": "ridge"},
        {"solver": "ridge", "positive": True},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    X, atoms = rng.standard_normal((40, 24)) + 0.5, rng.standard_normal((75, 24)) + 0.5
    return X * (rng.random(X.shape) < 0.8), atoms * rng.uniform(0.1, 10, (75, 1))


@every_greedy
@both_precisions
@pytest.mark.parametrize(
    ("atoms", "x", "n_nonzero", "expected"),
    [
        pytest.param([[1, 0], [10, 10]], [1, 0], 1, [1, 0], id="length does not attract"),
        pytest.param(I3, [1, 0, 0], 2, [1, 0, 0], id="early exact fit"),
        pytest.param(I3, [3e-9, 2e-9, 0], 2, [3e-9, 2e-9, 0], id="tiny sample"),
        pytest.param(I3, [1, 2, 3], 5, [1, 2, 3], id="bound above the atoms"),
        pytest.param(I3[[0, 0, 1]], [2, 1, 1], 3, [2, 0, 1], id="duplicate atom"),
        pytest.param(I3, [1, np.nan, 2], 3, [1, 0, 2], id="missing value"),
        pytest.param(I3, [np.nan] * 3, 3, [0, 0, 0], id="all missing"),
        pytest.param(I3, [0, 0, 0], 3, [0, 0, 0], id="zero sample"),
        pytest.param([[0, 0], [0, 2]], [1, 1], 2, [0, 0.5], id="zero atom"),
    ],
)
def test_small_cases(atoms, x, n_nonzero, expected, solver, dtype):
    codes = sparse_code(
        np.array([x], dtype), np.array(atoms, dtype), solver=solver, n_nonzero=n_nonzero
    )
    assert_allclose(codes.toarray(), [expected], rtol=4 * np.finfo(dtype).eps, atol=0)
    assert codes.nnz == np.count_nonzero(expected)


@pytest.mark.parametrize("solver", ["omp", "ols"])
@pytest.mark.parametrize("width", [0.01, 0.04, 0.15])
def test_float32_fits_overlapping_bumps_as_well_as_exact_least_squares(solver, width):
    rng = np.random.default_rng(0)
    atoms = np.exp(-0.5 * ((np.linspace(0, 1, 200) - np.linspace(0, 1, 300)[:, None]) / width) ** 2)
    X = (rng.random((50, 300)) * (rng.random((50, 300)) < 0.03) + np.eye(50, 300)) @ atoms
    X, atoms = X.astype(np.float32), atoms.astype(np.float32)
    codes = sparse_code(X, atoms, solver=solver, n_nonzero=20).toarray().astype(float)
    for x, code in zip(X.astype(float), codes, strict=True):
        used = atoms[code != 0].astype(float)
        exact = np.linalg.lstsq(used.T, x)[0] @ used
        rounding = np.finfo(np.float32).eps * np.abs(code) @ np.linalg.norm(atoms, axis=1)
        assert np.linalg.norm(code @ atoms - exact) <= 1e-5 * np.linalg.norm(x) + rounding


@every_setting
@pytest.mark.parametrize(("of_samples", "of_atoms"), [(1e-170, 1), (1e170, 1e-100), (255, 255)])
def test_scale_changes_no_choice(problem, options, of_samples, of_atoms):
    X, atoms = problem
    scaled = sparse_code(X * of_samples, atoms * of_atoms, **options).toarray()
    assert_allclose(
        scaled * of_atoms / of_samples, sparse_code(X, atoms, **options).toarray(), atol=1e-9
    )


@every_setting
@pytest.mark.parametrize("form_of_atoms", [np.asfortranarray, sparse.csc_matrix])
@pytest.mark.parametrize("form_of_samples", [np.asfortranarray, sparse.coo_array])
def test_rows_on_demand_and_sparse_input_equal_the_stored_gram(
    problem, options, form_of_atoms, form_of_samples, no_room_for_gram
):
    X, atoms = problem
    expected = sparse_code(X, atoms, **options).toarray()
    for _ in range(2):
        codes = sparse_code(form_of_samples(X), form_of_atoms(atoms), **options)
        assert_allclose(codes.toarray(), expected, atol=1e-9)
        no_room_for_gram()


@every_setting
@pytest.mark.parametrize("n_atoms", [15, 75])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_missing_values_equal_deleted_features(problem, options, form, n_atoms):
    X, atoms = problem[0], problem[1][:n_atoms]
    X[::2][np.random.default_rng(1).random(X[::2].shape) < 0.25] = np.nan
    codes = sparse_code(form(X), form(atoms), **options).toarray()
    for x, code in zip(X[:12], codes, strict=False):
        seen = ~np.isnan(x)
        assert_allclose(
            code, sparse_code([x[seen]], atoms[:, seen], **options).toarray()[0], atol=1e-8
        )


def test_the_last_atom_is_not_chosen_by_rounding():
    rng = np.random.default_rng(0)  # with three features, any third atom fits exactly
    X, atoms = rng.standard_normal((60, 3)), rng.standard_normal((200, 3))
    alone = sparse.vstack([sparse_code([x], atoms, solver="ols") for x in X])
    assert_allclose(alone.toarray(), sparse_code(X, atoms, solver="ols").toarray(), atol=1e-9)


def test_codes_are_canonical_csr_and_inputs_are_untouched(problem):
    X, atoms = problem
    X.flags.writeable = atoms.flags.writeable = False
    codes = sparse_code(X, atoms, n_nonzero=5)
    assert isinstance(codes, sparse.csr_array)
    codes.check_format()
    assert (np.diff(codes.indices.reshape(40, 5)) > 0).all()


def test_calls_from_several_threads_agree_and_leave_blas_as_it_was(problem):
    expected, before = sparse_code(*problem, n_jobs=1).toarray(), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        for codes in pool.map(lambda jobs: sparse_code(*problem, n_jobs=jobs), [1, 2, 3, -1] * 5):
            assert_allclose(codes.toarray(), expected, atol=1e-10)
    assert threadpool_info() == before


def test_one_query_among_many_atoms_takes_memory_of_the_datas_size():
    atoms = np.random.default_rng(0).standard_normal((10_000, 64))
    sparse_code(atoms[:1], atoms[:9])
    tracemalloc.start()
    codes = sparse_code(atoms[:1] + atoms[77], atoms)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(codes.indices, [0, 77])
    assert peak < 2 * atoms.nbytes


def test_a_code_cut_short_is_reported(problem, monkeypatch):
    monkeypatch.setattr(_solver, "MAX_UNBOUNDED_NONZERO", 4)
    with pytest.warns(RuntimeWarning, match="limit of 4 non-zeros.* on 40 rows"):
        sparse_code(*problem, solver="bp")


@pytest.mark.parametrize(
    ("X", "atoms", "options", "message"),
    [
        ([[1, np.inf, 0]], I3, {}, r"X\[0, 1\] is infinity"),
        (sparse.csr_array([[1, 0, -np.inf]]), I3, {}, r"X\[0, 2\] is infinity"),
        (I3, I3 * np.nan, {}, "atoms hold NaN"),
        (np.empty((0, 3)), I3, {}, "needs a row"),
        ([1, 2, 3], I3, {}, "must be 2-D"),
        ([[1, 2]], I3, {}, "2 features and the atoms have 3"),
        ([["a", "b", "c"]], I3, {}, "rows of numbers"),
        (I3 * 1j, I3, {}, "complex"),
        (I3, I3, {"solver": "lars"}, "solver must be one of"),
        (I3, I3, {"n_nonzero": 0}, "n_nonzero must be"),
        (I3, I3, {"n_nonzero": 2.5}, "n_nonzero must be"),
        (I3, I3, {"tol": np.nan}, "tol must be"),
        (I3, I3, {"alpha": 0.1}, "takes no alpha"),
        (I3, I3, {"solver": "ridge", "alpha": 0}, "alpha must be"),
        (I3, I3, {"solver": "ridge", "tol": 0.1}, "takes no tol"),
        (I3, I3, {"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_input_is_named(X, atoms, options, message):
    with pytest.raises(InputError, match=message):
        sparse_code(X, atoms, **options)
