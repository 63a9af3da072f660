"""Read the rows of a text table."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np

from fewparts.io._columns import Columns
from fewparts.io._header import find_header, is_word
from fewparts.io._messages import count, listing
from fewparts.io._numbers import find_decimal_mark, parse
from fewparts.io._remarks import find_captions, is_comment, without_comments
from fewparts.io._rows import Rows
from fewparts.io._samples import Request
from fewparts.io._text import DELIMITERS, Row, Text, usual_width
from fewparts.io._totals import find_totals, without_footer

_HEAD_ROWS = 60


def parse_table(text: Text, request: Request) -> Rows:
    header, body = _split(text, request)
    columns = _find_columns(header, body, request)
    columns.assign(request)
    if columns.names and (unnamed := [j + 1 for j in columns.features if not columns.names[j]]):
        raise request.error(
            f"column {unnamed[0]} has values but no name; name it, or give --drop {unnamed[0]}"
        )
    decimal = find_decimal_mark(body, columns, request)
    X, texts = parse(body, columns, decimal, request)
    rows = body.rows
    is_sample = ~(find_totals(X, texts) | find_captions(body, X, texts))
    if is_sample.any() and not is_sample.all():
        X, rows = X[is_sample], list(compress(rows, is_sample))
        texts = {role: cells[is_sample] for role, cells in texts.items()}
    notes = [
        f"separated by {DELIMITERS[text.delimiter]}" + (", decimal commas" * (decimal == ",")),
        f"header in row {header.number}" if header else "no header",
        *columns.notes(),
    ]
    used = {row.number for row in [header, *rows] if row}
    if skipped := [f"row {row.number}" for row in text.rows if row.number not in used]:
        notes.append(f"skipped {listing(skipped, 5)} (titles, comments, units or totals)")
    # They shift the samples' numbers, and may be samples that lack every value.
    inside = sum(rows[0].number <= row.number <= rows[-1].number for row in text.rows)
    if n_empty := rows[-1].number - rows[0].number + 1 - inside:
        notes.append(f"ignored {count(n_empty, 'empty row')} between samples")
    notes += text.encoding_notes(texts["label"].tolist() if "label" in texts else [])
    cells = [body.cells(row) for row in rows] if columns.aside else []
    aside = {name: np.array([row[j] for row in cells], str) for name, j in columns.aside.items()}
    numbers = [row.number for row in rows]
    return Rows(X, texts, columns, columns.layout(), numbers, notes, aside=aside)


def _split(text: Text, request: Request) -> tuple[Row | None, Text]:
    """The header, and the rows that are samples."""
    kept = without_comments(text)
    head = kept[:_HEAD_ROWS]
    width = usual_width([row for row in head if not is_comment(row)] or head)
    at, start = find_header([text.head_cells(row) for row in head], width, request)
    header, rows = None if at is None else head[at], kept[start:]
    rows = [row for row in rows if not is_comment(row)] or rows
    if header and any(map(is_word, text.cells(header))):  # joined files repeat their header
        rows = [row for row in rows if row.text != header.text]
    rows = without_footer(text, rows)
    if not rows:
        raise request.error("it has no rows of numbers; export it again with its samples")
    return header, replace(text, rows=rows)


def _find_columns(header: Row | None, body: Text, request: Request) -> Columns:
    rows, like = body.rows, request.like
    usual = usual_width(rows)
    width = min(usual, max(row.filled for row in rows))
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
        fitting = [n for n in (like.n_columns, like.n_features) if width <= n <= usual]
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
    first = next((j for j in range(width) if j not in blank), 0)
    is_index = (names and not names[first]) or (width > 1 and _counts_rows(body))
    return Columns(width, names, index=first if is_index else None, blank=blank)


def _has_row_names(body: Text) -> bool:
    names = [body.cells(row)[0] for row in body.rows[:_HEAD_ROWS]]
    return len(set(names)) == len(names) and not any(re.fullmatch(r"-?\d*\.\d+", n) for n in names)


def _counts_rows(body: Text) -> bool:
    """Whether the first column runs 0, 1, 2, ... or 1, 2, 3, ... for too long to be data."""
    cells = [row.text.partition(body.delimiter)[0].strip(' "') for row in body.rows]
    start = int(cells[0] == "1")
    return len(cells) >= 5 and all(cell == str(i) for i, cell in enumerate(cells, start))
