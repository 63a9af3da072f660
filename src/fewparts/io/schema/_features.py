"""The features' values, with a number for what stands for one, or the cell that is none."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.core.text import count, listing, quoted
from fewparts.io._blocks import Blocks
from fewparts.io._cells import CENSORED, THOUSANDS, as_number, is_number
from fewparts.io._rows import Rows, Words
from fewparts.io._source import Source
from fewparts.io.schema._columns import Columns, levels

_GROUPED_DIGITS = re.compile(r"[+\-−]?[0-9]+([.,'\s][0-9]{3})*[.,'\s][0-9]+")


def feature_values(columns: Columns) -> tuple[Blocks, list[str]]:
    """With notes on them."""
    rows, features, notes = columns.rows, columns.features, []
    if rows.names and (unnamed := [j + 1 for j in features if not rows.names[j]]):
        remedy = f"name it, or give {option('drop', unnamed[0])}"
        raise rows.source.error(f"column {unnamed[0]} has values but no name; {remedy}")
    if nominals := levels(columns):
        rows = replace(
            rows, texts={**rows.texts, **{j: _coded(rows, j, x) for j, x in nominals.items()}}
        )
        notes.append(f"numbered the values of {listing(map(rows.heading, nominals), 5)} from 0")
    X, words = rows.as_numbers(features)
    spellings, codes = np.unique(words.texts, return_inverse=True)
    values = np.array([_censored(text, rows.decimal) for text in spellings.tolist()], float)[codes]
    if len(unlimited := np.unique(words.columns[values == 0])):  # 0 must lie below the others
        values[
            (values == 0) & np.isin(words.columns, unlimited[(X[:, unlimited] < 0).any(axis=0)])
        ] = np.inf
    if np.isinf(values).any():
        raise _stray(rows, features, words.where(np.isinf(values)))
    if len(values):
        taken = (f"{quoted(x)} as {_censored(x, rows.decimal):g}" for x in spellings.tolist())
        notes.append(
            f"{count(len(values), 'value')} beyond a limit of detection ({listing(taken, 4)})"
        )
    X, change = X.patched(words.rows, words.columns, values), columns.matching.change
    return (
        X.mapped(lambda block, _: change(block), columns.layout().n_features) if change else X
    ), notes


def _censored(text: str, decimal: str) -> float:
    """Half a lower limit, an upper limit itself, and 0 for below a limit that is not stated."""
    if not (found := CENSORED.fullmatch(text)):
        return math.inf
    is_above = found[1] in (">", "≥")
    if not found[2]:
        return math.inf if is_above else 0
    limit = as_number(found[2], decimal)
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


def _stray(rows: Rows, features: list[int], words: Words) -> InputError:
    first = np.lexsort((words.columns, words.rows))[0]
    cell, heading = str(words.texts[first]), rows.heading(features[words.columns[first]])
    place = f"{rows.place(words.rows[first])}, {heading.replace('column', 'row', rows.unit == 'column')}"
    tally = np.bincount(words.columns)
    texts = [
        features[k]
        for k in np.flatnonzero(
            (tally > len(rows) / 2)
            | np.isin(np.take(features, range(len(tally))), list(rows.texts)) & (tally > 2)
        )
    ]
    remedy = "correct it, or empty it to mark it as missing"
    if is_number(cell) and not THOUSANDS.fullmatch(cell):
        return rows.source.error(f"{place} is infinite; {remedy}")
    if _GROUPED_DIGITS.fullmatch(cell):
        remedy = "its marks could be of decimals or thousands; use one decimal mark throughout, and no thousands separators"
    elif CENSORED.fullmatch(cell):
        remedy = "it states no limit, and 0 would not lie beyond the other values; write the limit, as in <0.01"
    elif texts:
        roles = ", ".join(map(option, ("label", "id", "group")))
        remedy = (
            f"{listing(map(rows.heading, texts), 40)} {'hold' if texts[1:] else 'holds'} text; name "
            f"each with {roles} or {option('drop')}, or give {option('columns')} the features"
        )
    return rows.source.error(f"{place} holds {quoted(cell)}, which is no number; {remedy}")


def count_missing(
    X: Any, features: Sequence[int], place: Callable[[int], str], title: str, source: Source
) -> int:
    """And refuse infinity."""
    values = X if isinstance(X, np.ndarray) else X.data
    with np.errstate(all="ignore"):
        if np.isfinite(values.sum()):  # cheaper than a mask
            return 0
    if np.isinf(values).any():
        first = np.argmax(np.isinf(values))
        row, j = divmod(first, X.shape[1]) if values is X else (a[first] for a in X.tocoo().coords)
        raise source.error(
            f"{place(row)}, value {features[min(j, len(features) - 1)] + 1} of {title} is infinite; "
            "correct it, or make it NaN to mark it as missing"
        )
    return int(np.count_nonzero(np.isnan(values)))
