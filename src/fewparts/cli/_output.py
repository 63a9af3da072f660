"""Results go to standard output, and notes and progress to standard error."""

import json
import logging
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from fewparts.core.progress import reporting_to
from fewparts.core.text import inert

#: The header, the rows, and which columns are numbers.
TextTable = tuple[Sequence[str], Sequence[Sequence[object]], range]


def say(*lines: str) -> None:
    print("\n".join(map(inert, lines)))


def tell(line: str) -> None:
    print(inert(line), file=sys.stderr)


def plain(label: object) -> object:
    """A label that JSON can hold."""
    return label if isinstance(label, str | int | float) else str(label)


def json_text(value: object) -> str:
    return json.dumps(value, allow_nan=False)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


def say_table(
    header: Sequence[str], rows: Sequence[Sequence[object]], numeric: range = range(0)
) -> None:
    """Aligned columns, never cut or wrapped. The `numeric` ones go to the right."""
    from rich.cells import cell_len

    lines = [[inert(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        pads = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = enumerate(zip(line, pads, strict=True))
        print(
            "  ".join(
                pad + cell if i in numeric else cell + pad for i, (cell, pad) in cells
            ).rstrip()
        )


def settings_text(settings: Mapping[str, Any]) -> str:
    def text(value: object) -> str:
        return f"{value:.3g}" if isinstance(value, float) and value < 1000 else str(value)

    shown = {name: value for name, value in settings.items() if value not in (None, False)}
    return ", ".join(
        name if value is True else f"{name} {text(value)}" for name, value in shown.items()
    )


@contextmanager
def compile_notice(quiet: bool) -> Iterator[None]:
    """Say once why a first run pauses."""
    said = threading.Lock()

    class Notice(logging.Handler):
        def emit(self, _: logging.LogRecord) -> None:
            if not quiet and said.acquire(blocking=False):
                tell("Compiling for this processor; later runs will load the result.")

    logger, notice = logging.getLogger("fewparts.compile"), Notice()
    logger.setLevel(logging.INFO)
    logger.addHandler(notice)
    try:
        yield
    finally:
        logger.removeHandler(notice)


@contextmanager
def progress_bars(quiet: bool) -> Iterator[None]:
    """A bar for each task under way, if someone is watching."""
    if quiet or not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TimeElapsedColumn

    columns = ("{task.description:20}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}

    def show(task: str, done: int, total: int) -> None:
        if task not in tasks:
            tasks[task] = bars.add_task(task)
        bars.update(tasks[task], completed=done, total=total, visible=done < total)

    with bars, reporting_to(show):
        yield
