"""RMAD, and the supports that come from singular vectors: reductive and optimised."""

from functools import reduce
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewparts import InputError, empr, rmad
from fewparts.multiway.products import _spectral, _supports

shapes = st.lists(st.integers(2, 4), min_size=2, max_size=4).map(tuple)
seeds = st.integers(0, 2**32 - 1)


def close(actual, expected, atol=1e-12):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol)


def normal(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def unfold(X, axis):
    return np.moveaxis(X, axis, 0).reshape(X.shape[axis], -1)


def svd_error(matrix, rank):
    return np.linalg.norm(np.linalg.svdvals(matrix)[rank:]) / np.linalg.norm(matrix)


def assert_parallel(support, unit, atol=1e-12):
    close(support * np.sign(support @ unit) / np.sqrt(len(unit)), unit, atol)


@given(shapes, seeds, st.integers(1, 3), st.sampled_from([1e-150, 1, 1e150]))
def test_rmad_is_the_svd_of_any_split(shape, seed, rank, factor):
    X, random = normal(shape, seed), np.random.default_rng(seed)
    rows = tuple(random.permutation(X.ndim)[: random.integers(1, X.ndim)])
    weights = [random.dirichlet(np.full(n, 5)) for n in shape]
    roots = np.sqrt(reduce(np.multiply.outer, weights))
    whole, split = (rmad(factor * X, rank=r, row_axes=rows, weights=weights) for r in (None, rank))
    close(whole.to_array() / factor, X)
    close(whole.shares.sum(), 1)
    left = whole.left * np.sqrt(reduce(np.multiply.outer, [weights[axis] for axis in rows]))
    close(unfold(left, 0) @ unfold(left, 0).T, np.eye(whole.rank))
    matrix = np.moveaxis(roots * X, rows, range(len(rows))).reshape(left[0].size, -1)
    close(split.relative_error, svd_error(matrix, rank))
    assert (split.shape, split.n_values) == (shape, split.rank * sum(matrix.shape))


def test_a_low_rank_of_a_large_array_is_the_start_of_all_ranks():
    X = normal((70, 9, 8))
    first, whole = rmad(X, rank=3), rmad(X)
    close(first.left, whole.left[:3], 1e-10)
    close(first.right, whole.right[:3], 1e-10)


@pytest.mark.parametrize("X", [np.zeros((50, 60)), np.ones((50, 60), int), np.arange(4), [[2]]])
def test_rmad_keeps_no_product_of_rounding_noise(X):
    split = rmad(X, rank=2)
    assert split.rank == 1
    close(split.to_array(), X)


def test_rmad_recovers_a_matrix_of_low_rank_around_gaps():
    truth = normal((12, 2)) @ normal((2, 20), 1)
    X = np.where(normal(truth.shape, 2) > 1.2, np.nan, truth).reshape(12, 4, 5)
    close(rmad(X, rank=2).to_array().reshape(12, 20), truth, 1e-9)
    close(rmad(X).to_array().reshape(12, 20), truth, 1e-9)


@pytest.mark.parametrize("options", [{"rank": 0}, {"row_axes": 2}, {"row_axes": ()}])
def test_rmad_names_a_bad_option(options):
    with pytest.raises(InputError, match=f"^{next(iter(options))} "):
        rmad(np.eye(2), **options)


@given(shapes, seeds)
def test_reductive_supports_are_successive_singular_vectors(shape, seed):
    X = normal(shape, seed)
    reduction = np.random.default_rng(seed).permutation(X.ndim).tolist()
    parts = empr(X, order=1, supports="rmad", reduction=reduction)
    remainder = X.transpose(reduction)
    for axis in reduction:
        vector = np.linalg.svd(unfold(remainder, 0))[0][:, 0]
        assert_parallel(parts.supports[axis], vector)
        remainder = np.tensordot(vector, remainder, 1)
    for axis in reduction[-2:]:
        close(parts.components[(axis,)], 0)


@settings(max_examples=15)
@given(shapes, seeds, st.integers(0, 2))
def test_the_search_finds_the_best_order_of_reduction(shape, seed, order):
    options = {"X": normal(shape, seed), "order": order, "supports": "rmad"}
    best = empr(**options)
    fixed = {p: empr(**options, reduction=p).measurers[-1] for p in permutations(range(len(shape)))}
    close([best.measurers[-1], fixed[best.reduction]], max(fixed.values()))


def test_many_axes_are_searched_greedily():
    options = {"X": normal((2,) * 8), "order": 1, "supports": "rmad"}
    assert empr(**options).relative_error < empr(**options, reduction=range(8)).relative_error


@given(st.integers(3, 6), st.integers(3, 6), seeds)
def test_reductive_order_0_of_a_matrix_is_its_rank_1_svd(m, n, seed):
    X = normal((m, n), seed)
    close(empr(X, order=0, supports="rmad").to_array(), rmad(X, rank=1).to_array())
    close(empr(X, order=0, supports="rmad").relative_error, svd_error(X, 1))


@pytest.mark.parametrize("kind", ["rmad", "optimized"])
def test_long_axes_need_no_gram_matrix(kind, monkeypatch):
    X = normal((9, 3, 4)) + 1
    expected = empr(X, order=1, supports=kind).relative_error
    monkeypatch.setattr(_spectral, "_LONGEST_STORED", 5)
    monkeypatch.setattr(_spectral, "_LONGEST_SOLVED_IN_FULL", 3)
    close(empr(X, order=1, supports=kind).relative_error, expected)


def sweep(X, supports, order):
    """Each support in turn becomes the leading singular vector of all its Z_u, side by side."""
    units = [support / np.linalg.norm(support) for support in supports]
    for axis in range(X.ndim):
        others, columns = [i for i in range(X.ndim) if i != axis], []
        for kept in combinations(others, order):
            Z = X
            for i in others:
                rest = np.eye(X.shape[i]) - np.outer(units[i], units[i])
                Z = np.moveaxis(np.tensordot(rest if i in kept else [units[i]], Z, (1, i)), 0, i)
            columns.append(unfold(Z, axis))
        units[axis] = np.linalg.svd(np.hstack(columns))[0][:, 0]
    return units


@settings(max_examples=25)
@given(shapes, seeds, st.integers(0, 3))
def test_each_sweep_follows_the_definition_and_never_loses(shape, seed, order):
    X, order = normal([n + 1 for n in shape], seed), min(order, len(shape) - 1)
    before = empr(X, order=order)
    for n_sweeps in (1, 2):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(_supports, "_MOST_SWEEPS", n_sweeps)
            after = empr(X, order=order, supports="optimized")
        expected = empr(X, order=order, supports=sweep(X, before.supports, order))
        close(after.measurers[-1], expected.measurers[-1])
        assert after.measurers[-1] >= before.measurers[-1] - 1e-12
        before = after


@settings(max_examples=15)
@given(seeds)
def test_optimised_supports_reach_their_fixed_points(seed):
    U, V = (np.linalg.qr(normal((n, 4), seed + n))[0] for n in (6, 7))
    matrix = U * [8, 4, 1, 0.5] @ V.T
    close(empr(matrix, order=1, supports="optimized").relative_error ** 2, 1.25 / 81.25)
    X = normal((4, 5, 6), seed) + 2
    supports = empr(X, order=0, supports="optimized").supports
    close([empr(X, supports=supports).shares[(axis,)] for axis in range(3)], 0)
