"""Curves show their numbers and texts as given, and a failed picture spoils no file."""

import pytest

from fewparts.report import Curves, draw_curves, save_figure

BAD_MATHS = r"$\nothing{$"


def panel(**accuracies):
    return Curves(title=BAD_MATHS, axis=BAD_MATHS, values=[1, 2], accuracies=accuracies)


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF"), ("jpg", b"\xff")],
)
def test_no_text_is_read_as_mathematics(tmp_path, suffix, start):
    save_figure(draw_curves(panel(**{BAD_MATHS: [0.5, 1]})), tmp_path / f"c.{suffix}", dpi=30)
    assert (tmp_path / f"c.{suffix}").read_bytes().startswith(start)


def test_a_method_has_its_percentages_and_one_look_in_every_panel():
    figure = draw_curves(panel(a=[0, 0], b=[0.25, 0.5]), panel(b=[1, 1]))
    (a, b), (b_again,) = (axes.lines for axes in figure.axes)
    assert b.get_ydata().tolist() == [25, 50]
    assert a.get_color() != b.get_color() == b_again.get_color()
    assert figure.canvas.manager is None  # pyplot does not hold it


def test_a_failure_leaves_the_old_picture(tmp_path):
    path, figure = tmp_path / "c.png", draw_curves(panel(a=[0, 1]))
    path.write_bytes(b"old")
    figure.text(0, 0, BAD_MATHS)
    with pytest.raises(ValueError, match="nothing"):
        save_figure(figure, path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_crowded_values_share_a_label():
    crowded = Curves(title="", axis="", values=[1, 19, 20], accuracies={"a": [0, 1, 1]})
    assert draw_curves(crowded).axes[0].get_xticks().tolist() == [1, 19]
