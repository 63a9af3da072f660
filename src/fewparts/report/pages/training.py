"""The page of a trained model."""

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.text import count, file_name
from fewparts.io import as_text
from fewparts.jobs.results.training import Training
from fewparts.jobs.results.wording import amount_text, doubts, settings_text
from fewparts.models.model import Model
from fewparts.report import Block, Chart, Page, Picture, Table, draw_predicted, draw_residuals
from fewparts.report.pages import page
from fewparts.report.pages._blocks import Form, gallery, importance_chart, listed, some_of_each


@page.register
def model_page(training: Training) -> Page:
    model, described = training.model, training.model.describe()
    settings: list[Block] = [f"Settings: {settings_text(described.settings)}.", *training.members()]
    rows = [
        (settings_text(x["params"]), f"{x['accuracy']:.1%}", f"{x['log_loss']:.3f}")
        for x in described.candidates[:8]
        if training.held_out and x["accuracy"] is not None
    ]
    header = "chosen, and others tried", "accuracy in tuning", "log loss"
    settings += listed(Table(header, rows, range(1, 3), is_wide=True))
    atoms, errors, features = _atoms_charts(model), _error_charts(training), _feature_charts(model)
    sizes = Table(("class", f"{training.noun}s"), [*training.class_counts.items()], range(1, 2))
    return Page(
        title=f"The model {file_name(training.name)}" if training.name else f"A new {model.title}",
        answer=_answer(training),
        sections={
            "How well it does" if training.held_out else "What to expect": [
                " ".join(training.remarks()),
                *errors,
            ],
            "Which features matter": features,
            "How it answers": settings,
            "What it knows": [*atoms, *listed(sizes)],
        },
        lead=next(iter([*errors, *atoms, *features]), None),
    )


def _answer(training: Training) -> str:
    model, score = training.model, training.held_out
    text = f"{model.title} learned {training.learned} from {count(model.n_samples, training.noun)}"
    if model.task == "one class":
        return f"{text}, and tells whether a new one is like them."
    if score is None:
        uncalibrated = ", so its probabilities are uncalibrated" * bool(model.classes)
        return f"{text}, too few to hold any out{uncalibrated}."
    if model.task == "amounts":
        return (
            f"{text}, and has an RMSE of {amount_text(score.rmse)} on those it held out, "
            f"where their mean has {amount_text(score.deviation_of_amounts)}."
        )
    text += f", and is right on {score.accuracy:.1%} of those it held out."
    return " ".join([text, *doubts(score)])


def _error_charts(training: Training) -> list[Chart]:
    if training.model.task != "amounts" or training.held_out is None:
        return []
    estimator = training.model.estimator
    pairs = estimator.atom_labels_, estimator.held_out_predictions_
    return [
        Chart(draw_predicted(*pairs), "Each training sample, while it was held out."),
        Chart(draw_residuals(*pairs), "Their errors, over a band of one RMSE to either side."),
    ]


def _feature_charts(model: Model) -> list[Chart]:
    if (importances := model.importances) is None:
        return []
    return [importance_chart(importances, model.some_atom_rows(), model.layout, model.shape)]


def _atoms_charts(model: Model) -> list[Chart]:
    if (rows := model.some_atom_rows()) is None:
        return []
    if not (form := Form.of(rows, model.layout, model.shape)).is_image:
        return []
    labels = model.atom_labels
    some = some_of_each(labels, len(labels))
    if model.task == "amounts":
        some = np.argsort(labels)[np.linspace(0, len(labels) - 1, len(some)).astype(int)]
    found = zip(as_dense(model.atom_rows(some)), as_text(labels[some]), strict=True)
    pictures = [Picture(form.shaped(row), title) for row, title in found]
    return [gallery(pictures, "Some of the parts by which it explains a new sample.")]
