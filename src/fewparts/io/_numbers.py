"""Parse the cells of a text table with pandas."""

import io
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from fewparts.io._columns import Columns
from fewparts.io._header import MISSING
from fewparts.io._messages import decoding, quoted
from fewparts.io._samples import Request
from fewparts.io._text import Text

_MISSING_SPELLINGS = [*MISSING, *map(str.upper, MISSING), "NaN", "None", "Null"]
_COMMA_NUMBER = re.compile(r"[+\-−]?\d*,\d+(?:[eE][+\-−]?\d+)?")
_POINT_NUMBER = re.compile(r"[+\-−]?\d*\.\d+(?:[eE][+\-−]?\d+)?")
_GROUPED_DIGITS = re.compile(r"[+\-−]?[0-9]+([.,'\s][0-9]{3})*[.,][0-9]+")
_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")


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
                could_group_thousands &= bool(_THOUSANDS.fullmatch(cell))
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


def parse(
    body: Text, columns: Columns, decimal: str, request: Request
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The features, and the text of each column that has a role."""
    data = "\n".join(row.text for row in body.rows).encode(errors="replace")

    def read(positions: list[int], **options: Any) -> np.ndarray:
        return pd.read_csv(
            io.BytesIO(data),
            engine="c",
            sep=body.delimiter,
            header=None,
            usecols=positions,
            skipinitialspace=True,
            keep_default_na=False,
            # In pieces, pandas pays for every column again, which is slow for wide tables.
            low_memory=columns.width < 1000,
            **options,
        )[positions].to_numpy()

    def read_cells(positions: list[int]) -> np.ndarray:
        with decoding(request.given, "table"):
            return read(positions, dtype=object, na_filter=False)

    def place(row: int, feature: int) -> str:
        return f"row {body.rows[row].number}, {columns.title(columns.features[feature])}"

    try:
        X = read(columns.features, dtype=np.float64, na_values=_MISSING_SPELLINGS, decimal=decimal)
    except ValueError:
        X = _parse_untidy(read_cells(columns.features), decimal, place, request)
    X = np.require(X, requirements=["C", "W"])
    if np.isinf(X).any():
        where = place(*np.argwhere(np.isinf(X))[0])
        raise request.error(f"{where} is infinite; correct it, or empty it to mark it as missing")
    positions = sorted(set(columns.roles.values()))
    cells = dict(zip(positions, read_cells(positions).T, strict=True)) if positions else {}
    return X, {role: np.strings.strip(cells[j].astype(str)) for role, j in columns.roles.items()}


def _parse_untidy(
    cells: np.ndarray, decimal: str, place: Callable[[int, int], str], request: Request
) -> np.ndarray:
    """Allow padding and the Unicode minus, or else find the cell that is no number."""
    codes, spellings = pd.factorize(cells.ravel())
    tidy = pd.Series(spellings, dtype=object).str.strip().str.lower().str.replace("−", "-")
    is_missing = tidy.isin(MISSING).to_numpy()
    if decimal == ",":
        tidy = tidy.str.translate(str.maketrans(",.", ".,"))
    values = pd.to_numeric(tidy, errors="coerce").to_numpy(dtype=np.float64)
    is_stray = (np.isnan(values) & ~is_missing)[codes].reshape(cells.shape)
    if not is_stray.any():
        return values[codes].reshape(cells.shape)

    row, feature = np.argwhere(is_stray)[0]
    cell = cells[row, feature].strip()
    if _GROUPED_DIGITS.fullmatch(cell):
        remedy = "use one decimal mark throughout, and no thousands separators"
    elif is_stray[:, feature].mean() > 0.5:
        remedy = "if the column is no feature, name it with --label, --id, --group or --drop"
    else:
        remedy = "correct it, or empty it to mark it as missing"
    raise request.error(f"{place(row, feature)} holds {quoted(cell)}, which is no number; {remedy}")
