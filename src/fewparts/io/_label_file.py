"""Read a file that holds one label a row."""

import numpy as np

from fewparts.core.text import fold
from fewparts.io._columns import names_an_id
from fewparts.io._header import is_word
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._messages import quoted
from fewparts.io._remarks import is_comment
from fewparts.io._samples import Request
from fewparts.io._table_file import read_cells
from fewparts.io._text import Text


def read_label_lines(request: Request, lengths: set[int]) -> tuple[np.ndarray, list[str]]:
    """The labels, and notes on how they were read; `lengths` could count the samples."""
    text = read_cells(request, bool, takes_sheet=False)
    if len(text.rows) == 1 and text.rows[0].filled in lengths and 1 not in lengths:  # a row vector
        labels = text.cells(text.rows[0])[: text.rows[0].filled]
        return np.array(labels, dtype=str), text.encoding_notes(labels)
    numbered = _beside_row_numbers(text)
    has_header = text.has_header or numbered is not None
    labels = numbered or _one_a_row(text, request)
    notes = []
    first = labels[0]
    is_one_more = len(labels) - 1 in lengths and len(labels) not in lengths
    is_name = fold(first) in LABEL_NAMES - {"y"} or (is_one_more and is_word(first))
    if has_header or (is_name and first not in labels[1:]):
        notes.append(f"took {quoted(labels.pop(0))} for the header of {quoted(request.path.name)}")
    return np.array(labels, dtype=str), notes + text.encoding_notes(labels)


def _beside_row_numbers(text: Text) -> list[str] | None:
    """The name and the labels, if pandas or R wrote its row numbers before them."""
    header, *rows = map(text.cells, text.rows)
    if len(header) == 1:
        header.insert(0, "")
    if not rows or any(len(row) < 2 or any(row[2:]) for row in [header, *rows]):
        return None
    # Other names could list the samples in another order.
    start = int(rows[0][0] == "1")
    counts = all(row[0] == str(i) for i, row in enumerate(rows, start))
    if counts and (not header[0] or names_an_id(header[0])):
        return [row[1] for row in [header, *rows]]
    return None


def _one_a_row(text: Text, request: Request) -> list[str]:
    labels = []
    for row in [row for row in text.rows if not is_comment(row)] or text.rows:
        if row.filled > 1 and text.delimiter != " ":
            raise request.error(f"row {row.number} has several cells; write one label a line")
        labels.append(" ".join(text.cells(row)).strip())
    return labels
