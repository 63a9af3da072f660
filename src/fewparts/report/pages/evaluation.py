"""The page of evaluate."""

from collections.abc import Sequence

import numpy as np

from fewparts.core.text import file_name
from fewparts.evaluation import positive_class
from fewparts.jobs.results.evaluation import Evaluation
from fewparts.models.answers import MOST_CASES
from fewparts.report import (
    Block,
    Chart,
    Page,
    draw_accuracies,
    draw_predicted,
    draw_reliability,
    draw_residuals,
    draw_roc,
)
from fewparts.report.pages import page
from fewparts.report.pages._blocks import Form, confusion_chart, sentence
from fewparts.report.pages._cases import are_of_instances, case_blocks

Sections = dict[str, Sequence[Block]]


@page.register
def evaluation_page(evaluation: Evaluation) -> Page:
    data, plan = evaluation.setting.data, evaluation.setting.plan
    of_task = _of_amounts if plan.has_amounts else _of_classes
    charts, cases = of_task(evaluation, Form.of(data.X, data.layout))
    folds = ", and each tick is a fold" * (len(plan.splits) > 1)
    first = ["Single answers, here and below, are those of the first repeat."] * (plan.repeats > 1)
    sections: Sections = {
        "Beside the baselines": [
            sentence(str(evaluation.setting)),
            *evaluation.tables(),
            Chart(draw_accuracies(evaluation.skilled), f"A line spans the 95% interval{folds}."),
            *(sentence(line[0].upper() + line[1:]) for line in evaluation.remarks()),
        ],
        "Its answers": [*first, *charts],
    }
    return Page(
        title=f"{'Error' if plan.has_amounts else 'Accuracy'} on {file_name(data.name)}",
        answer=" ".join(evaluation.headline()),
        sections=sections | cases,
        lead=charts[0],
    )


def _of_amounts(evaluation: Evaluation, form: Form) -> tuple[list[Chart], Sections]:
    plan, worst = evaluation.setting.plan, evaluation.cases[:MOST_CASES]
    measured = plan.y[plan.tested[: plan.n_tested]]
    predicted = evaluation.results[0].answers.predictions[: plan.n_tested]
    charts = [
        Chart(
            draw_predicted(measured, predicted),
            "Each point is a held-out sample. One without error would lie on the dashed line.",
            "Predicted against measured",
        ),
        Chart(
            draw_residuals(measured, predicted),
            "The band reaches one RMSE to either side. A bend shows what the model misses, and a "
            "funnel that errors grow with the amount.",
            "Residuals",
        ),
    ]
    about = "Each with the training samples behind it. A large error can be a wrong measurement."
    return charts, {"The worst errors": [about, *case_blocks(worst, form)]} if worst else {}


def _of_classes(evaluation: Evaluation, form: Form) -> tuple[list[Chart], Sections]:
    plan, cases, answers = evaluation.setting.plan, evaluation.cases, evaluation.results[0].answers
    classes, truth = plan.classes, plan.y[plan.tested[: plan.n_tested]]
    predictions = classes[answers.predictions[: plan.n_tested]]
    reliability = Chart(
        draw_reliability(answers.probabilities[: plan.n_tested].max(axis=1), predictions == truth),
        "Honest probabilities lie on the dashed line. Each point has its 95% interval and its "
        "number of answers.",
        "Reliability",
    )
    charts, sections = [confusion_chart(truth, predictions), reliability], Sections()
    if len(present := np.flatnonzero(np.isin(classes, truth))) > 1:
        ratings = {x.method: x.answers.ratings[:, present] for x in evaluation.skilled}
        curves = draw_roc(plan.y[plan.tested], ratings, positive=positive_class(classes))
        roc = Chart(curves, "From all held-out answers together.", "ROC")
        charts = [roc, *charts[::-1]] if evaluation.setting.data.layout.is_bags else [*charts, roc]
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
    return charts, sections
