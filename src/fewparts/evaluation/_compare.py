"""Running several methods over the same splits."""

import time
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from fewparts.classify import WithFeatures
from fewparts.core.checks import Matrix
from fewparts.core.cluster import distributed_map
from fewparts.core.errors import InputError
from fewparts.core.progress import tracked
from fewparts.evaluation._plan import Plan
from fewparts.evaluation._scores import Answers, Run, Scores, summary
from fewparts.evaluation._tuning import Tuned
from fewparts.selection import COVERAGE, fit_in_groups, is_pipeline, scored_elsewhere

#: Looks at a fitted estimator of ours, given its split's number and its held-out answers.
Inspector = Callable[[Any, int, Answers], Any]


def compare(
    methods: Mapping[str, Any], plan: Plan, inspectors: Mapping[str, Inspector] | None = None
) -> list[Scores]:
    """Fit a clone of each method on each split's training rows alone, and test it on the others.

    A method is any scikit-learn classifier, or regressor if the plan has amounts. It gets the
    plan's groups if it takes groups.
    """
    return compare_on(methods, plan, [lambda X, _: X], inspectors)[0]


def compare_on(
    methods: Mapping[str, Any],
    plan: Plan,
    versions: Sequence[Callable[[Matrix, int], Matrix]],
    inspectors: Mapping[str, Inspector] | None = None,
) -> list[list[Scores]]:
    """As `compare`, for each version of the test rows, from one fit per method and split.

    A version is made from a split's test rows and the split's number.
    """
    X, y, groups = plan.X, plan.y, plan.groups
    estimators, tasks = dict(methods), list(product(methods, range(len(plan.splits))))

    def run(task: tuple[str, int]) -> list[Run]:
        try:
            return fit_and_test(*task)
        except Exception as error:
            if isinstance(error, InputError) and plan.has_amounts and len(plan.splits) > 1:
                part = f"{len(plan.splits[task[1]].train)} of the {len(y)} samples"
                raise InputError(f"In a fold that trains on {part}: {error}") from error
            error.add_note(f"It was raised by the method {task[0]!r}.")
            raise

    def fit_and_test(name: str, place: int) -> list[Run]:
        start = time.perf_counter()
        train, test = plan.splits[place]
        trained, inspect = np.unique(y[train]), (inspectors or {}).get(name)
        if plan.has_amounts or len(trained) > 1:
            model = clone(estimators[name])
        else:
            model, inspect = DummyClassifier(), None
        with scored_elsewhere():
            fit_in_groups(model, X[train], y[train], None if groups is None else groups[train])
        fit_seconds, done = time.perf_counter() - start, []
        for version in versions:
            queries, start = version(X[test], place), time.perf_counter()
            if plan.has_amounts:
                answers = _amounts(model, queries, is_ours=bool(inspect))
            else:
                answers = _classes(model, queries, plan.classes, trained, is_ours=bool(inspect))
            seconds = fit_seconds + time.perf_counter() - start
            finding = inspect(model, place, answers) if inspect else None
            done.append(Run(answers, seconds, getattr(model, "best_params_", {}), finding))
        return done

    runs = dict(
        zip(tasks, tracked(distributed_map(run, tasks), "Evaluating", len(tasks)), strict=True)
    )
    places = range(len(plan.splits))
    return [
        [summary(name, plan, [runs[name, place][k] for place in places]) for name in methods]
        for k in range(len(versions))
    ]


def _amounts(model: Any, queries: Matrix, *, is_ours: bool) -> Answers:
    while is_ours and is_pipeline(model):  # which passes on no intervals
        model, queries = model[-1], model[:-1].transform(queries) if len(model) > 1 else queries
    ends = model.predict_interval(queries, coverage=COVERAGE) if is_ours else None
    return Answers(np.ravel(model.predict(queries)).astype(float), ends=ends)


def _classes(
    model: Any, queries: Matrix, classes: np.ndarray, trained: np.ndarray, *, is_ours: bool
) -> Answers:
    def widened(columns: np.ndarray, others: float) -> np.ndarray:
        wide = np.full((len(columns), len(classes)), others)
        wide[:, np.searchsorted(classes, trained)] = columns
        return wide

    odds = widened(model.predict_proba(queries), 0.0) if hasattr(model, "predict_proba") else None
    if odds is not None and (is_ours or isinstance(model, Tuned)):  # need not be asked twice
        return Answers(odds.argmax(axis=1), odds, odds)
    predictions = np.searchsorted(classes, np.ravel(model.predict(queries)))
    if odds is not None:
        return Answers(predictions, odds, odds)
    if isinstance(model, WithFeatures):  # which passes on no decision values
        model, queries = model.classifier_, model.features_.transform(queries)
    if hasattr(model, "decision_function"):
        values = model.decision_function(queries)
        values = np.c_[-values, values] if values.ndim == 1 else values
        if values.shape[1] == len(trained):  # and not one for each pair of classes
            return Answers(predictions, widened(values, -1e300))
    return Answers(predictions, np.equal.outer(predictions, np.arange(len(classes))).astype(float))
