"""The parts of the default codec, against mathematics and other implementations."""

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import fft, ndimage
from threadpoolctl import threadpool_limits

from fewparts import compress
from fewparts.multiway.compression._analysis import analysis
from fewparts.multiway.compression._format import axes
from fewparts.multiway.compression._format.levels import Levels
from fewparts.multiway.compression._format.stream import Reader, Writer
from fewparts.multiway.compression._format.transformed import Basis, Plan, synthesis


@st.composite
def plans(draw):
    shape = draw(
        st.lists(st.sampled_from([2, 5, 6, 7, 13, 40, 129, 300]), min_size=1, max_size=4).filter(
            lambda x: np.prod(x) < 60_000
        )
    )
    kinds = st.sampled_from([Basis.PLAIN, Basis.WAVELETS, Basis.PYRAMID, Basis.COSINES])
    return Plan(tuple(draw(kinds) for _ in shape), tuple(shape))


@pytest.mark.parametrize("length", [6, 9, 64, 101])
def test_the_wavelet_is_cdf_9_7_with_mirrored_ends(length):
    x = np.random.default_rng(0).normal(size=length)
    _, high = pywt.dwt(x, "bior4.4", mode="reflect")
    ours = axes.to_wavelets(x.copy(), [0])[(length + 1) // 2 :]
    assert_allclose(ours, -high[2 : 2 + length // 2], atol=1e-9)


def test_cosines_are_scipys_and_lapped_ones_are_orthogonal():
    assert_allclose(axes.cosines(37), fft.dct(np.eye(37), norm="ortho", axis=0), atol=1e-14)
    X = np.random.default_rng(0).normal(size=(3, 160, 2))
    assert_allclose(np.linalg.norm(axes.to_lapped(X, 16)), np.linalg.norm(X))
    assert_allclose(axes.from_lapped(axes.to_lapped(X[:, :150], 16), (3, 150, 2)), X[:, :150])


@given(plans())
def test_synthesis_undoes_analysis(plan):
    X = np.random.default_rng(0).normal(size=plan.core)
    assert_allclose(synthesis(analysis(X, plan), plan, {}), X, atol=1e-12)


@given(plans(), st.integers(1, 4), st.sampled_from([0.2, 3, 2.0**45]), st.booleans())
def test_levels_come_back_and_lie_near_their_coefficients(plan, n_streams, size, on_trellis):
    random, shape = np.random.default_rng(0), plan.coded_shape
    values = random.laplace(0, size, shape) * (random.random(shape) < 0.7)
    values = values if on_trellis else np.rint(values)
    levels, writer = Levels.of(values, 1, plan.kinship, n_streams, on_trellis=on_trellis), Writer()
    levels.write(writer)
    read = Levels.read(
        Reader(writer.finish()), shape, np.float64, plan.kinship, on_trellis=on_trellis
    )
    assert_array_equal(read.values, levels.values)
    assert np.abs(levels.values - values).max() <= 1.5 * on_trellis


def test_the_trellis_beats_any_scalar_quantiser():
    """That stays 0.25 bits above the Gaussian's rate-distortion function."""
    values, plan = np.random.default_rng(0).normal(0, 4, (400, 500)), Plan.plain((400, 500))
    levels = Levels.of(values, 1, plan.kinship, 1, on_trellis=True)
    least = np.log2(4 / np.std(levels.values - values))
    assert 0 < 8 * len(levels.streams[0]) / values.size - least < 0.15


def test_the_file_does_not_depend_on_the_number_of_threads():
    X = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(60, 100, 110)), 1)
    with threadpool_limits(1):
        alone = compress(X, error=0.02).to_bytes()
    with threadpool_limits(3):
        assert compress(X, error=0.02).to_bytes() == alone
