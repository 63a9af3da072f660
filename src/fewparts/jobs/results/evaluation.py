"""The results of evaluate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from fewparts.core.text import Table, plain
from fewparts.evaluation import MethodScore, Plan
from fewparts.io import Bags, Samples
from fewparts.jobs.results.base import Result
from fewparts.jobs.results.wording import (
    class_remarks,
    interval_text,
    missed_classes,
    settings_text,
)
from fewparts.models.answers import Case
from fewparts.selection import Score

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Setting:
    """What was trained on and tested."""

    data: Samples | Bags
    plan: Plan
    features: str | None

    def __str__(self) -> str:
        return self.plan.description + (f", on {self.features} features" if self.features else "")

    def facts(self) -> dict[str, Any]:
        data, plan = self.data, self.plan
        return {
            "n_samples": len(data.ids),
            **({"n_instances": sum(x.shape[0] for x in data.X)} if data.layout.is_bags else {}),
            "n_features": data.layout.n_features,
            "n_classes": len(set(plan.y[: len(data.ids)].tolist())),
            "n_tested": sum(len(split.test) for split in plan.splits),
            "split": plan.description,
            "notes": plan.notes,
            **({} if self.features is None else {"features": self.features}),
        }

    def score_facts(self, score: MethodScore, **more: Any) -> dict[str, Any]:
        return {
            "method": score.method,
            **more,
            **{each.name: getattr(score, each.name) for each in fields(Score)},
            "spread": score.deviation,
            "seconds": score.seconds,
            "fold_accuracies": score.fold_accuracies,
            "chosen": [{k: plain(value) for k, value in own.items()} for own in score.chosen],
            **({"auc": score.auc} if self.data.layout.is_bags else {}),
        }


@dataclass(eq=False, repr=False)
class Evaluation(Result):
    """`results` has a score for each method: ours, the baselines, and then any others."""

    setting: Setting
    results: list[MethodScore]
    weighed: list[str]  # the methods whose `chosen` are the weights of their members
    cases: list[Case]  # of the first method, the surest first

    @property
    def notes(self) -> list[str]:
        """Also whatever would make the result mislead."""
        return self.record.notes + self.setting.plan.notes

    def table(self) -> Table:
        is_bags = self.setting.data.layout.is_bags
        rows = [
            (
                each.method,
                f"{each.accuracy:.1%}",
                interval_text(each),
                f"{each.balanced_accuracy:.1%}",
                *(["-" if each.auc is None else f"{each.auc:.3f}"] if is_bags else []),
                f"{each.seconds:.1f} s",
            )
            for each in self.results
        ]
        header = ("method", "accuracy", "95% interval", "balanced", *["AUC"] * is_bags, "time")
        return Table(header, rows, range(1, len(header)), is_wide=True)

    def remarks(self) -> Iterator[str]:
        """How each class fared, what tuning chose, and whatever would make the result mislead."""
        ours, *others = self.results
        yield from class_remarks(ours.method, ours)
        for each in others:
            yield from missed_classes(each.method, each)
        for each in (each for each in self.results if any(each.chosen)):
            summary = _mean_weights if each.method in self.weighed else _commonest
            yield f"{each.method} chose {summary(each.chosen)}"
        yield from self.setting.plan.notes

    def blocks(self) -> list[str | Table]:
        return [str(self.setting), self.table(), *self.remarks()]

    def _facts(self) -> dict[str, Any]:
        return self.setting.facts() | {"results": [*map(self.setting.score_facts, self.results)]}


@dataclass(eq=False, repr=False)
class Sweep(Result):
    """`results` has, for each of the `values`, a score of every method."""

    setting: Setting
    vary: str
    values: tuple[float, ...]
    results: list[list[MethodScore]]

    @property
    def curves(self) -> dict[str, tuple[MethodScore, ...]]:
        """By method."""
        return {curve[0].method: curve for curve in zip(*self.results, strict=True)}

    @property
    def ticks(self) -> list[str]:
        are_shares = in_shares(self.vary, self.values)
        return [f"{100 * value:g}%" if are_shares else str(value) for value in self.values]

    def figure(self) -> "Figure":
        """What ``--plot`` draws."""
        from fewparts.report.pages.evaluation import sweep_figure

        return sweep_figure(self, has_title=True)

    def blocks(self) -> list[str | Table]:
        rows = [
            (tick, *(f"{x.accuracy:.1%} ({interval_text(x)})" for x in scores))
            for tick, scores in zip(self.ticks, self.results, strict=True)
        ]
        table = Table((self.vary, *self.curves), rows, range(len(rows[0])), is_wide=True)
        return [f"{self.setting}; in brackets, the 95% interval", table, *self.setting.plan.notes]

    def _facts(self) -> dict[str, Any]:
        results = [
            self.setting.score_facts(score, value=value)
            for curve in self.curves.values()
            for value, score in zip(self.values, curve, strict=True)
        ]
        return self.setting.facts() | {"vary": self.vary, "values": self.values, "results": results}


def in_shares(vary: str, values: Sequence[float]) -> bool:
    return vary in ("noise", "train-size") and values[-1] <= 1


def _mean_weights(chosen: list[dict[str, Any]]) -> str:
    names = {name: None for weights in chosen for name in weights}
    means = {name: sum(each.get(name, 0) for each in chosen) / len(chosen) for name in names}
    ranked = sorted(means, key=lambda name: -means[name])
    return ", ".join(f"{name} {means[name]:.0%}" for name in ranked if means[name] >= 0.045)


def _commonest(chosen: list[dict[str, Any]]) -> str:
    """Our gamma follows each fold's data, and so would make every choice another."""
    brief = ({k: v for k, v in x.items() if k != "gamma" or "solver" not in x} for x in chosen)
    text, count = Counter(map(settings_text, brief)).most_common(1)[0]
    return text if count == len(chosen) else f"{text} (in {count} of {len(chosen)} folds)"
