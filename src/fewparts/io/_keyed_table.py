"""Find the header and the rows of a table that is about known things: samples, or files of bags.

Such a table may hold no number at all, so its rows are recognised by their keys.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice

from fewparts.core.text import count, fold
from fewparts.io._columns import Columns, names_an_id
from fewparts.io._header import is_number, is_word
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._remarks import is_comment
from fewparts.io._samples import Request
from fewparts.io._text import Row, Text, common_width
from fewparts.io._totals import is_summary_word

FAMILY = re.compile(r"(?i)#?(fid|fam|family)([ _.-]?id)?")
_PERSON = re.compile(r"(?i)#?(iid|ind|indiv|individual|specimen|sample|subject|patient|image)s?")
_HEAD_ROWS = 60

Cells = dict[int, list[str]]  # by the row's number
IsKey = Callable[[str], object]


def names_keys(name: str) -> bool:
    return (names_an_id(name) or bool(_PERSON.fullmatch(name))) and not FAMILY.fullmatch(name)


def split_keyed(text: Text, is_key: IsKey, request: Request) -> tuple[Columns, Cells]:
    """The columns, and the rows that are no titles, units, comments or totals, all equally wide."""
    common = common_width([row for row in text.rows if not is_comment(row)] or text.rows)
    rows = [row for row in text.rows if not is_comment(row) or row.width - common in (0, 1)]
    cells = {row.number: text.head_cells(row) for row in rows}
    key = _key_column(cells, is_key)

    def has_key(row: Row) -> bool:
        return any(map(is_key, cells[row.number][key : key + 1]))

    header = text.rows[0] if text.has_header else _find_header(rows, cells, has_key, common)
    if header:
        rows = [row for row in rows if row.number > header.number and row.text != header.text]
    rows = [row for row in rows if not is_comment(row)]
    names = _names(text.head_cells(header), rows) if header else None

    def is_remark(row: Row) -> bool:
        own = cells[row.number]
        is_units = row is rows[0] and "".join(own[key : key + 1]) in ("", "-")
        is_total = any(map(is_summary_word, [own[0], *own[key : key + 1]]))
        return row.filled == 1 or (is_units and header is not None) or is_total

    if any(map(has_key, rows)):
        rows = [
            row
            for row in rows
            if not is_remark(row) or any(map(is_key, cells[row.number][: key + 1]))
        ]
    width = len(names) if names else min(common, max((row.filled for row in rows), default=1))
    for row in rows:
        # Between spaces, a short row may lack any of its cells.
        if row.filled > width or (text.delimiter == " " and 1 < row.width < width):
            raise request.error(
                f"row {row.number} has {count(row.width, 'cell')} where "
                f"{'the header has' if names else 'others have'} {width}; "
                "give every row the same columns"
            )
    padded = {row.number: (cells[row.number] + [""] * width)[:width] for row in rows}
    blank = [j for j in range(width) if j < text.n_index or not any(r[j] for r in padded.values())]
    return Columns(width, names, blank=blank), padded


def _key_column(cells: Cells, is_key: IsKey) -> int:
    found = ([(j, cell) for j, cell in enumerate(row) if is_key(cell)] for row in cells.values())
    distinct = {pair for row in islice(filter(None, found), _HEAD_ROWS) for pair in row}
    scores = Counter(j for j, _ in distinct)
    return max(sorted(scores), key=scores.__getitem__, default=0)


def _find_header(
    rows: list[Row], cells: Cells, has_key: Callable[[Row], bool], common: int
) -> Row | None:
    head = rows[:_HEAD_ROWS]
    first = next((i for i, row in enumerate(head) if has_key(row)), len(head))
    fullest = max((row.filled for row in rows[first:] or rows), default=0)

    below = [cells[row.number] for row in head[first:]]
    numeric = {j for own in below for j, cell in enumerate(own) if is_number(cell)}
    numeric -= {j for own in below for j, cell in enumerate(own) if is_word(cell)}

    def recurs(row: Row, j: int) -> bool:
        cell = cells[row.number][j]
        return any(cells[o.number][j : j + 1] == [cell] for o in rows if o.text != row.text)

    def is_customary(row: Row) -> bool:
        return any(
            (names_keys(cell) or fold(cell) in LABEL_NAMES - {"y"}) and not recurs(row, j)
            for j, cell in enumerate(cells[row.number])
        )

    def is_data(row: Row) -> bool:
        filled = [(j, cell) for j, cell in enumerate(cells[row.number]) if cell]
        if any(recurs(row, j) for j, _ in filled):
            return True
        # A name may be a number, such as a year, if another is a word above numbers.
        names_numbers = any(j in numeric and is_word(cell) for j, cell in filled)
        return any(is_number(cell) for _, cell in filled) and not (
            names_numbers and row.filled >= fullest
        )

    def rank(row: Row) -> tuple[bool, bool, int]:
        """Names differ from each other; titles and units are few, or repeat."""
        own = cells[row.number]
        lacks_corner = not own[0] or row.width == common - 1  # above row names
        n_names = min(len(set(own) - {""}) + lacks_corner, fullest)
        return n_names >= fullest - 1, is_customary(row), n_names

    top = [row for row in head[:first] if row.filled > 1 or row.filled == fullest]
    top = [row for row in top if not is_data(row) or is_customary(row)]
    # A file may be called as a column is.
    top += [row for row in head[first : first + 1] if "label" in map(fold, cells[row.number])]
    return max(top, key=rank, default=None)


def _names(header: list[str], rows: list[Row]) -> list[str]:
    names = [header[0].removeprefix("# "), *header[1:]]
    full = [row for row in rows if row.filled > 1]
    if all(row.width == len(names) + 1 for row in full) and any(
        row.filled > len(names) for row in full
    ):
        names.insert(0, "")  # R writes no name above the row names
    return names
