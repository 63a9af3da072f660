"""``fewparts demo``."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from fewparts.cli._answers import as_table
from fewparts.cli._options import Method, Reading, Run
from fewparts.cli._output import say, say_json
from fewparts.cli._training import describe_model, say_model
from fewparts.cli.evaluate import measure, say_evaluation
from fewparts.cli.fit import train
from fewparts.cli.predict import classify
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.demo import Digits

_DATA, _NEW, _MODEL, _RESULTS = "demo-digits.csv", "demo-new.csv", "demo.fewparts", "demo-out.csv"


def demo(*, output: Annotated[str | None, Parameter(alias="-o")] = None, run: Run = Run()) -> None:
    """Evaluate, train and explain on scikit-learn's handwritten digits.

    Parameters
    ----------
    output
        A folder in which to keep the data, the model and the predictions.
    """
    with TemporaryDirectory() as scratch:
        folder = Path(scratch if output is None else output)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: this folder cannot be made; choose another.") from error
        with chdir(folder):
            _show_commands(run)
    run.note(f"The files are in {folder}." if output else "Add -o FOLDER to keep these files.")


def _show_commands(run: Run) -> None:
    from fewparts.demo import load
    from fewparts.io import atomic_write, check_outputs, csv_text

    check_outputs([_DATA, _NEW, _MODEL, _RESULTS])
    known, new = load(run.seed)
    for path, digits in ((_DATA, known), (_NEW, new)):
        with atomic_write(path) as file:
            file.write(digits.to_csv().encode())

    def announce(command: str) -> None:
        if not run.json:
            print(f"\n$ fewparts {command}", flush=True)

    announce(f"evaluate {_DATA} --folds 3")
    evaluation = measure(_DATA, None, Reading(), 3, Reading(), Method(), run)
    if not run.json:
        say_evaluation(evaluation)
    announce(f"fit {_DATA} -o {_MODEL}")
    model = train(_DATA, _MODEL, Reading(), Method(), run)
    if not run.json:
        say_model(model)
    announce(f"predict {_MODEL} {_NEW} -o {_RESULTS}")
    (answers,) = classify(_MODEL, [_NEW], _RESULTS, 0.05, 3, Reading(), run)
    with atomic_write(_RESULTS) as file:
        file.write(csv_text(*as_table(answers)).encode())
    if run.json:
        say_json({"evaluate": evaluation, "fit": describe_model(model), "predict": answers})
        return
    for answer in answers[:3]:
        _draw(answer, known, new)


def _draw(answer: dict[str, Any], known: "Digits", new: "Digits") -> None:
    """A query beside the training samples that explain it."""
    verdict = "a {prediction}, with probability {probability:.3f}".format(**answer)
    say()
    say(f"{answer['id']} is {verdict if answer['known'] else 'not known'}")
    parts = answer["explanation"]
    captions = [answer["id"], *("{weight:+.2f} {id}".format(**part) for part in parts)]
    images = [new.sketch(answer["id"]), *(known.sketch(part["id"]) for part in parts)]
    for cells in (captions, *zip(*images, strict=True)):
        say(" | ".join(f"{cell:16}" for cell in cells).rstrip())
