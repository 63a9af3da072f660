"""Single answers, each with what explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewparts.classify import Explanation
from fewparts.cli._answers import is_right
from fewparts.cli._training import core_of
from fewparts.cli.pages._blocks import Form
from fewparts.core.checks import Matrix, as_dense
from fewparts.report import Block, Chart, Table, draw_explanation, draw_instances

MOST_CASES = 8


@dataclass(frozen=True)
class Verdict:
    name: str
    prediction: Any
    probability: float
    is_known: bool = True
    truth: Any = None

    @property
    def subject(self) -> str:
        return f"No. {self.name}" if self.name.isdecimal() else self.name

    @property
    def sureness(self) -> str:
        """Rounding must not claim certainty."""
        return "over 99.9%" if self.probability > 0.999 else f"{self.probability:.1%}"

    def __str__(self) -> str:
        name, said = self.subject, f"“{self.prediction}” ({self.sureness})"
        if not self.is_known:
            said = f"unknown, and nearest to “{self.prediction}”"
        if self.truth is not None and not is_right(self.prediction, self.truth):
            return f"{name} is “{self.truth}”, but was called {said}"
        return f"{name}: {said}"


@dataclass(frozen=True)
class SampleCase:
    verdict: Verdict
    why: Explanation
    query: Matrix
    parts: Matrix | None  # a row for each of the explanation's indices, like the query's
    part_names: Sequence[str]


@dataclass(frozen=True)
class BagCase:
    verdict: Verdict
    scores: np.ndarray  # of the instances, for the predicted class
    instances: Matrix
    instance_names: np.ndarray


def sample_blocks(cases: Sequence[SampleCase], form: Form) -> list[Block]:
    if not cases:
        return []
    if form.shape is None or any(case.parts is None for case in cases):
        header = "answer", "explanation: part (its class) weight"
        return [Table(header, [(x.verdict, _in_words(x)) for x in cases], is_wide=True)]
    n_parts = max(len(case.part_names) for case in cases)
    charts = [Chart(_figure(case, form, n_parts), "", str(case.verdict)) for case in cases]
    scale = "" if form.is_image else " Curves are brought to one mean and one spread."
    return [f"A signed number is the weight of a part in the query.{scale}", *charts]


def _in_words(case: SampleCase) -> str:
    parts = zip(case.part_names, case.why.labels, case.why.weights, strict=True)
    return "; ".join(f"{name} ({label}) {weight:+.2f}" for name, label, weight in parts)


def _figure(case: SampleCase, form: Form, n_parts: int) -> Any:
    repaired = case.why.repaired
    is_like_query = repaired is not None and repaired.size == case.query.shape[-1]
    why = replace(
        case.why,
        indices=np.arange(len(case.part_names)),
        repaired=form.shaped(repaired) if is_like_query else None,
    )
    parts = [form.shaped(row) for row in as_dense(case.parts)]
    n_parts = max(n_parts - is_like_query, 1)  # a repair takes the place of one
    names = [f"no. {name}" if name.isdecimal() else name for name in case.part_names]
    return draw_explanation(why, form.shaped(case.query), parts, names, n_parts=n_parts)


def bag_blocks(cases: Sequence[BagCase], form: Form) -> list[Block]:
    charts: list[Block] = []
    for case in cases:
        scores, names, images = case.scores, case.instance_names, None
        if form.is_image:
            top = np.argsort(-scores, kind="stable")[:4]
            scores, names = scores[top], names[top]
            images = [form.shaped(row) for row in as_dense(case.instances[top])]
        charts.append(Chart(draw_instances(scores, names, images), "", str(case.verdict)))
    return charts


def atoms_of(model: Any, indices: np.ndarray) -> np.ndarray | None:
    """A classifier's atoms like the rows that it is given, up to their length, if they can be."""
    if core_of(model) is not model or model.spread_ is None:  # reduced features, or a kernel matrix
        return None
    if not hasattr(model, "coder_"):
        return model.components_[indices, : model.n_features_in_]
    scaling, rows = model.coder_.scaling, as_dense(model.coder_.dictionary.rows[indices])
    return scaling.undo(rows if scaling.anchor is None else rows * scaling.anchor / rows[:, -1:])
