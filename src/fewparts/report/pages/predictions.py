"""The page of predict."""

from fewparts.core.text import file_name
from fewparts.jobs.results.predictions import Predictions
from fewparts.jobs.results.tallies import AmountTally, ClassTally, NoveltyTally
from fewparts.models.answers import Case, ClassAnswer
from fewparts.models.model import Model
from fewparts.report import Block, Chart, Page, Table, draw_predicted
from fewparts.report.pages import page
from fewparts.report.pages._blocks import MOST_ROWS, Form, confusion_chart, listed
from fewparts.report.pages._cases import are_of_instances, case_blocks, subject, sureness, verdict


@page.register
def predictions_page(predictions: Predictions) -> Page:
    tally, cases, names = predictions.tally, predictions.cases(), predictions.names
    explained = case_blocks(cases, _form(predictions.model, cases))
    which = "Each answer," if tally.n_samples > 1 else "The answer,"
    if tally.n_samples > len(cases) or predictions.by_group:
        order = "mistakes, then " * any(case.is_wrong for case in cases)
        order += "unknown ones, then the least sure"
        noun = "single rows" if predictions.by_group else "answers"
        which = f"The {len(cases)} {noun} that most need a look ({order}), each"
    what = "instances that spoke" if are_of_instances(cases) else "parts that speak"
    return Page(
        title=f"Predictions for {file_name(names[0])}"
        + f" and {len(names) - 1} more" * (len(names) > 1),
        answer=_answer(predictions),
        sections={
            "Why": [f"{which} with the {what} most for it.", *explained],
            **(_counts(tally) if tally.n_samples > 1 else {}),
            "All answers": listed(predictions.head(MOST_ROWS), tally.n_samples),
        },
        lead=next((block for block in explained if isinstance(block, Chart)), None),
    )


def _counts(tally: ClassTally | AmountTally | NoveltyTally) -> dict[str, list[Block]]:
    if isinstance(tally, AmountTally):
        charts = [Chart(draw_predicted(*zip(*tally.pairs, strict=True)), "")] if tally.pairs else []
        return {"Against the measured amounts": [*charts]}
    by = "label" if isinstance(tally, NoveltyTally) else "prediction"
    rows = [
        (x, f"{tally.counts[x, True]:,}", f"{tally.counts[x, False]:,}")
        for x in dict.fromkeys(sorted((name for name, _ in tally.counts), key=_in_order))
    ]
    blocks = listed(Table((by, "known", "unknown"), rows, range(1, 3)))
    if isinstance(tally, ClassTally) and tally.pairs.total() == tally.n_samples:
        blocks.append(confusion_chart(*zip(*tally.pairs.elements(), strict=True)))
    return {"By class": blocks}


def _in_order(label: object) -> tuple[bool, object]:
    """One file's labels may be numbers, and the next one's texts."""
    return isinstance(label, str), label


def _form(model: Model, cases: list[Case]) -> Form:
    if model.layout.is_bags:
        return Form.of([case.query for case in cases], model.layout)
    atoms = model.some_atom_rows()
    return Form(None) if atoms is None else Form.of(atoms, model.layout, model.shape)


def _answer(predictions: Predictions) -> str:
    tally, noun = predictions.tally, "bag" if predictions.model.layout.is_bags else "sample"
    n_unknown = tally.n_samples - tally.n_known
    if tally.n_samples == 1:
        only = predictions.first
        name = file_name(subject(only)) if only.id in predictions.names else subject(only)
        if not isinstance(only, ClassAnswer):
            return f"{name} is {verdict(only)}."
        if n_unknown:
            return f"{name} is like no training {noun}; the nearest class is “{only.prediction}”."
        return f"{name} is “{only.prediction}”, with a probability of {sureness(only)}."
    every = "Both" if tally.n_samples == 2 else f"All {tally.n_samples}"
    nouns = "groups" if predictions.by_group else f"{noun}s"
    text = f"{every} {nouns} are like the training {noun}s"
    if n_unknown:
        text = f"Of {tally.n_samples} {nouns}, {_are(tally.n_known)} like the training {noun}s"
        text += f" and {_are(n_unknown)} unknown"
    return f"{'; '.join([text, *tally.findings()])}."


def _are(number: int) -> str:
    return f"{number or 'none'} {'is' if number < 2 else 'are'}"
