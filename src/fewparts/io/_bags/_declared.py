"""Read comma-separated rows whose columns are declared elsewhere, as in ARFF and C4.5."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from fewparts.core.options import option
from fewparts.io._cell_text import csv_cell
from fewparts.io._columns import Columns
from fewparts.io._header import TRUTHS, is_number
from fewparts.io._messages import listing, quoted
from fewparts.io._numbers import parse_columns
from fewparts.io._rows import Rows
from fewparts.io._samples import Request
from fewparts.io._text import Row, Text

_MOST_WORDS = 10  # more are likely to name the rows


def parse_declared(
    records: Iterable[tuple[int, Sequence[str]]],
    names: Sequence[str],
    roles: Mapping[str, int],
    request: Request,
    *,
    notes: list[str],
    code_page: str | None,
    nominals: Mapping[str, Sequence[str]],
    ignored: Sequence[int] = (),
) -> Rows:
    """Each record is a line's number and one cell for each name; "?" is a missing value.

    `nominals` has the values that are declared for a name.
    """
    width, records = len(names), list(records)
    if not records:
        raise request.error("it has no rows of data; export it again with its instances")
    columns = Columns(width, names, blank=ignored, declared=roles)
    is_bags = "bag" in roles and request.allows_bags
    columns.assign(replace(request, wants="bags") if is_bags else request)
    if is_bags and "bag" not in columns.roles:
        raise request.error(
            f"{columns.title(roles['bag'])} names the bags; "
            f"give {option('drop')} or {option('label')} another column"
        )
    levels = _levels(columns, nominals, request)
    rows = []
    for number, cells in records:
        filled = (cell or "?" for cell in _coded(cells, levels, number, columns, request))
        rows.append(Row(number, ",".join(map(csv_cell, filled)), width, width))
    body = Text(rows, ",", code_page)
    X, found = parse_columns(body, columns, ".", request)
    for column in found.values():
        column[column == "?"] = ""
    texts = {role: found[j] for role, j in columns.roles.items()}
    labels = texts["label"].tolist() if "label" in texts else []
    if levels:
        notes = [*notes, f"numbered the values of {listing(map(columns.title, levels), 5)} from 0"]
    notes = [*notes, *columns.notes(), *body.encoding_notes(labels)]
    coded = tuple(f"{names[j]}={value}" for j, values in levels.items() for value in values)
    layout = replace(columns.layout(), nominals=coded)
    keys = {name: found[j] for name, j in columns.keys.items()}
    return Rows(X, texts, columns, layout, [row.number for row in rows], notes, keys=keys)


def _levels(
    columns: Columns, nominals: Mapping[str, Sequence[str]], request: Request
) -> dict[int, Sequence[str]]:
    """The values of each feature that is declared as a few words, of which "none" is one."""
    levels: dict[int, Sequence[str]] = {}
    for j in columns.features:
        name = (columns.names or ())[j]
        if request.like:  # whatever order the new file declares
            start = f"{name}="
            values = [e.removeprefix(start) for e in request.like.nominals if e.startswith(start)]
        else:
            values = [value for value in nominals.get(name, ()) if value != "?"]
        n_words = sum(not is_number(value) and value.lower() not in TRUTHS for value in values)
        if 0 < n_words <= _MOST_WORDS:
            levels[j] = values
    return levels


def _coded(
    cells: Sequence[str],
    levels: dict[int, Sequence[str]],
    row: int,
    columns: Columns,
    request: Request,
) -> list[str]:
    coded = list(cells)
    for j, values in levels.items():
        if cells[j] in values:
            coded[j] = str(values.index(cells[j]))
        elif cells[j] not in ("?", ""):
            raise request.error(
                f"row {row}, {columns.title(j)} holds {quoted(cells[j])}; write one of "
                f"{listing(map(quoted, values))}, or ? for a missing value"
            )
    return coded
