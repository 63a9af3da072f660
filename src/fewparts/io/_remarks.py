"""Find the rows of a table that are remarks for the reader."""

import re
from itertools import takewhile

import numpy as np

from fewparts.io._header import could_be_names, is_number, is_word
from fewparts.io._text import Row, Text, common_width

# Without the space, the sign may begin a cell: #N/A, #12, #ff0000.
_COMMENT = re.compile("#(?:[ #]|$)")
_SENTENCE = re.compile(r"[^\W\d]{2}:? [^\W\d]|\w: ")


def is_comment(row: Row) -> bool:
    return _COMMENT.match(row.text) is not None


def without_comments(text: Text) -> list[Row]:
    """The rows, of whose comments only those on top that could be the header are left."""
    top = list(takewhile(lambda row: row.text.startswith("#"), text.rows))
    below = [row for row in text.rows[len(top) :] if not is_comment(row)]
    if not any(is_number(cell) for row in reversed(below) for cell in text.cells(row)):
        return text.rows  # the sign begins every sample's id or label
    width = common_width(below)

    def is_kept(row: Row) -> bool:
        is_cell = not is_comment(row) and row.width == width
        return is_cell or could_be_names(text.head_cells(row), width)

    return [*filter(is_kept, top), *below]


def find_valueless(X: np.ndarray) -> np.ndarray:
    """The rows in which every value is missing."""
    rows = np.flatnonzero(np.isnan(X[:, 0]))
    return rows[np.isnan(X[rows]).all(axis=1)]


def find_captions(
    body: Text, numbers: np.ndarray, X: np.ndarray, texts: dict[str, np.ndarray]
) -> np.ndarray:
    """A mask of rows such as "Source: our lab,,", whose only cell would pass for a new class.

    The same goes for an id or a bag, where it alone has several words.
    """
    is_caption, valueless = np.zeros(len(X), dtype=bool), find_valueless(X)
    if not valueless.size:
        return is_caption
    rows = {row.number: row for row in body.rows}
    classes = set(np.delete(texts["label"], valueless).tolist()) if "label" in texts else None
    keys = [texts[role] for role in ("id", "bag") if role in texts]
    keys = [cells for cells in keys if not any(" " in key for key in np.delete(cells, valueless))]
    for i in valueless:
        filled = [cell for cell in body.cells(rows[numbers[i]]) if cell]
        if len(filled) == 1 and is_word(cell := filled[0]):
            is_new_class = classes is not None and cell == texts["label"][i] and cell not in classes
            is_caption[i] = is_new_class or (" " in cell and any(cell == own[i] for own in keys))
    return is_caption


def without_footnotes(rows: list[Row]) -> list[Row]:
    """Drop sentences that an empty row sets off below the table, and that lack its delimiters."""
    end = len(rows)
    while end and rows[end - 1].width == 1 and _SENTENCE.search(rows[end - 1].text):
        end -= 1
    is_set_off = 0 < end < len(rows) and rows[end].number > rows[end - 1].number + 1
    return rows[:end] if is_set_off and rows[end - 1].width > 1 else rows
