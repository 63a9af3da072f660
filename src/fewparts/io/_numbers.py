"""Parse the cells of a text table as numbers, or name the cell that is none."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from fewparts.core.options import option
from fewparts.io._blocks import CsvBlock
from fewparts.io._columns import Columns
from fewparts.io._header import MISSING, THOUSANDS, TRUTHS
from fewparts.io._messages import decoding, quoted
from fewparts.io._samples import Request
from fewparts.io._text import Text

_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 2**19, 500
_COMMA_NUMBER = re.compile(r"[+\-−]?\d*,\d+(?:[eE][+\-−]?\d+)?")
_POINT_NUMBER = re.compile(r"[+\-−]?\d*\.\d+(?:[eE][+\-−]?\d+)?")
_GROUPED_DIGITS = re.compile(r"[+\-−]?[0-9]+([.,'\s][0-9]{3})*[.,][0-9]+")


def find_decimal_mark(body: Text, columns: Columns, request: Request) -> str:
    """The mark that the first fractions use; a cell with the other one is then a stray."""
    commas: list[tuple[int, str]] = []
    n_points = 0
    could_group_thousands = True
    for row in body.rows:
        if "." not in row.text and ("," not in row.text or _is_plain_csv(row.text, body)):
            continue
        cells = body.cells(row)
        for cell in (cells[j] for j in columns.features):
            if _COMMA_NUMBER.fullmatch(cell):
                commas.append((row.number, cell))
                could_group_thousands &= bool(THOUSANDS.fullmatch(cell))
            elif _POINT_NUMBER.fullmatch(cell):
                n_points += 1
        if n_points + len(commas) > 200:
            break
    if len(commas) <= n_points or (could_group_thousands and n_points):
        return "."
    # Semicolons are written where the comma is the decimal mark; other delimiters give no hint.
    if could_group_thousands and body.delimiter != ";":
        number, cell = commas[0]
        raise request.error(
            f"the comma of {quoted(cell)} in row {number} could mark decimals or thousands; "
            "save the table with decimal points and no thousands separators"
        )
    return ","


def _is_plain_csv(text: str, body: Text) -> bool:
    """Whether every comma in a row is a delimiter."""
    return body.delimiter == "," and '"' not in text


def parse_columns(
    body: Text, columns: Columns, decimal: str, request: Request
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """The features and the columns of text, in blocks so that an untidy cell slows only its own."""
    texts = columns.text_columns()
    X, parts = np.empty((len(body.rows), len(columns.features))), []
    step = max(_BLOCK_CELLS // columns.width, _LEAST_BLOCK_ROWS)
    for start in range(0, len(X), step):
        block = replace(body, rows=body.rows[start : start + step])
        with decoding(request.given, "table"):
            parts.append(
                _parse_into(X[start : start + step], block, columns, texts, decimal, request)
            )
    return X, dict(zip(texts, map(np.concatenate, zip(*parts, strict=True)), strict=True))


def _parse_into(
    X: np.ndarray, part: Text, columns: Columns, texts: list[int], decimal: str, request: Request
) -> list[np.ndarray]:
    data = "\n".join(row.text or '""' for row in part.rows).encode(errors="replace")
    block, features = CsvBlock(data, part.delimiter, request), columns.features
    # Rows may differ in their empty cells at the end, and pandas goes by the first.
    width, first = max(row.width for row in part.rows), part.rows[0]
    if first.width < width:
        padding, end = (part.delimiter * (width - first.width)).encode(), len(first.text.encode())
        block = block._replace(data=data[:end] + padding + data[end:])

    def place(row: int, feature: int) -> str:
        return f"row {part.rows[row].number}, {columns.title(features[feature])}"

    try:
        cells, _ = block.read_into(X, features, texts, width, decimal)
    except (ValueError, OverflowError):
        X[:] = _parse_untidy(block.cells(features), decimal, place, request)
        cells = block.texts(texts)
    if np.isinf(X).any():
        where = place(*np.argwhere(np.isinf(X))[0])
        raise request.error(f"{where} is infinite; correct it, or empty it to mark it as missing")
    return cells


def _as_float(text: str) -> float:
    try:
        return np.nan if "_" in text else float(text)
    except ValueError:
        return np.nan


def _parse_untidy(
    cells: np.ndarray, decimal: str, place: Callable[[int, int], str], request: Request
) -> np.ndarray:
    """Allow padding, the Unicode minus, true and false, or else find the cell that is no number."""
    codes, spellings = pd.factorize(cells.ravel())
    tidy = pd.Series(spellings, dtype=object).str.strip().str.lower().str.replace("−", "-")
    is_missing = tidy.isin(MISSING).to_numpy()
    if decimal == ",":
        tidy = tidy.str.translate(str.maketrans(",.", ".,"))
    values = np.array([_as_float(TRUTHS.get(text, text)) for text in tidy.tolist()])
    is_stray = (np.isnan(values) & ~is_missing)[codes].reshape(cells.shape)
    if not is_stray.any():
        return values[codes].reshape(cells.shape)

    row, feature = np.argwhere(is_stray)[0]
    cell = cells[row, feature].strip()
    if _GROUPED_DIGITS.fullmatch(cell):
        remedy = "use one decimal mark throughout, and no thousands separators"
    elif is_stray[:, feature].mean() > 0.5:
        roles = ", ".join(map(option, ("label", "id", "group")))
        remedy = f"if the column is no feature, name it with {roles} or {option('drop')}"
    else:
        remedy = "correct it, or empty it to mark it as missing"
    raise request.error(f"{place(row, feature)} holds {quoted(cell)}, which is no number; {remedy}")
