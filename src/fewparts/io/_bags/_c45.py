"""Read C4.5: rows in a .data file, and their columns in the .names file beside it."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path

from fewparts.core.text import count
from fewparts.io._bags._declared import parse_declared
from fewparts.io._messages import quoted
from fewparts.io._rows import Rows
from fewparts.io._samples import Request
from fewparts.io._text import read_lines

_COMMENT = re.compile(r"\|.*")
# An entry ends at a period before white space, or at a line's end that no comma continues.
_ENTRY_END = re.compile(r"\.(?:\s+|$)|(?<![,:\s])[ \t]*\n")


@dataclass(frozen=True)
class Schema:
    file: Path
    names: list[str]
    kinds: list[str]  # "continuous", "ignore", "label", or a list of values
    label: int
    nominals: dict[str, list[str]]


def find_c45(request: Request) -> tuple[Schema, Request] | None:
    """The columns and the request for the rows, if either file of a pair is given."""
    path = request.path
    stem = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    suffix = stem.suffix.lower()
    if suffix not in (".data", ".test", ".names"):
        return None
    if suffix != ".names":
        # Many .names files describe their data in prose, and the data is then a plain table.
        file = _beside(stem, ".names")
        schema = file and _read_schema(Request(str(file), encoding=request.encoding))
        return (schema, request) if schema else None
    data = _beside(stem, ".data") or _beside(stem, ".data.gz")
    if data is None:
        raise request.error(f"there is no {stem.stem}.data beside it; put both in one folder")
    if (schema := _read_schema(request)) is None:
        raise request.error(
            "it does not list the classes and then lines such as 'f1: continuous.'; "
            f"correct it, or give {data.name} to read that as a plain table"
        )
    return schema, replace(request, given=str(data))


def parse_c45(schema: Schema, request: Request) -> Rows:
    source = read_lines(request)
    lines = enumerate((_COMMENT.sub("", line).strip() for line in source.lines), 1)
    records = [(number, _cells(line, number, request)) for number, line in lines if line]
    names, roles = schema.names, {"label": schema.label}
    lacks_label = all(len(cells) == len(names) - 1 for _, cells in records)
    if lacks_label and schema.label == len(names) - 1 and not request.needs_labels:
        names, roles = names[:-1], {}
    for number, cells in records:
        if len(cells) != len(names):
            bag = f" ({quoted(cells[0])})" if schema.kinds[0] != "continuous" else ""
            raise request.error(
                f"row {number}{bag} has {count(len(cells), 'value')} where {schema.file.name} "
                f"declares {len(names)} with the class; separate them by commas, and write ? "
                "for a missing one"
            )
    if _names_instances(schema, [cells for _, cells in records]):
        roles |= {"bag": 0, "id": 1}
    elif "label" in schema.kinds:
        roles["id"] = schema.kinds.index("label")
    return parse_declared(
        records,
        names,
        roles,
        request,
        notes=[f"C4.5, with the columns of {quoted(schema.file.name)}"],
        code_page=source.code_page,
        nominals=schema.nominals,
        ignored=[j for j, kind in enumerate(schema.kinds) if kind == "ignore"],
    )


def _beside(path: Path, suffix: str) -> Path | None:
    files = (path.with_suffix(spelling) for spelling in (suffix, suffix.upper()))
    return next((file for file in files if file.is_file()), None)


def _read_schema(request: Request) -> Schema | None:
    text = "\n".join(_COMMENT.sub("", line) for line in read_lines(request).lines)
    entries = [entry.strip() for entry in _ENTRY_END.split(text) if entry.strip()]
    attributes = [entry.partition(":") for entry in entries[1:]]
    names = [name.strip() for name, _, _ in attributes]
    kinds = [kind.strip().lower() for _, _, kind in attributes]
    if "continuous" not in kinds or not all(kinds) or ":" in entries[0]:
        return None
    nominals = {
        name.strip(): [value.strip() for value in kind.split(",")]
        for name, _, kind in attributes
        if "," in kind
    }
    if entries[0] in names:  # C5.0 names the class among the attributes
        return Schema(request.path, names, kinds, names.index(entries[0]), nominals)
    return Schema(request.path, [*names, "class"], kinds, len(names), nominals)


def _cells(line: str, number: int, request: Request) -> list[str]:
    line = line.removesuffix(".")
    try:
        cells = next(csv.reader([line], skipinitialspace=True)) if '"' in line else line.split(",")
    except csv.Error:
        raise request.error(f"row {number} has an overlong value; shorten it") from None
    return [cell.strip() for cell in cells or [""]]


def _names_instances(schema: Schema, rows: list[list[str]]) -> bool:
    """Whether the first two columns name bag and instance, rather than being categories."""
    if len(schema.kinds) < 3 or "continuous" in schema.kinds[:2] or schema.label < 2:
        return False
    # A few instances may be listed twice; categories repeat throughout.
    return len({(cells[0], cells[1]) for cells in rows}) > len(rows) / 2
