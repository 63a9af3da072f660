"""Write outputs so that a failure loses nothing."""

import csv
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fewparts.core.errors import InputError

StrPath = str | os.PathLike[str]

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a binary file whose content replaces `path` only if the block ends without error."""
    with _writing(path):
        if _is_stream(Path(path)):
            # Held back, so that a failure sends nothing and writers such as zipfile can seek.
            buffer = io.BytesIO()
            yield buffer
            with Path(path).open("ab") as stream:
                stream.write(buffer.getbuffer())
            return
        check_output(path)
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.tmp")
        try:
            with temporary.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def check_output(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse, before the work starts, an output that cannot or must not be written."""
    with _writing(path):
        output, inputs = Path(path), list(inputs)
        folder = Path(os.path.realpath(path)).parent
        is_stream = _is_stream(output)
        if output.is_dir() or os.fspath(path).endswith(("/", os.sep)):
            problem = "it is a folder; give the name of a file"
        elif output.is_file() and any(Path(p).exists() and output.samefile(p) for p in inputs):
            problem = "it is also an input; choose another name for the output"
        elif output.is_file() and output.suffix != ".fewparts" and _is_within(output, inputs):
            problem = "it lies in an input folder, and may be data; choose another name"
        elif not is_stream and not folder.is_dir():
            problem = f"the folder {folder} does not exist; create it or choose another"
        elif output.exists() and not os.access(output, os.W_OK):
            problem = "it is read-only; change its permissions or choose another name"
        elif not is_stream and not os.access(folder, os.W_OK | os.X_OK):
            problem = f"the folder {folder} is read-only; choose another"
        else:
            return
    raise InputError(f"{path}: {problem}.")


def check_outputs(paths: Iterable[StrPath | None], *, inputs: Iterable[StrPath] = ()) -> None:
    """`check_output` for each path that is not None; no two may be the same file."""
    seen, inputs = set(), list(inputs)
    for path in (path for path in paths if path is not None):
        check_output(path, inputs=inputs)
        if (real := os.path.realpath(path)) in seen:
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


def _is_within(file: Path, folders: Iterable[StrPath]) -> bool:
    return any(Path(folder).resolve() in file.resolve().parents for folder in folders)


def _is_stream(path: Path) -> bool:
    """Whether a path is a device or a pipe, or stands for an open file as /dev/stdout does."""
    if not path.exists() or path.is_dir():
        return False
    return not path.is_file() or path.parent.as_posix() in ("/dev", "/dev/fd", "/proc/self/fd")


@contextmanager
def _writing(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: it cannot be written ({error.strerror or error}); choose another place."
        ) from error
