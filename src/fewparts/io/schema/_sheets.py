"""Open the other files that describe samples, and set their columns beside the data's."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.options import renamed
from fewparts.core.text import fold
from fewparts.io._cells import as_text, is_number, row_numbers
from fewparts.io._formats import TEXT, find_format, format_of, open_as
from fewparts.io._rows import Fact, Rows
from fewparts.io._source import Request, Source
from fewparts.io.schema._columns import ROLES, candidate_ids, stems_of
from fewparts.io.schema._join import Ids, SampleTable, join, sheet_rows
from fewparts.io.schema._names import names_a_bag, names_a_key, names_a_person
from fewparts.io.schema._variables import read_vector
from fewparts.io.tables._table import Table, table_of


class Sheets:
    """That of `samples`, and any that `label`, `id` or `group` names in the place of a column."""

    def __init__(self, request: Request) -> None:
        self.request, self.tables, self.columns = request, {}, {}
        if request.samples:
            with renamed(sheet="samples_sheet"):
                self.tables["samples"] = open_sheet(request.samples)
        for role in ROLES:
            if found := named_file(getattr(request, role), request):
                source = Source(found[0], encoding=request.encoding)
                self.tables[role], self.columns[role] = open_sheet(source), found[1]
                if (table := self.tables[role][0]).delimiter == " ":  # as in "Iris setosa"
                    has_numbers = any(is_number(x) for line in table.lines() for x in line.cells)
                    table.delimiter = " " if has_numbers else "\t"

    def cells(self) -> set[str]:
        tables = (table for own in self.tables.values() for table in own)
        return {fold(x) for table in tables for line in table.lines() for x in line.cells} - {""}

    def lengths(self) -> list[int]:
        """What the number of samples would be, if a table had a row for each."""
        counts = [len(sheet_rows(own[0], None)) for own in self.tables.values()]
        return [*counts, *(n + 1 for n in counts)]

    def attach(self, rows: Rows, request: Request) -> tuple[Rows, Request, SampleTable | None]:
        found = None
        for role, tables in self.tables.items():
            if role != "samples" and rows.matches(getattr(request, role)):
                continue
            if request.held is None and rows.names:  # the data is one sheet of the same workbook
                tables = [
                    x
                    for x in tables
                    if x.source.given != request.given or x.notes[0] not in rows.notes
                ] or tables
            keys = _keys(rows, request)
            with renamed(sheet="samples_sheet"):
                found = join(
                    tables, keys, request.samples_id, "bag" if rows.unit == "bag" else "samples_id"
                )
            facts = found.facts(names_samples=keys[0].are_numbers)
            facts = [x for x in facts if x.stem != "#" or (x.name and not rows.matches(x.name))]
            if role != "samples":
                facts, request = self._for_role(role, facts, request)
            rows = replace(rows, facts=[*rows.facts, *facts], notes=[*rows.notes, found.summary])
        return rows, request, found

    def _for_role(
        self, role: str, facts: list[Fact], request: Request
    ) -> tuple[list[Fact], Request]:
        """A file of one column is that role's, whatever the column is called."""
        own = [fact for fact in facts if fact.stem != "#"]
        if len(own) == 1 and not self.columns[role]:
            return [own[0]._replace(name=getattr(request, role), stem="")], request
        wanted: dict[str, Any] = {role: self.columns[role]}
        return facts, replace(request, **wanted)


def named_file(wanted: str | None, request: Request) -> tuple[str, str | None] | None:
    """The path and the column of FILE or FILE:COLUMN, which may lie in the folder that is read."""
    name, _, column = (wanted or "").rpartition(":")
    for file, own in ((wanted, None), (name, column)) if wanted and not wanted.isdecimal() else ():
        for path in filter(os.path.isfile, (file, os.path.join(request.given, file))):  # noqa: PTH118
            if path != request.given and (
                "." in file or "/" in file or format_of(Path(path)) is TEXT
            ):
                return path, own
    return None


def open_sheet(source: Source) -> list[Table]:
    if source.held is None and not source.path.exists():
        raise source.error("there is no such file; check the path")
    kind = find_format(source)
    found = open_as(kind, source) if kind.kind in ("tables", "arrays") else ()
    if kind.kind == "arrays" and len(found) == 1:
        cells = (
            as_text(np.ravel(found[0].values(source)))
            if found[0].is_numeric
            else read_vector(found[0], source)
        )
        return [table_of(source, enumerate(cells[:, None].tolist(), 2), names=["value"])]
    if kind.kind != "tables" or not isinstance(found, list):
        raise source.error("it is no table; give a text table, a workbook or a Parquet file")
    return found


def _keys(rows: Rows, request: Request) -> list[Ids]:
    """The samples' ids, and then whatever else a table may list them by, such as their patient."""
    if rows.unit in ("bag", "file"):
        paths = rows.facts[0].texts().tolist()
        return [
            Ids(paths, are_files=True),
            *(Ids(x.texts().tolist(), title=x.name) for x in rows.facts[1:] if x.name),
        ]
    named = [
        j
        for x in (request.id, request.bag, request.group)
        if x and (rows.matches(x) or x.isdecimal())
        for j in [rows.find(x, "id")]
    ]
    stems = stems_of(rows)
    found = [
        *named,
        *candidate_ids(rows, stems, of_bags=False),
        *(j for j, x in stems.items() if names_a_key(x) or names_a_bag(x)),
    ]
    keys = [Ids(rows.text(j).tolist(), title=rows.all_names[j]) for j in dict.fromkeys(found)]
    is_named = any(
        j in named[: bool(request.id)] or not names_a_person(stems.get(j, "")) for j in found
    )
    numbers = Ids(
        (row_numbers(len(rows)) if rows.ids is None else rows.ids).tolist(), are_numbers=True
    )
    return keys if is_named else [numbers, *keys]
