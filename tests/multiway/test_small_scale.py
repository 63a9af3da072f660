"""Small Scale EMPR is EMPR on each block."""

from itertools import product

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewparts import InputError, empr, fill, small_scale_empr
from fewparts.multiway.products import SUPPORT_KINDS, _source

#: Each axis's length and the blocks' side along it.
grids = st.lists(st.tuples(st.integers(1, 6), st.integers(1, 7)), min_size=1, max_size=3)
seeds = st.integers(0, 2**32 - 1)
orders = st.integers(0, 1)


def close(actual, expected, atol=1e-12):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol)


def normal(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def blocks_of(shape, block):
    cuts = ([slice(i, i + b) for i in range(0, n, b)] for n, b in zip(shape, block, strict=True))
    return product(*cuts)


def cut(vectors, where):
    return [vector[part] for vector, part in zip(vectors, where, strict=True)]


@given(grids, seeds, orders, st.sampled_from(["averaged", "constant", "rmad", "given"]))
def test_each_block_has_its_own_empr_and_squared_errors_add(grid, seed, order, kind):
    (shape, block), random = zip(*grid, strict=True), np.random.default_rng(seed)
    X, vectors = random.normal(size=shape), [random.normal(size=n) for n in shape]
    weights = [random.dirichlet(np.full(n, 5)) for n in shape]
    supports = vectors if kind == "given" else kind
    parts = small_scale_empr(X, block=block, order=order, supports=supports, weights=weights)
    restored, lost, total, n_values = parts.to_array(), 0, 0, 0
    for where in blocks_of(shape, block):
        own, masses = cut(vectors, where) if kind == "given" else kind, cut(weights, where)
        alone = empr(X[where], order=order, supports=own, weights=masses)
        close(restored[where], alone.to_array())
        energy = np.sum(np.prod(np.broadcast_arrays(*np.ix_(*masses)), axis=0) * X[where] ** 2)
        lost, total = lost + energy * alone.relative_error**2, total + energy
        n_values += alone.n_values
    close([parts.relative_error**2, 1 - parts.measurers[-1]], lost / total)
    assert parts.n_values == n_values


@settings(max_examples=20)
@given(grids, seeds, orders, st.sampled_from(SUPPORT_KINDS))
def test_blocks_of_one_entry_are_exact(grid, seed, order, kind):
    X = normal([length for length, _ in grid], seed)
    close(small_scale_empr(X, block=1, order=order, supports=kind).to_array(), X)


@given(grids, seeds, orders)
def test_splitting_blocks_with_constant_supports_never_loses(grid, seed, order):
    shape, block = np.transpose(grid)
    options = {"X": normal(shape, seed), "order": order, "supports": "constant"}
    fine, coarse = (small_scale_empr(**options, block=times * block) for times in (1, 2))
    assert fine.relative_error <= coarse.relative_error + 1e-12


def test_constants_are_block_means_and_vectors_lie_end_to_end():
    X = np.arange(20, dtype=np.uint8).reshape(4, 5)
    parts = small_scale_empr(X, block=(2, 3), supports="constant")
    close(parts.components[()], [[3.5, 6], [13.5, 16]])
    close(parts.components[(1,)], [[-1, 0, 1, -0.5, 0.5]] * 2)
    close(parts.to_array(order=0)[2:, 3:], 16)
    assert small_scale_empr(X, block=(None, 99)).block == (4, 5)
    assert repr(parts).startswith("SmallScaleDecomposition(shape=(4, 5), block=(2, 3), order=1,")


@settings(max_examples=20)
@given(grids, seeds, orders)
def test_optimised_supports_improve_on_averaged_ones(grid, seed, order):
    shape, block = zip(*grid, strict=True)
    X = normal(shape, seed)
    averaged, optimized = (
        small_scale_empr(X, block=block, order=order, supports=kind).relative_error
        for kind in ("averaged", "optimized")
    )
    assert optimized <= averaged + 1e-12


def test_optimised_blocks_of_rank_2_are_exact():
    X = normal((12, 2)) @ normal((2, 15), 1)
    close(small_scale_empr(X, block=5, supports="optimized").to_array(), X)


@pytest.mark.parametrize("kind", [*SUPPORT_KINDS, "given"])
@pytest.mark.parametrize("factor", [0, 1e-150, 1, 1e150])
def test_zero_and_centred_blocks_work_at_any_scale(kind, factor):
    X = np.zeros((4, 6))
    X[:2, :3] = np.outer([1, -1], [1, 2, -3]) if kind in ("averaged", "rmad", "optimized") else 0
    X[2:, 3:] = 5
    supports = [[1, 2, 0, 0], np.ones(6)] if kind == "given" else kind
    parts = small_scale_empr(factor * X, block=(2, 3), order=0, supports=supports)
    close(parts.to_array(), factor * X, 1e-12 * factor)
    close(parts.supports[0][2:, 0], 1)


def test_slabs_of_a_file_give_the_same_result(monkeypatch, tmp_path):
    X = normal((11, 9, 4)).astype(np.float32) + 2
    expected = small_scale_empr(X.astype(float), block=(2, 4, 3))
    restored = expected.to_array()
    monkeypatch.setattr(_source, "SLAB_ENTRIES", 100)
    with h5py.File(tmp_path / "X.h5", "w") as file:
        for each in file.create_dataset("X", data=X), np.asfortranarray(X):
            parts = small_scale_empr(each, block=(2, 4, 3))
            close(parts.to_array(), restored)
            close(parts.relative_error, expected.relative_error)


def test_gaps_are_filled_first_and_the_error_is_that_of_the_observed_entries():
    X = np.outer(np.arange(1.0, 17), np.cos(np.arange(20.0))) + np.arange(20)
    X[0, 1] = X[2, 6] = X[4:7, 4:7] = np.nan
    parts = small_scale_empr(X, block=4, order=0)
    close(parts.to_array(), small_scale_empr(fill(X).to_array(), block=4, order=0).to_array())
    close(parts.relative_error**2, np.nansum((parts.to_array() - X) ** 2) / np.nansum(X**2))


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.eye(3), {"block": 0}, "block's side"),
        (np.eye(3), {"block": (2, 2.5)}, "block's side"),
        (np.eye(3), {"block": (2,)}, "each of the 2 axes"),
        (np.eye(3), {"order": 2}, "0 or 1"),
        ([1, np.inf], {}, r"X\[1\] is infinity"),
        (np.broadcast_to(1.0, (10**5,) * 3), {"block": 2}, "GB.*larger blocks"),
    ],
)
def test_bad_input_gets_a_sentence(X, options, message):
    with pytest.raises(InputError, match=message):
        small_scale_empr(X, **options)
