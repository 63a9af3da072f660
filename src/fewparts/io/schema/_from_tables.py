"""The rows of a table of data, with what its header says of their columns."""

import math
from collections.abc import Collection
from dataclasses import replace

from fewparts.core.text import fold
from fewparts.io._cells import as_float, is_number, is_word, row_numbers
from fewparts.io._data import Layout
from fewparts.io._rows import Rows, matches
from fewparts.io._source import Request
from fewparts.io.schema._axes import wavelengths
from fewparts.io.schema._names import Means, is_usual, meanings
from fewparts.io.schema._orientation import has_samples_in_columns, turned
from fewparts.io.tables._body import read_body
from fewparts.io.tables._header import Header, Hints, find_header
from fewparts.io.tables._table import Table, choose

_SURE_NAMES = ("label", "labels", "class", "id")
_NO_FEATURES = ("meta", "ignore", "weight", "string")  # as Orange marks them


def table_rows(tables: list[Table], request: Request, listed: Collection[str] = ()) -> Rows:
    """`listed` has the cells of a sample sheet, which the columns' names may be among."""
    request.refuse_options("a table", "variable", "size")
    if (sheet := request.samples) and sheet.sheet and sheet.given == request.given:
        tables = [table for table in tables if fold(table.sheet) != fold(sheet.sheet)] or tables
    table = choose(tables, is_number)
    trained = set(map(fold, (request.like and request.like.feature_names) or ()))
    names = {*trained, *map(fold, listed)}
    if request.wants == "one bag":  # pandas' names; were they an instance, other bags would differ
        names.update(row_numbers(len(next(table.lines()).cells), 0).tolist())
    sure = filter(is_word, [*_SURE_NAMES, *request.named, *request.drop, *request.keep, *trained])
    header = find_header(table, Hints(set(map(fold, sure)), is_usual, names), request.header)
    rows = read_body(table, header, _may_have_roles(header, table, request))
    rows = _without_blanks(rows, header.least, request.like)
    others = [x for x in header.above if not header.line or x.number != header.line.number]
    further = [x.cells for x in others if x in header.further or all(x.cells[1 : rows.width])]
    further = [row for row in further if len(row) >= rows.width]
    if has_samples_in_columns(rows, further, request, listed):
        return turned(rows, further, request)
    return _with_further_rows(rows, header)


def _may_have_roles(header: Header, table: Table, request: Request) -> set[int]:
    """The columns to keep as they are typed, so that 007 is not 7."""
    names, like, fields = header.names or [], request.like, table.fields
    found = {j for j, means in meanings(names).items() if means & (Means.USUAL | Means.KEY)}
    found.update(j for wanted in request.named for j in matches(wanted, names))
    found.update(int(x[:9]) - 1 for x in request.named if x.isdecimal() and x not in names)
    if like and not names and header.width == like.n_columns:
        found.update(like.other_columns)
    found.update(fields.get("declared", {}).values(), fields.get("ignored", ()))
    return {*found, *fields.get("nominals", ()), *matches("", names[:1])} - {-1}


def _without_blanks(rows: Rows, least: int, like: Layout | None) -> Rows:
    """Cut off the empty columns at its end, ignore the others, and find any index."""
    names = rows.names
    unnamed = (j for j in range(rows.width) if (not names[j] if names else j >= least))
    blank = {j for j in unnamed if rows.is_empty(j)}
    filled = sorted(set(range(rows.width)) - blank) or [0]
    first, width = filled[0], filled[-1] + 1
    if like and not names:  # empty cells at the end may be missing values
        width = max(n for n in (width, like.n_columns, like.n_features) if n <= rows.width)
    is_index = (names and not names[first]) or (width > 1 and len(rows) >= 5 and rows.counts(first))
    return replace(
        rows,
        values=rows.values.columns(range(width)),
        names=names and names[:width],
        texts={j: cells for j, cells in rows.texts.items() if j < width},
        index=first if is_index and rows.index is None else rows.index,
        ignored={*rows.ignored, *(j for j in blank if j < width and names)},
    )


def _with_further_rows(rows: Rows, header: Header) -> Rows:
    """With the axis, and Orange's flags, from the rows under the names."""
    declared, ignored, axis = dict(rows.declared), set(rows.ignored), rows.axis
    has_axis = header.further and wavelengths(list(filter(is_number, rows.names or ())))
    for line in header.further:
        cells = [cell.lower() for cell in (line.cells + [""] * rows.width)[: rows.width]]
        if any(map(is_number, cells)) and not (has_axis or axis):
            axis = [as_float(cell) if is_number(cell) else math.nan for cell in cells]
        ignored.update(j for j, cell in enumerate(cells) if cell in _NO_FEATURES)
        declared |= {"label": cells.index("class")} if cells.count("class") == 1 else {}
    return replace(rows, declared=declared, ignored=ignored, axis=axis)
