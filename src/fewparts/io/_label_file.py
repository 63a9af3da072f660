"""Read a text file that holds one label a line."""

import numpy as np

from fewparts.io._columns import fold
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._samples import Request
from fewparts.io._text import read_text


def read_label_lines(request: Request) -> tuple[np.ndarray, list[str]]:
    """The labels, and notes on how they were decoded."""
    text = read_text(request)
    labels = []
    for row in text.rows:
        if row.filled > 1 and text.delimiter != " ":
            raise request.error(f"row {row.number} has several cells; write one label a line")
        labels.append(" ".join(text.cells(row)).strip())
    if fold(labels[0]) in LABEL_NAMES - {"y"} and labels[0] not in labels[1:]:
        del labels[0]
    return np.array(labels, dtype=str), text.encoding_notes(labels)
