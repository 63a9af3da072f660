"""The result of evaluate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fewparts.core.description import Description
from fewparts.core.text import Table, count
from fewparts.evaluation import Lead, Permutations, Scores, lead, without_skill
from fewparts.io import Bags, Samples
from fewparts.jobs.results.base import Tabular
from fewparts.jobs.results.setting import Setting
from fewparts.jobs.results.wording import (
    amount_text,
    doubts,
    figure_text,
    interval_text,
    missed_classes,
    recall_text,
    settings_text,
)
from fewparts.models.answers import Case
from fewparts.selection import COVERAGE

_MOST_MEMBERS = 4


@dataclass(eq=False, repr=False)
class Evaluation(Tabular):
    """`results` has a score for each method: ours, the baselines, and then any others.

    Its rows, as in `to_frame` and `to_csv`, are our held-out answers.
    """

    setting: Setting
    everything: Samples | Bags  # the plan's rows
    results: list[Scores]
    weighed: dict[str, list[Description]]  # the methods whose `chosen` are their members' weights
    cases: list[Case]  # of the first method in the first repeat, the surest or worst first
    balanced: bool = False  # then methods are compared by their balanced accuracy
    permutations: Permutations | None = None

    @property
    def notes(self) -> list[str]:
        """Also whatever would make the result mislead."""
        return self.record.notes + self.setting.plan.notes

    @cached_property
    def leads(self) -> dict[str, Lead]:
        """Ours over each other method."""
        (ours, *others), plan = self.results, self.setting.plan
        return {x.method: lead(plan, ours, x, balanced=self.balanced) for x in others}

    @property
    def skilled(self) -> list[Scores]:
        """The results, but for that of always giving one answer."""
        idle = without_skill(self.setting.plan)
        return [each for each in self.results if each.method not in idle]

    def headline(self) -> list[str]:
        """Our score, the methods that are level with it or ahead, and what else casts doubt."""
        ours, plan = self.results[0], self.setting.plan
        noun = "held-out bag" if self.setting.data.layout.is_bags else "held-out sample"
        verb = "has an RMSE of {} on" if plan.has_amounts else "is right on {} of"
        first = f"{ours.method} {verb.format(figure_text(ours))} {count(plan.n_tested, noun)}"
        first += f" (95% interval {interval_text(ours)})"
        if self.balanced:
            first += (
                f"; its balanced accuracy, by which it is compared, is {self._compared_text(ours)}"
            )
        return [f"{first}.", *self._standing(), *([] if plan.has_amounts else doubts(ours))]

    def table(self) -> Table:
        cells = _amount_cells if self.setting.plan.has_amounts else _class_cells
        rows = [
            {"method": each.method, **cells(each), "time": f"{each.seconds:.1f} s"}
            for each in self.results
        ]
        return _table(rows)

    def lead_table(self) -> Table:
        ours, has_amounts = self.results[0], self.setting.plan.has_amounts
        title = "in RMSE" if has_amounts else "in balanced points" if self.balanced else "in points"

        def text(value: float) -> str:
            return amount_text(value, ours.rmse, "+") if has_amounts else f"{100 * value:+z.1f}"

        rows = [
            {
                "against": method,
                f"our lead {title}": text(found.value),
                "paired 95% interval": " to ".join(map(text, found.interval or ())) or "-",
            }
            for method, found in self.leads.items()
        ]
        return _table(rows)

    def specimen_table(self) -> Table:
        measure = "RMSE" if self.setting.plan.has_amounts else "accuracy"
        rows = [
            {
                f"by specimen, of {self.setting.n_specimens}": each.method,
                measure: figure_text(each.specimens),
                "95% interval": interval_text(each.specimens),
            }
            for each in self.results
            if each.specimens
        ]
        return _table(rows)

    def tables(self) -> list[Table]:
        return [x for x in (self.table(), self.lead_table(), self.specimen_table()) if x.rows]

    def remarks(self) -> Iterator[str]:
        """How each class fared, what tuning chose, and whatever would make the result mislead."""
        ours, *others = self.skilled
        if self.permutations:
            yield self._permutation_text(self.permutations)
        if not self.setting.plan.has_amounts:
            if (positive := self.setting.positive) is not None:
                yield f"Sensitivity and specificity take '{positive}' for the positive class."
            else:
                yield "AUC, sensitivity and specificity are means of each class against the rest."
            yield recall_text(ours)
            for each in others:
                yield from missed_classes(each.method, each)
        for each in (each for each in self.results if any(each.chosen)):
            if own := self.weighed.get(each.method):
                shapes = [{"shape": x.settings["shape"]} for x in own if "shape" in x.settings]
                how = f"chose {_commonest(shapes)}, and " if shapes else ""
                yield f"{each.method} {how}weighed {_mean_weights(each.chosen)}"
            else:
                yield f"{each.method} chose {_commonest(each.chosen)}"
        yield from self.setting.plan.notes

    def blocks(self) -> list[str | Table]:
        tables: list[str | Table] = [part for table in self.tables() for part in (table, "")]
        return [*self.headline(), "", str(self.setting), *tables, *self.remarks()]

    @property
    def header(self) -> Sequence[str]:
        plan = self.setting.plan
        more = ("low", "high") if plan.has_amounts else (f"probability_{k}" for k in plan.classes)
        return ("id", "fold", "repeat", "label", "prediction", *more)

    def row_batches(self) -> Iterator[list[Sequence[Any]]]:
        """One for each repeat, in the data's order."""
        plan, answers = self.setting.plan, self.results[0].answers
        names = np.array(plan.fold_names or range(1, plan.n_folds + 1))
        folds = np.repeat(np.tile(names, plan.repeats), [len(x.test) for x in plan.splits])
        said = answers.predictions if plan.has_amounts else plan.classes[answers.predictions]
        more = answers.ends if plan.has_amounts else answers.probabilities
        for places in np.split(np.lexsort((plan.tested, plan.repeat_of_answer)), plan.repeats):
            rows, repeat = plan.tested[places], plan.repeat_of_answer[places] + 1
            columns = [self.everything.ids[rows], folds[places], repeat, plan.y[rows], said[places]]
            yield [*zip(*(x.tolist() for x in [*columns, *more[places].T]), strict=True)]

    def _facts(self) -> dict[str, Any]:
        results = []
        for each in self.results:
            value, interval = self.leads.get(each.method, (None, None))
            own = {"lead": value, "lead_interval": interval}
            results.append(self.setting.score_facts(each) | own)
        facts = self.setting.facts() | {"headline": " ".join(self.headline())}
        if found := self.permutations:
            facts["permutations"] = {"p_value": found.p_value, "scores": found.figures}
        return facts | {"results": results}

    def _compared_text(self, score: Scores) -> str:
        return f"{score.balanced_accuracy:.1%}" if self.balanced else figure_text(score)

    def _standing(self) -> list[str]:
        others = sorted(self.results[1:], key=lambda each: self.leads[each.method].value)
        standings: dict[str, list[str]] = {}
        for each in others:
            named, found = f"{each.method} ({self._compared_text(each)})", self.leads[each.method]
            if found.value < 0:
                words = "Ahead of it" + ", though perhaps by chance" * (not found.is_clear)
            elif not found.is_clear:
                words = "Level with it, as far as these data can tell"
            elif not standings and all(x.is_clear for x in self.leads.values()):
                return [f"It beats every baseline, of which the best is {named}."]
            else:
                continue
            standings.setdefault(words, []).append(named)
        return [f"{words}: {', '.join(names)}." for words, names in standings.items()]

    def _permutation_text(self, found: Permutations) -> str:
        mean = float(np.mean(found.figures))
        typical = (
            f"an RMSE of {amount_text(mean)}" if self.setting.plan.has_amounts else f"{mean:.1%}"
        )
        least = f", the least that {len(found.figures)} can show" * (not found.n_as_good)
        return (
            f"Shuffled labels scored {typical} on average, and as well as the true ones in "
            f"{found.n_as_good} of {count(len(found.figures), 'shuffle')}: "
            f"p = {found.p_value:.2g}{least}."
        )


def _table(rows: list[dict[str, str]]) -> Table:
    header = [*rows[0]] if rows else []
    return Table(header, [[*row.values()] for row in rows], range(1, len(header)), is_wide=True)


def _class_cells(score: Scores) -> dict[str, str]:
    return {
        "accuracy": figure_text(score),
        "95% interval": interval_text(score),
        "balanced": f"{score.balanced_accuracy:.1%}",
        "AUC": _text(score.auc, ".3f"),
        "sensitivity": _text(score.sensitivity, ".1%"),
        "specificity": _text(score.specificity, ".1%"),
    }


def _amount_cells(score: Scores) -> dict[str, str]:
    return {
        "RMSE": figure_text(score),
        "95% interval": interval_text(score),
        "R²": _text(score.r2, "z.3f"),
        "bias": amount_text(score.bias, score.rmse, "+"),
        f"in {COVERAGE:.0%} interval": _text(score.coverage, ".1%"),
    }


def _text(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _mean_weights(chosen: list[dict[str, Any]]) -> str:
    names = {name: None for weights in chosen for name in weights}
    means = {name: sum(each.get(name, 0) for each in chosen) / len(chosen) for name in names}
    ranked = sorted(means, key=lambda name: -means[name])
    named, rest = ranked[:_MOST_MEMBERS], len(ranked) - _MOST_MEMBERS
    return ", ".join(f"{name} ({means[name]:.0%})" for name in named) + f" and {rest} more" * (
        rest > 0
    )


def _commonest(chosen: list[dict[str, Any]]) -> str:
    """Our gamma follows each fold's data, and so would make every choice another."""
    brief = ({k: v for k, v in x.items() if k != "gamma" or "solver" not in x} for x in chosen)
    text, count = Counter(map(settings_text, brief)).most_common(1)[0]
    return text if count == len(chosen) else f"{text} (in {count} of {len(chosen)} folds)"
