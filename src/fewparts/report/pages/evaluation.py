"""The pages of evaluate."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from fewparts.core.text import count, file_name
from fewparts.jobs.results.evaluation import Evaluation, Sweep, in_shares
from fewparts.jobs.results.wording import doubts, interval_text
from fewparts.models.answers import MOST_CASES
from fewparts.report import (
    Block,
    Chart,
    Curves,
    Page,
    draw_accuracies,
    draw_curves,
    draw_reliability,
    draw_roc,
)
from fewparts.report.pages import page
from fewparts.report.pages._blocks import Form, confusion_chart, sentence
from fewparts.report.pages._cases import are_of_instances, case_blocks

#: For each condition, its axis and the words for one of its steps.
_CONDITIONS = {
    "noise": ("Test values replaced by noise", "{} of the test values replaced by noise"),
    "features": ("Features, at most", "at most {} features"),
    "train-size": ("Training samples", "{} of the training samples"),
    "sparsity": ("Non-zeros, at most", "at most {} non-zeros"),
}


@page.register
def evaluation_page(evaluation: Evaluation) -> Page:
    data, plan, results = evaluation.setting.data, evaluation.setting.plan, evaluation.results
    ours, classes = results[0], np.unique(plan.y)
    assert ours.probabilities is not None
    truth = plan.y[np.concatenate([split.test for split in plan.splits])]
    predictions, claims = classes[ours.probabilities.argmax(axis=1)], ours.probabilities.max(axis=1)
    lead = confusion = confusion_chart(truth, predictions)
    reliability = Chart(
        draw_reliability(claims, predictions == truth),
        "Honest probabilities lie on the dashed line. Each point has its 95% interval and its "
        "number of answers.",
        "Reliability",
    )
    folds = ", and each tick is a fold" * (len(plan.splits) > 1)
    sections: dict[str, Sequence[Block]] = {
        "Beside the baselines": [
            sentence(str(evaluation.setting)),
            evaluation.table(),
            Chart(draw_accuracies(results), f"A line spans the 95% interval{folds}."),
            *(sentence(line[0].upper() + line[1:]) for line in evaluation.remarks()),
        ],
        "Its answers": [confusion, reliability],
    }
    if data.layout.is_bags and len(present := np.flatnonzero(np.isin(classes, truth))) > 1:
        odds = {
            x.method: x.probabilities[:, present] for x in results if x.probabilities is not None
        }
        lead = Chart(draw_roc(truth, odds), "From all held-out bags together.", "ROC")
        sections["Its answers"] = [lead, reliability, confusion]
    form, cases = Form.of(data.X, data.layout), evaluation.cases
    by_class = ([x for x in cases if x.label == k and not x.is_wrong][:2] for k in classes[::-1])
    if surest := [case for pair in by_class for case in pair][:MOST_CASES]:
        sections["The deciding instances"] = [
            "The surest right answers of each class, with the instances that decided them.",
            *case_blocks(surest, form),
        ]
    if wrong := [case for case in cases if case.is_wrong][:MOST_CASES]:
        n_wrong = int(np.sum(predictions != truth))
        which = f"The {len(wrong)} surest of {n_wrong:,} mistakes, each"
        if len(wrong) == n_wrong:
            which = f"The {n_wrong} mistakes, the surest first, each"
        about = "the parts that weighed most in it"
        if are_of_instances(wrong):
            about = "the instances that spoke most for the wrong class"
        sections["The worst mistakes"] = [
            f"{which if n_wrong > 1 else 'The only mistake,'} with {about}. A sure mistake can be "
            "a wrong label.",
            *case_blocks(wrong, form),
        ]
    tested = count(len(truth), "held-out bag" if data.layout.is_bags else "held-out sample")
    others = " and ".join(f"{each.accuracy:.1%} for {each.method}" for each in results[1:])
    answer = f"{ours.method} is right on {ours.accuracy:.1%} of {tested}"
    answer += f" (95% interval {interval_text(ours)})" + (f", against {others}." if others else ".")
    return Page(
        title=f"Accuracy on {file_name(data.name)}",
        answer=" ".join([answer, *doubts(ours)]),
        sections=sections,
        lead=lead,
    )


def sweep_figure(sweep: Sweep, *, has_title: bool) -> Figure:
    values, curves = sweep.values, sweep.curves.items()
    panel = Curves(
        title=f"{file_name(sweep.setting.data.name)}: {sweep.setting}" * has_title,
        axis=_CONDITIONS[sweep.vary][0],
        values=values,
        ticks=sweep.ticks,
        accuracies={name: [x.accuracy for x in curve] for name, curve in curves},
        spreads={
            name: [[abs(end - x.accuracy) for end in x.interval or ()] for x in curve]
            for name, curve in curves
        },
        logarithmic=not in_shares(sweep.vary, values) and values[-1] > 10 * values[0],
    )
    return draw_curves(panel)


@page.register
def sweep_page(sweep: Sweep) -> Page:
    hard, easy = (-1, 0) if sweep.vary == "noise" else (0, -1)
    ours, *others = sweep.results[hard]
    rival = max(others, key=lambda each: each.accuracy)
    answer = (
        f"With {_CONDITIONS[sweep.vary][1].format(sweep.ticks[hard])}, {ours.method} is "
        f"{ours.accuracy:.1%} right, against {rival.accuracy:.1%} for the "
        f"{'better' if len(others) == 2 else 'best'} baseline, {rival.method}"
    )
    if len(sweep.values) > 1:
        answer += f"; with {sweep.ticks[easy]} it is {sweep.results[easy][0].accuracy:.1%} right"
    chart = Chart(sweep_figure(sweep, has_title=False), "", is_wide=True)
    blocks = [sentence(x) if isinstance(x, str) else x for x in sweep.blocks()]
    condition = sweep.vary.replace("train-", "training ")
    return Page(
        title=f"Accuracy against {condition} on {file_name(sweep.setting.data.name)}",
        answer=f"{answer}.",
        sections={"At each step": [chart, *blocks]},
        lead=chart,
    )
