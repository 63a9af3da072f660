"""``fewparts evaluate --vary``: its steps, its table and its picture."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from fewparts.cli._options import Method
from fewparts.cli._output import TextTable
from fewparts.cli._run import Run
from fewparts.cli._scores import interval_text
from fewparts.cli._training import method_name
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.classify.features import Features
    from fewparts.evaluation import Plan, Result
    from fewparts.report import Curves

Condition = Literal["noise", "features", "train-size", "sparsity"]

_WANTED = {
    "noise": "shares from 0 to 1, such as 0,0.2,0.5 or 0,20%,50%",
    "features": "whole numbers from 1, such as 10,30,100",
    "train-size": "either shares, such as 0.1,50%,1, or numbers of samples, such as 50,200",
    "sparsity": "whole numbers from 1, such as 1,5,30",
}
_AXES = {
    "noise": "Test values replaced by noise",
    "features": "Features, at most",
    "train-size": "Training samples",
    "sparsity": "Non-zeros, at most",
}
_MOST_DEFAULT_FEATURES = 512


@dataclass(frozen=True)
class Sweep:
    vary: Condition
    values: tuple[float, ...] | None = None  # None stands for steps that suit the data

    @classmethod
    def parse(cls, vary: Condition, text: str | None) -> "Sweep":
        if text is None:
            return cls(vary)
        words = text.replace(",", " ").split()
        values = sorted({_number(word) or 0.0 for word in words})  # no -0
        are_shares = all(0 <= value <= 1 for value in values)
        are_counts = "%" not in text and all(1 <= n < 2**31 and n % 1 == 0 for n in values)
        suit = {
            "noise": are_shares,
            "train-size": 0 not in values if are_shares else are_counts and 1 not in values,
        }
        if not values or not suit.get(vary, are_counts):
            raise InputError(f"--values for --vary {vary} are {_WANTED[vary]}, not {text!r}.")
        return cls(vary, tuple(values if _in_shares(vary, values) else map(int, values)))

    def build(self, method: Method, run: Run) -> Any:
        """The classifier, unless its options would undo the sweep."""
        if self.vary != "sparsity":
            return method.build(run)
        if method.method == "auto":
            raise InputError("--method auto chooses its own sparsity; leave out it or --vary.")
        if method.n_nonzero is not None:
            raise InputError("--vary sparsity sets --n-nonzero; give the steps with --values.")
        if method.solver == "ridge" and not method.positive:
            raise InputError("--solver ridge uses every sample; choose another to vary sparsity.")
        return replace(method, n_nonzero=1).build(run)

    def run(
        self, model: Any, features: "Features | None", plan: "Plan", run: Run
    ) -> dict[str, Any]:
        """The sweep's part of the JSON."""
        values = self._steps(features, plan)
        results = self._results(values, model, features, plan, run)
        return {
            "vary": self.vary,
            "values": list(values),
            "results": [
                {"method": result.method, "value": value} | result.to_dict()
                for curve in zip(*results, strict=True)
                for value, result in zip(values, curve, strict=True)
            ],
        }

    def _results(
        self, values: tuple[Any, ...], model: Any, step: "Features | None", plan: "Plan", run: Run
    ) -> "list[list[Result]]":
        from sklearn.base import clone

        from fewparts.evaluation import sweep_noise, sweep_setting, sweep_train_size

        methods, name = contenders(model, step, run), method_name(model)
        if self.vary == "noise":
            return sweep_noise(methods, plan, values, run.seed)
        if self.vary == "train-size":
            return sweep_train_size(methods, plan, values, run.seed)
        if self.vary == "features":
            varied, setting = methods, "features__n_components"
        else:
            varied, setting = (
                {name: methods[name]},
                "classifier__n_nonzero" if step else "n_nonzero",
            )

        def make(value: int) -> dict[str, Any]:
            return {key: clone(each).set_params(**{setting: value}) for key, each in varied.items()}

        fixed = {key: each for key, each in methods.items() if key not in varied}
        return sweep_setting(make, fixed, plan, values)

    def _steps(self, features: "Features | None", plan: "Plan") -> tuple[float, ...]:
        n_train, n_features = min(len(split.train) for split in plan.splits), plan.X.shape[1]
        if self.values is None:
            if self.vary == "noise":
                return (0.0, 0.1, 0.3, 0.5, 0.7)
            if self.vary == "train-size":
                return (0.1, 0.25, 0.5, 0.75, 1.0)
            if self.vary == "sparsity":
                return tuple(n for n in (1, 2, 5, 10, 30, 60) if n <= n_train)
            most = min(n_features, _MOST_DEFAULT_FEATURES)
            if features is not None and features.kind == "pca":
                most = max(min(most, n_train - 1), 1)
            return (*[2**i for i in range(most.bit_length()) if 2**i < most][-5:], most)
        if self.vary == "features" and self.values[-1] > n_features:
            raise InputError(f"--values must not exceed the data's {n_features} features.")
        if self.vary == "train-size" and not _in_shares(self.vary, self.values):
            n_classes = len(set(plan.y[plan.splits[0].train].tolist()))
            if not n_classes <= self.values[0] <= self.values[-1] <= n_train:
                raise InputError(
                    f"--values must be from {n_classes}, a sample per class, to the {n_train} "
                    "samples that every split trains on."
                )
        return self.values


def contenders(model: Any, features: "Features | None", run: Run) -> dict[str, Any]:
    """The classifier and then the baselines, each behind its own copy of the feature step."""
    from fewparts.classify.features import WithFeatures
    from fewparts.evaluation import baselines

    methods = {method_name(model): model, **baselines(run.seed, run.jobs)}
    if features is None:
        return methods
    return {name: WithFeatures(features, each) for name, each in methods.items()}


def sweep_table(evaluation: dict[str, Any]) -> TextTable:
    """A row per value and a column per method."""
    columns = _by_method(evaluation, lambda x: f"{x['accuracy']:.1%} ({interval_text(x)})")
    rows = list(zip(_ticks(evaluation), *columns.values(), strict=True))
    return (evaluation["vary"], *columns), rows, range(len(columns) + 1)


def sweep_curves(evaluation: dict[str, Any], title: str) -> "Curves":
    from fewparts.report import Curves

    values = evaluation["values"]
    return Curves(
        title=title,
        axis=_AXES[evaluation["vary"]],
        values=values,
        ticks=_ticks(evaluation),
        accuracies=_by_method(evaluation, lambda x: x["accuracy"]),
        spreads=_by_method(
            evaluation, lambda x: [abs(end - x["accuracy"]) for end in x["interval"]]
        ),
        logarithmic=not _in_shares(evaluation["vary"], values) and values[-1] > 10 * values[0],
    )


def _by_method(evaluation: dict[str, Any], pick: Callable[[Any], Any]) -> dict[str, list[Any]]:
    curves: dict[str, list[Any]] = {}
    for result in evaluation["results"]:
        curves.setdefault(result["method"], []).append(pick(result))
    return curves


def _ticks(evaluation: dict[str, Any]) -> list[str]:
    values = evaluation["values"]
    if _in_shares(evaluation["vary"], values):
        return [f"{100 * value:g}%" for value in values]
    return [str(value) for value in values]


def _in_shares(vary: str, values: list[float] | tuple[float, ...]) -> bool:
    return vary in ("noise", "train-size") and values[-1] <= 1


def _number(word: str) -> float:
    """NaN, which suits no sweep, for what is not a number."""
    try:
        return float(word[:-1]) / 100 if word.endswith("%") else float(word)
    except ValueError:
        return math.nan
