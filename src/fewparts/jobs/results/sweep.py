"""The result of evaluate as one condition changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fewparts.core.text import Table
from fewparts.evaluation import Scores
from fewparts.jobs.results.base import Result
from fewparts.jobs.results.setting import Setting
from fewparts.jobs.results.wording import figure_text, interval_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class Sweep(Result):
    """`results` has, for each of the `values`, a score of every method."""

    setting: Setting
    vary: str
    values: tuple[float, ...]
    results: list[list[Scores]]

    @property
    def notes(self) -> list[str]:
        """Also whatever would make the result mislead."""
        return self.record.notes + self.setting.plan.notes

    @property
    def curves(self) -> dict[str, tuple[Scores, ...]]:
        """By method."""
        return {curve[0].method: curve for curve in zip(*self.results, strict=True)}

    @property
    def ticks(self) -> list[str]:
        are_shares = in_shares(self.vary, self.values)
        return [f"{100 * value:g}%" if are_shares else str(value) for value in self.values]

    def figure(self) -> "Figure":
        """What ``--plot`` draws."""
        from fewparts.report.pages.sweep import sweep_figure

        return sweep_figure(self, has_title=True)

    def blocks(self) -> list[str | Table]:
        rows = [
            (tick, *(f"{figure_text(x)} ({interval_text(x)})" for x in scores))
            for tick, scores in zip(self.ticks, self.results, strict=True)
        ]
        table = Table((self.vary, *self.curves), rows, range(len(rows[0])), is_wide=True)
        plan = self.setting.plan
        cells = "the RMSE and, " * plan.has_amounts + "in brackets, the 95% interval"
        return [f"{self.setting}; {cells}", table, *plan.notes]

    def _facts(self) -> dict[str, Any]:
        results = [
            self.setting.score_facts(score, value=value)
            for curve in self.curves.values()
            for value, score in zip(self.values, curve, strict=True)
        ]
        return self.setting.facts() | {"vary": self.vary, "values": self.values, "results": results}


def in_shares(vary: str, values: Sequence[float]) -> bool:
    return vary in ("noise", "train-size") and values[-1] <= 1
