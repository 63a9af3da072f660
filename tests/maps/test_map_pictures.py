import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fewparts import InputError, PCAMap, align
from fewparts.report import draw_eigenimages, draw_loadings, draw_map

WAVES = np.arange(1100, 1160, 2)


@pytest.fixture(scope="module")
def model():
    return PCAMap(2).fit(np.random.default_rng(0).normal(size=(20, 30)))


def boxes(figure):
    figure.draw_without_rendering()
    return {text.get_text(): text.get_window_extent() for text in figure.axes[0].texts}


@pytest.mark.parametrize("name", ["{}", "{} nm", "X{}", "band_{}nm"])
def test_wavelengths_make_a_curve(name, model):
    (ax,) = draw_loadings(model, [name.format(w) for w in WAVES], component=0).axes
    assert_array_equal(ax.lines[0].get_xydata().T, [WAVES, model.loadings_[0]])


def test_counted_features_get_bars(model):
    (ax,) = draw_loadings(model, [f"gene{k + 1}" for k in range(30)], component=0).axes
    assert len(ax.patches) == 20


def test_a_missing_name_is_no_group():
    assert list(boxes(draw_map(np.eye(4), pd.Series(["a", None, "a", np.nan])))) == ["a"]


def test_the_arrows_take_the_empty_corner():
    points = np.array([[0, 0], [10, 0], [0, 10], [5, 5]])
    figure = draw_map(points, alignment=align(points, points))
    assert (figure.axes[0].transAxes.inverted().transform(boxes(figure)["PC1"].min) > 0.5).all()


def test_a_label_keeps_off_the_name_of_a_new_sample():
    points = np.array([[-9, -9], [0, 0], [9, 9]])
    found = boxes(draw_map(points, ["", "A", ""], new=[[-0.8, -0.4]], new_names=["patient 12"]))
    assert not found["A"].overlaps(found["patient 12"])


@pytest.mark.parametrize(
    "draw",
    [
        lambda model: draw_map(np.full((3, 2), np.nan)),
        lambda model: draw_loadings(model, ["a"]),
        lambda model: draw_loadings(model, component=2),
        lambda model: draw_eigenimages(model, (5, 5)),
    ],
)
def test_arguments_that_do_not_fit_are_refused(draw, model):
    with pytest.raises(InputError):
        draw(model)


def test_labels_stay_apart_at_the_resolution_of_print():
    random, groups = np.random.default_rng(5), np.arange(740) % 37
    points = random.normal(size=(37, 2))[groups] + 0.15 * random.normal(size=(740, 2))
    figure = draw_map(points, [f"Population {k}" for k in groups])
    for dpi in (150, 300):
        figure.set_dpi(dpi)
        figure.draw_without_rendering()
        texts = [text for text in figure.axes[0].texts if text.get_text()]
        found = [text.get_bbox_patch().get_window_extent() for text in texts]
        assert [box.count_overlaps(found) for box in found] == [1] * 37
