"""Views against SciPy and geometry, and the recognition of shapes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage, signal, stats
from sklearn.datasets import load_breast_cancer, load_digits, load_sample_image

from fewparts import InputError
from fewparts.preprocessing import View, are_counts, recognised_shape

RANDOM = np.random.default_rng(0)
WALKS = RANDOM.normal(size=(40, 120)).cumsum(axis=1)


def seen(name, X, shape="table"):
    return View.learn(name, X, shape).apply(X)


@pytest.mark.parametrize(("step", "order"), [("slope", 1), ("curvature", 2)])
def test_derivatives_are_savitzky_and_golays(step, order):
    assert_allclose(seen(f"{step}:9", WALKS), signal.savgol_filter(WALKS, 9, 2, order), atol=1e-11)


def test_a_flat_stretch_is_set_aside_and_not_magnified():
    X = np.where(np.arange(120) < 30, 0.1, WALKS)
    assert np.abs(View.learn("snv curvature:7 standard", X, "spectrum").apply(WALKS)).max() < 1e3


def test_snv_is_each_rows_standard_score():
    assert_allclose(seen("snv", WALKS) * np.sqrt(120), stats.zscore(WALKS, axis=1))


def test_logarithms_ignore_the_unit_and_take_negative_values_for_zero():
    counts = RANDOM.lognormal(size=(20, 30))
    assert_allclose(seen("clr", counts), seen("clr", 1e6 * counts))
    assert_allclose(seen("clr", counts).sum(axis=1), 0, atol=1e-12)
    counts[0, 0] = -3
    assert are_counts(counts)
    assert not are_counts(WALKS)
    assert seen("log", counts)[0, 0] == 0


@pytest.mark.parametrize("direction", range(12))
def test_a_ramp_has_edges_of_its_own_direction(direction):
    lines, columns = np.mgrid[:40, :40]
    angle = direction * np.pi / 6
    ramp = (np.sin(angle) * lines + np.cos(angle) * columns).reshape(1, -1)
    middle = seen("gradients:5", ramp, (40, 40)).reshape(5, 12, 5)[2, :, 2]
    assert_allclose(middle / middle.max(), np.eye(12)[direction], atol=1e-3)


def test_an_upright_figure_forgets_its_place_size_and_slant():
    figure = np.zeros((48, 48))
    figure[14:34, 16:20] = figure[14:18, 16:32] = figure[24:27, 16:28] = 1
    figure = ndimage.gaussian_filter(figure, 1)
    moved = ndimage.affine_transform(figure, [[1.25, 0], [0.3, 1.25]], (-3, -17), order=1)
    X = np.array([figure.ravel(), moved.ravel()])
    gaps = [
        np.linalg.norm(np.subtract(*(F := seen(name, X, (48, 48))))) / np.linalg.norm(F)
        for name in ("upright:5", "gradients:5")
    ]
    assert gaps[0] < gaps[1] / 4


@pytest.mark.parametrize("name", ["gradients:3", "upright:3"])
def test_amounts_are_shared_among_pixels_without_loss(name):
    X = RANDOM.random((6, 7 * 9 * 3))
    view = View.learn(name, X, (7, 9, 3))
    shares = view.to_inputs(np.ones(108), X)
    assert shares.shape == (189,)
    assert shares.sum() == pytest.approx(108)


def test_shapes_are_recognised():
    photograph = load_sample_image("china.jpg").astype(float)
    patches = np.array(
        [photograph[a : a + 24 : 2, b : b + 40 : 2] for a, b in RANDOM.integers(0, 400, (80, 2))]
    )
    noise = RANDOM.normal(size=(30, 144))
    assert recognised_shape(load_digits().data) == (8, 8)
    assert recognised_shape(patches.reshape(80, -1)) == (12, 20, 3)
    assert recognised_shape(patches[..., 0].reshape(80, -1)) == (12, 20)
    assert (
        recognised_shape(WALKS)
        == recognised_shape(np.sin(np.arange(144) / 9) * 30 + noise)
        == "spectrum"
    )
    for table in (
        noise,
        noise + 9 * noise[:, :1],
        noise + np.arange(144),
        load_breast_cancer().data,
    ):
        assert recognised_shape(table) == "table"


@pytest.mark.parametrize("shape", [(10, 10), (120,), (-10, -12), (12.0, 10), "image", None, 120])
def test_a_wrong_shape_gets_one_sentence(shape):
    with pytest.raises(InputError, match=r"^shape[^\n]*\.$"):
        recognised_shape(WALKS, shape)
