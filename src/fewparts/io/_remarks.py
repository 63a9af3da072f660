"""Find the rows of a table that are remarks for the reader."""

import re
from itertools import takewhile

import numpy as np

from fewparts.io._header import could_be_names, is_number, is_word
from fewparts.io._text import Row, Text, usual_width

# Without the space, the sign may begin a cell: #N/A, #12, #ff0000.
_COMMENT = re.compile("#(?:[ #]|$)")


def is_comment(row: Row) -> bool:
    return _COMMENT.match(row.text) is not None


def without_comments(text: Text) -> list[Row]:
    """The rows, of whose comments only those on top that could be the header are left."""
    top = list(takewhile(lambda row: row.text.startswith("#"), text.rows))
    below = [row for row in text.rows[len(top) :] if not is_comment(row)]
    if not any(is_number(cell) for row in reversed(below) for cell in text.cells(row)):
        return text.rows  # the sign begins every sample's id or label
    width = usual_width(below)

    def is_kept(row: Row) -> bool:
        is_cell = not is_comment(row) and row.width == width
        return is_cell or could_be_names(text.head_cells(row), width)

    return [*filter(is_kept, top), *below]


def find_captions(body: Text, X: np.ndarray, texts: dict[str, np.ndarray]) -> np.ndarray:
    """A mask of rows such as "Source: our lab,,", whose only cell would pass for a new class."""
    is_caption = np.zeros(len(X), dtype=bool)
    if "label" in texts:
        labels = texts["label"].tolist()
        has_values = ~np.isnan(X).all(axis=1)
        classes = set(texts["label"][has_values].tolist())
        for i in np.flatnonzero(~has_values):
            filled = [cell for cell in body.cells(body.rows[i]) if cell]
            is_caption[i] = len(filled) == 1 and is_word(labels[i]) and labels[i] not in classes
    return is_caption
