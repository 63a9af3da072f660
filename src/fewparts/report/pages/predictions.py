"""The page of predict."""

import numpy as np

from fewparts.core.text import file_name
from fewparts.jobs.results.predictions import Predictions
from fewparts.models.answers import Case
from fewparts.models.model import Model
from fewparts.report import Block, Chart, Page, Table
from fewparts.report.pages import page
from fewparts.report.pages._blocks import MOST_ROWS, Form, confusion_chart, listed
from fewparts.report.pages._cases import are_of_instances, case_blocks, subject, sureness


@page.register
def predictions_page(predictions: Predictions) -> Page:
    tally, cases, names = predictions.tally, predictions.cases(), predictions.names
    explained = case_blocks(cases, _form(predictions.model, cases))
    which = "Each answer," if tally.n_samples > 1 else "The answer,"
    if tally.n_samples > len(cases):
        order = "sure mistakes, then " * bool(tally.pairs) + "unknown ones, then the least sure"
        which = f"The {len(cases)} answers that most need a look ({order}), each"
    what = "parts that weigh most in it"
    if are_of_instances(cases):
        what = "instances that spoke most for it"
    rows = [
        (x, f"{tally.predicted[x, True]:,}", f"{tally.predicted[x, False]:,}")
        for x in sorted({name for name, _ in tally.predicted})
    ]
    counts: list[Block] = listed(Table(("prediction", "known", "unknown"), rows, range(1, 3)))
    if tally.pairs.total() == tally.n_labelled > 0:
        counts.append(confusion_chart(*zip(*tally.pairs.elements(), strict=True)))
    return Page(
        title=f"Predictions for {file_name(names[0])}"
        + f" and {len(names) - 1} more" * (len(names) > 1),
        answer=_answer(predictions, cases),
        sections={
            "Why": [f"{which} with the {what}.", *explained],
            "By class": counts if tally.n_samples > 1 else [],
            "All answers": listed(predictions.head(MOST_ROWS), tally.n_samples),
        },
        lead=next((block for block in explained if isinstance(block, Chart)), None),
    )


def _form(model: Model, cases: list[Case]) -> Form:
    if model.layout.is_bags:
        return Form.of([case.query for case in cases], model.layout)
    n_atoms = len(model.atom_labels)
    atoms = model.atom_rows(np.arange(0, n_atoms, n_atoms // 64 + 1))
    return Form(None) if atoms is None else Form.of(atoms, model.layout)


def _answer(predictions: Predictions, cases: list[Case]) -> str:
    tally, noun = predictions.tally, "bag" if predictions.model.layout.is_bags else "sample"
    n_unknown = tally.n_samples - tally.n_known
    if tally.n_samples == 1:
        only = cases[0].answer
        name = file_name(subject(only)) if only.id in predictions.names else subject(only)
        if n_unknown:
            return f"{name} is like no training {noun}; the nearest class is “{only.prediction}”."
        return f"{name} is “{only.prediction}”, with a probability of {sureness(only)}."
    every = "Both" if tally.n_samples == 2 else f"All {tally.n_samples}"
    text = f"{every} {noun}s are like the training {noun}s"
    if n_unknown:
        text = f"Of {tally.n_samples} {noun}s, {_are(tally.n_known)} like the training {noun}s"
        text += f" and {_are(n_unknown)} unknown"
    if tally.n_repaired:
        text += f"; {tally.n_repaired} had to be repaired"
    if tally.n_labelled == tally.n_samples:
        text += f"; {tally.n_right / tally.n_samples:.1%} match their label"
    return f"{text}."


def _are(number: int) -> str:
    return f"{number or 'none'} {'is' if number < 2 else 'are'}"
