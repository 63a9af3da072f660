"""EMPR and HDMR against their definition, their invariants and a worked example."""

import dataclasses
import math
import pickle
import tracemalloc
from functools import reduce
from itertools import combinations

import h5py
import hdmrlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from fewparts import InputError, empr, hdmr, rmad
from fewparts.io import read_array
from fewparts.multiway.products import SUPPORT_KINDS, _source

A = np.array([[1, 2, 3], [4, 6, 8]])
shapes = st.lists(st.integers(1, 4), min_size=1, max_size=4).map(tuple)
seeds = st.integers(0, 2**32 - 1)


def close(actual, expected, atol=1e-12):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol)


def outer(vectors):
    return reduce(np.multiply.outer, vectors)


def problem(shape, seed):
    """An array, weights, and supports of either sign."""
    random = np.random.default_rng(seed)
    weights = [random.uniform(0.2, 3, n) for n in shape]
    return random.normal(size=shape), weights, [random.normal(size=n) for n in shape]


def terms_by_recursion(X, weights, supports):
    """Each term is its marginal, spread over the other supports, less all lower terms."""
    weights = [w / w.sum() for w in weights]
    supports = [s / np.sqrt(w @ s**2) for s, w in zip(supports, weights, strict=True)]
    terms = {}
    for axes in (u for k in range(X.ndim + 1) for u in combinations(range(X.ndim), k)):
        term = X
        for i in set(range(X.ndim)) - set(axes):
            projector = np.outer(supports[i], weights[i] * supports[i])
            term = np.moveaxis(np.tensordot(projector, term, (1, i)), 0, i)
        terms[axes] = term - sum(t for lower, t in terms.items() if set(lower) < set(axes))
    return terms


def test_hdmr_of_the_worked_example():
    parts = hdmr(A)
    expected = [4, [-2, 2], [-1.5, 0, 1.5], [[0.5, 0, -0.5], [-0.5, 0, 0.5]]]
    assert list(parts.components) == [(), (0,), (1,), (0, 1)]
    for component, values in zip(parts.components.values(), expected, strict=True):
        close(component, values)
    close(list(parts.shares.values()), np.array([96, 24, 9, 1]) / 130)
    close(list(parts.sobol_indices.values()), np.array([24, 9, 1]) / 34)
    close(list(hdmr(A, order=1).sobol_indices.values()), np.array([24, 9]) / 34)
    assert (parts.n_values, hdmr(A, order=1).n_values) == (12, 6)


def test_empr_of_the_worked_example():
    parts = empr(A)
    close(parts.supports[0], np.array([1, 3]) / math.sqrt(5))
    close(parts.supports[1], np.array([5, 8, 11]) / math.sqrt(70))
    close(parts.components[()], 87 / math.sqrt(350))
    close(parts.components[(0,)], [0.071714, -0.023905], 1e-6)
    close(parts.components[(0, 1)], np.array([[-60, -12, 36], [20, 4, -12]]) / 175)
    close(list(parts.shares.values()), [0.998110, 0.000132, 0.000352, 0.001407], 1e-6)
    assert repr(empr(A, order=1)) == (
        "EMPRDecomposition(shape=(2, 3), order=1, supports='averaged', n_values=11, "
        "relative_error=0.0375)"
    )


@given(shapes, seeds, st.integers(0, 4))
def test_terms_are_those_of_the_recursion(shape, seed, order):
    X, weights, supports = problem(shape, seed)
    parts = empr(X, order=order, supports=supports, weights=weights)
    terms = {u: t for u, t in terms_by_recursion(X, weights, supports).items() if len(u) <= order}
    assert list(parts.components) == list(terms)
    for axes, term in terms.items():
        close(parts.term(axes), term)
    close(parts.to_array(), sum(terms.values()))


@given(shapes, seeds, st.sampled_from([*SUPPORT_KINDS, "given"]))
def test_terms_vanish_are_orthogonal_and_add_up(shape, seed, kind):
    X, weights, supports = problem(shape, seed)
    parts = empr(X, order=4, supports=supports if kind == "given" else kind, weights=weights)
    close(parts.to_array(), X)
    for axes, component in parts.components.items():
        for place, i in enumerate(axes):
            close(np.tensordot(component, parts.weights[i] * parts.supports[i], (place, 0)), 0)
    W = outer(parts.weights)
    energy = np.sum(W * X**2)
    terms = np.array([(np.sqrt(W) * parts.term(axes)).ravel() for axes in parts.components])
    close(terms @ terms.T / energy, np.diag(list(parts.shares.values())))
    assert list(parts.measurers) == sorted(parts.measurers)
    close(parts.measurers[-1], 1)
    for order, measurer in enumerate(parts.measurers):
        close(np.sum(W * (X - parts.to_array(order=order)) ** 2) / energy, 1 - measurer)


@given(shapes, seeds, st.integers(0, 3), st.sampled_from([-1e-150, 1e-300, 3.0, 1e150, -1e300]))
def test_scales_and_signs_change_nothing(shape, seed, order, factor):
    X, weights, supports = problem(shape, seed)
    expected = empr(X, order=order, supports=supports, weights=weights)
    parts = empr(
        factor * X,
        order=order,
        supports=[factor * support for support in supports],
        weights=[abs(factor) * weight for weight in weights],
    )
    close(parts.to_array() / factor, expected.to_array())
    close(parts.relative_error, expected.relative_error)


@pytest.mark.parametrize("kind", SUPPORT_KINDS)
@pytest.mark.parametrize("factor", [1e-150, 1e-45, 1e45, 1e150])
def test_supports_are_found_at_any_scale(kind, factor):
    X = problem((3, 4, 5), 0)[0] + 1
    parts, expected = (empr(each, order=1, supports=kind) for each in (factor * X, X))
    close(parts.to_array() / factor, expected.to_array())


@given(shapes, seeds, st.integers(0, 3))
def test_permuting_axes_permutes_components(shape, seed, order):
    X = problem(shape, seed)[0]
    axes = np.random.default_rng(seed).permutation(X.ndim)
    parts, moved = empr(X, order=order), empr(X.transpose(axes), order=order)
    for key, component in moved.components.items():
        old = axes[list(key)]
        close(component.transpose(np.argsort(old)), parts.components[tuple(sorted(old))])


@given(shapes, seeds)
def test_products_are_exact_at_order_0_and_sums_at_order_1(shape, seed):
    _, weights, vectors = problem(shape, seed)
    product, total = outer(weights), reduce(np.add.outer, vectors)
    for X, parts in (product, empr(product, order=0)), (total, hdmr(total, order=1)):
        close(parts.to_array(), X)
        close(parts.relative_error, 0)


@given(shapes, seeds)
def test_order_1_has_multilinear_rank_2(shape, seed):
    X, weights, supports = problem(shape, seed)
    first = empr(X, order=1, supports=supports, weights=weights).to_array()
    for axis, length in enumerate(shape):
        close(np.linalg.svdvals(np.moveaxis(first, axis, 0).reshape(length, -1))[2:], 0)


def test_hdmrlib_agrees_on_hdmr_and_on_normalised_supports():
    X = problem((4, 5, 3, 2), 1)[0] + 1
    parts = empr(X)
    columns = [support[:, np.newaxis] for support in parts.supports]
    peer = hdmrlib.EMPR(X, supports="custom", custom_supports=columns)
    close(parts.to_array(), peer.reconstruct(2))
    close(hdmr(X).to_array(), hdmrlib.HDMR(X).reconstruct(2))


def test_a_small_error_and_a_large_mean_keep_their_digits():
    assert hdmr(A + 1e9, order=1).relative_error == pytest.approx(1e-9 / math.sqrt(6), rel=1e-6)
    close(list(hdmr(A + 1e9, order=1).sobol_indices.values()), np.array([24, 9]) / 34, 1e-6)
    assert set(hdmr(np.full((3, 7), 0.1)).sobol_indices.values()) == {0}


@pytest.mark.parametrize("kind", SUPPORT_KINDS)
def test_a_zero_array_is_exact_and_has_no_shares(kind):
    parts = empr(np.zeros((2, 3, 4)), supports=kind)
    assert not parts.to_array().any()
    assert {parts.relative_error, *parts.shares.values()} == {0}


@pytest.mark.parametrize(("dtype", "atol"), [(np.float64, 1e-12), (np.float32, 1e-6)])
def test_vanishing_averages_give_way_to_singular_vectors(dtype, atol):
    X = problem((6, 5), 0)[0].astype(dtype) + 3
    X -= X.mean(axis=0)
    parts, leading = empr(X, order=1), np.linalg.svd(X)[2][0]
    close(parts.supports[1], leading * np.sign(max(leading, key=abs)) * math.sqrt(5), 10 * atol)
    assert ["axis 1" in note for note in parts.notes] == [True]


def test_an_axis_of_length_1_is_kept_and_has_no_share():
    parts = empr(-A[:, np.newaxis])
    assert not any(array.any() for axes, array in parts.components.items() if 1 in axes)
    close(parts.to_array()[:, 0], -A)


@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_array, np.ma.array, np.ndarray.tolist])
def test_other_containers_are_arrays(form):
    close(empr(form(A), order=1).to_array(), empr(A, order=1).to_array())


@pytest.mark.parametrize("kind", SUPPORT_KINDS)
@pytest.mark.parametrize("slab_entries", [4, 25, 70])
def test_neither_slabs_nor_layout_nor_type_matter(kind, slab_entries, monkeypatch, tmp_path):
    X, weights, _ = problem((5, 6, 5), 2)
    X = np.round(20 * X + 100).astype(np.uint8)
    options = {"order": 0 if kind == "optimized" else 2, "supports": kind, "weights": weights}
    expected = empr(X.astype(float), **options).to_array() / 100
    monkeypatch.setattr(_source, "SLAB_ENTRIES", slab_entries)
    np.save(tmp_path / "X.npy", X.astype(">f4"))
    with h5py.File(tmp_path / "X.h5", "w") as file:
        file["X"] = X
        mapped, strided = np.load(tmp_path / "X.npy", mmap_mode="r"), X.repeat(2, 1)[:, ::2]
        for each in (file["X"], mapped, np.asfortranarray(X), strided):
            close(empr(each, **options).to_array() / 100, expected)


@pytest.mark.parametrize(("supports", "n_reads"), [("constant", 1), ("averaged", 2)])
def test_the_array_is_read_once_or_twice(supports, n_reads):
    X, sizes = problem((70, 80, 90), 0)[0] + 1, []

    class Counted:
        shape, dtype = X.shape, X.dtype

        def __getitem__(self, where):
            sizes.append(X[where].size)
            return X[where]

    empr(Counted(), supports=supports)
    assert sum(sizes) == n_reads * X.size
    assert max(sizes) < X.size


@pytest.mark.parametrize("shape", [(160, 160, 160), (2, 128, 128, 128)])
def test_no_temporary_has_the_arrays_size(shape):
    X = np.random.default_rng(0).integers(0, 255, shape, np.uint8)[..., ::-1]
    tracemalloc.start()
    empr(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * X.size / 4


def test_a_slab_is_that_part_of_the_whole():
    parts = empr(problem((4, 5, 6), 0)[0])
    for where in np.s_[1:3], np.s_[:2, ::2], np.s_[3:, :, 4:]:
        close(parts.slab(where), parts.to_array()[where])


@pytest.mark.parametrize("kind", SUPPORT_KINDS)
@pytest.mark.parametrize("factor", [1, 1e150])
def test_gaps_in_an_exact_array_are_filled_exactly(kind, factor):
    noise, vectors, _ = problem((6, 7, 8), 3)
    truth, order = (reduce(np.add.outer, vectors), 1) if kind == "constant" else (outer(vectors), 0)
    X = np.where(noise > 0.8, np.nan, factor * truth)
    close(empr(X, order=order, supports=kind).to_array() / factor, truth, 1e-10)
    assert np.array_equal(np.isnan(X), noise > 0.8)


@pytest.mark.parametrize("order", range(4))
def test_the_error_is_on_the_observed_entries(order):
    X, weights, _ = problem((4, 5, 6), 4)
    X[X < -1] = X[0] = np.nan
    parts = empr(np.ma.masked_invalid(X), order=order, weights=weights)
    lost, total = (np.nansum(outer(weights) * each**2) for each in (X - parts.to_array(), X))
    close(parts.relative_error, math.sqrt(lost / total))


def test_a_result_is_frozen_and_can_be_sent_to_another_process():
    parts = empr(A)
    with pytest.raises(dataclasses.FrozenInstanceError):
        parts.shape = (3, 2)
    with pytest.raises(ValueError, match="read-only"):
        parts.components[(0,)][0] = 1
    assert pickle.loads(pickle.dumps(parts)).shares == parts.shares


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, np.nan], [-np.inf, 2]], {}, r"X\[1, 0\] is infinity"),
        ([np.nan, np.nan], {}, "nothing but NaN"),
        ([1.7e308, -1.7e308, -1.7e308], {"supports": "constant"}, "beyond float64"),
        (3.0, {}, "needs an axis"),
        (np.empty((2, 0)), {}, "needs an axis"),
        ([[1, 2], [3]], {}, "regular array"),
        (1j * A, {}, "real numbers"),
        (A, {"order": -1}, "order must be"),
        (A, {"order": 1.5}, "order must be"),
        (A, {"supports": "ones"}, "one of 'averaged'"),
        (A, {"supports": [[1, 1], [0, 0, 0]]}, r"supports\[1\] is all zeros"),
        (A, {"supports": [[1, 1]]}, "one vector for each axis"),
        (A, {"weights": [[1, 0], None]}, "must be positive"),
        (A, {"weights": [None, [1, 2]]}, "vector of length 3"),
        (A, {"weights": [[1, np.nan], None]}, "NaN or infinity"),
        (A, {"reduction": (0, 1)}, "no effect"),
        (A, {"supports": "rmad", "reduction": (0,)}, "each of the 2 axes"),
        (A, {"supports": "rmad", "reduction": (0, 0)}, "different axes"),
        (np.broadcast_to(1.0, (10**5,) * 3), {"order": 3}, "order 3 would take 16,000,240.0 GB"),
        (np.ones((1,) * 60), {"order": 30}, "choose a lower order"),
    ],
)
def test_bad_input_gets_a_sentence(X, options, message):
    with pytest.raises(InputError, match=message):
        empr(X, **options)


def test_what_was_not_computed_is_not_given():
    with pytest.raises(InputError, match="end at order 1"):
        empr(A, order=1).term((0, 1))
    with pytest.raises(InputError, match="use hdmr"):
        _ = empr(A).sobol_indices


def test_amino_acids_have_the_errors_of_an_independent_implementation(real_data):
    X = read_array(real_data / "arrays/amino.mat").values
    kinds = ("constant", "averaged", "rmad", "optimized")
    errors = [100 * empr(X, supports=kind).relative_error for kind in kinds]
    close(errors, [30.4, 21.5, 25.5, 1.7], 0.05)


@pytest.mark.parametrize("offset", [0, 100, 1e7])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_sobol_indices_are_not_biased_by_gaps_at_any_offset(offset, order):
    random, shapes = np.random.default_rng(0), [(30, 1, 1), (25, 20), (30, 25, 20)]
    X = sum(random.normal(size=shape) for shape in shapes) + offset
    whole, parts = (
        hdmr(x, order=order) for x in (X, np.where(random.random(X.shape) < 0.5, np.nan, X))
    )
    close(list(parts.sobol_indices.values()), list(whole.sobol_indices.values()), 0.025)
    close(sum(parts.shares.values()) + parts.remaining_share, 1)


@pytest.mark.parametrize("decompose", [empr, rmad])
@pytest.mark.parametrize("where", [1, np.s_[..., :1], np.s_[:, :, :]])
def test_a_slab_takes_only_slices(decompose, where):
    with pytest.raises(InputError, match="up to 2 slices"):
        decompose(A).slab(where)
