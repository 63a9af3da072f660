"""What evaluate tests on, and what it says of the outcome."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewparts.cli._bags import mean_weights
from fewparts.cli._options import Reading
from fewparts.cli._output import TextTable, say, say_table, settings_text
from fewparts.cli._run import Run
from fewparts.cli._scores import class_remarks, interval_text, missed_classes
from fewparts.cli._sweep import sweep_table
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.evaluation import Plan
    from fewparts.io import Bags, Layout, Samples


@dataclass(frozen=True)
class TestSet:
    """``--test`` and the options that go with it."""

    path: str | None
    reading: Reading

    def __post_init__(self) -> None:
        if self.reading.label is not None and not self.is_given:
            raise InputError("--test-label needs a test set; add --test.")

    @property
    def is_given(self) -> bool:
        return any(x is not None for x in (self.path, self.reading.variable, self.reading.sheet))

    def read(
        self, data: str, reading: Reading, like: "Layout", run: Run
    ) -> "Samples | Bags | None":
        """Given the training data's file, and how that was read."""
        if not self.is_given:
            return None
        path, own = data if self.path is None else self.path, self.reading
        is_same_file = Path(path).exists() and Path(path).samefile(data)
        own = replace(own, variable=own.variable or (None if is_same_file else reading.variable))
        if (
            is_same_file
            and own.variable in (None, reading.variable)
            and own.sheet in (None, reading.sheet)
        ):
            raise InputError(
                f"{path}: this is the training data; give other data, --test-variable or "
                "--test-sheet."
            )
        if own.label is None and like.is_bags and Path(path).is_dir():
            own = replace(own, label=reading.label)  # one table may label both folders
        elif own.label is None and not like.is_bags and Path(reading.label or "").is_file():
            raise InputError(f"{path}: give its labels with --test-label, as --label names a file.")
        try:
            return own.read(path, run, like=like)
        except InputError as error:
            raise InputError(re.sub("--(sheet|variable)", r"--test-\1", str(error))) from error


def make_plan(
    samples: "Samples | Bags", new: "Samples | Bags | None", n_folds: int, seed: int, path: str
) -> "Plan":
    from fewparts.evaluation import plan_folds, plan_test

    assert samples.y is not None
    try:
        if new is None:
            return plan_folds(samples.X, samples.y, samples.groups, n_folds, seed)
        assert new.y is not None
        return plan_test(samples.X, samples.y, samples.groups, new.X, new.y, new.groups)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def say_evaluation(evaluation: dict[str, Any]) -> None:
    say(heading(evaluation))
    say_table(*(sweep_table if "vary" in evaluation else results_table)(evaluation))
    for line in remarks(evaluation):
        say(line)


def setting_of(evaluation: dict[str, Any]) -> str:
    features = evaluation.get("features")
    return evaluation["split"] + (f", on {features} features" if features else "")


def heading(evaluation: dict[str, Any]) -> str:
    return setting_of(evaluation) + "; in brackets, the 95% interval" * ("vary" in evaluation)


def results_table(evaluation: dict[str, Any]) -> TextTable:
    is_bags = "n_instances" in evaluation
    rows = [
        (
            each["method"],
            f"{each['accuracy']:.1%}",
            interval_text(each),
            f"{each['balanced_accuracy']:.1%}",
            *(["-" if each["auc"] is None else f"{each['auc']:.3f}"] if is_bags else []),
            f"{each['seconds']:.1f} s",
        )
        for each in evaluation["results"]
    ]
    header = ("method", "accuracy", "95% interval", "balanced", *["AUC"] * is_bags, "time")
    return header, rows, range(1, len(header))


def remarks(evaluation: dict[str, Any]) -> list[str]:
    """How each class fared, what tuning chose, and whatever would make the result mislead."""
    if "vary" in evaluation:
        return evaluation["notes"]
    results = evaluation["results"]
    usual = mean_weights if "n_instances" in evaluation else _usual_choice
    choices = [f"{x['method']} chose {usual(x['chosen'])}" for x in results if any(x["chosen"])]
    missed = [line for x in results[1:] for line in missed_classes(x["method"], x)]
    return [
        *class_remarks(results[0]["method"], results[0]),
        *missed,
        *choices,
        *evaluation["notes"],
    ]


def _usual_choice(chosen: list[dict[str, Any]]) -> str:
    brief = ({k: v for k, v in settings.items() if k != "gamma"} for settings in chosen)
    text, count = Counter(map(settings_text, brief)).most_common(1)[0]
    return text if count == len(chosen) else f"{text} (in {count} of {len(chosen)} folds)"
