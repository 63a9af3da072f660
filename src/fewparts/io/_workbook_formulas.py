"""Find the formulas of an .xlsx file whose saved 0 only stands in for a result.

A writer that cannot calculate, such as XlsxWriter, saves 0 and asks for a calculation on opening.
The process that reads workbooks runs this, so it needs only the standard library.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

_FORMULA = re.compile(rb"<(\w+:)?f[ />]")
_ADDRESS = re.compile(r"([A-Z]+)(\d+)")


def uncalculated_cells(data: bytes, sheet: str) -> list[tuple[int, int]]:
    """Their rows and columns from 0. In a column whose other formulas have results, 0 is one."""
    xml = _marked_sheet(data, sheet)
    if not _FORMULA.search(xml):
        return []
    zeros, calculated = [], set()
    for row, column, saved in _formulas(xml):
        if saved in ("0", "0.0"):
            zeros.append((row, column))
        elif saved:
            calculated.add(column)
    return [(row, column) for row, column in zeros if column not in calculated]


def _marked_sheet(data: bytes, name: str) -> bytes:
    """The sheet's XML if the workbook asks to be calculated, and else nothing."""
    if not data.startswith(b"PK"):
        return b""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        try:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            flags = (each.get("fullCalcOnLoad") for each in book.iterfind("{*}calcPr"))
            if not any(flag in ("1", "true") for flag in flags):
                return b""
            sheet = next(each for each in book.iterfind("*/{*}sheet") if each.get("name") == name)
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            path = next(each.attrib["Target"] for each in links if each.get("Id") == link)
            return archive.read(path[1:] if path.startswith("/") else f"xl/{path}")
        except (KeyError, StopIteration, ElementTree.ParseError):  # another kind of workbook
            return b""


def _formulas(xml: bytes) -> Iterator[tuple[int, int, str | None]]:
    """Each one's row, column and saved result. A row or cell without an address is the next."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            address = _ADDRESS.fullmatch(cell.get("r", ""))
            column = _column_number(address[1]) if address else column + 1
            if cell.find("{*}f") is not None and cell.get("t") != "s":
                yield row, column, cell.findtext("{*}v")
        element.clear()


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**k for k, letter in enumerate(letters[::-1])) - 1
