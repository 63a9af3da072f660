"""Telling many groups apart on a map: by colour, by mark, and by labels that do not collide."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fewparts.report._style import COLOURS, LITERAL, MARKERS, told_apart

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

# With Tol's wine and indigo, and a grey in place of black.
_COLOURS = (*COLOURS[1:], "#882255", "#332288", "#555555")
MOST_LABELS, _MOST_LETTERS = 80, 26
_PADDING = 0.3  # of a label's box, in font sizes


class Look(NamedTuple):
    colour: str
    marker: str
    is_new: bool = False  # its label is white, and never covers it


def choose_looks(centres: np.ndarray) -> list[Look]:
    """Groups that share a colour or a mark lie as far apart as they can. The first choose first."""
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    closeness = 1 / (distances + 1e-3 * distances.max() + 1e-150) ** 2

    def assign(n_kinds: int, also: np.ndarray) -> np.ndarray:
        kinds = np.zeros(len(centres), int)
        for i in range(1, len(centres)):
            clashes = closeness[i, :i] * (1 + 100 * (also[:i] == also[i]))
            kinds[i] = np.bincount(kinds[:i], clashes, n_kinds).argmin()
        return kinds

    colours = assign(len(_COLOURS), np.arange(len(centres)))
    markers = assign(len(MARKERS), colours)
    return [Look(_COLOURS[c], MARKERS[m]) for c, m in zip(colours, markers, strict=True)]


def label_centres(
    ax: "Axes",
    names: Sequence[str],
    centres: np.ndarray,
    looks: Sequence[Look],
    points: np.ndarray,
    texts: Sequence["Text"],
) -> None:
    """A short label sits on its centre if there is room. Others go beside it, with a line.

    They keep clear of `texts`, and hide as few `points` as they can.
    """
    from matplotlib.colors import to_rgb

    figure = ax.get_figure(root=True)
    assert figure is not None
    size = 10 if len(names) <= 12 else 8.5 if max(map(len, names)) <= 4 else 7.5
    labels = []
    shown = told_apart(names[:MOST_LABELS], _MOST_LETTERS)
    for name, centre, (colour, _, is_new) in zip(shown, centres, looks, strict=False):
        label = ax.annotate(
            name,
            centre,
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            color="white"
            if np.dot(to_rgb(colour), [0.3, 0.59, 0.11]) < 0.56 and not is_new
            else "black",
            fontsize=size,
            fontweight="normal" if is_new else "bold",
            bbox={
                "boxstyle": f"round,pad={_PADDING},rounding_size=0.7",
                "fc": "white" if is_new else colour,
                "ec": colour if is_new else "white",
            },
            zorder=6,
            **LITERAL,
        )
        label.set_in_layout(False)
        labels.append(label)
    for _ in range(2):  # equal scales change the ticks, and those the layout
        figure.draw_without_rendering()
    in_points = 72 / figure.dpi
    halves = np.array([label.get_window_extent().size for label in labels]) * in_points / 2
    halves[:, 0] = np.maximum(halves[:, 0], [_printed_width(label) / 2 for label in labels])
    anchors, marks = (ax.transData.transform(each) * in_points for each in (centres, points))
    frame = ax.get_window_extent().get_points() * in_points
    taken = np.array([text.get_window_extent() for text in texts]).reshape(-1, 2, 2) * in_points
    halves += _PADDING * size + 1
    # A long label would hide its group, and blur its centre.
    may_cover = (halves[:, 0] < 2.2 * halves[:, 1]) & [not x.is_new for x in looks[: len(labels)]]
    offsets = _free_places(anchors[: len(labels)], halves, may_cover, marks, frame, taken)
    for label, offset, centre, look in zip(labels, offsets, centres, looks, strict=False):
        if offset.any():
            label.set_position(tuple(offset))
            line = {"arrowstyle": "-", "lw": 0.7, "color": "#222222", "shrinkA": 0, "shrinkB": 0}
            ax.annotate(
                "", centre, tuple(offset), textcoords="offset points", arrowprops=line, zorder=4
            )
        if offset.any() and look.marker != "*":
            (mark,) = ax.plot(*centre, scalex=False, scaley=False)  # the labels rely on the scale
            mark.set(
                marker=look.marker,
                ms=9,
                mfc="white" if look.is_new else look.colour,
                mec=look.colour if look.is_new else "black",
                mew=0.9,
                zorder=5,
            )


def _printed_width(label: "Text") -> float:
    """In points. Letters snap to pixels, so a saved picture's may be wider than the screen's."""
    from matplotlib.textpath import text_to_path

    font = label.get_fontproperties()
    return 1.04 * text_to_path.get_text_width_height_descent(label.get_text(), font, False)[0]


def _free_places(
    anchors: np.ndarray,
    halves: np.ndarray,
    may_cover: np.ndarray,
    marks: np.ndarray,
    frame: np.ndarray,
    taken: np.ndarray,
) -> np.ndarray:
    """For boxes of these half sides, the offsets from their anchors that hide least, in points."""
    steps = np.arange(1200)
    spiral = 4.5 * np.sqrt(steps) * np.exp(2.39996j * steps)  # even, like a sunflower's seeds
    tries = np.column_stack([spiral.real, spiral.imag])
    marks = marks[:: len(marks) // 1000 + 1]
    offsets = np.zeros_like(anchors)
    for i, (anchor, half) in enumerate(zip(anchors, halves, strict=True)):
        places = anchor + tries
        on_centres = _overlaps(places, half, anchors, 5)
        on_centres[0, i] = not may_cover[i]
        costs = 1e4 * _overlaps(places, half, anchors[:i] + offsets[:i], halves[:i]).sum(axis=1)
        costs += 1e4 * ((places - half < frame[0]) | (places + half > frame[1])).any(axis=1)
        costs += 1e4 * _overlaps(places, half, taken.mean(1), np.ptp(taken, 1) / 2 + 2).sum(axis=1)
        costs += 150 * on_centres.sum(axis=1)
        costs += np.linalg.norm(np.maximum(np.abs(tries) - half, 0), axis=1) + 0.1 * np.abs(spiral)
        costs[1:] += 5 * np.sqrt(_overlaps(places[1:], half, marks, 1).sum(axis=1))
        offsets[i] = tries[costs.argmin()]
    return offsets


def _overlaps(
    places: np.ndarray, half: np.ndarray, others: np.ndarray, halves: np.ndarray | float
) -> np.ndarray:
    reach = np.broadcast_to(half + halves, others.shape)
    across, up = (np.abs(places[:, None, k] - others[:, k]) < reach[:, k] for k in (0, 1))
    return across & up
