"""``fewparts predict``."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from fewparts.cli._options import Reading, Run
from fewparts.cli._output import say_json, say_table
from fewparts.cli._training import plain
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.classify import ResidualClassifier
    from fewparts.io import Layout, Samples

COLUMNS = ("id", "prediction", "probability", "known", "explanation")


def predict(
    model: str,
    data: str,
    /,
    *,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    reject_rate: float = 0.05,
    parts: int = 3,
    reading: Reading = Reading(),
    run: Run = Run(),
) -> None:
    """Classify new samples, and say why.

    Gives each sample's id, prediction, probability, whether it is known (like the training
    samples at all), and the training samples that weigh most in it. Prints a table in a
    terminal, and CSV elsewhere.

    Example: fewparts predict faces.fewparts visitor.png

    Parameters
    ----------
    model
        A file from fewparts fit.
    data
        New samples, which are read as the training data was. They need no labels.
    output
        Write the results to this CSV file.
    reject_rate
        The share of samples from known classes that may be called unknown.
    parts
        How many training samples each explanation lists.
    """
    answers = classify(model, data, output, reject_rate, parts, reading, run)
    if run.json:
        say_json({"n_samples": len(answers), "predictions": answers})
    elif output is not None:
        run.note(f"Saved {output}")
    elif sys.stdout.isatty():
        say_table(COLUMNS, [_as_row(each) for each in answers], numeric=range(2, 3))
    else:
        sys.stdout.write(_as_csv(answers))


def classify(
    model: str,
    data: str,
    output: str | None,
    reject_rate: float,
    parts: int,
    reading: Reading,
    run: Run,
) -> list[dict[str, Any]]:
    from fewparts.core.checks import check_count, check_number
    from fewparts.io import atomic_write, check_output
    from fewparts.store import load

    check_number(reject_rate, "--reject-rate", above=0, below=1)
    check_count(parts, "--parts")
    if output is not None:
        check_output(output, inputs=[model, data, *reading.files()])
    classifier = load(model)
    samples = reading.read(data, quiet=run.quiet, like=_layout(classifier), labels="optional")
    if classifier.spread_ is None and (samples.X != samples.X).sum():
        raise InputError(f"{data}: kernel values are missing; fill them in.")
    vars(classifier).pop("feature_names_in_", None)  # the reader has matched the columns
    with run.working():
        answers = _answers(classifier.set_params(n_jobs=run.jobs), samples, parts, reject_rate)
    if output is not None:
        with atomic_write(output) as file:
            file.write(_as_csv(answers).encode(errors="backslashreplace"))
    run.note(_tally(answers, samples))
    return answers


def _answers(
    model: "ResidualClassifier", samples: "Samples", n_parts: int, reject_rate: float
) -> list[dict[str, Any]]:
    explanations = model.explain(samples.X, n_parts=n_parts, reject_rate=reject_rate)
    return [
        {
            "id": name,
            "prediction": plain(why.prediction),
            "probability": why.probability,
            "known": why.known,
            "explanation": [
                {
                    "id": str(model.source_.ids[row] if model.source_ else row + 1),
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


def _as_csv(answers: list[dict[str, Any]]) -> str:
    from fewparts.io import csv_text

    return csv_text(COLUMNS, map(_as_row, answers))


def _as_row(answer: dict[str, Any]) -> list[object]:
    parts = ("{id} ({label}) {weight:+.2f}".format(**part) for part in answer["explanation"])
    probability = f"{answer['probability']:.4f}"
    return [answer["id"], answer["prediction"], probability, answer["known"], "; ".join(parts)]


def _layout(model: "ResidualClassifier") -> "Layout":
    from fewparts.io import Layout

    if model.source_ is not None:
        return model.source_.layout
    names = getattr(model, "feature_names_in_", None)
    return Layout(
        model.n_features_in_,
        None if names is None else tuple(names),
        text_labels=model.classes_.dtype.kind in "UO",
    )


def _tally(answers: list[dict[str, Any]], samples: "Samples") -> str:
    line = f"{sum(each['known'] for each in answers)} of {len(answers)} known"
    if samples.y is None:
        return line
    pairs = zip(answers, samples.y.tolist(), strict=True)
    n_right = sum(y in (each["prediction"], str(each["prediction"])) for each, y in pairs)
    return f"{line}; {n_right} ({n_right / len(answers):.1%}) match their label"
