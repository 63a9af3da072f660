"""Samples on a plane, in the manner of Novembre et al. 2008."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.report._groups import Look, choose_looks, label_centres
from fewparts.report._style import (
    COLOURS,
    LITERAL,
    canvas,
    shortened,
    told_apart,
    without_glyph_warnings,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    from fewparts.maps import Alignment

_MOST_GROUPS = 200  # the smaller ones beyond are grey
_MOST_IN_TITLE = 76  # letters
_COMPASS = 46  # from its centre to its edge, in points
_MOST_NAMED = 12  # new samples
_MOST_VECTOR_MARKS = 20_000
_NINETY_FIVE = np.sqrt(-2 * np.log(0.05))  # standard deviations, in two dimensions


@without_glyph_warnings()
def draw_map(
    scores: Any,
    color: Any = None,
    *,
    alignment: "Alignment | None" = None,
    axis_names: Sequence[str] | None = None,
    color_name: str = "",
    title: str = "",
    ellipses: bool = False,
    new: Any = None,
    new_names: Sequence[str] = (),
    ax: "Axes | None" = None,
) -> "Figure":
    """A mark for each sample, and a label at the median of each group.

    Parameters
    ----------
    scores
        The first two columns are drawn.
    color
        For each sample, a group (an empty text is none), or a float for a scale of colours.
    alignment
        Turns the map, and draws the components as arrows.
    ellipses
        Outline where 95% of each group would lie, if it were Gaussian.
    new, new_names
        Scores of projected samples, drawn on top; a few get their names.
    ax
        Where to draw, in place of a new figure.
    """
    points = _placed(scores, alignment)
    added = None if new is None else _placed(new, alignment)
    color = np.full(len(points), "") if color is None else _as_colours(color)
    if color.shape != (len(points),):
        raise InputError(f"color needs one value for each of the {len(points)} samples.")
    is_drawn = np.isfinite(points).all(axis=1)
    if not is_drawn.any():
        raise InputError("No sample has a place on the map.")
    points, color = points[is_drawn], color[is_drawn]
    width, height = np.ptp(points, axis=0)
    figure, ax = canvas(ax, 8, np.clip(7.2 * height / (width or height or 1) + 0.8, 4.5, 7.5))
    style = {
        "s": float(np.clip(900 / np.sqrt(len(points)), 3, 45)) * 0.7,
        "alpha": 0.8 if new is None else 0.35,
        "linewidths": 0,
        "rasterized": len(points) > _MOST_VECTOR_MARKS,
    }
    _frame(ax, alignment, axis_names, title, is_flat=min(width, height) < 0.1 * max(width, height))
    shown = points if added is None else np.vstack([points, added[np.isfinite(added).all(axis=1)]])
    texts = [] if added is None else _draw_new(ax, added, new_names, style["s"])
    if color.dtype.kind == "f":
        groups = None
        _draw_scale(ax, points, color, color_name, style)
    else:
        groups = _draw_groups(ax, points, color.astype(str), ellipses, style)
    if alignment:
        texts += _draw_compass(ax, alignment.rotation, shown)
    if groups:
        label_centres(ax, *groups, shown, texts)
    return figure


def _as_colours(color: Any) -> np.ndarray:
    """Among names, None and NaN are no group."""
    values = np.asarray(color)
    if values.dtype != object or values.ndim != 1:
        return values
    import pandas as pd

    return np.where(pd.isna(values), "", values)


def _placed(scores: Any, alignment: "Alignment | None") -> np.ndarray:
    scores = np.asarray(scores, float)
    if scores.ndim != 2 or scores.shape[1] < 2:
        raise InputError("A map needs two components.")
    return alignment.transform(scores) if alignment else scores[:, :2]


def _frame(
    ax: "Axes",
    alignment: "Alignment | None",
    names: Sequence[str] | None,
    title: str,
    is_flat: bool,
) -> None:
    is_globe = bool(alignment and alignment.geographic)
    default = ("x", "y") if alignment else ("PC1", "PC2")
    default = ("Predicted longitude", "Predicted latitude") if is_globe else default
    across, up = names or default
    ax.set_xlabel(across, **LITERAL)
    ax.set_ylabel(up, **LITERAL)
    ax.set_title(shortened(title, _MOST_IN_TITLE), fontsize="medium", loc="left", **LITERAL)
    ax.margins(0.07)
    if not is_flat:
        ax.set_aspect("equal", adjustable="datalim")
    if is_globe:
        ax.xaxis.set_major_formatter(lambda x, _: _degrees((x + 180) % 360 - 180, "EW"))
        ax.yaxis.set_major_formatter(lambda y, _: _degrees(y, "NS") if abs(y) <= 90 else "")


def _draw_compass(ax: "Axes", directions: np.ndarray, points: np.ndarray) -> list["Text"]:
    """The components as arrows, in the corner that has the fewest samples."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()
    inset = _COMPASS * figure.dpi / 72 / np.array(ax.bbox.size)
    corners = np.abs([[0, 0], [1, 0], [0, 1], [1, 1]] - inset)
    places = ax.transLimits.transform(points)
    n_covered = (np.abs(places - corners[:, None]) < inset).all(axis=2).sum(axis=1)
    return [
        ax.annotate(
            f"PC{k + 1}",
            corners[n_covered.argmin()],
            tuple(33 * direction),
            xycoords="axes fraction",
            textcoords="offset points",
            arrowprops={"arrowstyle": "<-", "color": "#666666", "shrinkA": 0, "shrinkB": 0},
            color="#666666",
            fontsize=8,
            ha="center",
            va="center",
        )
        for k, direction in enumerate(directions)
    ]


def _degrees(value: float, letters: str) -> str:
    return f"{abs(value):.6g}°" + (letters[int(value < 0)] if value % 180 else "")


def _draw_scale(
    ax: "Axes", points: np.ndarray, values: np.ndarray, name: str, style: dict[str, Any]
) -> None:
    (x, y), is_unknown = points.T, np.isnan(values)
    ax.scatter(x[is_unknown], y[is_unknown], facecolors="none", edgecolors="#888888", s=style["s"])
    marks = ax.scatter(x, y, c=values, cmap="viridis", **style)
    ax.figure.colorbar(marks, ax=ax, shrink=0.6).set_label(name, **LITERAL)


def _draw_groups(
    ax: "Axes",
    points: np.ndarray,
    groups: np.ndarray,
    ellipses: bool,
    style: dict[str, Any],
) -> tuple[list[str], np.ndarray, list[Look]] | None:
    """Returns the groups' names, centres and looks, the largest first."""
    names, sizes = np.unique(groups[groups != ""], return_counts=True)
    names = names[np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]]
    others = points[~np.isin(groups, names)]
    ax.scatter(*others.T, color="#BBBBBB" if len(names) else COLOURS[1], **style)
    if not len(names):
        return None
    members = [points[groups == name] for name in names]
    centres = np.array([np.median(own, axis=0) for own in members])
    looks = choose_looks(centres)
    for own, look in zip(members, looks, strict=True):
        ax.scatter(*own.T, color=look.colour, marker=look.marker, **style)
        if ellipses and len(own) > 2:
            _draw_ellipse(ax, own, look)
    return names.tolist(), centres, looks


def _draw_ellipse(ax: "Axes", points: np.ndarray, look: Look) -> None:
    variances, directions = np.linalg.eigh(np.cov(points.T))
    turn = np.linspace(0, 2 * np.pi, 121)
    circle = _NINETY_FIVE * np.column_stack([np.cos(turn), np.sin(turn)])
    outline = points.mean(axis=0) + circle * np.sqrt(np.maximum(variances, 0)) @ directions.T
    ax.fill(*outline.T, fc=(look.colour, 0.07), ec=look.colour, lw=0.9, zorder=0.5)


def _draw_new(ax: "Axes", points: np.ndarray, names: Sequence[str], size: float) -> list["Text"]:
    is_few = len(points) <= _MOST_NAMED
    marks = ax.scatter(
        points[:, 0],
        points[:, 1],
        s=170 if is_few else 0.6 * size,
        marker="*" if is_few else "x",
        color="black",
        linewidths=0.5,
        zorder=7 if is_few else 3,
        rasterized=len(points) > _MOST_VECTOR_MARKS,
    )
    ax.legend(
        [marks],
        ["projected"],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        frameon=False,
        borderpad=0,
        borderaxespad=0.3,
        handletextpad=0.1,
    )
    style = {"textcoords": "offset points", "fontsize": 8, "zorder": 7, **LITERAL}
    return [
        ax.annotate(name, point, (7, 5), **style)
        for name, point in zip(told_apart(names if is_few else (), 24), points, strict=False)
        if np.isfinite(point).all()
    ]
