"""An array's shares of variance, beside each method's error against its size."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from fewparts.report._style import COLOURS, LITERAL, MARKERS, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: For each method, its stored values and relative errors. The first is the baseline.
ErrorCurves = Mapping[str, Sequence[tuple[int, float]]]
_ROUNDING = 1e-9
_MOST_LETTERS = 120


def draw_decomposition(title: str, shares: Mapping[str, float], errors: ErrorCurves) -> "Figure":
    """Shares and errors run from 0 to 1."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.4), layout="constrained")
    figure.suptitle(shortened(title, _MOST_LETTERS), fontsize="medium", **LITERAL)
    left, right = figure.subplots(1, 2, width_ratios=(2, 3))
    _draw_shares(left, shares)
    _draw_errors(right, errors)
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_shares(axes: "Axes", shares: Mapping[str, float]) -> None:
    bars = axes.barh(list(shares), [100 * share for share in shares.values()], color=COLOURS[1])
    axes.bar_label(bars, fmt="%.1f", padding=3, fontsize="small")
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set_xlim(left=0)
    axes.set_xlabel("Share of the variance, %")


def _draw_errors(axes: "Axes", errors: ErrorCurves) -> None:
    from matplotlib.ticker import FormatStrFormatter, LogLocator

    looks = zip((*COLOURS, "#777777"), f"{MARKERS}*", strict=True)
    for (name, points), (colour, marker) in zip(errors.items(), looks, strict=False):
        sizes, heights = [size for size, _ in points], [100 * error for _, error in points]
        (line,) = axes.plot(sizes, heights, color=colour, marker=marker, ms=4.5, lw=1.2, label=name)
        if len(axes.lines) == 1:  # wide, or a method that matches it would hide it
            line.set(linewidth=4, markersize=7, alpha=0.45)
    axes.set_xscale("log")
    found = [error for points in errors.values() for _, error in points]
    if min(found) > _ROUNDING and max(found) > 10 * min(found):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.tick_params(axis="y", which="minor", labelleft=False)
    else:
        axes.set_ylim(0, max(105 * max(found), 1e-6))
    axes.set(xlabel="Stored values", ylabel="Relative error, %")
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
