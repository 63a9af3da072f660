"""The pages of info."""

from collections.abc import Sequence
from typing import Any

from fewparts.cli._maps import MapPlot
from fewparts.cli._output import TextTable
from fewparts.cli._training import is_classifier
from fewparts.cli.pages._blocks import Form, gallery, listed, name_of, sentence, some_of_each
from fewparts.cli.pages.arrays import saved_array_page
from fewparts.cli.pages.maps import map_page
from fewparts.cli.pages.models import model_page
from fewparts.cli.pages.retrieval import index_page
from fewparts.io import Samples
from fewparts.report import Page, Picture


def data_page(path: str, lines: Sequence[str], variables: TextTable, samples: Any) -> Page:
    chart = None
    if isinstance(samples, Samples) and (form := Form.of(samples.X, samples.layout)).is_image:
        y, ids = samples.y, samples.ids
        pictures = [
            Picture(form.shaped(samples.X[[i]]), "" if y is None else str(y[i]), str(ids[i]))
            for i in some_of_each(y, len(ids))
        ]
        chart = gallery(pictures, "")

    answer, details = lines[0], list(lines[1:])
    if samples is not None:  # its summary goes on to how the file was read
        counts, _, reading = answer.removeprefix(f"{path}: ").partition("; ")
        answer = f"{name_of(path)} holds {counts}"
        details[:0] = [f"Read as: {reading}"] * bool(reading)
    return Page(
        title=f"What {name_of(path)} holds",
        answer=sentence(answer),
        sections={
            "Contents": [*map(sentence, details), *listed(variables)],
            "Some of its samples": [chart] if chart else [],
        },
        lead=chart,
    )


def saved_page(path: str, saved: Any, facts: dict[str, Any], lines: Sequence[str]) -> Page:
    if hasattr(saved, "project"):
        return map_page(path, saved, MapPlot())
    if hasattr(saved, "search"):
        return index_page(path, saved, {})
    if hasattr(saved, "to_array"):
        return saved_array_page(path, saved, facts)
    if is_classifier(saved):
        return model_page(path, saved)
    return data_page(path, lines, ((), (), range(0)), None)
