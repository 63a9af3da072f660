"""Open the other files that describe samples, and set their columns beside the data's."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

from fewparts.core.options import renamed
from fewparts.core.text import fold
from fewparts.io._cells import is_number, row_numbers
from fewparts.io._data import Layout
from fewparts.io._formats import TEXT, find_format, open_as
from fewparts.io._rows import Rows
from fewparts.io._source import Request, Source
from fewparts.io.schema._columns import ROLES, Columns
from fewparts.io.schema._ids import Ids
from fewparts.io.schema._join import SampleTable, join, sheet_rows
from fewparts.io.schema._names import Means
from fewparts.io.schema._roles import candidate_ids
from fewparts.io.schema._variables import read_vector
from fewparts.io.tables._table import Table, table_of


class Sheets:
    """That of `samples`, and any that `label`, `id` or `group` names in the place of a column."""

    def __init__(self, request: Request) -> None:
        self._tables, self._columns = dict[str, list[Table]](), dict[str, Any]()
        if request.samples:
            with renamed(sheet="samples_sheet"):
                self._tables["samples"] = open_sheet(request.samples)
        for role in ROLES:
            if found := named_file(getattr(request, role), request):
                tables = self._tables[role] = open_sheet(
                    Source(found[0], encoding=request.encoding)
                )
                self._columns[role], cells = found[1], tables[0].cells()
                if tables[0].delimiter == " " and not any(map(is_number, cells)):  # "Iris setosa"
                    tables[0].delimiter = "\t"

    def cells(self) -> set[str]:
        return {cell for own in self._tables.values() for table in own for cell in table.cells()}

    def names_files(self, column: str, files: Rows) -> bool:
        """Whether this column of the sheet has the files' own names."""
        ids = _keys(files, Request(files.source.given))[0]
        for rows in (sheet_rows(table, ids.find) for table in self._tables.get("samples", ())):
            if rows.matches(column) or column.isdecimal():
                return bool(ids.n_found(rows.text(rows.find(column, "bag")).tolist()))
        return False

    def lengths(self) -> list[int]:
        """What the number of samples would be, if a table had a row for each."""
        counts = [len(sheet_rows(own[0], None)) for own in self._tables.values()]
        return [*counts, *(n + 1 for n in counts)]

    def attach(self, rows: Rows, request: Request) -> tuple[Rows, Request, SampleTable | None]:
        found, asker = None, "bag" if rows.unit == "bag" else "samples_id"
        for role, tables in self._tables.items():
            if role != "samples" and rows.matches(getattr(request, role)):
                continue
            if tables[0].sheet and tables[0].source.given == request.given:  # not the data's sheet
                tables = [table for table in tables if table.notes[0] not in rows.notes] or tables
            with renamed(sheet="samples_sheet"):
                keys = _keys(rows, request)
                found = join(
                    tables, keys, request.samples_id, asker, [request.label or "", *request.aside]
                )
            facts = [
                x for x in found.facts(keys[0].are_numbers) if x.stem or not rows.matches(x.name)
            ]
            if role != "samples":
                own = [fact for fact in facts if fact.stem]
                request = replace(request, **{role: self._columns[role]})
                if len(own) == 1 and not self._columns[role]:  # whatever it is called
                    facts, place = [own[0]._replace(name="", stem="")], len(rows.all_names)
                    rows = replace(rows, declared={**rows.declared, role: place})
            rows = replace(rows, facts=[*rows.facts, *facts], notes=[*rows.notes, found.summary])
        return rows, request, found


def named_file(wanted: str | None, request: Request) -> tuple[str, str | None] | None:
    """The path and the column of FILE or FILE:COLUMN, which may lie in the folder that is read."""
    name, _, column = (wanted or "").rpartition(":")
    for file, own in ((wanted, None), (name, column)) if wanted and not wanted.isdecimal() else ():
        paths = filter(os.path.isfile, (file, str(request.path / file)))
        if path := next((path for path in paths if path != request.given and file), None):
            return path, own
    return None


def open_sheet(source: Source) -> list[Table]:
    if source.held is None and not source.path.exists():
        raise source.error("there is no such file; check the path")
    kind = TEXT if source.given.endswith(".psam") else find_format(source)
    found: Any = open_as(kind, source) if kind.kind in ("tables", "arrays") else None
    if kind.kind == "arrays" and len(found) == 1:  # a vector, or a map of an image's pixels
        values = replace(found[0], shape=(found[0].size,)) if found[0].is_numeric else found[0]
        cells = read_vector(values, source)[:, None].tolist()
        return [table_of(source, enumerate(cells, 2), names=["value"])]
    if kind.kind != "tables" or not isinstance(found, list):
        raise source.error("it is no table; give a text table, a workbook or a Parquet file")
    return found


def _keys(rows: Rows, request: Request) -> list[Ids]:
    """The samples' ids, and then whatever else a table may list them by, such as their patient."""
    if rows.unit in ("bag", "file"):
        like = request.like or Layout(1)
        joiners = [
            fold(x) for x in (request.bag, request.group, like.bag_name, like.group_name) if x
        ]
        return [
            Ids(x.texts().tolist(), are_files=not x.name, title=x.name, joiners=joiners)
            for x in rows.facts
        ]
    columns, wanted = Columns.of(rows, request), (request.id, request.bag, request.group)
    named = [rows.find(x, "id") for x in wanted if x and (rows.matches(x) or x.isdecimal())]
    found = [*named, *candidate_ids(columns, of_bags=False), *columns.named(Means.KEY | Means.BAG)]
    ids = partial(Ids, are_rows=rows.unit == "row" and not rows.are_features)
    keys = [ids(rows.text(j).tolist(), title=rows.all_names[j]) for j in dict.fromkeys(found)]
    if request.id or not all(columns.means(j, Means.PERSON | Means.GROUP) for j in found):
        return keys
    numbers = row_numbers(len(rows)) if rows.ids is None else rows.ids
    return [ids(numbers.tolist(), are_numbers=True), *keys]
