"""What carries an array, what each method's size buys, and what is lost."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.report._pictures import value_range
from fewparts.report._style import COLOURS, LITERAL, MARKERS, canvas, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from fewparts.multiway.products import EMPRDecomposition

_ROUNDING = 1e-9
_ROUNDING_OF_VALUES = 1e-13
_LONGEST_SIDE = 2048


def draw_shares(shares: Mapping[str, float], *, ax: "Axes | None" = None) -> "Figure":
    """A bar for each named share of the variance, from 0 to 1."""
    figure, ax = canvas(ax, 5.2, 0.9 + 0.3 * len(shares))
    bars = ax.barh(range(len(shares)), [100 * share for share in shares.values()], color=COLOURS[1])
    ax.bar_label(bars, fmt="%.1f", padding=3, fontsize="small")
    ax.set_yticks(range(len(shares)), list(shares), **LITERAL)
    ax.invert_yaxis()
    ax.margins(x=0.12)
    ax.set_xlim(left=0)
    ax.set_xlabel("Share of the variance, %")
    return figure


def draw_errors(
    errors: Mapping[str, Sequence[tuple[int, float]]], *, ax: "Axes | None" = None
) -> "Figure":
    """For each method, its stored values and relative errors. The first is the baseline."""
    from matplotlib.ticker import FormatStrFormatter, LogLocator

    found = [error for points in errors.values() for _, error in points]
    if not found:
        raise InputError("There is no error to draw.")
    figure, ax = canvas(ax, 6, 4.4)
    looks = cycle(zip((*COLOURS, "#777777"), f"{MARKERS}*", strict=True))
    for points, (colour, marker) in zip(errors.values(), looks, strict=False):
        sizes, heights = [size for size, _ in points], [100 * error for _, error in points]
        (line,) = ax.plot(sizes, heights, color=colour, marker=marker, ms=4.5, lw=1.2)
        if len(ax.lines) == 1:  # wide, or a method that matches it would hide it
            line.set(linewidth=4, markersize=7, alpha=0.45)
    ax.set_xscale("log")
    if min(found) > _ROUNDING and max(found) > 10 * min(found):
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.tick_params(axis="y", which="minor", labelleft=False)
    else:
        ax.set_ylim(0, max(105 * max(found), 1e-6))
    ax.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    ax.set(xlabel="Stored values", ylabel="Relative error, %")
    ax.grid(alpha=0.25)
    lines = dict(zip(errors, ax.lines, strict=False))
    # Above, as a phone has no room beside.
    legend(ax, lines, loc="lower left", bbox_to_anchor=(0, 1), ncols=4)
    return figure


def draw_component(
    decomposition: "EMPRDecomposition", axes: int | Sequence[int], *, ax: "Axes | None" = None
) -> "Figure":
    """The component of one axis as a curve, or that of two as a picture."""
    axes = tuple(sorted(np.atleast_1d(axes).tolist()))
    values = decomposition.components.get(axes)
    if values is None or len(axes) not in (1, 2):
        raise InputError(f"axes must name one or two of the axes that a component has, not {axes}.")
    figure, ax = canvas(ax, 5.2, 2.8 if len(axes) == 1 else 3.6)
    if len(axes) == 2:
        reach = np.abs(values).max() or 1
        _draw_plane(ax, values, cmap="RdBu_r", vmin=-reach, vmax=reach)
        ax.figure.colorbar(ax.images[-1], ax=ax, shrink=0.8)
        ax.set(xlabel=f"Axis {axes[1]}", ylabel=f"Axis {axes[0]}")
    else:
        ax.axhline(0, color="black", lw=0.6)
        ax.plot(values, color=COLOURS[1], marker="o" if len(values) <= 30 else "")
        ax.set(xlabel=f"Axis {axes[0]}", ylabel="Effect")
    ax.locator_params(axis="x" if len(axes) == 1 else "both", integer=True, nbins=6)
    return figure


def window_of(shape: Sequence[int]) -> tuple[slice, ...]:
    """The part of an array that is drawn: a colour image, or the middle plane of two long axes."""
    is_image = len(shape) == 3 and shape[2] in (3, 4) and min(shape[:2]) >= 16
    kept = np.argsort([-side for side in shape], kind="stable")[:2]
    if len(shape) == 3 and min(shape) >= 32:  # a cube's first two axes are mostly its picture's
        kept = np.arange(2)
    lengths = [min(side, _LONGEST_SIDE) if i in kept else 1 for i, side in enumerate(shape)]
    window = [
        slice((side - n) // 2, (side + n) // 2) for side, n in zip(shape, lengths, strict=True)
    ]
    return (*window[:2], slice(0, 3)) if is_image else tuple(window)


def draw_restored(original: Any, restored: Any, *, ax: "Axes | None" = None) -> "Figure":
    """Two arrays of one shape on one scale, and their difference. `original` may be None.

    Of an array that is no image, the middle plane is drawn.
    """
    if not np.ndim(restored):
        raise InputError("restored must be an array; of a decomposition, pass to_array().")
    if original is not None and np.shape(original) != np.shape(restored):
        raise InputError(f"The shapes {np.shape(original)} and {np.shape(restored)} differ.")
    window = window_of(np.shape(restored))
    planes = {
        name: np.atleast_1d(np.asarray(array)[window].astype(float).squeeze())
        for name, array in (("Original", original), ("Restored", restored))
        if array is not None
    }
    shape = planes["Restored"].shape
    if len(shape) == 1:
        figure, ax = canvas(ax, 8, 3.2)
        looks = zip(planes.items(), ("#999999", COLOURS[1])[-len(planes) :], (3, 1), strict=False)
        legend(ax, {name: ax.plot(y, color=c, lw=lw)[0] for (name, y), c, lw in looks})
        return figure
    low, high = value_range(next(iter(planes.values())))
    n_panels = 2 * len(planes) - 1
    width = 8.6 if n_panels > 1 else 5.2
    ratio = shape[0] / shape[1] if _is_upright(shape) else 0.75
    figure, ax = canvas(ax, width, min(width / n_panels * ratio, 5) + 0.4)
    ax.set_axis_off()
    panels = [
        ax.inset_axes(((i + 0.01) / n_panels, 0, 0.98 / n_panels, 1)) for i in range(n_panels)
    ]
    for panel, (name, plane) in zip(panels, planes.items(), strict=False):
        _draw_plane(panel, np.clip((plane - low) / (high - low or 1), 0, 1), vmin=0, vmax=1)
        panel.set_title(name, size="medium")
    if original is not None:
        change = planes["Restored"] - planes["Original"]
        if change.ndim == 3:  # of the colour that changed most
            change = np.take_along_axis(change, np.abs(change).argmax(2)[..., None], 2)[..., 0]
        reach = value_range(np.abs(np.nan_to_num(change)))[1]
        rounding = _ROUNDING_OF_VALUES * max(abs(low), abs(high))  # which stays white
        _draw_plane(panels[2], change / (max(reach, rounding) or 1), cmap="RdBu_r", vmin=-1, vmax=1)
        panels[2].set_title(f"Difference, up to ±{reach:.3g}", size="medium")
    for panel in panels:
        panel.set(xticks=[], yticks=[])
        panel.spines[:].set_color("#BBBBBB")
    return figure


def _is_upright(shape: Sequence[int]) -> bool:
    """Whether square cells leave the plane wide and high enough to see."""
    return 1 / 2.5 <= shape[0] / shape[1] <= 2.5


def _draw_plane(ax: "Axes", values: np.ndarray, **options: Any) -> None:
    blend = "nearest" if min(values.shape[:2]) < 200 else "auto"
    values = values if values.ndim == 2 else np.nan_to_num(values)
    ax.imshow(
        values,
        aspect="equal" if _is_upright(values.shape) else "auto",
        interpolation=blend,
        **options,
    )
