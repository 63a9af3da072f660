"""Single answers, each with what explains it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.models.answers import Answer, BagAnswer, Case
from fewparts.report import Block, Chart, Table, draw_explanation, draw_instances
from fewparts.report.pages._blocks import Form


def subject(answer: Answer) -> str:
    return f"No. {answer.id}" if answer.id.isdecimal() else answer.id


def sureness(answer: Answer) -> str:
    """Rounding must not claim certainty."""
    return "over 99.9%" if answer.probability > 0.999 else f"{answer.probability:.1%}"


def are_of_instances(cases: Sequence[Case]) -> bool:
    return any(isinstance(case.answer, BagAnswer) for case in cases)


def case_blocks(cases: Sequence[Case], form: Form) -> list[Block]:
    if are_of_instances(cases) or not cases:
        return [Chart(_instances(case, form), "", _verdict(case)) for case in cases]
    if form.shape is None or any(case.part_rows is None for case in cases):
        rows = [(_verdict(x), x.answer.in_words()) for x in cases]
        return [Table(("answer", "explanation: part (its class) weight"), rows, is_wide=True)]
    n_parts = max(len(case.answer.explanation) for case in cases)
    charts = [Chart(_parts(case, form, n_parts), "", _verdict(case)) for case in cases]
    scale = "" if form.is_image else " Curves are brought to one mean and one spread."
    return [f"A signed number is the weight of a part in the query.{scale}", *charts]


def _verdict(case: Case) -> str:
    answer = case.answer
    said = f"“{answer.prediction}” ({sureness(answer)})"
    if not answer.known:
        said = f"unknown, and nearest to “{answer.prediction}”"
    if case.is_wrong:
        return f"{subject(answer)} is “{case.label}”, but was called {said}"
    return f"{subject(answer)}: {said}"


def _parts(case: Case, form: Form, n_parts: int) -> Any:
    repaired, ids = case.why.repaired, [part.id for part in case.answer.explanation]
    is_like_query = repaired is not None and repaired.size == case.query.shape[-1]
    repaired = form.shaped(repaired) if is_like_query else None
    why = replace(case.why, indices=np.arange(len(ids)), repaired=repaired)
    parts = [form.shaped(row) for row in as_dense(case.part_rows)]
    n_parts = max(n_parts - is_like_query, 1)  # a repair takes the place of one
    names = [f"no. {name}" if name.isdecimal() else name for name in ids]
    return draw_explanation(why, form.shaped(case.query), parts, names, n_parts=n_parts)


def _instances(case: Case, form: Form) -> Any:
    scores, names = case.why.scores, case.instance_ids
    if not form.is_image:
        return draw_instances(scores, names)
    top = np.argsort(-scores, kind="stable")[:4]
    return draw_instances(scores[top], names[top], [*map(form.shaped, as_dense(case.query[top]))])
