"""Read C4.5: rows in a .data file, and their columns in the .names file beside it."""

import csv
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fewparts.core.errors import InputError
from fewparts.core.text import count, quoted
from fewparts.io._source import Source
from fewparts.io.tables._decode import read_lines
from fewparts.io.tables._table import Table, declared_table

_COMMENT = re.compile(r"\|.*")
# An entry ends at a period before white space, or at a line's end that no comma continues.
_ENTRY_END = re.compile(r"\.(?:\s+|$)|(?<![,:\s])[ \t]*\n")


def is_c45(path: Path) -> bool:
    """Many .names files describe their data in prose, and the data is then a plain table."""
    with suppress(InputError):
        file = _beside(path, ".names")
        return file == path or bool(file and _attributes(Source(str(file))))
    return False


def open_c45(source: Source) -> list[Table]:
    file = _beside(source.path, ".names")
    assert file
    data = source.path if file != source.path else _beside(file, ".data", ".data.gz")
    if data is None:
        raise source.error(f"there is no {file.stem}.data beside it; put both in one folder")
    if not (found := _attributes(replace(source, given=str(file)))):
        raise source.error(
            "it does not list the classes and then lines such as 'f1: continuous.'; "
            f"correct it, or give {data.name} to read that as a plain table"
        )
    (target, names, kinds), source = found, replace(source, given=str(data))
    lines, notes = read_lines(source)
    content = enumerate((_COMMENT.sub("", line).strip() for line in lines), 1)
    rows = (
        (n, next(csv.reader([line.removesuffix(".")], skipinitialspace=True)))
        for n, line in content
        if line
    )
    records = [(number, [cell.strip() for cell in cells or [""]]) for number, cells in rows]
    roles = {"label": names.index(target)} if target in names else {}  # as C5.0 has it
    if not roles and any(len(cells) != len(names) for _, cells in records):
        names, roles = [*names, "class"], {"label": len(names)}
    for number, cells in records:
        if len(cells) != len(names):
            bag = f" ({quoted(cells[0])})" if kinds[0] != "continuous" else ""
            raise source.error(
                f"row {number}{bag} has {count(len(cells), 'value')} where {file.name} declares "
                f"{len(names)} with the class; separate them by commas, with ? for a missing one"
            )
    # A few instances may be listed twice, but two categories would repeat throughout.
    are_names = len({tuple(cells[:2]) for _, cells in records}) > len(records) / 2
    if are_names and kinds[2:] and "continuous" not in kinds[:2] and roles.get("label", 2) > 1:
        roles |= {"bag": 0, "id": 1}
    elif "label" in kinds:
        roles["id"] = kinds.index("label")
    nominals = {
        x: re.split(r"\s*,\s*", kind) for x, kind in zip(names, kinds, strict=False) if "," in kind
    }
    notes.insert(0, f"C4.5, with the columns of {quoted(file.name)}")
    ignored = [j for j, kind in enumerate(kinds) if kind == "ignore"]
    return declared_table(source, records, names, nominals, notes, declared=roles, ignored=ignored)


def _beside(path: Path, *suffixes: str) -> Path | None:
    stem = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    files = (stem.with_suffix(each) for suffix in suffixes for each in (suffix, suffix.upper()))
    return next(filter(Path.is_file, files), None)


def _attributes(source: Source) -> tuple[str, list[str], list[str]] | None:
    """The first entry, and each name with "continuous", "ignore", "label" or its values."""
    text = "\n".join(_COMMENT.sub("", line) for line in read_lines(source)[0])
    first, *entries = [entry.strip() for entry in _ENTRY_END.split(text) if entry.strip()] or [""]
    names, kinds = ([entry.partition(":")[at].strip() for entry in entries] for at in (0, 2))
    kinds = [kind if "," in kind else kind.lower() for kind in kinds]
    return (
        (first, names, kinds) if "continuous" in kinds and all(kinds) and ":" not in first else None
    )
