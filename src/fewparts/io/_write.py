"""Write outputs so that a failure loses nothing."""

import csv
import io
import os
import re
import secrets
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fewparts.core.errors import InputError
from fewparts.io._formats import files_of
from fewparts.io.folders._walk import list_files

StrPath = str | os.PathLike[str]

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a binary file whose content replaces `path` only if the block ends without error.

    Write through its methods: NumPy and Pillow, given its descriptor, can overlook a full disk.
    """
    with writing(path):
        if is_stream(Path(path)):
            # Held back, so that a failure sends nothing and writers such as zipfile can seek.
            buffer = io.BytesIO()
            yield buffer
            with Path(path).open("ab") as stream:
                stream.write(buffer.getbuffer())
            return
        check_output(path)
        target = Path(os.path.realpath(path))
        with temporary_beside(target) as temporary:
            with temporary.open("x+b") as file:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)


@contextmanager
def temporary_beside(target: Path) -> Iterator[Path]:
    """A free name, under which no file or folder is left, even by a kill that can be caught."""
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.tmp")

    def remove() -> None:
        if temporary.is_dir():
            shutil.rmtree(temporary, ignore_errors=True)
        else:
            temporary.unlink(missing_ok=True)

    def stop(number: int, _: object) -> None:
        remove()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    fatal = [each for each in _STOP_SIGNALS if signal.getsignal(each) is signal.SIG_DFL]
    with _handling(fatal, stop):
        try:
            yield temporary
        finally:
            remove()


@contextmanager
def signals_held() -> Iterator[None]:
    """Ctrl-C or a kill that can be caught takes effect only when the block ends."""
    received: list[int] = []
    handled = [each for each in (signal.SIGINT, *_STOP_SIGNALS) if callable(signal.getsignal(each))]
    try:
        with _handling(handled, lambda number, _: received.append(number)):
            yield
    finally:
        for number in received:
            signal.raise_signal(number)


@contextmanager
def _handling(numbers: Sequence[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()  # which alone gets signals
    earlier = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, its_handler in earlier.items():
            signal.signal(number, its_handler)


def check_output(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse, before the work starts, an output that cannot or must not be written."""
    with writing(path):
        output, target = Path(path), Path(os.path.realpath(path))
        folder, streams, read = target.parent, is_stream(output), _with_companions(inputs)
        if output.is_dir() or os.fspath(path).endswith(("/", os.sep)):
            problem = "it is a folder; give the name of a file"
        elif output.is_file() and any(map(output.samefile, read)):
            problem = "it is also an input; choose another name for the output"
        elif output.is_file() and target.suffix != ".fewparts" and _is_within(output, read):
            problem = "it lies in an input folder, and may be data; choose another name"
        elif not streams and not folder.is_dir():
            problem = f"the folder {folder} does not exist; create it or choose another"
        elif output.exists() and not os.access(output, os.W_OK):
            problem = "it is read-only; change its permissions or choose another name"
        elif not streams and not os.access(folder, os.W_OK | os.X_OK):
            problem = f"the folder {folder} is read-only; choose another"
        else:
            if not streams:  # permissions say nothing of quotas, nor of what root cannot do
                with temporary_beside(target) as probe:
                    probe.touch(exist_ok=False)
            return
    raise InputError(f"{path}: {problem}.")


def check_outputs(paths: Iterable[StrPath | None], *, inputs: Iterable[StrPath] = ()) -> None:
    """`check_output` for each path that is not None; no two may be the same file."""
    seen, inputs = set(), list(inputs)
    for path in (path for path in paths if path is not None):
        check_output(path, inputs=inputs)
        if (real := os.path.realpath(path).casefold()) in seen:  # as many file systems ignore case
            raise InputError(f"{path}: two outputs have this name; give each its own.")
        seen.add(real)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV in which an apostrophe precedes any text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_as_cell, header))
    writer.writerows(map(_as_cell, row) for row in rows)
    return text.getvalue()


def _as_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    is_formula = _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    # Some versions of the csv module leave a lone carriage return unquoted, which ends the row.
    return "'" * bool(is_formula) + re.sub("\r\n?", "\n", value)


def _with_companions(inputs: Iterable[StrPath]) -> list[Path]:
    """The inputs that exist, and the files that their readers look for."""
    given = list(map(Path, inputs))
    folders = list(filter(os.path.isdir, given))  # which, unlike Path's, bears any text
    # A table of labels may be named from within the folder that it labels.
    paths = given + [folder / path for folder in folders for path in given]
    paths += (file for path in given if not os.path.isdir(path) for file in files_of(path))  # noqa: PTH112
    return [*folders, *filter(os.path.isfile, paths)]


def _is_within(file: Path, inputs: list[Path]) -> bool:
    """Whether an input folder holds `file`, or a link to it."""
    for folder in filter(Path.is_dir, inputs):
        if folder.resolve() in file.resolve().parents:
            return True
        with suppress(OSError):  # the reader will say what is wrong with the folder
            held = (folder / name for name in list_files(folder))
            if any(path.exists() and file.samefile(path) for path in held):
                return True
    return False


def is_stream(path: Path) -> bool:
    """Whether a path is a device or a pipe, or stands for an open file as /dev/stdout does."""
    if not path.exists() or path.is_dir():
        return False
    return not path.is_file() or path.parent.as_posix() in ("/dev", "/dev/fd", "/proc/self/fd")


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: it cannot be written ({error.strerror or error}); choose another place."
        ) from error
