"""What a method's answers in all splits come to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from fewparts.evaluation._plan import Plan
from fewparts.selection import AmountScore, Score

_NEGATIVE = re.compile(
    r"(?i)-|no|no[nt]?[ _-].*|none|neg(ative)?|false|absent|healthy|well|normal|benign|controls?"
    r"|ctrl|wt|wild[ _-]?type"
)


class Answers(NamedTuple):
    """Each has a row for each tested sample, and any columns are the plan's classes."""

    predictions: np.ndarray  # amounts, or places among the classes
    ratings: Any = None  # probabilities, or else decision values, or else votes
    probabilities: Any = None
    ends: Any = None  # of the amounts' intervals


class Run(NamedTuple):
    """One method on one split."""

    answers: Answers
    seconds: float
    chosen: dict[str, Any]
    finding: Any


@dataclass(frozen=True, kw_only=True)
class _Trial:
    method: str
    deviation: float  # the folds' standard deviation or, for one split, the standard error
    seconds: float  # to tune, fit and predict, over all splits
    chosen: list[dict[str, Any]] = field(repr=False)  # what tuning chose in each split
    #: In the order of the plan's `tested`.
    answers: Answers = field(default=Answers(np.empty(0)), repr=False, compare=False)
    specimens: Any = field(default=None, repr=False)  # the score of one answer for each
    findings: list[Any] = field(default_factory=list, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class MethodScore(_Trial, Score):
    """Over all tested samples. With over two classes, each is set against the rest and averaged."""

    fold_accuracies: list[float] = field(repr=False)
    auc: float | None = None  # like the next two, None if only one class was tested
    sensitivity: float | None = None
    specificity: float | None = None
    specificities: dict[str, float] = field(default_factory=dict, repr=False)

    @property
    def probabilities(self) -> np.ndarray | None:
        return self.answers.probabilities

    @property
    def figure(self) -> float:
        return self.accuracy

    @property
    def fold_figures(self) -> list[float]:
        return self.fold_accuracies


@dataclass(frozen=True, kw_only=True)
class AmountMethodScore(_Trial, AmountScore):
    """Over all tested samples."""

    fold_rmses: list[float] = field(repr=False)
    coverage: float | None = None  # the share of amounts within their 90% intervals

    @property
    def figure(self) -> float:
        return self.rmse

    @property
    def fold_figures(self) -> list[float]:
        return self.fold_rmses


Scores = Any  # a `MethodScore`, or an `AmountMethodScore` if the plan has amounts


def positive_class(classes: np.ndarray) -> int | None:
    """Of two, the second, unless only its name is like "control" or "no". Of more, none."""
    if len(classes) != 2:
        return None
    first, second = (bool(_NEGATIVE.fullmatch(str(name))) for name in classes)
    return int(first or not second)


def summary(method: str, plan: Plan, runs: Sequence[Run]) -> Scores:
    parts = zip(*(run.answers for run in runs), strict=True)
    answers = Answers._make(None if any(x is None for x in p) else np.concatenate(p) for p in parts)
    truth, units = _truth(plan), plan.units[plan.tested]
    ends = np.cumsum([len(split.test) for split in plan.splits])[:-1]
    if plan.has_amounts:
        values = np.square(answers.predictions - truth)
        by_fold = [float(np.sqrt(each.mean())) for each in np.split(values, ends)]
        values = values / (2 * np.sqrt(values.mean()) or 1)  # as they bear on the RMSE
    else:
        values = answers.predictions == truth
        by_fold = [float(each.mean()) for each in np.split(values, ends)]
    deviation = np.std(by_fold, ddof=1) if len(runs) > 1 else values.std() / np.sqrt(len(values))
    common: dict[str, Any] = {
        **vars(_score(plan, truth, answers.predictions, units)),
        "method": method,
        "deviation": float(deviation),
        "seconds": sum(run.seconds for run in runs),
        "chosen": [run.chosen for run in runs],
        "answers": answers,
        "specimens": None if plan.specimens is None else _of_specimens(plan, answers),
        "findings": [run.finding for run in runs if run.finding is not None],
    }
    if not plan.has_amounts:
        return MethodScore(**common, fold_accuracies=by_fold, **_rates(plan, answers))
    if answers.ends is not None:
        low, high = answers.ends.T
        common["coverage"] = float(np.mean((low <= truth) & (truth <= high)))
    return AmountMethodScore(**common, fold_rmses=by_fold)


def losses(plan: Plan, score: Scores) -> np.ndarray:
    """Of each answer: its squared error, or 1 if it is wrong."""
    truth, predictions = _truth(plan), score.answers.predictions
    return np.square(predictions - truth) if plan.has_amounts else 1.0 * (predictions != truth)


def _truth(plan: Plan) -> np.ndarray:
    labels = plan.y[plan.tested]
    return labels if plan.has_amounts else np.searchsorted(plan.classes, labels)


def _score(plan: Plan, truth: np.ndarray, predictions: np.ndarray, units: np.ndarray) -> Any:
    """A row's repeats are of one unit, and so count as one sample."""
    if plan.has_amounts:
        return AmountScore.of(truth, predictions, units)
    return Score.of(truth, predictions, plan.classes, units)


def _of_specimens(plan: Plan, answers: Answers) -> Any:
    """Each repeat answers a specimen by the mean of its rows' amounts, probabilities or votes."""
    assert plan.specimens is not None
    keys = plan.specimens[plan.tested] * plan.repeats + plan.repeat_of_answer
    _, first, owners, sizes = np.unique(keys, True, True, True)
    if plan.has_amounts:
        predictions = np.bincount(owners, answers.predictions) / sizes
    else:
        totals = np.zeros((len(first), len(plan.classes)))
        if answers.probabilities is None:
            np.add.at(totals, (owners, answers.predictions), 1)
        else:
            np.add.at(totals, owners, answers.probabilities)
        predictions = totals.argmax(axis=1)
    return _score(plan, _truth(plan)[first], predictions, plan.units[plan.tested][first])


def _rates(plan: Plan, answers: Answers) -> dict[str, Any]:
    truth, said = _truth(plan), answers.predictions
    if len(tested := np.unique(truth)) < 2:
        return {}
    specificities = {k: float(np.mean(said[truth != k] != k)) for k in tested}
    positives = tested if (one := positive_class(plan.classes)) is None else [one]
    rates = [
        (
            roc_auc_score(truth == k, answers.ratings[:, k]),
            np.mean(said[truth == k] == k),
            specificities[k],
        )
        for k in positives
    ]
    auc, sensitivity, specificity = np.mean(rates, axis=0).tolist()
    return {
        "auc": auc,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "specificities": {str(plan.classes[k]): rate for k, rate in specificities.items()},
    }
