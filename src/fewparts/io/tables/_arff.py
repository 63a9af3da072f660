"""Read Weka's ARFF: a plain table, or one bag a row in a relational attribute.

SciPy's reader has no string attributes, which often name the bags, and its errors give no row.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from fewparts.core.text import count, fold, quoted
from fewparts.io._source import Source
from fewparts.io.tables._decode import read_lines
from fewparts.io.tables._table import Table, declared_table

_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)")
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|\{{[^{{}}]*\}}|[^\s,'"%{{]+|\S""")
_NOMINAL = re.compile(rf"{_QUOTED}|[^\s,}}]+|\}}")
_WEIGHT = re.compile(r"\{\s*[0-9.eE+-]+\s*\}")
_ESCAPES = {"n": "\n", "r": "", "t": "\t"}

Numbered = Iterator[tuple[int, str]]


@dataclass
class _Header:
    names: list[str] = field(default_factory=list)  # of the outer attributes
    kinds: list[str] = field(default_factory=list)
    inner: list[str] = field(default_factory=list)  # the names inside the relational attribute
    relation: int | None = None  # its position among the outer ones
    nominals: dict[str, list[str]] = field(default_factory=dict)  # the values of a name


def open_arff(source: Source) -> list[Table]:
    lines, notes = read_lines(source)
    content = _content(lines)
    header = _read_header(content, source)
    records = [(number, _values(line, number, source)) for number, line in content]
    notes.insert(0, "ARFF" if header.relation is None else "relational ARFF")
    weights = {cells.pop() for _, cells in records if cells and _WEIGHT.fullmatch(cells[-1])}
    notes += ["ignored the weights"] * bool(weights)
    for number, cells in records:
        _check_width(cells, len(header.names), f"row {number}", source)
    names, at, roles = header.names, header.relation, {}
    named = [j for j, name in enumerate(names) if j != at and fold(name) in ("class", "label")]
    if named or (at != len(names) - 1 and header.kinds[-1].startswith("{")):  # Weka's own default
        roles["label"] = named[0] if named else len(names) - 1
    if at is not None:
        # Weka names the bag first; without such an attribute, the bags are numbered.
        others = [j for j in range(len(names)) if j not in (at, roles.get("label"))]
        naming = [j for j in others if fold(names[j]).startswith("bag")] or [
            j for j in others if j < at
        ]
        roles["bag"] = naming[0] if naming else len(names)
        if not naming:
            names = [*names, "bag number"]
            records = [(number, [*cells, str(i)]) for i, (number, cells) in enumerate(records, 1)]
        records = list(_instances(records, header, at, roles["bag"], source))
        roles = {role: j + (len(header.inner) - 1) * (j > at) for role, j in roles.items()}
        names = [*names[:at], *header.inner, *names[at + 1 :]]
    return declared_table(source, records, names, header.nominals, notes, declared=roles)


def _content(lines: list[str]) -> Numbered:
    stripped = enumerate(map(str.strip, lines), 1)
    return ((number, line) for number, line in stripped if line and line[0] != "%")


def _read_header(content: Numbered, source: Source) -> _Header:
    header, is_inside = _Header(), False
    for number, line in content:
        keyword = re.split(r"[\s%]", line, maxsplit=1)[0].lower()
        if keyword == "@data" and header.names and not is_inside:
            return header
        if keyword == "@end" and is_inside and header.inner:
            is_inside = False
        elif found := _ATTRIBUTE.fullmatch(line):
            name, kind = _unquoted(found[1]), found[2].lower()
            is_relation = kind.startswith("relational")
            if is_relation and header.relation is not None:
                raise source.error(f"row {number} opens a second relational attribute; keep one")
            if kind.startswith("{"):
                tokens = takewhile(lambda token: token != "}", _NOMINAL.findall(found[2], 1))
                header.nominals[name] = list(map(_unquoted, tokens))
            if is_inside:
                header.inner.append(name)
                continue
            if is_relation:
                header.relation, is_inside = len(header.names), True
            header.names.append(name)
            header.kinds.append(kind)
        elif keyword != "@relation":
            expected = "@attribute or @end" if is_inside else "@attribute or @data"
            raise source.error(f"row {number} cannot be read as ARFF; write {expected} there")
    raise source.error("it has no @data line; export it again with its instances")


def _values(line: str, number: int, source: Source) -> list[str]:
    """The values of a row, which commas or white space separate."""
    if line.startswith("{"):
        raise source.error(f"row {number} is sparse ARFF; save it with Weka's SparseToNonSparse")
    if not re.search(r"""['"%{\s]""", line):
        return line.split(",")
    cells: list[str] = []
    previous = ","
    for token in _TOKEN.findall(line):
        if token in ("'", '"'):
            raise source.error(f"row {number} opens a quotation that does not end; close it")
        if token[0] == "%":
            break
        if token != ",":
            cells.append(_unquoted(token))
        elif previous == ",":
            cells.append("")
        previous = token
    return cells


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _check_width(cells: list[str], width: int, place: str, source: Source) -> None:
    if len(cells) != width:
        raise source.error(
            f"{place} has {count(len(cells), 'value')} where the header declares {width}; "
            "give one for each attribute, with ? for a missing one"
        )


def _instances(
    records: list[tuple[int, list[str]]], header: _Header, at: int, bag: int, source: Source
) -> Iterator[tuple[int, list[str]]]:
    """A row for each instance, in which its bag's other attributes are repeated."""
    seen: dict[str, int] = {}
    for number, cells in records:
        name = cells[bag]
        if seen.setdefault(name, number) != number:
            raise source.error(
                f"rows {seen[name]} and {number} are both bag {quoted(name)}; rename one"
            )
        lines = [line for _, line in _content(cells[at].split("\n"))]
        if lines in ([], ["?"]):
            raise source.error(f"bag {quoted(name)} is empty; give it an instance, or remove it")
        for i, line in enumerate(lines, 1):
            values = _values(line, number, source)
            if len(values) > len(header.inner) and _WEIGHT.fullmatch(values[-1]):
                values.pop()
            place = f"instance {i} of bag {quoted(name)} in row {number}"
            _check_width(values, len(header.inner), place, source)
            yield number, [*cells[:at], *values, *cells[at + 1 :]]
