"""``fewparts predict``."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from fewparts.cli._bags import BAG_COLUMNS, bag_answers, bag_row, is_bag_model
from fewparts.cli._options import Reading, Run
from fewparts.cli._output import plain, say_json, say_table
from fewparts.cli._training import core_of, load_classifier
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.classify import ResidualClassifier
    from fewparts.io import Bags, Layout, Samples

COLUMNS = ("id", "prediction", "probability", "known", "explanation", "repaired")
_MOST_SUMMARIES = 3


def predict(
    model: str,
    /,
    *data: str,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    reject_rate: float = 0.05,
    parts: int = 3,
    reading: Reading = Reading(),
    run: Run = Run(),
) -> None:
    """Classify new samples, and say why.

    Gives each sample's id, prediction, probability, whether it is known (like the training
    samples at all), the training samples that weigh most in it, and whether it was corrupted
    and had to be repaired. For a bag, it gives the instance that decided. Prints a table in a
    terminal, and CSV elsewhere.

    Example: fewparts predict faces.fewparts visitor.png

    Parameters
    ----------
    model
        A file from fewparts fit.
    data
        Files or folders of new samples, read as the training data was. They need no labels.
    output
        Write the results to this CSV file.
    reject_rate
        The share of samples from known classes that may be called unknown.
    parts
        How many training samples, or instances of a bag, each explanation lists.
    """
    answers = classify(model, data, output, reject_rate, parts, reading, run)
    if run.json:
        say_json({"n_samples": len(answers), "predictions": answers})
    elif output is not None:
        run.note(f"Saved {output}")
    elif sys.stdout.isatty():
        say_table(*_as_table(answers), numeric=range(2, 3))
    else:
        sys.stdout.write(_as_csv(answers))


def classify(
    model: str,
    data: Sequence[str],
    output: str | None,
    reject_rate: float,
    parts: int,
    reading: Reading,
    run: Run,
) -> list[dict[str, Any]]:
    from fewparts.core.checks import check_count, check_number
    from fewparts.io import Bags, atomic_write, check_output

    if not data:
        raise InputError("there is nothing to classify; give the new data after the model.")
    check_number(reject_rate, "--reject-rate", above=0, below=1)
    check_count(parts, "--parts")
    if output is not None:
        check_output(output, inputs=[model, *data, *reading.files()])
    classifier = load_classifier(model)
    core_of(classifier).set_params(n_jobs=run.jobs)
    like = _layout(classifier)
    files = [
        reading.read(
            path, quiet=run.quiet or len(data) > _MOST_SUMMARIES, like=like, labels="optional"
        )
        for path in data
    ]
    vars(classifier).pop("feature_names_in_", None)  # the reader has matched the columns
    answers = []
    with run.working():
        for path, samples in zip(data, files, strict=True):
            if isinstance(samples, Bags):
                found = bag_answers(classifier, samples, parts, reject_rate)
            elif core_of(classifier).spread_ is None and (samples.X != samples.X).sum():
                raise InputError(f"{path}: kernel values are missing; fill them in.")
            else:
                found = _answers(classifier, samples, parts, reject_rate)
            for answer in found:
                if len(data) > 1 and answer["id"] != path:  # two files may number their rows alike
                    answer["id"] = f"{path}:{answer['id']}"
            answers += found
    if output is not None:
        with atomic_write(output) as file:
            file.write(_as_csv(answers).encode(errors="backslashreplace"))
    run.note(_tally(answers, files))
    if hint := _spelling_hint(classifier.classes_.tolist(), files):
        run.note(hint)
    return answers


def _answers(
    model: "ResidualClassifier", samples: "Samples", n_parts: int, reject_rate: float
) -> list[dict[str, Any]]:
    is_reduced = core_of(model) is not model  # then the features are not the file's
    explanations = model.explain(samples.X, n_parts=n_parts, reject_rate=reject_rate)
    return [
        {
            "id": name,
            "prediction": plain(why.prediction),
            "probability": why.probability,
            "known": why.known,
            "repaired": why.repaired is not None,
            "distrusted": []
            if why.distrusted is None or is_reduced
            else (why.distrusted + 1).tolist(),
            "explanation": [
                {
                    "id": _atom_name(model, row),
                    "label": plain(label),
                    "weight": float(weight),
                }
                for row, label, weight in zip(
                    why.indices, why.labels.tolist(), why.weights, strict=True
                )
            ],
        }
        for name, why in zip(samples.ids.tolist(), explanations, strict=True)
    ]


def _atom_name(model: "ResidualClassifier", row: int) -> str:
    if not hasattr(core_of(model), "coder_"):
        return f"atom {row + 1}"
    return str(model.source_.ids[row] if model.source_ else row + 1)


def _as_csv(answers: list[dict[str, Any]]) -> str:
    from fewparts.io import csv_text

    return csv_text(*_as_table(answers))


def _as_table(answers: list[dict[str, Any]]) -> tuple[Sequence[str], list[list[object]]]:
    columns, as_row = (BAG_COLUMNS, bag_row) if "instance" in answers[0] else (COLUMNS, _as_row)
    return columns, list(map(as_row, answers))


def _as_row(answer: dict[str, Any]) -> list[object]:
    shown = [
        part
        for i, part in enumerate(answer["explanation"])
        if not i or abs(part["weight"]) >= 0.005
    ]
    parts = ("{id} ({label}) {weight:+.2f}".format(**part) for part in shown)
    probability = f"{answer['probability']:.4f}"
    return [
        answer["id"],
        answer["prediction"],
        probability,
        answer["known"],
        "; ".join(parts),
        answer["repaired"],
    ]


def _layout(model: "ResidualClassifier") -> "Layout":
    from fewparts.io import Layout

    if model.source_ is not None:
        return model.source_.layout
    names = getattr(model, "feature_names_in_", None)
    return Layout(
        model.n_features_in_,
        None if names is None else tuple(names),
        text_labels=model.classes_.dtype.kind in "UO",
        is_bags=is_bag_model(model),
    )


def _spelling_hint(classes: list[Any], files: "list[Samples | Bags]") -> str | None:
    """Labels that are only written another way would pass for a model that is always wrong."""
    labels = dict.fromkeys(y for file in files if file.y is not None for y in file.y.tolist())
    if not labels or any(y in classes or y in map(str, classes) for y in labels):
        return None
    new, trained = (", ".join(repr(str(y)) for y in list(ys)[:3]) for ys in (labels, classes))
    return (
        f"No label here ({new}{', ...' * (len(labels) > 3)}) is spelled like a trained class "
        f"({trained}{', ...' * (len(classes) > 3)}); if they are the same classes, spell them "
        "alike, or check --label."
    )


def _tally(answers: list[dict[str, Any]], files: "list[Samples | Bags]") -> str:
    n_known = sum(each["known"] for each in answers)
    line = f"{n_known} of {len(answers)} known"
    if len(answers) >= 10 and n_known < len(answers) / 2:
        line += " (are the values in the training data's range? fewparts info shows each file's)"
    if n_repaired := sum(each.get("repaired", False) for each in answers):
        line += f"; {n_repaired} corrupted and repaired"
    labels = [label for file in files if file.y is not None for label in file.y.tolist()]
    if len(labels) < len(answers):
        return line
    pairs = zip(answers, labels, strict=True)
    n_right = sum(y in (each["prediction"], str(each["prediction"])) for each, y in pairs)
    return f"{line}; {n_right} ({n_right / len(answers):.1%}) match their label"
