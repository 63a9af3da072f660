"""The samples of a table as `Rows`, whether they are its rows or its columns."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import fold, listing, quoted
from fewparts.io._blocks import Blocks
from fewparts.io._cells import (
    CENSORED,
    as_float,
    as_text,
    is_monotonic,
    is_number,
    is_word,
)
from fewparts.io._data import Layout
from fewparts.io._rows import Rows, Words, fact, matches
from fewparts.io._source import Request
from fewparts.io.schema._names import (
    LABEL_NAMES,
    is_usual,
    meaningful,
    names_a_bag,
    names_a_key,
    names_an_axis,
    names_an_id,
    selected,
    wavelengths,
)
from fewparts.io.tables._body import SUMMARY, read_body
from fewparts.io.tables._header import Header, Hints, find_header
from fewparts.io.tables._table import Table, choose

_SURE_NAMES = ("label", "labels", "class", "id")
_FEATURE_NAME = re.compile(r"(?i).*(gene|otu|asv|probe|feature|entrez|peak|compound|variable).*")


def table_rows(tables: list[Table], request: Request, listed: Collection[str] = ()) -> Rows:
    """`listed` has the folded cells of a sample sheet, which the columns' names may be among."""
    request.refuse_options("a table", "variable", "size")
    other = request.samples and request.samples.given == request.given and request.samples.sheet
    table = choose([x for x in tables if fold(x.sheet) != fold(other or "\0")] or tables, is_number)
    trained = set(map(fold, request.like.feature_names or ())) if request.like else set()
    named = [name for name in (*request.named, *request.drop, *request.keep) if is_word(name)]
    if request.wants == "one bag":  # pandas' names; were they an instance, other bags would differ
        trained |= set(map(str, range(len(next(table.lines(), (0, ()))[1]))))
    sure = {*_SURE_NAMES, *map(fold, named), *filter(is_word, trained)}
    header = find_header(table, Hints(sure, is_usual, {*trained, *listed}), request.header)
    rows = _with_shape(
        read_body(table, header, _may_have_roles(header, table, request)), header, request
    )
    if request.transpose or (
        request.transpose is None and _has_samples_in_columns(rows, request, listed, trained)
    ):
        return _turned(rows, header, request)
    return _with_further_rows(rows, header)


def _may_have_roles(header: Header, table: Table, request: Request) -> set[int]:
    """The columns to keep as they are typed, so that 007 is not 7."""
    names, like = header.names or (), request.like or Layout(1)
    found = {j for j in meaningful(names) if is_usual(names[j]) or names_a_key(names[j])}
    for wanted in request.named:
        found.update(
            matches(wanted, names) or ([int(wanted[:9]) - 1] if wanted.isdecimal() else ())
        )
    if not names and header.width == like.n_columns:
        found.update(like.other_columns)
    found.update([0] * (names[:1] == [""]), table.fields.get("declared", {}).values())
    return {*found, *table.fields.get("ignored", ()), *table.fields.get("nominals", ())} - {-1}


def _with_shape(rows: Rows, header: Header, request: Request) -> Rows:
    """Without the empty columns at its end, and with those that are blank or an index known."""
    names, like = rows.names, request.like
    unnamed = [j for j in range(rows.width) if (not names[j] if names else j >= header.least)]
    is_empty = np.isnan(rows.values[:, unnamed]).all(axis=0) if unnamed else ()
    blank = {
        j
        for j in compress(unnamed, is_empty)
        if j not in rows.words.columns and not any(rows.texts.get(j, ()))
    }
    width = max(set(range(rows.width)) - blank, default=0) + 1
    if like and not names:  # empty cells at the end may be missing values
        width = max(
            (n for n in (like.n_columns, like.n_features) if width <= n <= rows.width),
            default=width,
        )
    first = min(set(range(width)) - blank, default=0)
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
    for line in header.further:
        cells = [cell.lower() for cell in (line.cells + [""] * rows.width)[: rows.width]]
        if any(map(is_number, cells)) and not wavelengths(
            [x for x in rows.names or () if is_number(x)]
        ):
            axis = axis or [as_float(cell) if is_number(cell) else math.nan for cell in cells]
        ignored.update(
            j for j, cell in enumerate(cells) if cell in ("meta", "ignore", "weight", "string")
        )
        declared |= {"label": cells.index("class")} if cells.count("class") == 1 else {}
    return replace(rows, declared=declared, ignored=ignored, axis=axis)


def _first(rows: Rows) -> int:
    """The column that would name the features."""
    return (
        min(set(range(rows.width)).difference(rows.ignored), default=0)
        if rows.index is None
        else rows.index
    )


def _has_samples_in_columns(
    rows: Rows, request: Request, listed: Collection[str], trained: Collection[str]
) -> bool:
    if rows.width < 2 or rows.declared or request.wants in ("bags", "one bag"):
        return False
    names, first = list(map(fold, (rows.names or ())[:2000])), _first(rows)
    top = rows.head(2000)
    if listed or trained:
        cells = set(map(fold, top.text(first).tolist()))
        if (n_listed := len(set(names[first + 1 :] or names).intersection(listed))) > max(
            len(cells.intersection(listed)), rows.width > 3
        ):
            return n_listed > len(set(names).intersection(trained))
        if len(cells.intersection(trained)) > max(
            len(set(names).intersection(trained)), len(cells) / 2
        ):
            return True
    has_roles = any(name in LABEL_NAMES - {"y"} or names_a_bag(name) for name in names[1:])
    has_roles |= any(
        matches(x, rows.names or ()) or x.isdecimal()
        for x in (request.label, request.id, request.bag)
        if x
    )
    return not (has_roles or set(names).intersection(trained)) and _is_axis(top, first)


def _is_axis(rows: Rows, column: int) -> bool:
    """By its name or, if it has none, by other columns that are smooth along it, as spectra are."""
    name = rows.all_names[column]
    if len(rows) < 8 or not (names_an_axis(name) or fold(name) in ("", "x")):
        return False
    values = rows.as_numbers([column])[0].whole().ravel()
    if not is_monotonic(values) or names_an_axis(name):
        return is_monotonic(values)
    X = rows.values[:, range(column + 1, min(rows.width, column + 50))]
    is_smooth = 2 * np.nansum(np.diff(X, axis=0) ** 2, axis=0) < np.nansum(
        (X - np.roll(X, len(X) // 3, 0)) ** 2, axis=0
    )
    return bool(wavelengths(as_text(values).tolist()) and 2 * is_smooth.sum() > len(is_smooth))


def _turned(rows: Rows, header: Header, request: Request) -> Rows:
    """Columns of text that describe the features are left out, and rows of text become columns."""
    first, names = _first(rows), rows.all_names
    cells = rows.text(first)
    has_names = (
        first == rows.index
        or any(map(is_word, cells[-9:].tolist()))
        or names_an_id(names[first])
        or _FEATURE_NAME.fullmatch(names[first])
        or _is_axis(rows, first)
    )
    dropped = {x: selected(x, names, ()) for x in request.drop if is_word(x)}
    unwanted = {
        *rows.ignored,
        *[first] * bool(has_names),
        *(j for own in dropped.values() for j in own),
    }
    free = [j for j in range(rows.width) if j not in unwanted]
    _, words = rows.as_numbers(free)
    is_text = (
        np.bincount(
            words.columns[[not CENSORED.fullmatch(x) for x in words.texts.tolist()]],
            minlength=len(free),
        )
        > len(rows) / 2
    )
    kept = [
        j for j, odd in zip(free, is_text, strict=True) if not (odd or SUMMARY.fullmatch(names[j]))
    ]
    if not kept:
        raise request.error(f"no column holds numbers; leave out {option('transpose', True)}")
    X, words = rows.as_numbers(kept)
    notes = [*rows.notes, "samples in columns"]
    if left := sorted(set(range(rows.width)).difference(kept, [first], rows.ignored)):
        notes.append(f"left out {listing(map(rows.heading, left), 5)}")
    further = [x.cells + [""] * rows.width for x in header.further]
    facts = [
        fact(x[first], np.take(x, kept), f"row {quoted(x[first])}") for x in further if x[first]
    ]
    facts += [fact("", np.take(names, kept), "the header", "id")] if rows.names else []
    return Rows(
        request,
        Blocks.of(np.ascontiguousarray(X.whole().T)),
        np.add(kept, 1),
        cells.tolist() if has_names else None,
        words=Words(words.columns, words.rows, words.texts),
        facts=facts,
        notes=notes,
        unit="column",
        decimal=rows.decimal,
        form={"samples_in_columns": True},
        settled=[name for name, own in dropped.items() if own],
    )
