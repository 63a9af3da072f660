"""Measurement and recovery, against identities and independent solvers."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.optimize import linprog
from sklearn.datasets import load_sample_image
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

from fewparts import InputError, fixed_dictionary, measure, recover
from fewparts.sparse.fixed import DICTIONARY_KINDS, MEASUREMENT_KINDS, Measurements
from fewparts.sparse.fixed._matrix_free import System, basis_pursuit, lasso


def sparse_vector(length, n_nonzero, seed):
    random, vector = np.random.default_rng(seed), np.zeros(length)
    vector[random.choice(length, n_nonzero, replace=False)] = random.normal(size=n_nonzero)
    return vector


@pytest.fixture(scope="module")
def photograph():
    image = Image.fromarray(load_sample_image("flower.jpg")).convert("L").resize((91, 61))
    return np.asarray(image, float)


@pytest.fixture(scope="module")
def small_system():
    """An operator, the same as a matrix, and measurements of a signal that is nearly sparse."""
    dictionary = fixed_dictionary("wavelet", (9, 14))
    code = sparse_vector(dictionary.n_atoms, 8, 0) + 0.02 * sparse_vector(140, 140, 1)
    measured = measure(dictionary.synthesize(code), 50, kind="transform")
    matrix = measured.sensor.apply(dictionary.to_array()).T
    return System(measured.sensor, dictionary), matrix, measured.values


@pytest.mark.parametrize("kind", MEASUREMENT_KINDS)
def test_sensors_are_seeded_and_have_exact_adjoints(kind):
    random = np.random.default_rng(0)
    signal, values = random.normal(size=(7, 11, 3)), random.normal(size=69)
    measured = measure(signal, 0.3, kind=kind, random_state=4)
    assert_array_equal(measured.values, measure(signal, 69, kind=kind, random_state=4).values)
    assert not np.allclose(measured.values, measure(signal, 69, kind=kind).values)
    assert_allclose(measured.values @ values, signal.ravel() @ measured.sensor.adjoint(values))
    if kind != "gaussian":
        assert_allclose(measured.sensor.apply(measured.sensor.adjoint(values)), values)


@pytest.mark.parametrize("solver", ["omp", "bp"])
def test_ten_non_zeros_of_256_come_back_from_100_gaussian_measurements(solver):
    n_exact = 0
    for seed in range(100):
        signal = sparse_vector(256, 10, seed)
        found = recover(measure(signal, 100, random_state=seed), None, solver=solver)
        n_exact += norm(found - signal) < 1e-6 * norm(signal)
    assert n_exact >= 95


@pytest.mark.parametrize("solver", ["omp", "bp"])
@pytest.mark.parametrize(
    ("kind", "name", "shape"),
    [
        ("gaussian", "wavelet", (16, 16)),
        ("samples", "dct", (301,)),
        ("samples", "dct", (63, 65)),
        ("transform", "wavelet", (32, 48, 3)),
    ],
)
def test_sparse_signals_come_back_exactly_at_any_scale(kind, name, shape, solver):
    dictionary = fixed_dictionary(name, shape)
    signal = dictionary.synthesize(sparse_vector(dictionary.n_atoms, dictionary.n_atoms // 40, 0))
    for scale in (1e-200, 255):
        found = recover(measure(scale * signal, 0.3, kind=kind), dictionary, solver=solver)
        assert_allclose(found / scale, signal, atol=1e-7)


def test_matrix_free_basis_pursuit_reaches_the_linear_programme(small_system):
    system, matrix, y = small_system
    best = linprog(np.ones(2 * matrix.shape[1]), A_eq=np.hstack([matrix, -matrix]), b_eq=y).fun
    code = basis_pursuit(system, y, 0.0, 2000)
    assert_allclose(matrix @ code, y, atol=1e-9)
    assert_allclose(norm(code, 1), best, rtol=5e-3)
    loose = basis_pursuit(system, y, 0.2, 2000)
    assert_allclose(norm(y - matrix @ loose), 0.2 * norm(y))
    assert norm(loose, 1) < best


def test_the_matrix_free_lasso_agrees_with_coordinate_descent(small_system):
    system, matrix, y = small_system
    expected = Lasso(0.05 / len(y), fit_intercept=False, tol=1e-12).fit(matrix, y).coef_
    assert_allclose(lasso(system, y, 0.05, 2000), expected, atol=2e-3)


@pytest.mark.parametrize("shape", [(256,), (48, 48)])
@pytest.mark.parametrize("options", [{"tol": 0.02}, {"solver": "omp", "tol": 0.02}, {}])
def test_noise_is_not_blown_up(shape, options):
    dictionary = fixed_dictionary("dct", shape)
    signal = dictionary.synthesize(sparse_vector(dictionary.n_atoms, dictionary.n_atoms // 40, 0))
    measured = measure(signal, 0.4, kind="transform")
    deviation = 0.02 * measured.values.std()
    noise = np.random.default_rng(0).normal(0, deviation, len(measured.values))
    options = options or {"solver": "lasso", "alpha": deviation}
    found = recover(measured.with_values(measured.values + noise), **options)
    assert norm(found - signal) < 0.05 * norm(signal)


@pytest.mark.parametrize("name", DICTIONARY_KINDS)
def test_a_photograph_with_odd_sides_beats_the_least_squares_answer(photograph, name):
    measured = measure(photograph, 0.3, kind="transform")
    plain = norm(measured.sensor.adjoint(measured.values) - photograph.ravel())
    for solver in ("bp", "omp"):
        assert norm(recover(measured, name, solver=solver) - photograph) < plain / 3


@pytest.mark.parametrize("as_array", [False, True])
def test_wavelets_that_the_samples_barely_touch_do_not_swamp_the_gaps(as_array):
    signal = 2 + np.sin(np.arange(256) / 9) + np.random.default_rng(0).normal(0, 0.05, 256)
    dictionary = fixed_dictionary("wavelet", 256)
    measured = measure(signal, 0.5, kind="samples")
    found = recover(measured, dictionary.to_array() if as_array else dictionary)
    assert norm(found - signal) < 0.2 * norm(signal)


@pytest.mark.parametrize("solver", ["omp", "bp"])
@pytest.mark.parametrize("level", [0, 7])
@pytest.mark.parametrize("kind", MEASUREMENT_KINDS)
def test_constant_images_come_back(kind, level, solver):
    image = np.full((31, 35), level, np.uint8)
    assert_allclose(recover(measure(image, 0.3, kind=kind), solver=solver), image, atol=1e-7)


def test_samples_avoid_missing_values_and_so_fill_them_in():
    signal = fixed_dictionary("dct", 200).synthesize(sparse_vector(200, 5, 0))
    holed = np.where(np.random.default_rng(0).random(200) < 0.5, np.nan, signal)
    assert_allclose(recover(measure(holed, 1.0, kind="samples")), signal, atol=1e-9)


def test_your_own_matrix_and_atoms():
    random = np.random.default_rng(0)
    atoms, matrix = random.normal(size=(90, 60)), random.normal(size=(30, 60))
    signal = sparse_vector(90, 3, 0) @ atoms
    measured = Measurements.from_matrix(matrix @ signal, matrix, (6, 10))
    assert_allclose(recover(measured, atoms), signal.reshape(6, 10), atol=1e-9)


def test_running_out_of_iterations_is_said(photograph):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        recover(measure(photograph, 0.3, kind="samples"), max_iter=2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: measure(np.ones((200, 200)), 0.3), "limit is 16,777,216; use kind='transform'"),
        (lambda: measure(np.ones(8), 9), "from 1 to 8"),
        (lambda: measure(np.ones(8), 1.5), "share"),
        (lambda: measure([1, np.nan], 1), "kind='samples'"),
        (lambda: measure([1, np.inf], 1), "infinity"),
        (lambda: measure([], 1), "at least one"),
        (lambda: measure(np.ones(8), 4).with_values([1, 2]), "4 finite numbers"),
        (lambda: recover(np.ones(4)), "from_matrix"),
        (lambda: recover(measure(np.ones(8), 4), np.ones((8, 3))), "atoms in rows"),
        (lambda: recover(measure(np.ones(8), 4), n_nonzero=2), "'omp' does"),
        (lambda: recover(measure(np.ones(8), 4), tol=-1), "tol must be"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_example_writes_its_picture(photograph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(photograph.astype(np.uint8)).save("grey.png")
    script = Path(__file__).parents[2] / "examples" / "recover_photograph.py"
    monkeypatch.setattr(sys, "argv", [script.name, "grey.png", "--size", "20", "-o", "a.png"])
    runpy.run_path(str(script), run_name="__main__")
    with Image.open(tmp_path / "a.png") as picture:
        assert np.asarray(picture).std() > 10
