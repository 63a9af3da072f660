"""The guarantees of `compress`, checked in exact arithmetic and on real files."""

import dataclasses
import re
from fractions import Fraction

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

from fewparts import InputError, compress, save
from fewparts.multiway import _tiling
from fewparts.multiway._powers import times_power
from fewparts.multiway.compression import METHODS
from fewparts.multiway.compression._format.products import ProductModel

DTYPES = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", ">f4", ">i2"]
SHAPES = [(1,), (700,), (1, 1, 5), (23, 31), (2, 300), (9, 1, 12, 7), (3, 4, 3, 2, 3, 4)]


def smooth(shape, random):
    grids = np.meshgrid(*(np.linspace(0, 1, side) for side in shape), indexing="ij")
    return np.sin(sum(random.uniform(1, 6) * grid for grid in grids))


PATTERNS = {  # from -1 to 1
    "noise": lambda shape, random: random.uniform(-1, 1, shape),
    "smooth": smooth,
    "extremes": lambda shape, random: np.sign(smooth(shape, random)),
    "spikes": lambda shape, random: 1.0 * (random.uniform(size=shape) < 0.02),
    "constant": lambda shape, random: np.full(shape, random.choice([-1, 0, 0.3, 1])),
    "offset": lambda shape, random: 1 - 1e-9 * (1 + smooth(shape, random)),
}


@st.composite
def arrays(draw):
    random, dtype = (
        np.random.default_rng(draw(st.integers(0, 2**32))),
        draw(st.sampled_from(DTYPES)),
    )
    dtype, shape = np.dtype(dtype), draw(st.sampled_from(SHAPES))
    values = PATTERNS[draw(st.sampled_from(list(PATTERNS)))](shape, random)
    if dtype.kind == "b":
        return values > 0
    if dtype.kind == "f":
        info = np.finfo(dtype)
        values *= draw(st.sampled_from([1, float(info.max), 50 * float(info.smallest_subnormal)]))
        values[random.uniform(size=shape) < draw(st.sampled_from([0, 0, 0.1, 1]))] = np.nan
        return values.astype(dtype)
    info = np.iinfo(dtype)
    low, high = draw(st.sampled_from([(info.min, info.max), (0, 9), (info.max - 99, info.max)]))
    whole = [low + round(Fraction(value + 1) / 2 * (high - low)) for value in values.ravel()]
    return np.array(whole, dtype).reshape(shape)


def exact_errors(X, restored):
    """The squared error over the squared deviations from the mean, and the largest error."""
    seen = X == X
    values, copies = ([Fraction(x) for x in each[seen].tolist()] for each in (X, restored))
    errors = [abs(value - copy) for value, copy in zip(values, copies, strict=True)]
    if not any(errors):
        return 0, 0
    scatter = sum(x * x for x in values) - sum(values) ** 2 / len(values)
    return sum(x * x for x in errors) / scatter, max(errors)


def restored_soundly(X, result):
    """The centred error, squared, after checking what must come back unchanged."""
    restored = result.to_array()
    assert (restored.shape, restored.dtype) == (X.shape, X.dtype.newbyteorder("="))
    assert_array_equal(np.isnan(restored), np.isnan(X))
    error = exact_errors(X, restored)[0]
    assert_allclose(result.centred_error**2, float(error), rtol=1e-6)
    return error


def relative_error(X, result):
    return np.sqrt(np.nansum((X - result.to_array().astype(float)) ** 2) / np.nansum(X**2.0))


@given(arrays(), st.sampled_from([0, 1e-300, 1e-12, 1e-7, 1e-3, 0.05, 0.9]))
def test_the_error_is_guaranteed(X, error):
    assert restored_soundly(X, compress(X, error=error)) <= Fraction(error) ** 2


@given(
    arrays(), st.sampled_from([0, 1e-9, 1e-4, 0.013, 0.3, 2]), st.sampled_from([None, 1e-3, 0.2])
)
def test_the_bound_on_every_entry_is_guaranteed_alone_or_with_the_error(X, share, error):
    seen = X[X == X].astype(float)
    bound = min(share * float(np.ptp(seen / 2)), 1e308) if seen.size else share
    result = compress(X, max_error=bound, error=error)
    squared = restored_soundly(X, result)
    assert exact_errors(X, result.to_array())[1] <= Fraction(bound)
    assert error is None or squared <= Fraction(error) ** 2


@pytest.mark.parametrize("bound", [0.5, 1, 2.9])
def test_the_bound_holds_beside_a_fill_value_inside_the_range(bound):
    X = np.random.default_rng(0).integers(-9, 9, (60, 70)).astype(np.float32)
    X[X == 0] = np.nan
    restored = compress(
        X, max_error=bound, attributes={"stored_dtype": "int16", "stored_fill": 0}
    ).to_array()
    assert np.nanmax(np.abs(restored - X)) <= bound
    assert not (restored == 0).any()


def test_a_bound_costs_little_more_than_its_entropy_on_noise():
    X = np.random.default_rng(0).normal(size=(300, 300))
    entropy = X.size * np.log2(np.sqrt(2 * np.pi * np.e) / 0.1) / 8
    assert 0.98 * entropy < compress(X, max_error=0.05).n_bytes < 1.08 * entropy


def test_kelvins_and_degrees_give_the_same_file():
    random = np.random.default_rng(0)
    celsius = 9 * smooth((30, 40, 50), random) + random.normal(0, 0.5, (30, 40, 50))
    cold, warm = (compress(celsius + offset, error=0.03) for offset in (0, 273.15))
    assert_allclose(warm.n_bytes, cold.n_bytes, rtol=0.005)
    assert_allclose(warm.to_array() - 273.15, cold.to_array(), atol=1.5)
    assert 0.0297 < warm.centred_error <= 0.03


@given(arrays(), st.sampled_from([1e-5, 0.02, 0.4]), st.sampled_from(METHODS[1:]))
def test_the_error_is_guaranteed_by_the_plain_methods(X, error, method):
    result = compress(X, error=error, method=method)
    assert restored_soundly(X, result) <= Fraction(error) ** 2


@pytest.mark.parametrize("method", METHODS)
def test_the_ratio_is_guaranteed_on_the_file(method, tmp_path):
    random = np.random.default_rng(0)
    X = 2 + smooth((20, 24, 16), random) + 0.01 * random.normal(size=(20, 24, 16))
    X[3, 4] = np.nan
    errors = []
    for ratio in (12, 70):
        result = compress(X, ratio=ratio, method=method)
        save(result, tmp_path / "a")
        assert result.n_bytes - 50 <= (tmp_path / "a").stat().st_size <= result.n_bytes
        assert result.n_bytes * ratio <= X.nbytes
        errors.append(relative_error(X, result))
    assert errors[0] < min(errors[1], 0.15)


def test_an_unreachable_ratio_names_the_highest_that_is_reachable():
    X = np.random.default_rng(0).normal(size=(40, 50))
    with pytest.raises(InputError, match="cannot be reached") as caught:
        compress(X, ratio=1000)
    highest = float(re.search(r"at most ([\d.]+)\.$", str(caught.value))[1])
    assert compress(X, ratio=highest).ratio >= highest
    with pytest.raises(InputError, match="cannot be reached"):
        compress(X, ratio=highest + 0.01)


def test_the_budget_is_used_and_the_other_errors_are_true():
    X = (100 + 20 * np.random.default_rng(0).normal(size=(60, 70))).astype(np.float32)
    result = compress(X, error=0.02)
    difference = X.astype(float) - result.to_array()
    assert 0.0198 < result.centred_error <= 0.02
    assert result.max_error == np.abs(difference).max()
    assert_allclose(result.centred_error, np.sqrt(np.mean(difference**2)) / X.std(dtype=float))
    assert 10 <= compress(X, ratio=10).ratio < 10.1


def test_noise_costs_little_more_than_its_rate_distortion_bound():
    X = np.random.default_rng(0).normal(size=(300, 300))
    bound = X.size * np.log2(1 / 0.05) / 8
    assert bound < compress(X, error=0.05).n_bytes < 1.05 * bound


@pytest.mark.parametrize(("shape", "rank"), [((300, 400), 20), ((4000, 12), 3), ((400, 500), 70)])
@pytest.mark.parametrize("error", [0.1, 1e-4])
def test_a_matrix_of_low_rank_costs_about_what_its_factors_do(shape, rank, error):
    left, right = (np.random.default_rng(n).normal(size=(n, rank)) for n in shape)
    bits = (left.size + right.size) * (np.log2(1 / error) + 0.5)
    assert compress(left @ right.T, error=error).n_bytes < 1.3 * bits / 8 + 700


def test_tones_that_come_and_go_are_stored_in_lapped_cosines():
    time = np.arange(60_000)
    X = sum(np.sin(f * time) * np.sin(f * time / 900) ** 2 for f in (0.3, 0.77, 1.9))
    assert compress(X, error=0.01).n_values < len(X) / 20


def test_integers_without_loss_take_about_the_entropy_of_their_noise():
    random = np.random.default_rng(0)
    X = (3000 * smooth((40, 50, 30), random) + random.normal(0, 3, (40, 50, 30))).astype(np.int16)
    result = compress(X, error=0)
    assert result.is_lossless
    assert_array_equal(result.to_array(), X)
    assert 8 * result.n_bytes / X.size < np.log2(3 * np.sqrt(2 * np.pi * np.e)) + 0.7


def test_low_multilinear_rank_is_stored_as_shared_supports():
    factors = np.random.default_rng(0).normal(size=(3, 40, 3))
    assert compress(np.einsum("ir,jr,kr", *factors), error=1e-9).n_values <= 1.4 * factors.size + 64


def test_gaps_cost_little():
    random = np.random.default_rng(0)
    X = np.einsum("ir,jr,kr", *random.normal(size=(3, 24, 2)))
    holed = X.copy()
    holed[:6, :, :9] = np.nan
    assert compress(holed, error=0.01).n_bytes < 1.5 * compress(X, error=0.01).n_bytes


def test_an_error_too_small_to_gain_by_is_stored_exactly_and_says_so():
    X = np.random.default_rng(0).integers(0, 256, (40, 40), dtype=np.uint8)
    result = compress(X, error=1e-6)
    assert result.is_lossless
    assert re.search("stored exactly.*larger than the array", " ".join(result.notes))
    assert not compress(np.zeros((90, 90)), error=0).notes


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float64])
def test_a_plain_methods_guarantee_survives_another_machines_rounding(dtype, monkeypatch):
    X = (100 + 99 * smooth((40, 50), np.random.default_rng(0))).astype(dtype)
    error = 3e-11 if dtype is np.float64 else 0.005
    result, summed = compress(X, error=error, method="rmad"), ProductModel.to_array
    assert not result.is_lossless

    def summed_badly(model):
        estimate = summed(model)
        return estimate + 1e-13 * np.sign(estimate - X / 256)

    monkeypatch.setattr(ProductModel, "to_array", summed_badly)
    assert exact_errors(X, result.to_array())[0] <= error**2


@pytest.mark.parametrize(
    "goal",
    [{"error": 0.01}, {"error": 0}, {"error": 0.01, "max_error": 0.02}, {"ratio": 15}],
    ids=str,
)
def test_tiles_share_the_budget_and_are_read_one_by_one(goal, monkeypatch, tmp_path):
    monkeypatch.setattr(_tiling, "TILE_VALUES", 2500)
    X = smooth((90, 70, 2), np.random.default_rng(0)) + np.random.default_rng(1).normal(
        size=(70, 2)
    )
    X[:30], X[60:, :35], X[60:, 35:] = 0, np.nan, X[60:, 35:] * 1e-200
    result = compress(X, **goal)
    assert len(result.tiles) == 6
    assert restored_soundly(X, result) <= goal.get("error", 0.01) ** 2
    assert result.ratio >= goal.get("ratio", 0)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        assert compress(file.create_dataset("X", data=X), **goal).to_bytes() == result.to_bytes()
        out = result.to_array(out=file.create_dataset("Y", X.shape, X.dtype))
        assert_array_equal(out[:], result.to_array())


def test_the_result_is_frozen_and_the_input_untouched():
    X = smooth((30, 30), np.random.default_rng(0))
    X.flags.writeable = False
    result = compress(X, error=0.1)
    assert "shape=(30, 30), dtype=float64" in repr(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.max_error = 0


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([1.0], {}, "either error"),
        ([1.0], {"error": 0.1, "ratio": 2}, "either error"),
        ([1.0], {"max_error": 1, "ratio": 2}, "either error"),
        ([1.0], {"max_error": -1}, "max_error must"),
        ([1.0], {"max_error": 1, "method": "rmad"}, "cannot bound"),
        ([1.0], {"error": 3}, "0.03"),
        ([1.0], {"error": np.nan}, "finite"),
        ([1.0], {"ratio": 0.1}, "at least 1"),
        ([1.0], {"ratio": 2}, "keep it as it is"),
        ([1.0], {"error": 0.1, "method": "zip"}, "method must"),
        ([[1, np.inf]], {"error": 0.1}, r"X\[0, 1\] is infinity"),
        ([1j], {"error": 0.1}, "real numbers"),
        ([], {"error": 0.1}, "an entry"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(InputError, match=message):
        compress(X, **options)


def test_fluorescence_with_missing_values(real_data):
    X = loadmat(real_data / "arrays/sugar.mat")["X"]
    result = compress(X, error=0.035)
    assert np.sqrt(np.nanmean((X - result.to_array()) ** 2)) <= 0.035 * np.nanstd(X)
    assert result.ratio > 400


@pytest.mark.parametrize("exponent", [-1074, -1023, -1022, -3, 0, 1022, 1023, 1074])
def test_a_change_of_scale_has_the_bits_of_ldexp(exponent):
    values = np.random.default_rng(0).normal(size=601) * np.logspace(-320, 300, 601)
    with np.errstate(over="ignore"):
        assert times_power(values, exponent).tobytes() == np.ldexp(values, exponent).tobytes()
