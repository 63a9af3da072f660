"""What evaluate tests on, what it compares, and what it keeps of each split."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from fewparts.classify import WithFeatures
from fewparts.classify.features import Features
from fewparts.core.errors import InputError
from fewparts.core.options import option, renamed
from fewparts.evaluation import Plan, baselines, compare, plan_folds, plan_test
from fewparts.io import Bags, Layout, Samples
from fewparts.jobs._inputs import blaming
from fewparts.jobs._reading import Reading
from fewparts.jobs._run import Run
from fewparts.jobs.results.evaluation import Evaluation, Setting
from fewparts.models.answers import MOST_CASES, Case
from fewparts.models.methods import methods_of, title_of
from fewparts.models.model import Model, explains, taken, takes_bags, unchained
from fewparts.models.source import Source
from fewparts.selection import REJECT_RATE, Split


def read_test_set(
    data: Any, reading: Reading, test: Any, own: Reading, like: Layout, run: Run
) -> Samples | Bags:
    """Given the training data, and how that was read."""
    test = data if test is None else test
    is_same = test is data
    if isinstance(test, str):
        is_same = isinstance(data, str) and Path(test).exists() and Path(test).samefile(data)
        variable = own.variable or (None if is_same else reading.variable)
        own = replace(own, variable=variable, encoding=reading.encoding)
        if own.label is None and like.is_bags and Path(test).is_dir():
            own = replace(own, label=reading.label)  # one table may label both folders
        elif own.label is None and not like.is_bags and Path(str(reading.label or "")).is_file():
            raise InputError(
                f"{test}: give its labels with {option('test_label')}, as {option('label')} "
                "names a file."
            )
    if is_same and own.variable in (None, reading.variable) and own.sheet in (None, reading.sheet):
        with blaming(test):
            raise InputError(
                f"this is the training data; give other data, {option('test_variable')} or "
                f"{option('test_sheet')}."
            )
    with renamed(sheet="test_sheet", variable="test_variable", label="test_label"):
        return own.read(test, run, like=like)


def make_plan(
    samples: Samples | Bags, new: Samples | Bags | None, n_folds: int, seed: int
) -> tuple[Plan, Samples | Bags]:
    """Also the plan's rows, with their names."""
    assert samples.y is not None
    with blaming(new or samples):
        if new is None:
            plan = plan_folds(samples.X, samples.y, samples.groups, n_folds, seed)
            return plan, replace(samples, X=plan.X)
        assert new.y is not None
        plan = plan_test(samples.X, samples.y, samples.groups, new.X, new.y, new.groups)
    both = replace(samples, X=plan.X, y=plan.y, ids=np.r_[samples.ids, new.ids], groups=None)
    if isinstance(both, Bags) and isinstance(new, Bags):
        both = replace(both, instance_ids=both.instance_ids + new.instance_ids)
    return plan, both


def contenders(ours: Any, further: Any, step: Features | None, run: Run) -> dict[str, Any]:
    """Our classifier, the baselines and any others, each behind its own copy of the `step`."""
    methods = {title_of(unchained(ours)[-1]): ours}
    if not takes_bags(ours):
        methods |= baselines(run.seed, run.jobs)
    elif title_of(drs := methods_of("bags")["drs"].build()) in methods:
        methods = {"DRS": ours}
    else:
        methods["DRS"] = drs.set_params(random_state=run.seed, n_jobs=run.jobs)
    if isinstance(further, Mapping):
        named = [(str(name), each) for name, each in further.items()]
    else:
        several = (
            further if isinstance(further, list | tuple) else [further] * (further is not None)
        )
        named = [(title_of(unchained(each)[-1]), each) for each in several]
    for name, estimator in named:
        if not isinstance(estimator, BaseEstimator) or not is_classifier(estimator):
            raise InputError(
                f"{option('estimators')} takes scikit-learn classifiers, not {estimator!r:.60}."
            )
        numbered = (name, *(f"{name} {n}" for n in range(2, len(methods) + 2)))
        methods[next(each for each in numbered if each not in methods)] = estimator
    return {k: each if step is None else WithFeatures(step, each) for k, each in methods.items()}


class Finding(NamedTuple):
    """Of one of our methods in one split."""

    weights: dict[str, float]
    cases: list[Case]


def compared(methods: dict[str, Any], setting: Setting, data: Samples | Bags) -> Evaluation:
    ours = [name for name, each in methods.items() if explains(each)]
    results = compare(
        methods,
        setting.plan,
        dict.fromkeys(ours, partial(_inspect, None)) | {ours[0]: partial(_inspect, data)},
    )
    cases = [case for finding in results[0].findings for case in finding.cases]
    weights = {x.method: [finding.weights for finding in x.findings] for x in results}
    results = [replace(x, chosen=own) if any(own := weights[x.method]) else x for x in results]
    weighed = [name for name in weights if any(weights[name])]
    return Evaluation(setting, results, weighed, sorted(cases, key=lambda x: -x.answer.probability))


def _inspect(data: Samples | Bags | None, fitted: Any, split: Split, odds: np.ndarray) -> Finding:
    """With `data`, it explains the surest mistakes, and of bags each class's surest answers."""
    description = unchained(fitted)[-1].describe()
    if data is None or data.y is None:
        return Finding(description.weights, [])
    classes, truth = np.unique(data.y, return_inverse=True)
    sure = np.argsort(-odds.max(axis=1), kind="stable")
    rows, best = split.test[sure], odds.argmax(axis=1)[sure]
    shown = rows[best != truth[rows]][:MOST_CASES]
    if description.parts == "instances":
        last = range(len(classes))[-MOST_CASES:]
        shown = np.r_[shown, *(rows[(best == k) & (truth[rows] == k)][:2] for k in last)]
    if not len(shown):
        return Finding(description.weights, [])
    model = Model.of(fitted, Source(data.layout, data.ids[split.train]))
    cases = model.cases(taken(data, shown), 3, REJECT_RATE)
    if description.parts == "samples" and isinstance(data, Samples):  # as they came, unreduced
        cases = [replace(x, part_rows=data.X[split.train[x.why.indices]]) for x in cases]
    return Finding(description.weights, cases)
