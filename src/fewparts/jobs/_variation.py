"""The options `vary` and `values` of evaluate: the steps of a sweep."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from fewparts.classify.features import Features
from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.evaluation import (
    Plan,
    Scores,
    sweep_noise,
    sweep_setting,
    sweep_train_size,
    without_skill,
)
from fewparts.jobs._choice import Choice
from fewparts.jobs.results.sweep import in_shares

_WANTED = {
    "noise": "shares from 0 to 1, such as 0,0.2,0.5 or 0,20%,50%",
    "features": "whole numbers from 1, such as 10,30,100",
    "train-size": "either shares, such as 0.1,50%,1, or numbers of samples, such as 50,200",
    "sparsity": "whole numbers from 1, such as 1,5,30",
}
_MOST_DEFAULT_FEATURES = 512


@dataclass(frozen=True)
class Variation:
    vary: str
    values: tuple[float, ...] | None = None  # None stands for steps that suit the data

    @classmethod
    def parse(cls, vary: str, given: Any) -> "Variation":
        """From a text, or from numbers."""
        if given is None:
            return cls(vary)
        text = given if isinstance(given, str) else ",".join(map(str, np.ravel(given)))
        values = sorted({_number(word) or 0.0 for word in text.replace(",", " ").split()})  # no -0
        are_shares = all(0 <= value <= 1 for value in values)
        are_counts = "%" not in text and all(1 <= n < 2**31 and n % 1 == 0 for n in values)
        suit = {
            "noise": are_shares,
            "train-size": 0 not in values if are_shares else are_counts and 1 not in values,
        }
        if not values or not suit.get(vary, are_counts):
            raise InputError(
                f"{option('values')} for {option('vary', vary)} are {_WANTED[vary]}, not {given!r}."
            )
        return cls(vary, tuple(values if in_shares(vary, values) else map(int, values)))

    def adapt(self, choice: Choice, has_amounts: bool) -> Choice:
        """Unless its options would undo the sweep."""
        if self.vary != "sparsity":
            return choice
        if has_amounts:
            problem = f"{option('vary', 'sparsity')} does not apply to amounts; vary something else"
        elif choice.method == "auto":
            problem = f"{option('method', 'auto')} chooses its own sparsity; leave out it or "
            problem += option("vary")
        elif not isinstance(choice.method, str | None):
            problem = f"{option('vary', 'sparsity')} takes a method by its name"
        elif choice.n_nonzero is not None:
            problem = f"{option('vary', 'sparsity')} sets {option('n_nonzero')}; give the steps "
            problem += f"with {option('values')}"
        elif choice.solver == "ridge" and not choice.positive:
            problem = (
                f"{option('solver', 'ridge')} uses every sample; choose another to vary sparsity"
            )
        else:
            return replace(choice, n_nonzero=1)
        raise InputError(f"{problem}.")

    def run(
        self, methods: dict[str, Any], step: Features | None, plan: Plan, seed: int
    ) -> tuple[tuple[Any, ...], list[list[Scores]]]:
        """The values, and for each a score of every method. Ours is the first."""
        values: tuple[Any, ...] = self._steps(step, plan)
        if self.vary in ("noise", "train-size"):
            sweep = sweep_noise if self.vary == "noise" else sweep_train_size
            return values, sweep(methods, plan, values, seed)
        varied = [name for name in methods if name not in without_skill(plan)]
        setting = "features__n_components"
        if self.vary == "sparsity":
            varied, setting = varied[:1], "classifier__n_nonzero" if step else "n_nonzero"

        def make(value: int) -> dict[str, Any]:
            return {name: clone(methods[name]).set_params(**{setting: value}) for name in varied}

        fixed = {name: each for name, each in methods.items() if name not in varied}
        return values, sweep_setting(make, fixed, plan, values)

    def _steps(self, features: Features | None, plan: Plan) -> tuple[float, ...]:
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
            raise InputError(
                f"{option('values')} must not exceed the data's {n_features} features."
            )
        if self.vary == "train-size" and not in_shares(self.vary, self.values):
            n_classes = len(set(plan.strata[plan.splits[0].train].tolist()))
            stratum = "range of amounts" if plan.has_amounts else "class"
            if not n_classes <= self.values[0] <= self.values[-1] <= n_train:
                raise InputError(
                    f"{option('values')} must be from {n_classes}, a sample per {stratum}, to "
                    f"the {n_train} samples that every split trains on."
                )
        return self.values


def _number(word: str) -> float:
    """NaN, which suits no sweep, for what is not a number."""
    try:
        return float(word[:-1]) / 100 if word.endswith("%") else float(word)
    except ValueError:
        return math.nan
