"""Read a text file that holds one label a line."""

import numpy as np

from fewparts.io._columns import fold
from fewparts.io._header import is_word
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._messages import quoted
from fewparts.io._samples import Request
from fewparts.io._text import read_text


def read_label_lines(request: Request, lengths: set[int]) -> tuple[np.ndarray, list[str]]:
    """The labels, and notes on how they were read; `lengths` could count the samples."""
    text = read_text(request)
    if len(text.rows) == 1 and text.rows[0].filled in lengths and 1 not in lengths:  # a row vector
        labels = text.cells(text.rows[0])[: text.rows[0].filled]
        return np.array(labels, dtype=str), text.encoding_notes(labels)
    labels = []
    for row in text.rows:
        if row.filled > 1 and text.delimiter != " ":
            raise request.error(f"row {row.number} has several cells; write one label a line")
        labels.append(" ".join(text.cells(row)).strip())
    notes = []
    first = labels[0]
    is_spare = len(labels) - 1 in lengths and len(labels) not in lengths and is_word(first)
    if (is_spare or fold(first) in LABEL_NAMES - {"y"}) and first not in labels[1:]:
        notes.append(f"took {quoted(labels.pop(0))} for the header of {quoted(request.path.name)}")
    return np.array(labels, dtype=str), notes + text.encoding_notes(labels)
