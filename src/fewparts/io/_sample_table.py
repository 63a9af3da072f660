"""A table that says more about each sample, joined to the samples by id."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import count, fold
from fewparts.io._bags._label_table import without_extension
from fewparts.io._columns import Columns, matches
from fewparts.io._header import MISSING, is_number
from fewparts.io._keyed_table import FAMILY, names_keys, split_keyed
from fewparts.io._labels import composed
from fewparts.io._messages import listing, quoted, worded
from fewparts.io._samples import Request
from fewparts.io._table_file import read_cells


@dataclass(frozen=True)
class SampleTable:
    """`summary` is one line on how the table was joined."""

    summary: str
    _columns: Columns
    _rows: list[list[int]]  # for each sample, its rows
    _cells: dict[int, list[str]]  # by the row's number
    _request: Request

    def __repr__(self) -> str:
        return f"<SampleTable from {self.summary}>"

    def has(self, name: str) -> bool:
        return bool(matches(name, self._columns.names or ()))

    def texts(self, column: str | int, name: str | None = None) -> np.ndarray:
        """A column, by name or by number from 1, in the samples' order; empty for no row.

        Messages call the option that asked for it `name`.
        """
        j, found = self._find(column, name or worded("column", "color")), []
        for rows in self._rows:
            if len(values := {self._cells[row][j] for row in rows}) > 1:
                raise self._request.error(
                    f"rows {listing(map(str, rows))} have the same id but differ in "
                    f"{self._columns.title(j)}; keep one of them"
                )
            found.append(values.pop() if values else "")
        return composed(np.array(found, str))

    def numbers(self, column: str | int, name: str | None = None) -> np.ndarray:
        """The same as numbers, with NaN for a missing one."""
        title = self._columns.title(self._find(column, name or worded("column", "align")))
        given = self._request.given
        return as_numbers(self.texts(column), lambda i: f"{given}: row {self._rows[i][0]}, {title}")

    def _find(self, column: str | int, name: str) -> int:
        return self._columns.find(str(column), name, self._request)


def as_numbers(texts: np.ndarray, place: Callable[[int], str]) -> np.ndarray:
    """Cells that hold a decimal number or a missing value."""
    numbers = np.full(len(texts), np.nan)
    for i, text in enumerate(texts.tolist()):
        if is_number(number := text.removesuffix("°")):
            numbers[i] = float(number.replace(",", ".").replace("−", "-"))
        if not np.isfinite(numbers[i]) and text.lower() not in MISSING:
            raise Request(place(i)).error(
                f"{quoted(text)} is no decimal number; correct it, or empty it if it is unknown"
            )
    return numbers


def read_sample_table(
    path: Any,
    ids: Sequence[str],
    *,
    id: str | int | None = None,
    families: Sequence[str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> SampleTable:
    """Read a table with a row for each of `ids`, in any order; others, and gaps, are counted.

    Parameters
    ----------
    path
        The file, or a DataFrame.
    id
        The table's column of ids; by default, the one that matches the most samples.
    families
        Of the samples, if their `ids` may be written ``family:id``.
    sheet
        Of a workbook, by name or by number from 1, if several name the samples.

    Raises
    ------
    InputError
        If the table cannot be read, or matches nobody.
    """
    sheet, ids = None if sheet is None else str(sheet), [str(each) for each in ids]
    request = Request.of(path, sheet=sheet, encoding=encoding)
    if request.held is None and not request.path.exists():
        raise request.error("there is no such file; check the path")
    samples = _Samples(ids, families)
    text = read_cells(request, samples.find)
    columns, cells = split_keyed(text, samples.find, request)
    j, found = _join(columns, cells, samples, None if id is None else str(id), request)
    rows: list[list[int]] = [[] for _ in ids]
    for row, sample in found.items():
        rows[sample].append(row)
    notes = [
        f"{len(set(found.values()))} of {count(len(ids), 'sample')} found in {columns.title(j)}"
    ]
    notes[:0] = [text.origin] if text.origin else []
    if absent := [quoted(name) for name, own in zip(ids, rows, strict=True) if not own]:
        notes.append(f"no row for {listing(absent, 4)}")
    if len(found) < len(cells):
        notes.append(f"{count(len(cells) - len(found), 'row')} for no sample")
    notes += text.encoding_notes(cell for row in cells.values() for cell in row)
    summary = f"{request.given}: {'; '.join(notes)}"
    return SampleTable(summary, columns, rows, cells, request)


class _Samples:
    """Finds a sample by its id as typed or else, if only one fits, as tables tend to alter it."""

    def __init__(self, ids: list[str], families: Sequence[str] | None) -> None:
        self.ids, self.has_families = ids, families is not None
        self._exact, self._loose = defaultdict(list), defaultdict(set)
        for i, name in enumerate(ids):
            self._exact[name].append(i)
            for key in self._spellings(name, None if families is None else str(families[i])):
                self._loose[self._key(key)].add(i)

    def find(self, cell: str, family: str | None = None) -> list[int]:
        if family is not None and (found := self._exact.get(f"{family}:{cell}")):
            return found
        loose = self._loose.get(self._key(cell), set())
        return self._exact.get(cell) or (list(loose) if len(loose) == 1 else [])

    def is_exact(self, cell: str) -> bool:
        return cell in self._exact

    @staticmethod
    def _spellings(name: str, family: str | None) -> Iterator[str]:
        if family is None:  # perhaps a file
            for part in (name, name.rpartition("/")[2]):
                yield from (part, without_extension(part))
        else:
            own = name.removeprefix(f"{family}:")
            yield from (name, f"{family}:{own}", f"{family}_{own}")

    @staticmethod
    def _key(text: str) -> str:
        text = fold(text.replace("\\", "/"))
        return text.lstrip("0") or text[:1] if text.isdecimal() else text


def _join(
    columns: Columns,
    cells: dict[int, list[str]],
    samples: _Samples,
    wanted: str | None,
    request: Request,
) -> tuple[int, dict[int, int]]:
    """The column of ids, and the sample of each row that has one."""
    names = columns.names or [""] * columns.width
    family = next((j for j, name in enumerate(names) if FAMILY.fullmatch(name)), None)
    if samples.has_families and not columns.names and columns.width > 2:
        family = 0  # as in PLINK's own files

    def joined(j: int) -> dict[int, int]:
        found = {
            number: samples.find(row[j], None if family is None else row[family])
            for number, row in cells.items()
        }
        exact = {own[0] for n, own in found.items() if own and samples.is_exact(cells[n][j])}
        for number, own in found.items():
            if len(own) > 1:
                raise request.error(
                    f"several samples have the id {quoted(cells[number][j])}; give each its own"
                )
        return {
            number: own[0]
            for number, own in found.items()
            if own and (own[0] not in exact or samples.is_exact(cells[number][j]))
        }

    if wanted is not None:
        candidates = [columns.find(wanted, "id", request)]
    else:
        # Ages or codes could match numbered samples by accident.
        candidates = [j for j, name in enumerate(names) if names_keys(name)]
        candidates = [j for j in candidates if joined(j)] or [
            j for j in range(columns.width) if not j or not all(map(is_number, samples.ids))
        ]
    joins = {j: joined(j) for j in candidates}
    scores = {j: len(set(found.values())) for j, found in joins.items()}
    best = [j for j in candidates if scores[j] == max(scores.values())]
    if not scores[best[0]]:
        theirs = listing((quoted(row[best[0]]) for row in list(cells.values())[:2]), 4)
        remedy = "add the column FID" if ":" in samples.ids[0] and samples.has_families else ""
        raise request.error(
            f"it matches none of the samples, whose ids are like "
            f"{listing(map(quoted, samples.ids[:2]))}, while {columns.title(best[0])} has "
            f"{theirs or 'no rows'}; {remedy or 'give it a column of those ids'}"
        )
    if any(joins[j] != joins[best[0]] for j in best):
        titles = listing(columns.title(j) for j in best)
        raise request.error(f"{titles} could each hold the ids; give {option('id')} one of them")
    return best[0], joins[best[0]]
