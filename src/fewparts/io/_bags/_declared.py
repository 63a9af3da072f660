"""Read comma-separated rows whose columns are declared elsewhere, as in ARFF and C4.5."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from fewparts.io._columns import Columns
from fewparts.io._numbers import parse
from fewparts.io._rows import Rows
from fewparts.io._samples import Request
from fewparts.io._text import Row, Text


def parse_declared(
    records: Iterable[tuple[int, Sequence[str]]],
    names: Sequence[str],
    roles: Mapping[str, int],
    request: Request,
    *,
    notes: list[str],
    code_page: str | None,
    ignored: Sequence[int] = (),
) -> Rows:
    """Each record is a line's number and one cell for each name; "?" is a missing value."""
    width = len(names)
    rows = [Row(number, ",".join(map(_as_csv, cells)), width, width) for number, cells in records]
    if not rows:
        raise request.error("it has no rows of data; export it again with its instances")
    body = Text(rows, ",", code_page)
    columns = Columns(width, names, blank=ignored, declared=roles)
    is_bags = "bag" in roles and request.allows_bags
    columns.assign(replace(request, wants="bags") if is_bags else request)
    if is_bags and "bag" not in columns.roles:
        raise request.error(
            f"{columns.title(roles['bag'])} names the bags; give --drop or --label another column"
        )
    X, texts = parse(body, columns, ".", request)
    for cells in texts.values():
        cells[cells == "?"] = ""
    labels = texts["label"].tolist() if "label" in texts else []
    notes = [*notes, *columns.notes(), *body.encoding_notes(labels)]
    return Rows(X, texts, columns, columns.layout(), [row.number for row in rows], notes)


def _as_csv(cell: str) -> str:
    if "," in cell or '"' in cell or "\n" in cell:
        return '"' + cell.replace('"', '""') + '"'
    return cell or "?"
