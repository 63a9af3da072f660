"""A script that turns the workbook on its standard input into typed rows, as JSON.

calamine lays a sheet out in full, with all its empty cells, and ends the whole process when memory
runs out. So it gets a process of its own, with a cap on memory and without NumPy's start-up time.
"""

import io
import json
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

_BYTES_PER_CELL = 32  # in calamine


def _rows(book: Any, name: str, gaps: list[tuple[int, int]], most_bytes: int) -> list[Any]:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.end is None:
        return []
    if (sheet.end[0] + 1) * (sheet.end[1] + 1) * _BYTES_PER_CELL > most_bytes:
        raise MemoryError
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for row_number, column in gaps:
        cells[row_number][column] = ""
    for (top, left), (bottom, right) in merged:
        if left == right <= sheet.end[1]:  # a label or a bag that spans rows belongs to each
            for row in cells[top + 1 : bottom + 1]:
                row[left] = cells[top][left]
    return [(number, row) for number, row in enumerate(cells, 1) if row.count("") < len(row)]


def _uncalculated(data: bytes, sheet: str) -> list[tuple[int, int]]:
    """A writer such as XlsxWriter saves 0 for every formula, and asks for a calculation."""
    with suppress(KeyError, StopIteration, ElementTree.ParseError, zipfile.BadZipFile):
        archive = zipfile.ZipFile(io.BytesIO(data))
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        if any(x.get("fullCalcOnLoad") in ("1", "true") for x in book.iterfind("{*}calcPr")):
            entry = next(each for each in book.iterfind("*/{*}sheet") if each.get("name") == sheet)
            link = next(value for key, value in entry.items() if key.endswith("}id"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            path = next(each.attrib["Target"] for each in links if each.get("Id") == link)
            found = list(_formulas(archive.read(path[1:] if path[0] == "/" else f"xl/{path}")))
            calculated = {j for _, j, saved in found if saved not in (None, "", "0", "0.0")}
            return [(i, j) for i, j, saved in found if saved and j not in calculated]
    return []


def _formulas(xml: bytes) -> Iterator[tuple[int, int, str | None]]:
    """Each one's row, column and saved result. A row or cell without an address is the next."""
    row, has_any = -1, re.search(rb"<(\w+:)?f[ />]", xml)
    for _, element in ElementTree.iterparse(io.BytesIO(xml)) if has_any else ():
        if element.tag.rpartition("}")[2] == "row":
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                letters = enumerate(reversed(cell.get("r", "").rstrip("0123456789")))
                column = (sum((ord(x) - ord("@")) * 26**k for k, x in letters) or column + 2) - 1
                if cell.find("{*}f") is not None and cell.get("t") != "s":
                    yield row, column, cell.findtext("{*}v")
            element.clear()


def main() -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    wanted, most_bytes = json.loads(sys.argv[1])
    with suppress(ImportError, ValueError, OSError):  # there is no such cap, or a lower one
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (2 * most_bytes,) * 2)  # for calamine and Python
    book = CalamineWorkbook.from_filelike(io.BytesIO(data := sys.stdin.buffer.read()))
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    chosen = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        key = wanted.strip().casefold()
        chosen = (
            [name for name in names if name == wanted]
            or [name for name in names if name.strip().casefold() == key]
            or [name for number, name in enumerate(chosen, 1) if str(number) == key]
        )
    gaps = {name: _uncalculated(data, name) for name in chosen}
    found = [(name, _rows(book, name, own, most_bytes), len(own)) for name, own in gaps.items()]
    sys.stdout.write(json.dumps([names, found], default=_spelled))


def _spelled(cell: Any) -> str:
    """A date, or an error."""
    return str(getattr(cell, "value", cell)).removesuffix(" 00:00:00")


if __name__ == "__main__":
    main()
