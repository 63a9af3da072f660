"""Read a PRTools data set whose instances name their bags, as the MIL toolbox saves it."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.io._arrays import as_floats, float_features
from fewparts.io._columns import Columns
from fewparts.io._labels import as_text
from fewparts.io._messages import EXPORT_BAGS, quoted
from fewparts.io._rows import Rows
from fewparts.io._samples import Request
from fewparts.io._variables import Variable


def is_dataset(value: Any) -> bool:
    return value.size == 1 and {"data", "nlab", "lablist", "ident"} <= {*(value.dtype.names or ())}


def parse_dataset(variable: Variable, value: Any, request: Request) -> Rows:
    request.refuse_options("a PRTools data set", "bag", "label", "id", "group", "encoding")
    dataset = value.flat[0]
    try:
        data = as_floats(dataset["data"])
        texts = {"label": _labels(dataset)}
        if "milbag" in (dataset["ident"].dtype.names or ()):
            texts["bag"] = _texts(dataset["ident"].flat[0]["milbag"])
        fits = data.ndim == 2 and all(len(cells) == data.shape[0] > 0 for cells in texts.values())
    except (AttributeError, IndexError, TypeError, ValueError):
        fits = False
    if not fits or (request.wants == "bags" and "bag" not in texts):
        raise request.error(f"{variable} lacks a label or a bag for its rows; {EXPORT_BAGS}")
    columns = Columns(data.shape[1])
    columns.assign(replace(request, needs_labels=False))
    X = float_features(data, columns, quoted(variable.name), request)
    notes = [f"PRTools data set {quoted(variable.name)}", *columns.notes()]
    numbers = range(1, X.shape[0] + 1)
    return Rows(X, texts, columns, columns.layout(), numbers, notes, labels_instances=True)


def _labels(dataset: Any) -> np.ndarray:
    """Each row has its class's number from 1, or 0 for none."""
    classes, numbers = dataset["lablist"], as_dense(dataset["nlab"]).astype(np.int64)
    current = 0
    if classes.dtype == object and classes.ndim == 2 and classes.shape[1] == 4:
        # There is a row for each set of labels, and a last row that says which one is in use.
        current = int(classes[-1, 1].item()) - 1
        classes = classes[current, 0]
    return np.array(["", *_texts(classes)])[numbers[:, current]]


def _texts(values: np.ndarray) -> np.ndarray:
    if values.dtype == object:
        return np.concatenate([as_text(cell.ravel()) for cell in values.flat])
    return as_text(values.ravel())
