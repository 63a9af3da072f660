"""The rows that a reader has parsed, before they become samples or are gathered into bags."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fewparts.io._columns import Columns
from fewparts.io._labels import is_text, refuse_measurements, row_numbers, to_groups, to_labels
from fewparts.io._messages import quoted, summarize
from fewparts.io._samples import Layout, Request, Samples


@dataclass(frozen=True)
class Rows:
    X: Any
    texts: dict[str, np.ndarray]  # for each role that is filled, a text a row
    columns: Columns
    layout: Layout
    numbers: Sequence[int] | np.ndarray  # where each row stands in the file
    notes: list[str]
    unit: str = "row"  # what the numbers count
    labels_instances: bool = False  # by the format's custom, a bag is positive if any row is
    aside: dict[str, np.ndarray] = field(default_factory=dict)
    skipped: Sequence[int] = ()  # the numbers of a table's rows that are no samples
    set_aside: Sequence[int] = ()  # those of them that were parsed, and proved totals or captions

    def place(self, row: int) -> str:
        return f"{self.unit} {self.numbers[row]}"

    def labels(self, request: Request) -> np.ndarray | None:
        y = to_labels(self.texts.get("label"), request, self.place)
        if "label" in self.columns.roles:
            refuse_measurements(y, self.columns.title(self.columns.roles["label"]), request)
        else:
            refuse_measurements(y, quoted(self.layout.label_name or "label"), request)
        return y


def count_missing(X: Any) -> int:
    values = X if isinstance(X, np.ndarray) else X.data
    has_any = values.size and np.isnan(values.max())  # cheaper than a mask
    return int(np.count_nonzero(np.isnan(values))) if has_any else 0


def to_samples(rows: Rows, request: Request) -> Samples:
    request.refuse_options("plain samples (name the bags with --bag)", "keep", "positive_if_any")
    X, texts = rows.X, rows.texts
    y = rows.labels(request)
    return Samples(
        X=X,
        y=y,
        ids=texts["id"] if "id" in texts else row_numbers(X.shape[0]),
        groups=to_groups(texts.get("group", texts.get("bag")), request, rows.place),
        layout=replace(rows.layout, text_labels=is_text(y)),
        summary=summarize(request, X.shape, y, count_missing(X), rows.notes),
        aside=rows.aside,
    )
