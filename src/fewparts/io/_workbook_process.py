"""A script that turns the workbook on its standard input into rows, as JSON.

calamine lays a sheet out in full, with all its empty cells, and ends the whole process when memory
runs out. So it gets a process of its own, with a cap on memory and without NumPy's start-up time.
"""

import io
import json
import runpy
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_BYTES_PER_CELL = 32  # in calamine


def read_sheets(data: bytes, wanted: str | None, most_bytes: int) -> dict[str, Any]:
    """The names of the sheets, and the rows of the one wanted or else of all visible ones."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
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
    gaps = {
        name: _imported("_workbook_formulas", "uncalculated_cells")(data, name) for name in chosen
    }
    rows = {name: _rows(book, name, gaps[name], most_bytes) for name in chosen}
    return {"names": names, "rows": rows, "n_uncalculated": {k: len(v) for k, v in gaps.items()}}


def _imported(module: str, name: str) -> Any:
    return runpy.run_path(str(Path(__file__).with_name(f"{module}.py")))[name]


def _rows(
    book: Any, name: str, gaps: list[tuple[int, int]], most_bytes: int
) -> list[tuple[Any, ...]]:
    from python_calamine import CellError, MergedCellsNotSupported

    csv_row = _imported("_cell_text", "csv_row")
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
    rows = (
        (number, *csv_row(cell.value if isinstance(cell, CellError) else cell for cell in row))
        for number, row in enumerate(cells, 1)
        if row.count("") < len(row)
    )
    return [row for row in rows if row[-1]]


def _cap_memory(n_bytes: int) -> None:
    with suppress(ImportError, ValueError, OSError):  # there is no such cap, or a lower one
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (n_bytes, n_bytes))


def main() -> None:
    from python_calamine import CalamineError, PasswordError

    wanted, most_bytes = json.loads(sys.argv[1])
    _cap_memory(2 * most_bytes)  # the cells are held by calamine, and again by Python
    try:
        answer = json.dumps(read_sheets(sys.stdin.buffer.read(), wanted, most_bytes))
    except MemoryError:
        answer = json.dumps({"problem": "size"})
    except PasswordError:
        answer = json.dumps({"problem": "password"})
    except CalamineError as error:
        answer = json.dumps({"problem": "size" if "limit" in str(error).lower() else "damage"})
    sys.stdout.write(answer)


if __name__ == "__main__":
    main()
