"""Read the rows of a data table."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.core.text import count
from fewparts.io._bulk_rows import Irregular
from fewparts.io._columns import Columns, names_an_id
from fewparts.io._header import count_units, find_header, is_word
from fewparts.io._messages import listing
from fewparts.io._numbers import find_decimal_mark, parse_columns
from fewparts.io._remarks import (
    find_captions,
    find_valueless,
    is_comment,
    without_comments,
    without_footnotes,
)
from fewparts.io._rows import Rows
from fewparts.io._samples import Request
from fewparts.io._text import DELIMITERS, Row, Text, common_width
from fewparts.io._totals import find_totals, is_summary_word, without_footer

_HEAD_ROWS = 60  # searched for the header; fewer than a long table's N_FIRST_ROWS
_FRACTION = re.compile(r"[+\-−]?\d*[.,]0*[1-9]\d*([eE][+-]?\d+)?")


class _WrongOptions(InputError):
    """The options do not fit the header, which no further row can change. Holds the error."""


def parse_long_table(abridged: Text | None, whole: Callable[[], Text], request: Request) -> Rows:
    """Parse a table from its ends and its middle if that gives the same, or else row by row."""
    if abridged is not None:
        try:
            return parse_table(abridged, request)
        except _WrongOptions as error:
            raise error.args[0] from None
        except (Irregular, InputError):
            pass  # the whole table settles it, or shows the first mistake
    return parse_table(whole(), request)


def parse_table(text: Text, request: Request) -> Rows:
    header, body = _split(text, request)
    columns = _find_columns(header, body, request)
    _assign(columns, text, request)
    decimal = find_decimal_mark(body, columns, request)
    X, cells = parse_columns(body, columns, decimal, request)
    numbers = np.array([row.number for row in body.rows])
    in_body = {header and header.number, *numbers.tolist()}
    passed_over = [row for row in text.rows if row.number not in in_body]
    if text.middle:
        _check_middle(header, body, passed_over, columns)
        X, cells, numbers = _with_middle(X, cells, numbers, body, columns, decimal)
    texts = {role: cells[j] for role, j in columns.roles.items()}
    is_sample = ~find_totals(X, texts)
    if not text.has_header:  # a format of typed columns has no place for a caption
        is_sample &= ~find_captions(body, numbers, X, texts)
    skipped, set_aside = [row.number for row in passed_over], numbers[~is_sample].tolist()
    if is_sample.any() and not is_sample.all():
        skipped = sorted([*skipped, *set_aside])
        X, numbers = X[is_sample], numbers[is_sample]
        cells = {j: column[is_sample] for j, column in cells.items()}
        texts = {role: cells[j] for role, j in columns.roles.items()}
    form = f"separated by {DELIMITERS[text.delimiter]}" if text.origin is None else text.origin
    form += f"{', ' * bool(form)}decimal commas" * (decimal == ",")
    notes = [form] if form else []
    if not text.has_header:
        notes.append(f"header in row {header.number}" if header else "no header")
    notes += [*columns.notes(), *row_notes(int(numbers[0]), int(numbers[-1]), len(X), skipped)]
    notes += text.encoding_notes(map(str, texts.get("label", texts.get("id", ()))))
    aside = {name: cells[j] for name, j in columns.aside.items()}
    return Rows(
        X,
        texts,
        columns,
        columns.layout(),
        numbers,
        notes,
        aside=aside,
        skipped=skipped,
        set_aside=set_aside,
        keys={name: cells[j] for name, j in columns.keys.items()},
        decimal=decimal,
    )


def ends_settle_columns(text: Text, request: Request) -> bool:
    """Whether an abridged table shows its header, and no column's role depends on its middle."""
    try:
        header, body = _split(text, request)
        columns = _find_columns(header, body, request)
    except InputError:
        return False
    return not _has_long_preamble(body) and not _is_counter(columns, body)


def _has_long_preamble(body: Text) -> bool:
    assert body.middle is not None
    return sum(row.number <= body.middle.after for row in body.rows) < _HEAD_ROWS / 4


def _is_counter(columns: Columns, body: Text) -> bool:
    first_name = columns.names[0] if columns.names else None
    is_named = first_name == "" or names_an_id(first_name or "")
    return columns.index == 0 and not body.n_index and not is_named


def _assign(columns: Columns, text: Text, request: Request) -> None:
    try:
        columns.assign(request)
    except InputError as error:
        message = str(error)
        if text.code_page and not request.encoding and not "".join(columns.names or ()).isascii():
            message += f" It was {text.encoding_notes(columns.names or ())[0]}."
        error = type(error)(message)
        raise (_WrongOptions(error) if text.middle and columns.names else error) from None
    if columns.names and (unnamed := [j + 1 for j in columns.features if not columns.names[j]]):
        raise request.error(
            f"column {unnamed[0]} has values but no name; name it, or give "
            + option("drop", unnamed[0])
        )


def row_notes(first: int, last: int, n_samples: int, skipped: Sequence[int]) -> list[str]:
    notes = []
    if skipped:
        places = listing((f"row {number}" for number in skipped), 5)
        notes.append(f"skipped {places} (titles, comments, units or totals)")
    # They shift the samples' numbers, and may be samples that lack every value.
    if n_empty := last - first + 1 - n_samples - sum(first < n < last for n in skipped):
        notes.append(f"ignored {count(n_empty, 'empty row')} between samples")
    return notes


def _check_middle(header: Row | None, body: Text, passed_over: list[Row], columns: Columns) -> None:
    """Raise `Irregular` where the middle could change what was decided from the ends."""
    middle = body.middle
    assert middle is not None
    if _has_long_preamble(body):
        raise Irregular
    # A word that calls the last row a total may be a class, and a numeric header may come again.
    last = (cell for row in passed_over if row.number > middle.after for cell in body.cells(row))
    doubtful = list(filter(is_summary_word, last))
    if header and columns.names and not any(is_word(columns.names[j]) for j in columns.features):
        doubtful.append(header.text)
        doubtful += filter(is_word, columns.names if body.delimiter == " " else ())
    if any(map(middle.contains, doubtful)):
        raise Irregular


def _with_middle(
    ends: np.ndarray,
    cells: dict[int, np.ndarray],
    numbers: np.ndarray,
    body: Text,
    columns: Columns,
    decimal: str,
) -> tuple[np.ndarray, dict[int, np.ndarray], np.ndarray]:
    """The features, the text columns and the rows' numbers, with the middle between the ends."""
    middle, width = body.middle, common_width(body.rows)
    assert middle is not None
    at = int(np.searchsorted(numbers, middle.after, side="right"))
    X = np.empty((len(ends) + middle.n_rows, ends.shape[1]))
    X[:at], X[at + middle.n_rows :], between = ends[:at], ends[at:], X[at : at + middle.n_rows]
    empty = [j for j in (*columns.blank, *range(columns.width, width)) if j >= body.n_index]
    is_counter = _is_counter(columns, body)
    wanted = sorted({*cells, *empty, *[0] * is_counter})
    found = middle.read_into(between, columns.features, wanted, width, decimal)
    if not body.has_header and find_valueless(between).size:
        raise Irregular
    if any((found[j] != "").any() for j in empty):
        raise Irregular
    if is_counter:
        counted = _first_cells(body)
        if not _counts(counted[:at] + found[0].tolist() + counted[at:]):
            raise Irregular
    cells = {j: np.concatenate([own[:at], found[j], own[at:]]) for j, own in cells.items()}
    inner = np.arange(middle.n_rows) + middle.after + 1
    return X, cells, np.concatenate([numbers[:at], inner, numbers[at:]])


def _split(text: Text, request: Request) -> tuple[Row | None, Text]:
    """The header, and the rows that are samples."""
    kept = text.rows if text.has_header else without_comments(text)
    head = kept[:_HEAD_ROWS]
    width = common_width([row for row in head if not is_comment(row)] or head)
    cells: list[Any] = [text.head_cells(row) for row in head]
    at: int | None = 0
    if text.has_header:
        start = 1 + count_units(cells, width, request)
    else:
        at, start = find_header(cells, width, request)
    header, rows = None if at is None else head[at], kept[start:]
    if not text.has_header:
        rows = [row for row in rows if not is_comment(row)] or rows
    if header and any(map(is_word, text.cells(header))):  # joined files repeat their header
        rows = [row for row in rows if row.text != header.text]
    rows = without_footer(text, without_footnotes(rows))
    if not rows:
        raise request.error("it has no rows of numbers; export it again with its samples")
    return header, replace(text, rows=rows)


def _find_columns(header: Row | None, body: Text, request: Request) -> Columns:
    rows, like = body.rows, request.like
    common = common_width(rows)
    width = min(common, max(row.filled for row in rows))
    names = None
    if header:
        names = body.head_cells(header)
        names[0] = names[0].removeprefix("# ")
        if width == len(names) + 1 and _has_row_names(body):  # R writes no name above them
            names.insert(0, "")
        n_named = max((j + 1 for j, name in enumerate(names) if name), default=0)
        width = min(len(names), max(width, n_named))
        names = names[:width]
    elif like:
        # Empty cells at the end may be missing values rather than a stray delimiter.
        fitting = [n for n in (like.n_columns, like.n_features) if width <= n <= common]
        width = max(fitting, default=width)
    for row in rows:
        if row.width < width or row.filled > width:
            raise request.error(
                f"row {row.number} has {count(row.width, 'cell')} where "
                f"{'the header has' if header else 'other rows have'} {width}; "
                "give every row the same columns"
            )
    blank = [j for j, name in enumerate(names or ()) if not name]
    for row in rows:
        if not blank:
            break
        cells = body.cells(row)
        blank = [j for j in blank if not cells[j]]
    fractions = partial(_holds_fractions, body)
    if body.n_index:
        blank = sorted({*blank, *range(body.n_index)})
        return Columns(width, names, 0, blank, holds_fractions=fractions)
    first = next((j for j in range(width) if j not in blank), 0)
    is_index = (names and not names[first]) or (width > 1 and _counts_rows(body))
    return Columns(width, names, first if is_index else None, blank, holds_fractions=fractions)


def _holds_fractions(body: Text, column: int) -> bool:
    """By its first rows. Such a column is a measurement, though it be called Fold or PID."""
    cells = list(filter(None, (body.cells(row)[column] for row in body.rows[:_HEAD_ROWS])))
    return sum(bool(_FRACTION.fullmatch(cell)) for cell in cells) > len(cells) / 2


def _has_row_names(body: Text) -> bool:
    names = [body.cells(row)[0] for row in body.rows[:_HEAD_ROWS]]
    return len(set(names)) == len(names) and not any(re.fullmatch(r"-?\d*\.\d+", n) for n in names)


def _counts_rows(body: Text) -> bool:
    """Whether the first column runs 0, 1, 2, ... or 1, 2, 3, ... for too long to be data."""
    if not _counts(_first_cells(replace(body, rows=body.rows[:5]))):
        return False
    above = [row for row in body.rows if not body.middle or row.number <= body.middle.after]
    return _counts(_first_cells(replace(body, rows=above)))


def _first_cells(body: Text) -> list[str]:
    return [row.text.partition(body.delimiter)[0].strip(' "') for row in body.rows]


def _counts(cells: list[str]) -> bool:
    start = int(cells[:1] == ["1"])
    return len(cells) >= 5 and cells == list(map(str, range(start, start + len(cells))))
