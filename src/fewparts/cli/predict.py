"""``fewparts predict``."""

import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from fewparts.cli._answers import Answer, Tally, as_table, sample_answers
from fewparts.cli._bags import bag_answers, is_bag_model
from fewparts.cli._options import Reading
from fewparts.cli._output import json_text, say_table
from fewparts.cli._run import ClusterRun
from fewparts.cli._streams import all_or_nothing
from fewparts.cli._training import core_of, load_classifier
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.classify import ResidualClassifier
    from fewparts.io import Layout

_MOST_SUMMARIES = 3
_SAMPLES_AT_ONCE, _BAGS_AT_ONCE = 8192, 256
_ALIGNED_ROWS = 100_000  # in a terminal; further rows begin a new table
_NUMERIC = range(2, 3)  # the probability


def predict(
    model: str,
    /,
    *data: str,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    reject_rate: float = 0.05,
    parts: int = 3,
    no_robust: bool = False,
    reading: Reading = Reading(),
    run: ClusterRun = ClusterRun(),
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
    no_robust
        Repair no sample, whatever the model was fitted with.
    """
    from fewparts.core.checks import check_count, check_number

    if not data:
        raise InputError("there is nothing to classify; give the new data after the model.")
    check_number(reject_rate, "--reject-rate", above=0, below=1)
    check_count(parts, "--parts")
    run.check_outputs(output, inputs=[model, *data, *reading.files()])
    classifier, tally, digest = load_classifier(model), Tally(), None
    core_of(classifier).set_params(n_jobs=None if run.scheduler else run.jobs)
    if no_robust:
        core_of(classifier).repairer_ = None
    like = _layout(classifier)
    vars(classifier).pop("feature_names_in_", None)  # the reader matches the columns
    if run.report:
        from fewparts.cli.pages.predictions import Digest

        digest = Digest(classifier, like, parts, reject_rate)

    def answer(task: tuple[str, Any]) -> tuple[list[Answer], Any]:
        path, samples = task
        if like.is_bags:
            found = bag_answers(classifier, samples, parts, reject_rate)
        elif core_of(classifier).spread_ is None and (samples.X != samples.X).sum():
            raise InputError(f"{path}: kernel values are missing; fill them in.")
        else:
            found = sample_answers(classifier, samples.X, samples.ids, parts, reject_rate)
        for each in found:
            if len(data) > 1 and each["id"] != path:  # two files may number their rows alike
                each["id"] = f"{path}:{each['id']}"
        return found, samples if run.report else replace(samples, X=None)

    def batches() -> Generator[list[Answer], None, None]:
        from fewparts.core.cluster import spread

        tasks = _tasks(data, like, reading, run)
        first = next(tasks)  # a file that cannot be read is found before anything starts
        with run.working():
            for found, samples in spread(answer, chain([first], tasks)):
                tally.add(found, samples.y)
                if digest:
                    digest.add(found, samples)
                yield found
        run.tell(str(tally))
        if hint := tally.spelling_hint(classifier.classes_.tolist()):
            run.note(hint)

    _write(batches(), output, run)
    if digest:
        run.publish(digest.page(data, tally))
    run.note_saved(output)


def _write(
    batches: Generator[list[Answer], None, None], output: str | None, run: ClusterRun
) -> None:
    from fewparts.io import atomic_write

    is_table = output is None and not run.json and sys.stdout.isatty()
    with all_or_nothing(), ExitStack() as stack:
        sys.stdout.write('{"predictions": [\n' * run.json)
        stack.enter_context(closing(batches))
        file, n_samples, waiting = None, 0, list[list[object]]()
        for answers in batches:
            header, rows = as_table(answers)
            if output is not None:
                file = file or stack.enter_context(atomic_write(output))
                file.write(_csv(header, rows, n_samples).encode(errors="backslashreplace"))
            if run.json:
                sys.stdout.write(",\n" * bool(n_samples) + ",\n".join(map(json_text, answers)))
            elif is_table:
                if len(waiting) >= _ALIGNED_ROWS:
                    say_table(header, waiting, _NUMERIC)
                    waiting = []
                waiting += rows
            elif output is None:
                sys.stdout.write(_csv(header, rows, n_samples))
            n_samples += len(answers)
        if waiting:
            say_table(header, waiting, _NUMERIC)
        sys.stdout.write(f'\n], "n_samples": {n_samples}}}\n' * run.json)


def _csv(header: Sequence[str], rows: list[list[object]], n_before: int) -> str:
    from fewparts.io import csv_text

    text = csv_text(header, rows)
    return text.partition("\n")[2] if n_before else text


def _tasks(
    data: Sequence[str], like: "Layout", reading: Reading, run: ClusterRun
) -> Iterator[tuple[str, Any]]:
    from fewparts.io import read_batches

    size = _BAGS_AT_ONCE if like.is_bags else _SAMPLES_AT_ONCE
    for path in data:
        for batch, later in pairwise(
            chain(read_batches(path, like=like, **reading.options()), [None])
        ):
            assert batch is not None
            if later is None and len(data) <= _MOST_SUMMARIES:
                run.note(batch.summary)
            names = ("X", "y", "ids", "instance_ids") if like.is_bags else ("X", "y", "ids")
            whole = {name: values for name in names if (values := getattr(batch, name)) is not None}
            for start in range(0, len(batch.ids), size):
                part = {name: values[start : start + size] for name, values in whole.items()}
                yield path, replace(batch, **part, groups=None)


def _layout(model: "ResidualClassifier") -> "Layout":
    from fewparts.io import Layout

    names = getattr(model, "feature_names_in_", None)
    layout = (
        model.source_.layout
        if model.source_
        else Layout(
            model.n_features_in_,
            None if names is None else tuple(names),
            text_labels=model.classes_.dtype.kind in "UO",
            is_bags=is_bag_model(model),
        )
    )
    return (
        replace(layout, classes=tuple(map(str, model.classes_))) if layout.text_labels else layout
    )
