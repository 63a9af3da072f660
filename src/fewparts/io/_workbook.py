"""Choose a sheet of an Excel or OpenDocument workbook, and turn it into rows."""

import io
import json
import subprocess
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fewparts.core.limits import check_unpacked, most_unpacked
from fewparts.core.options import option
from fewparts.core.text import count
from fewparts.io._messages import decoding, listing, quoted
from fewparts.io._samples import Request
from fewparts.io._text import Row, Text


def read_sheet(request: Request, is_telling: Callable[[str], object], takes_sheet: bool) -> Text:
    """The sheet asked for, or else the only visible one with a cell that `is_telling`."""
    found = _unpack(request)
    if request.sheet is not None and not found["rows"]:
        raise request.error(
            f"there is no sheet {quoted(request.sheet)}; "
            f"give {option('sheet')} one of {listing(map(quoted, found['names']))}"
        )
    sheets = {
        name: Text([Row(*row) for row in rows], ",", None, origin=_origin(name, found))
        for name, rows in found["rows"].items()
        if rows
    }
    if not sheets:
        empty = "it" if request.sheet is None else f"sheet {quoted(request.sheet)}"
        raise request.error(f"{empty} is empty; save the workbook again with its table")
    candidates = [
        name
        for name, text in sheets.items()
        if len(sheets) == 1 or any(any(map(is_telling, text.cells(row))) for row in text.rows)
    ] or list(sheets)
    if len(candidates) > 1:
        remedy = f"give {option('sheet')}" if takes_sheet else "save in a file of its own"
        raise request.error(
            f"several sheets could hold the table; {remedy} one of "
            f"{listing(map(quoted, candidates))}"
        )
    return sheets[candidates[0]]


def _origin(sheet: str, found: dict[str, Any]) -> str:
    n_gaps = found["n_uncalculated"][sheet]
    remark = f", with {count(n_gaps, 'formula')} empty until a spreadsheet program saves it"
    return f"sheet {quoted(sheet)}{remark if n_gaps else ''}"


def _unpack(request: Request) -> dict[str, Any]:
    with decoding(request.given, "workbook"):
        data = request.path.read_bytes()
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                n_bytes = sum(member.file_size for member in archive.infolist())
            check_unpacked(n_bytes, len(data), request.given)
        script = Path(__file__).with_name("_workbook_process.py")
        arguments = json.dumps([request.sheet, most_unpacked(len(data))])
        done = subprocess.run(
            [sys.executable, "-P", script, arguments], input=data, capture_output=True, check=False
        )
        if b"ModuleNotFoundError" in done.stderr:
            raise request.error("workbooks need a package; run pip install python-calamine")
        is_out_of_memory = b"memory allocation" in done.stderr or b"MemoryError" in done.stderr
        found = {"problem": "size"} if is_out_of_memory else json.loads(done.stdout)
        if found.get("problem") == "damage":
            raise ValueError("calamine refused it")
    if found.get("problem") == "size":
        raise request.error(
            f"a sheet unpacks to over {most_unpacked(len(data)) / 1e9:.1f} GB; delete any cells "
            "far below or beside the table, or save it as CSV"
        )
    if found.get("problem") == "password":
        raise request.error("it is protected by a password; save a copy without one")
    return found
