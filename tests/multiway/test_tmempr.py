"""TMEMPR against its identities, its definition and the SVD."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse

from fewparts import InputError, tmempr

TOLERANCE = 1e-12
SUPPORTS = ("averaged", "constant", "rmad", "optimized", "given")


def low_rank(random, m, n):
    rank = random.integers(1, min(m, n) + 1)
    return random.normal(size=(m, rank)) @ random.normal(size=(rank, n))


def centred(A, *axes):
    for axis in axes:
        A = A - A.mean(axis=axis, keepdims=True)
    return A


FAMILIES = {
    "noise": lambda r, m, n: r.normal(size=(m, n)),
    "low rank": low_rank,
    "identity": lambda r, m, n: np.eye(m, n),
    "constant": lambda r, m, n: np.ones((m, n)),
    "zero": lambda r, m, n: np.zeros((m, n)),
    "centred rows": lambda r, m, n: centred(low_rank(r, m, n), 1),
    "centred columns": lambda r, m, n: centred(low_rank(r, m, n), 0),
    "centred": lambda r, m, n: centred(r.normal(size=(m, n)), 0, 1),
    "few signs": lambda r, m, n: r.choice([-1.0, 0, 0, 0, 0, 1], size=(m, n)),
    "equal blocks": lambda r, m, n: np.kron(np.eye(3), r.normal(size=(m // 3 + 1, n // 3 + 1))),
    "graded": lambda r, m, n: 1 / (1 + np.add.outer(np.arange(m), np.arange(n))),
}


@st.composite
def problems(draw):
    """A matrix that may break the recurrence down, and the first supports."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    sides = draw(st.integers(1, 24)), draw(st.integers(1, 24))
    A = FAMILIES[draw(st.sampled_from(list(FAMILIES)))](random, *sides)
    supports = draw(st.sampled_from(SUPPORTS))
    return A, [random.normal(size=n) for n in A.shape] if supports == "given" else supports


def assert_sound(A, result):
    """Orthonormal supports, and an error that is what the kept entries leave."""
    for factor in (result.U, result.V):
        assert_allclose(factor.T @ factor, np.eye(factor.shape[1]), atol=TOLERANCE, rtol=0)
    energy, lost = np.sum(A**2), np.sum((A - result.to_array()) ** 2)
    assert abs(energy - np.sum(result.T**2) - lost) <= TOLERANCE * energy
    assert abs(result.relative_error**2 * energy - lost) <= TOLERANCE * energy


def assert_complete(A, result):
    assert_sound(A, result)
    close = {"atol": TOLERANCE * np.linalg.norm(A), "rtol": 0}
    assert_allclose(result.to_array(), A, **close)
    assert_allclose(result.U.T @ A @ result.V, result.T, **close)
    ours, theirs = (np.linalg.svd(M, compute_uv=False) for M in (result.T, A))
    assert_allclose(np.pad(ours, (0, len(theirs) - len(ours))), theirs, **close)
    assert result.relative_error <= TOLERANCE


def svd_error(A, rank):
    return np.linalg.norm(np.linalg.svd(A, compute_uv=False)[rank:])


def test_the_worked_example():
    result = tmempr([[1, 2, 3], [4, 6, 8]])
    assert_allclose(result.U * np.sqrt(10), [[1, 3], [3, -1]])
    assert_allclose(result.V.T * np.sqrt([[210], [35]]), [[5, 8, 11], [5, 1, -3]])
    assert_allclose(result.T, [[11.390974, 0.213809], [0.130931, -0.427618]], atol=1e-6)


def test_each_step_is_an_empr_of_the_remainder():
    R = np.random.default_rng(0).uniform(size=(9, 7))
    result = tmempr(R, terms=3)
    u, v = (total / np.linalg.norm(total) for total in (R.sum(axis=1), R.sum(axis=0)))
    for j in range(3):
        alpha = u @ R @ v
        down, across = R @ v - alpha * u, u @ R - alpha * v
        R = (np.eye(9) - np.outer(u, u)) @ R @ (np.eye(7) - np.outer(v, v))
        beta, gamma = np.linalg.norm(down), np.linalg.norm(across)
        u, v = down / beta, across / gamma
        found = result.diagonal[j], result.lower[j], result.upper[j]
        assert_allclose(found, [alpha, beta, gamma], atol=TOLERANCE, rtol=0)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("supports", SUPPORTS[:3])
def test_every_breakdown_ends_in_the_whole_matrix(family, supports):
    random = np.random.default_rng(1)
    for sides in (1, 1), (1, 6), (6, 1), (2, 2), (7, 7), (5, 40), (40, 5), (50, 45):
        A = FAMILIES[family](random, *sides)
        assert_complete(A, tmempr(A, supports=supports))


@given(problems())
def test_untruncated_it_is_exact(problem):
    A, supports = problem
    result = tmempr(A, supports=supports)
    assert_complete(A, result)
    assert (np.concatenate([result.lower, result.upper]) >= 0).all()
    assert_complete(A, tmempr(A, supports=supports, rank=min(A.shape)))
    assert_complete(A, tmempr(sparse.coo_array(A), supports=supports))
    assert_complete(A, tmempr(A, supports=supports, refine=True))


@given(problems(), st.sampled_from(["rank", "terms"]))
def test_the_error_falls_and_never_beats_svd(problem, truncation):
    A, supports = problem
    slack, before = TOLERANCE * np.linalg.norm(A), np.linalg.norm(A)
    for k in range(1, 7):
        result = tmempr(A, supports=supports, **{truncation: k})
        assert_sound(A, result)
        assert result.rank <= k + (truncation == "terms")
        error = np.linalg.norm(A - result.to_array())
        assert svd_error(A, result.rank) - slack <= error <= before + slack
        before = error


@given(problems(), st.integers(1, 8))
def test_refined_the_kernel_is_diagonal(problem, rank):
    A, supports = problem
    result = tmempr(A, rank=rank, supports=supports, refine=True)
    assert_sound(A, result)
    assert_allclose(result.U.T @ A @ result.V, np.diag(result.diagonal), atol=1e-12 * A.size)
    plain = tmempr(A, rank=rank, supports=supports)
    assert result.relative_error <= plain.relative_error + TOLERANCE


@pytest.mark.parametrize("noise", [1, 1e-2, 1e-4, 1e-9])
def test_a_large_matrix_is_refined_to_svd_at_any_level_of_noise(noise):
    random = np.random.default_rng(0)
    A = random.normal(size=(300, 6)) @ random.normal(size=(6, 450))
    A = 1e40 * (A + noise * random.normal(size=A.shape) / np.arange(1, 451) ** 0.3)
    result = tmempr(A, rank=10, refine=True)
    assert_sound(A, result)
    assert np.linalg.norm(A - result.to_array()) <= 1.01 * svd_error(A, 10)


def test_what_each_truncation_stores():
    A, k = np.random.default_rng(0).normal(size=(30, 20)), 4
    assert tmempr(A, rank=k).n_values == k * 50 + 3 * k - 2
    assert tmempr(A, terms=k).n_values == (k + 1) * 50 + 3 * k
    assert tmempr(A, rank=k, refine=True).n_values == k * 50 + k
    assert tmempr(A, supports="constant").T.shape == (21, 20)
    assert tmempr(A.T, supports="constant").T.shape == (20, 21)
    assert tmempr(0 * A, supports="constant").n_values == 0


def test_special_starts():
    A = np.random.default_rng(0).normal(size=(12, 9))
    u = np.arange(12.0)
    assert not tmempr(A, supports=[u, A.T @ u]).upper.any()  # Golub and Kahan's bidiagonal
    spectral = tmempr(A, supports="rmad")
    assert_allclose(spectral.diagonal[0], np.linalg.norm(A, 2), rtol=TOLERANCE)
    assert max(spectral.lower[0], spectral.upper[0]) < TOLERANCE * np.linalg.norm(A)
    assert_allclose(tmempr([[2, -1], [-1, 2]], rank=1, supports="rmad").diagonal, [3])


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e-20, -1, 1e170, 1e300])
def test_it_scales_with_the_matrix(scale):
    A = np.random.default_rng(0).uniform(size=(8, 11))
    plain = tmempr(A, rank=3)
    for form in (np.asarray, sparse.csr_array):
        scaled = tmempr(form(A * scale), rank=3)
        assert_allclose(scaled.to_array() / scale, plain.to_array(), atol=TOLERANCE)
        assert_allclose(scaled.relative_error, plain.relative_error)


@pytest.mark.parametrize("row_axes", [0, -1, (0, 2), (3, 1)])
def test_a_many_way_array_is_unfolded(row_axes):
    X = np.random.default_rng(0).integers(0, 255, (3, 4, 5, 2), dtype=np.uint8)
    assert_allclose(tmempr(X, row_axes=row_axes).to_array(), X, atol=1e-10)
    vectors = [np.arange(1.0, side + 1) for side in X.shape]
    product = np.einsum("i,j,k,l", *vectors)
    result = tmempr(product, rank=1, supports=vectors, row_axes=row_axes)
    assert_allclose(result.to_array(), product)


def test_a_vector_is_one_column():
    assert_allclose(tmempr([3, 4], rank=1).to_array(), [3, 4])


def test_a_huge_sparse_matrix_stays_sparse():
    A = sparse.diags_array(0.5 ** np.arange(100_000.0), shape=(100_000, 120_000))
    assert_allclose(tmempr(A, rank=3, refine=True).diagonal, [1, 0.5, 0.25], rtol=1e-4)


def test_missing_entries_are_filled_from_the_fit():
    random = np.random.default_rng(0)
    A = random.normal(size=(30, 2)) @ random.normal(size=(2, 20))
    holed = np.where(random.uniform(size=A.shape) < 0.1, np.nan, A)
    given_as = holed.copy()
    assert_allclose(tmempr(holed, rank=2, refine=True).to_array(), A, atol=1e-6)
    rough = tmempr(holed, rank=1)
    error = np.sqrt(np.nansum((holed - rough.to_array()) ** 2) / np.nansum(holed**2))
    assert_allclose(rough.relative_error, error)
    assert_array_equal(holed, given_as)


def test_the_result_is_frozen():
    result = tmempr(np.eye(3), rank=2)
    assert "shape=(3, 3), rank=2" in repr(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.shape = (9,)
    with pytest.raises(ValueError, match="read-only"):
        result.U[0, 0] = 1


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, np.inf]], {}, "infinit"),
        ([[np.nan, np.inf]], {}, "infinit"),
        (sparse.csr_array([[1, np.inf]]), {}, "infinit"),
        ([[np.nan]], {}, "NaN"),
        (np.full((4, 4), 1e308), {}, "range"),
        (np.eye(2), {"rank": 0}, "rank must"),
        (np.eye(2), {"rank": 1, "terms": 1}, "only one"),
        (np.eye(2), {"terms": 1, "refine": True}, "give rank"),
        (np.eye(2), {"supports": "best"}, "supports must"),
        (np.eye(2), {"supports": [[1, 1], [1]]}, "lengths 2 and 2"),
        (np.eye(2), {"supports": [[1, 1], [0, 0]]}, "not all zero"),
        (np.eye(2), {"row_axes": (0, 1)}, "not all"),
        (np.eye(2), {"row_axes": 2}, "row_axes"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(InputError, match=message):
        tmempr(X, **options)


def test_refinement_reaches_svd_on_a_photograph(real_data):
    image = np.asarray(Image.open(real_data / "images/chelsea.png"))
    A = image.reshape(len(image), -1).astype(float)
    lengths = np.linalg.svd(A, compute_uv=False)
    for rank in (5, 20, 50):
        error = np.linalg.norm(image - tmempr(image, rank=rank, refine=True).to_array())
        assert error <= 1.01 * np.linalg.norm(lengths[rank:])
    assert_complete(A, tmempr(A))
