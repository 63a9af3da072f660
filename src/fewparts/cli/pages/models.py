"""The page of a trained classifier."""

from typing import Any

from fewparts.cli._bags import is_bag_model, views_table
from fewparts.cli._output import settings_text
from fewparts.cli._scores import doubts
from fewparts.cli._training import core_of, describe_model, held_out_remarks
from fewparts.cli.pages._blocks import Form, gallery, listed, name_of, some_of_each
from fewparts.cli.pages._cases import atoms_of
from fewparts.core.text import count
from fewparts.report import Block, Chart, Page, Picture, Table


def model_page(path: str, model: Any) -> Page:
    facts, core = describe_model(model), core_of(model)
    noun, accuracy = "bag" if is_bag_model(model) else "sample", facts["held_out_accuracy"]
    answer = f"{facts['method']} learned {facts['n_classes']} classes"
    answer += f" from {count(facts['n_samples'], noun)}"
    settings: list[Block] = [f"Settings: {settings_text(facts['settings'])}."]
    if accuracy is None:
        answer += ", too few to hold any out, so its probabilities are uncalibrated."
    else:
        answer += f", and is right on {accuracy:.1%} of those it held out."
        answer = " ".join([answer, *doubts(facts["held_out"])])
    if accuracy is not None and is_bag_model(model):
        settings.append(Table(*views_table(model)))
    if trials := getattr(core, "cv_results_", None):
        rows = [
            (settings_text(x["params"]), f"{x['accuracy']:.1%}", f"{x['log_loss']:.3f}")
            for x in trials[:8]
            if accuracy is not None
        ]
        settings += listed(
            (("chosen, and others tried", "accuracy in tuning", "log loss"), rows, range(1, 3))
        )
    sizes = list(zip(model.classes_.tolist(), core.class_counts_.tolist(), strict=True))
    atoms = None if is_bag_model(model) else _atoms_chart(model)
    return Page(
        title=f"The model {name_of(path)}",
        answer=answer,
        sections={
            "How well it does": [" ".join(held_out_remarks(facts, noun))],
            "How it classifies": settings,
            "What it knows": [
                *filter(None, [atoms]),
                *listed((("class", f"{noun}s"), sizes, range(1, 2))),
            ],
        },
        lead=atoms,
    )


def _atoms_chart(model: Any) -> Chart | None:
    labels = core_of(model).atom_labels_
    atoms = atoms_of(model, some := some_of_each(labels, len(labels)))
    if atoms is None or model.source_ is None:
        return None
    if not (form := Form.of(atoms, model.source_.layout)).is_image:
        return None
    pictures = [Picture(form.shaped(x), str(y)) for x, y in zip(atoms, labels[some], strict=True)]
    return gallery(pictures, "Some of the parts from which it rebuilds a new sample.")
