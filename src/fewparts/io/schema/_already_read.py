"""Take samples or bags that a reader returned in the place of a file."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import count
from fewparts.io._blocks import Blocks
from fewparts.io._data import Bags, Samples, taken
from fewparts.io._rows import bare_rows
from fewparts.io._source import Request
from fewparts.io.schema._amounts import to_targets
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._labels import with_classes
from fewparts.io.schema._matching import match_by_name
from fewparts.io.schema._samples import counted

#: What gives the features their meaning, whatever they are called.
_FORM = {"image_shape": "image shape", "byte_scale": "pixel scale", "nominals": "nominal values"}


def matched(data: Any, request: Request) -> Samples | Bags:
    kind, like, own = "bags" if data.layout.is_bags else "samples", request.like, data.layout
    if request.wants not in (kind, "either"):
        raise request.error(f"it holds {kind}, where {request.wants} are needed; give those")
    if request.needs_labels and data.y is None:
        problem = f"it was read without labels; read it with {option('label')}"
        raise request.error(problem, lacks_labels=not own.label_name and own.label_column is None)
    if request.needs_labels and own.has_amounts and (lacks := np.isnan(data.y)).any():
        data, n_lacking = taken(data, ~lacks), count(lacks.sum(), "sample")
        notes = (*data.notes, f"left out {n_lacking} without an amount")
        data = replace(data, counts=counted(data.X.shape, data.y, own), notes=notes)
    if like is None or like in (own, data.like):
        return data
    parts, features = data.X if own.is_bags else [data.X], list(range(own.n_features))
    rows = bare_rows(request, parts[0], names=own.feature_names, axis=own.axis)
    match_by_name(columns := Columns(rows, request, {}, features=features), features, like)
    parts = [Blocks.of(part).columns(columns.features).whole() for part in parts]
    parts = list(map(columns.interpolation, parts)) if columns.interpolation else parts
    odd = [words for key, words in _FORM.items() if getattr(own, key) != getattr(like, key)]
    if odd := odd + ["number of features"] * (parts[0].shape[1] != like.n_features):
        raise request.error(f"its {odd[0]} and the original data's differ; read it with like=")
    request = replace(request, exact_names=own.exact_names)
    texts = None if data.y is None else data.y.astype(str)
    y = to_targets(texts, request, lambda row: f"{kind[:-1]} {row + 1}")
    sizes = [part.shape[0] for part in parts] if own.is_bags else []
    data = replace(data, X=parts if sizes else parts[0], y=y, layout=with_classes(like, y, request))
    notes = (*data.notes, *columns.remarks)
    return replace(
        data, counts=counted(parts[0].shape, y, data.layout, sizes), notes=notes, like=like
    )
