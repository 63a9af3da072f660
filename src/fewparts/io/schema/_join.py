"""The one join: of a table about samples to those samples, be they rows, files or genotypes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from fewparts.core.options import option, worded
from fewparts.core.text import count, file_name, fold, listing, quoted
from fewparts.io._cells import as_number, is_number, is_word, row_numbers
from fewparts.io._rows import Fact, Rows, bare_rows
from fewparts.io._source import Source
from fewparts.io.schema._labels import composed
from fewparts.io.schema._names import (
    LABEL_NAMES,
    is_usual,
    names_a_person,
    names_an_id,
    names_an_index,
)
from fewparts.io.tables._body import read_body
from fewparts.io.tables._header import Hints, find_header
from fewparts.io.tables._table import Table, choose

FAMILY = re.compile(r"(?i)#?(fid|fam|family)([ _.-]?id)?")
_KEY = re.compile(r"(?i)#?(iid|ind|indiv|individual|specimen|sample|subject|patient)s?([ _.-]?id)?")
_FILE = re.compile(r"(?i)(bag|slide|file|image|wsi|spectrum).*")
_EXTENSION = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]{1,4}(\.gz)?$|\.parquet$")


@dataclass(frozen=True)
class SampleTable:
    """`summary` is one line on how the table was joined."""

    summary: str
    _rows: Rows
    _key: int | None  # the column of ids, unless it was joined in order
    _found: list[list[int]]  # for each sample, its rows

    def __repr__(self) -> str:
        return f"<SampleTable from {self.summary}>"

    def has(self, name: str) -> bool:
        return bool(self._rows.matches(name))

    def texts(self, column: str | int, name: str | None = None) -> np.ndarray:
        """A column, by name or by number from 1, in the samples' order; empty for no row.

        Messages call the option that asked for it `name`.
        """
        return self._texts(self._rows.find(str(column), name or worded("column", "color")))

    def numbers(self, column: str | int, name: str | None = None) -> np.ndarray:
        """The same as numbers, with NaN for a missing one."""
        rows = self._rows
        j = rows.find(str(column), name or worded("column", "align"))
        return as_numbers(
            self._texts(j),
            lambda i: f"{rows.source.given}: {rows.place(self._found[i][0])}, {rows.heading(j)}",
        )

    def taken(self, samples: Any) -> "SampleTable":
        return replace(self, _found=[self._found[i] for i in np.arange(len(self._found))[samples]])

    def facts(self, names_samples: bool) -> list[Fact]:
        """Its columns; that of the ids only has a role if it `names_samples`."""
        rows, facts = self._rows, []
        for j, name in enumerate(rows.all_names):
            stem = name if j != self._key else "id" if names_samples else "#"
            stem = "#" if (rows.names and not name) or not any(rows.text(j)) else stem
            title = f"{rows.heading(j)} of {quoted(file_name(rows.source.given))}"
            texts = cache(partial(self._texts, j))
            facts.append(
                Fact(name if rows.names else str(j + 1), title, texts, stem, is_joined=True)
            )
        return facts

    def _texts(self, j: int) -> np.ndarray:
        cells, found = composed(self._rows.text(j)).tolist(), []
        for own in self._found:
            if len(values := {cells[row] for row in own}) > 1 and j != self._key:
                raise self._rows.source.error(
                    f"rows {listing(str(self._rows.numbers[row]) for row in own)} have the same id "
                    f"but differ in {self._rows.heading(j)}; keep one of them"
                )
            found.append(min(values, default=""))
        return np.array(found, str)


def as_numbers(texts: np.ndarray, place: Callable[[int], str]) -> np.ndarray:
    """Cells that hold a decimal number or a missing value."""
    cells = [text.removesuffix("°").replace(",", ".") for text in texts.tolist()]
    numbers = np.array(list(map(as_number, cells)))
    for i in np.flatnonzero(np.isinf(numbers)):
        problem = (
            f"{quoted(texts[i])} is no decimal number; correct it, or empty it if it is unknown"
        )
        raise Source(place(i)).error(problem)
    return numbers


def without_extension(name: str) -> str:
    return _EXTENSION.sub("", name)


@dataclass
class Ids:
    """Finds samples by an id as it is typed or else as tables tend to alter it."""

    names: list[str]
    families: Sequence[str] | None = None
    are_files: bool = False
    title: str = ""  # of their column
    are_numbers: bool = False  # only the rows' numbers, for want of ids

    def __post_init__(self) -> None:
        self.exact, self.loose = defaultdict(list), defaultdict(list)
        for i, name in enumerate(self.names):
            self.exact[name].append(i)
            spellings = [
                x
                for part in (name, name.rpartition("/")[2])
                for x in (part, without_extension(part))
            ]
            if self.families is not None:
                own = name.removeprefix(f"{self.families[i]}:")
                spellings = [name, f"{self.families[i]}:{own}", f"{self.families[i]}_{own}"]
            for key in set(map(_loosely, spellings)):
                self.loose[key].append(i)

    def find(self, cell: str, family: str = "") -> list[int]:
        if not cell or (found := self.exact.get(f"{family}:{cell}") or self.exact.get(cell)):
            return found if cell else []  # type: ignore[return-value]
        parts = cell.replace("\\", "/").split("/")
        tails = ["/".join(parts[at:]) for at in range(len(parts) if self.are_files else 1)]
        keys = (x for tail in tails for x in (tail, without_extension(tail))[: 1 + self.are_files])
        return next(filter(None, map(self.loose.get, map(_loosely, keys))), [])


def _loosely(text: str) -> str:
    """Without case and leading zeros, and as R's make.names leaves it."""
    text = re.sub(r"(?<=^)x(?=\d)|(?<=^\d)\.0$", "", unicodedata.normalize("NFKC", text).casefold())
    text = re.sub(r"^0*(\d+)(\.0)?$", r"\1", text)
    return re.sub(r"[-\s]", ".", text)


def _names_ids(name: str) -> bool:
    return bool(
        names_an_id(name) or _KEY.fullmatch(name) or _FILE.fullmatch(name)
    ) and not FAMILY.fullmatch(name)


def sheet_rows(table: Table, is_key: Callable[[str], object] | None, n_samples: int = 0) -> Rows:
    """All as text. Without ids, the number of samples settles whether the first row is one."""
    lines = list(islice(table.lines(), 2))
    if len(lines) == 1 and not table.names and len(cells := list(filter(None, lines[0].cells))) > 1:
        return bare_rows(table.source, np.empty((len(cells), 1)), texts={0: np.array(cells)})
    named = {fold(x) for line in islice(table.lines(), 20) for x in line.cells if _names_ids(x)}
    hints = Hints({*named, *LABEL_NAMES} - {"y"}, is_usual, (), is_key)
    header = find_header(table, hints, None)
    rows = read_body(table, header, range(header.width), pads=True)
    is_named = not set(map(fold, header.names or ())).isdisjoint(hints.sure)
    if (
        len(rows) == n_samples - 1
        and header.line
        and not (is_named or table.names)
        and header.least == 1
    ):
        return read_body(table, find_header(table, hints, 0), range(header.width), pads=True)
    return rows


def join(tables: list[Table], keys: list[Ids], wanted: str | None, name: str = "id") -> SampleTable:
    """By the first of the `keys` that its column of ids matches best, or else in order."""
    n_samples = len(keys[0].names)

    def is_key(cell: str) -> bool:
        return any(ids.find(cell) for ids in keys if not ids.are_numbers)

    rows = sheet_rows(choose(tables, is_key), is_key, n_samples)
    columns = [j for j in range(rows.width) if any(rows.text(j))] or [0]
    forced = None if wanted is None else rows.find(wanted, name)
    options = [each for ids in keys if (each := _best(rows, ids, columns, forced, name))]
    if options:
        key, of_rows, _ = max(
            options, key=lambda x: (len(set(map(tuple, filter(None, x[1])))), x[2])
        )
        found: list[list[int]] = [[] for _ in range(n_samples)]
        for row, samples in enumerate(of_rows):
            for sample in samples:
                found[sample].append(row)
        notes = [
            f"{sum(map(bool, found))} of {count(n_samples, 'sample')} found in {rows.heading(key)}"
        ]
        if absent := [quoted(x) for x, own in zip(keys[0].names, found, strict=True) if not own]:
            notes.append(f"no row for {listing(absent, 4)}")
        notes += [f"{count(n, 'row')} for no sample" for n in [of_rows.count([])] if n]
    else:
        key, found = _in_order(rows, keys[0], columns, forced), [[i] for i in range(n_samples)]
        notes = ["its rows are the samples in order, as no id joins them"]
    origin = [x for x in rows.notes if x.startswith(("sheet", "Parquet", "decoded", "skipped"))]
    return SampleTable(f"{rows.source.given}: {'; '.join([*origin, *notes])}", rows, key, found)


def _best(
    rows: Rows, ids: Ids, columns: list[int], forced: int | None, name: str
) -> tuple[int, list[list[int]], bool] | None:
    """The column of ids, each row's samples, and whether the column is called as theirs is."""
    names, joins = rows.all_names, {}
    family = next((j for j in columns if FAMILY.fullmatch(names[j])), None)
    family = 0 if not rows.names and rows.width > 2 else family  # as in PLINK's own files
    families = (
        [""] * len(rows) if family is None or ids.families is None else rows.text(family).tolist()
    )
    for j in [forced] if forced is not None else columns if columns[1:] else ():
        cells = rows.text(j).tolist()
        found = list(map(ids.find, cells, families))
        exact = {i for cell in cells for i in ids.exact.get(cell, ())}
        found = [
            own if x in ids.exact else [i for i in own if i not in exact]
            for x, own in zip(cells, found, strict=True)
        ]
        n_found, is_partial = len({i for own in found for i in own}), [] in found
        # Numbers that only count rows fit any others that do, if one off.
        is_counter = ids.are_numbers or (not _names_ids(names[j]) and rows.counts(j))
        is_doubtful = (
            is_counter
            and is_partial
            and (n_found < len(ids.names) or "0" in cells and "0" not in ids.exact)
        )
        if n_found and not (is_doubtful or (ids.are_numbers and len(set(cells)) < len(cells))):
            joins[j] = found

    def rank(j: int) -> tuple[bool, bool, int]:
        """Where samples are numbered, ages, patients and row numbers may fit as well."""
        is_named = _names_ids(names[j]) and not names_an_index(names[j])
        return (
            bool(ids.are_files and _FILE.fullmatch(names[j])),
            is_named,
            len({i for own in joins[j] for i in own}),
        )

    best = [j for j in joins if rank(j) == max(map(rank, joins))]
    is_numbered = all(map(is_number, map(without_extension, ids.names)))
    if not best or (
        forced is None
        and is_numbered
        and not (_names_ids(names[best[0]]) or columns[0] in best or rows.index in best)
    ):
        return None
    if any(joins[j] != joins[best[0]] for j in best):
        titles = listing(map(rows.heading, best))
        raise rows.source.error(
            f"{titles} could each hold the ids; give {option(name)} one of them"
        )
    for row, own in enumerate(joins[best[0]]):
        if len(fits := dict.fromkeys(ids.names[i] for i in own)) > 1:
            raise rows.source.error(
                f"{quoted(rows.text(best[0])[row])} in {rows.place(row)} fits "
                f"{listing(map(quoted, fits), 4)}; write its id in full"
            )
    return best[0], joins[best[0]], bool(ids.title) and fold(ids.title) == fold(names[best[0]])


def _in_order(rows: Rows, ids: Ids, columns: list[int], forced: int | None) -> int | None:
    """Its column of ids, if any. The order serves only if one side has nothing else to go by."""

    def holds_ids(j: int) -> bool:
        name, cells = rows.all_names[j], rows.text(j).tolist()
        if not name or names_an_index(name):
            return len(set(cells)) == len(cells) and not rows.counts(j)
        is_first = j in (columns[0], rows.index) and len(set(filter(is_word, cells))) == len(cells)
        return (
            _names_ids(name) and not (names_a_person(name) and len(set(cells)) < len(cells))
        ) or is_first

    key = (
        forced
        if forced is not None
        else next(filter(holds_ids, columns * (len(columns) > 1)), None)
    )
    is_shuffled = (
        key is not None
        and set(rows.text(key)) == set(row_numbers(len(rows), 0))
        and not rows.counts(key)
    )
    has_no_ids = not ids.are_files and (key is None or (ids.are_numbers and not is_shuffled))
    if has_no_ids and len(rows) == len(ids.names):
        return key
    theirs = columns[0] if key is None else key
    remedy = (
        "add the column FID"
        if ":" in ids.names[0] and ids.families is not None
        else "give it a column of those ids"
    )
    misfit = f"it has {count(len(rows), 'row')} for {count(len(ids.names), 'sample')}, and "
    raise rows.source.error(
        f"{misfit * has_no_ids}it matches none of the samples, whose ids are like "
        f"{listing(map(quoted, ids.names[:2]))}, while {rows.heading(theirs)} has "
        f"{listing(map(quoted, rows.text(theirs)[:2]))}; {remedy}{', or a row for each' * has_no_ids}"
    )
