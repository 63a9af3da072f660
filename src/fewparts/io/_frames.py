"""Where a DataFrame differs from its file: its caller will look the results up in it."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.io._columns import ROLES, matches
from fewparts.io._rows import Rows
from fewparts.io._samples import Bags, Request, Samples


def as_table(request: Request) -> Request:
    """Without an index of bare positions, and with the columns' numbers as their names."""
    frame = request.held
    names = list(map(str, frame.columns))

    def named(key: str, wanted: str) -> str:
        if not wanted.isdecimal() or matches(wanted, names):
            return wanted
        if any(map(str.isdecimal, names)) or not 1 <= int(wanted) <= len(names):
            raise request.error(f"it has no column {wanted}; give {option(key)} one of its names")
        return names[int(wanted) - 1]

    options: dict[str, Any] = {k: named(k, x) for k in ROLES if (x := getattr(request, k))}
    for key in ("drop", "keep", "aside"):
        options[key] = tuple(named(key, wanted) for wanted in getattr(request, key))
    held = frame.set_axis(range(len(frame))) if _has_positions(frame) else frame
    return replace(request, held=held, **options)


def in_its_terms(data: Samples | Bags, rows: Rows, frame: Any) -> Samples | Bags:
    """With the index for ids if nothing else names the samples, and labels of the frame's type."""
    if isinstance(data, Samples) and _has_positions(frame) and data.layout.id_column is None:
        data = replace(data, ids=frame.index.to_numpy()[np.subtract(rows.numbers, 2)].astype(str))
    column = None if data.layout.has_amounts else rows.columns.roles.get("label")
    if data.y is not None and column is not None and rows.columns.names:
        places = matches(rows.columns.names[column], list(map(str, frame.columns)))
        own = {str(x): x for j in places for x in frame.iloc[:, j].dropna().unique().tolist()}
        classes, codes = np.unique(data.y.astype(str), return_inverse=True)
        values = [own.get(name) for name in classes.tolist()]
        if set(map(type, values)) in ({bool}, {str}):
            data = replace(data, y=np.array(values)[codes])
    return data


def _has_positions(frame: Any) -> bool:
    """As filtering, shuffling and joining leave them, perhaps repeated."""
    index = frame.index
    return bool(index.nlevels == 1 and index.name is None and index.dtype.kind in "iu")
