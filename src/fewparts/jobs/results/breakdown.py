"""The result of decompose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fewparts.core.text import Table, percent, printable
from fewparts.io import Axis
from fewparts.jobs.results.arrays import filling_words
from fewparts.jobs.results.base import Result
from fewparts.multiway import Filled
from fewparts.multiway.comparison import Breakdown, Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LISTED = 15


@dataclass(eq=False, repr=False)
class Parts(Result):
    """The shares of axes and interactions in its `breakdown`; each method's size in `trials`."""

    name: str
    array: Any
    order: int
    row_axes: tuple[int, ...]
    breakdown: Breakdown
    trials: Sequence[Trial]
    axes: Sequence[Axis]
    filled: Any  # the array, or if it has gaps what `fill` made of it

    def part_name(self, axes: Sequence[int]) -> str:
        if any(names := [printable(self.axes[axis].name[:40]) for axis in axes]):
            return " × ".join(
                name or f"axis {axis}" for axis, name in zip(axes, names, strict=True)
            )
        return (
            f"{'axis' if len(axes) == 1 else 'axes'} {' × '.join(map(str, axes))}"
            if axes
            else "constant"
        )

    @property
    def held_out_error(self) -> float | None:
        """That of the filling, if there were gaps."""
        return self.filled.held_out_error if isinstance(self.filled, Filled) else None

    def shares(self) -> list[tuple[str, float, float]]:
        """Names and both shares: the constant, the largest parts, and sums of the others."""
        breakdown = self.breakdown
        shown, rest = breakdown.parts[:_MOST_LISTED], breakdown.parts[_MOST_LISTED:]
        rows = [(self.part_name(part.axes), part.variance, part.energy) for part in shown]
        if rest:
            sums = sum(part.variance for part in rest), sum(part.energy for part in rest)
            rows.append((f"{len(rest)} smaller", *sums))
        if breakdown.has_higher_orders:
            rows.append(("higher orders", breakdown.other_variance, breakdown.other_energy))
        return rows

    def shares_table(self) -> Table:
        rows = [
            (name, f"{variance:.2%}" if place else "", f"{energy:.2%}")
            for place, (name, variance, energy) in enumerate(self.shares())
        ]
        return Table(("part", "variance (HDMR)", "sum of squares (EMPR)"), rows, range(1, 3))

    def trials_table(self) -> Table:
        rows = [
            (
                x.method,
                x.setting,
                f"{x.n_values:,}",
                f"{x.n_values / self.array.size:.2%}",
                percent(x.error),
                "" if x.svd_error is None or x.method == "svd" else percent(x.svd_error),
                *([] if x.held_out_error is None else [f"{x.held_out_error:.4g}"]),
            )
            for x in self.trials
        ]
        header = ("method", "setting", "values", "of all", "error", "SVD's error")
        last = ("RMSE in gaps",) * (self.held_out_error is not None)
        return Table(header + last, rows, range(2, 7))

    def remarks(self) -> list[str]:
        remarks = [
            f"SVD and TMEMPR take {self.part_name(self.row_axes)} for the rows. SVD's error is "
            "that of its highest rank that stores no more values."
        ] * any(trial.method == "svd" for trial in self.trials)
        if self.held_out_error is not None:
            remarks.append(filling_words(self.filled))
        return remarks

    def figure(self) -> "Figure":
        """What ``--plot`` draws."""
        from fewparts.report.pages.breakdown import parts_figure

        return parts_figure(self)

    def blocks(self) -> list[str | Table]:
        return [self.shares_table(), "", self.trials_table(), *self.remarks()]

    def _facts(self) -> dict[str, Any]:
        found = self.breakdown
        return {
            "shape": self.array.shape,
            "axis_names": [axis.name for axis in self.axes],
            "held_out_error": self.held_out_error,
            "order": self.order,
            "row_axes": self.row_axes,
            "shares": [part._asdict() for part in found.parts],
            "higher_orders": {"variance": found.other_variance, "energy": found.other_energy},
            "results": [trial._asdict() for trial in self.trials],
            "notes": found.notes,
        }
