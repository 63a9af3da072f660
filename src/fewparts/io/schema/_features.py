"""The features' values, with a number for what stands for one, or the cell that is none."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import count, listing, quoted
from fewparts.io._blocks import Blocks
from fewparts.io._cells import CENSORED, THOUSANDS, as_number, is_number
from fewparts.io._rows import Rows, Words
from fewparts.io.schema._columns import Columns

_GROUPED_DIGITS = re.compile(r"[+\-−]?[0-9]+([.,'\s][0-9]{3})*[.,'\s][0-9]+")


def feature_values(columns: Columns) -> Blocks:
    rows, features, notes = columns.rows, columns.features, columns.remarks
    if rows.names and (unnamed := [j + 1 for j in features if not rows.names[j]]):
        remedy = f"name it, or give {option('drop', unnamed[0])}"
        raise rows.source.error(f"column {unnamed[0]} has values but no name; {remedy}")
    if levels := columns.levels():
        rows = replace(
            rows, texts={**rows.texts, **{j: _coded(rows, j, levels[j]) for j in levels}}
        )
        notes.append(f"numbered the values of {listing(map(rows.heading, levels), 5)} from 0")
    X, words = rows.as_numbers(features)
    spellings, codes = np.unique(words.texts, return_inverse=True)
    meant = {text: _censored(text, rows.decimal) for text in spellings.tolist()}
    values = np.array(list(meant.values()), float)[codes]
    if len(unlimited := np.unique(words.columns[values == 0])):  # 0 must lie below the others
        are_signed = unlimited[(X[:, unlimited] < 0).any(axis=0)]
        values[(values == 0) & np.isin(words.columns, are_signed)] = np.inf
    if np.isinf(values).any():
        raise rows.source.error(_stray(rows, features, words.where(np.isinf(values))))
    if taken := listing((f"{quoted(text)} as {value:g}" for text, value in meant.items()), 4):
        notes.append(f"{count(len(values), 'value')} beyond a limit of detection ({taken})")
    X, change = X.patched(words.rows, words.columns, values), columns.interpolation
    return X.mapped(lambda block, _: change(block), len(change.low)) if change else X


def _censored(text: str, decimal: str) -> float:
    """Half a lower limit, an upper limit itself, and 0 for below a limit that is not stated."""
    found = CENSORED.fullmatch(text)
    is_above = found and found[1] in (">", "≥")
    if not found or (is_above and not found[2]):
        return math.inf
    limit = as_number(found[2] or "0", decimal)
    return math.inf if math.isnan(limit) else limit if is_above or limit < 0 else limit / 2


def _coded(rows: Rows, column: int, values: Sequence[str]) -> np.ndarray:
    codes = {value: str(code) for code, value in enumerate(values)} | {"": ""}
    for row, cell in enumerate(cells := rows.text(column).tolist()):
        if cell not in codes:
            raise rows.source.error(
                f"{rows.place(row)}, {rows.heading(column)} holds {quoted(cell)}; write one of "
                f"{listing(map(quoted, values))}, or ? for a missing value"
            )
    return np.array([codes[cell] for cell in cells])


def _stray(rows: Rows, features: list[int], words: Words) -> str:
    first = np.lexsort((words.columns, words.rows))[0]
    cell, heading = str(words.texts[first]), rows.heading(features[words.columns[first]])
    place = f"{rows.place(words.rows[first])}, {heading}"
    tally = zip(features, np.bincount(words.columns), strict=False)
    texts = [rows.heading(j) for j, n in tally if n > (2 if j in rows.texts else len(rows) / 2)]
    remedy = "correct it, or empty it to mark it as missing"
    if is_number(cell) and not THOUSANDS.fullmatch(cell):
        return f"{place} is infinite; {remedy}"
    if _GROUPED_DIGITS.fullmatch(cell):
        remedy = "use one decimal mark, and no thousands separators, to tell decimals or thousands"
    elif CENSORED.fullmatch(cell):
        remedy = "it states no limit, and 0 lies among the other values; write one, as in <0.01"
    elif texts or len(rows) < 3:
        roles = ", ".join(map(option, ("label", "id", "group")))
        remedy = (
            f"{listing(texts or [heading], 40)} {'hold' if texts[1:] else 'holds'} text; name each "
            f"with {roles} or {option('drop')}, or give {option('columns')} the features"
        )
    return f"{place} holds {quoted(cell)}, which is no number; {remedy}"


def count_missing(X: Any, columns: Columns, title: str, start: int | None = None) -> int:
    """And refuse infinity. `X` is a bag, or else the rows from `start` on."""
    values = X if isinstance(X, np.ndarray) else X.data
    with np.errstate(all="ignore"):
        if np.isfinite(values.sum()):  # cheaper than a mask
            return 0
    if np.isinf(values).any():
        first = np.argmax(np.isinf(values))
        row, j = divmod(first, X.shape[1]) if values is X else (a[first] for a in X.tocoo().coords)
        place = f"instance {row + 1}" if start is None else columns.rows.place(start + row)
        raise columns.request.error(
            f"{place}, value {(j if columns.interpolation else columns.features[j]) + 1} of {title}"
            " is infinite; correct it, or make it NaN to mark it as missing"
        )
    return int(np.count_nonzero(np.isnan(values)))
