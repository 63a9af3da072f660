"""The sheets of an Excel or OpenDocument workbook."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

from fewparts.core.limits import check_unpacked, most_unpacked
from fewparts.core.options import option
from fewparts.core.text import count, listing, quoted
from fewparts.io._source import Source
from fewparts.io.tables._table import Table, table_of


def open_workbook(source: Source) -> list[Table]:
    """The sheet asked for, or else the visible ones that are not empty."""
    data = source.path.read_bytes()
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked(sum(x.file_size for x in archive.infolist()), len(data), source.given)
    script, most = Path(__file__).with_name("_workbook_process.py"), most_unpacked(len(data))
    command = [sys.executable, "-P", str(script), json.dumps([source.sheet, most])]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    problems = {
        (b"ModuleNotFoundError",): "workbooks need a package; run pip install python-calamine",
        (b"PasswordError",): "it is protected by a password; save a copy without one",
        (
            b"memory allocation",
            b"MemoryError",
            b"limit",
        ): f"a sheet unpacks to over {most / 1e9:.1f} "
        "GB; delete any cells far below or beside the table, or save it as CSV",
    }
    for signs, problem in problems.items():
        if done.returncode and any(sign in done.stderr for sign in signs):
            raise source.error(problem)
    names, sheets = json.loads(done.stdout)
    if source.sheet is not None and not sheets:
        raise source.error(
            f"there is no sheet {quoted(source.sheet)}; "
            f"give {option('sheet')} one of {listing(map(quoted, names))}"
        )
    tables = []
    for name, lines, n_gaps in sheets:
        remark = f", with {count(n_gaps, 'formula')} empty until a spreadsheet program saves it"
        note = f"sheet {quoted(name)}{remark if n_gaps else ''}"
        tables += [table_of(source, lines, sheet=name, notes=[note])] if lines else []
    if not tables:
        empty = "it" if source.sheet is None else f"sheet {quoted(source.sheet)}"
        raise source.error(f"{empty} is empty; save the workbook again with its table")
    return tables
