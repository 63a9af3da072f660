"""The page of a trained classifier."""

from fewparts.core.text import count, file_name
from fewparts.jobs.results.classifier import Training
from fewparts.jobs.results.wording import doubts, settings_text
from fewparts.models.model import Model
from fewparts.report import Block, Chart, Page, Picture, Table
from fewparts.report.pages import page
from fewparts.report.pages._blocks import Form, gallery, listed, some_of_each


@page.register
def model_page(training: Training) -> Page:
    model, sizes, score = training.model, training.class_counts, training.held_out
    described = model.describe()
    answer = f"{model.title} learned {len(sizes)} classes"
    answer += f" from {count(sum(sizes.values()), training.noun)}"
    settings: list[Block] = [f"Settings: {settings_text(described.settings)}.", *training.members()]
    if score is None:
        answer += ", too few to hold any out, so its probabilities are uncalibrated."
    else:
        answer += f", and is right on {score.accuracy:.1%} of those it held out."
        answer = " ".join([answer, *doubts(score)])
        rows = [
            (settings_text(x["params"]), f"{x['accuracy']:.1%}", f"{x['log_loss']:.3f}")
            for x in described.candidates[:8]
            if x["accuracy"] is not None
        ]
        header = "chosen, and others tried", "accuracy in tuning", "log loss"
        settings += listed(Table(header, rows, range(1, 3), is_wide=True))
    atoms = _atoms_chart(model)
    classes = Table(("class", f"{training.noun}s"), list(sizes.items()), range(1, 2))
    return Page(
        title=f"The model {file_name(training.name)}" if training.name else f"A {model.title}",
        answer=answer,
        sections={
            "How well it does": [" ".join(training.remarks())],
            "How it classifies": settings,
            "What it knows": [*filter(None, [atoms]), *listed(classes)],
        },
        lead=atoms,
    )


def _atoms_chart(model: Model) -> Chart | None:
    labels = model.atom_labels
    atoms = model.atom_rows(some := some_of_each(labels, len(labels)))
    if atoms is None or not (form := Form.of(atoms, model.layout)).is_image:
        return None
    pictures = [Picture(form.shaped(x), str(y)) for x, y in zip(atoms, labels[some], strict=True)]
    return gallery(pictures, "Some of the parts from which it rebuilds a new sample.")
