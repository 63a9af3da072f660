"""Standard output and standard error, whose readers must never cost a command its files."""

import io
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import Any

_HELD_IN_MEMORY = 2**22


class _Wrapper:
    """Passes for its stream, so a terminal is still seen as one."""

    stream: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class Tolerant(_Wrapper):
    """Keeps a failure to write, as to a closed pipe, in `error`, and lets the work go on."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream or Path(os.devnull).open("w")  # noqa: SIM115 (None if it was closed)
        self.error: OSError | None = None
        if isinstance(self.stream, io.TextIOWrapper):
            self.stream.reconfigure(errors="backslashreplace")

    def write(self, text: str) -> int:
        self.attempt(lambda: self.stream.write(text))
        return len(text)

    def flush(self) -> None:
        self.attempt(self.stream.flush)

    def attempt(self, writing: Callable[[], object]) -> None:
        try:
            writing()
        except OSError as error:
            self.error = self.error or error
            # Python would otherwise try again at exit, and print a traceback.
            with suppress(OSError), Path(os.devnull).open("w") as null:
                os.dup2(null.fileno(), self.stream.fileno())


class _Held(_Wrapper):
    def __init__(self, stream: Any, file: Any) -> None:
        self.stream, self.file, self.write = stream, file, file.write


@contextmanager
def holding(outputs: Iterable[object]) -> Iterator[None]:
    """Print nothing until the block has written its `outputs`, or has failed to."""
    taken = [str(path) for path in outputs if _is_standard_output(path)]
    # What a command prints must not end up inside a file that it sends to standard output.
    stream = sys.stderr if taken else sys.stdout
    with ExitStack() as stack:
        file = stack.enter_context(
            SpooledTemporaryFile(
                _HELD_IN_MEMORY, "w+", encoding="utf-8", errors="surrogatepass", newline=""
            )
        )
        stack.callback(_release, file, stream)
        if any(path.startswith(("/dev/", "/proc/")) for path in taken):
            stack.enter_context(_holding_descriptor(sys.stdout))
        with redirect_stdout(_Held(stream, file)):
            yield


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Drop what is held if the block fails, so that a late mistake prints no half result."""
    try:
        yield
    except BaseException:
        if isinstance(sys.stdout, _Held):
            sys.stdout.file.truncate(0)
        raise


def _release(file: Any, stream: Any) -> None:
    file.seek(0)
    shutil.copyfileobj(file, stream)
    stream.flush()


@contextmanager
def _holding_descriptor(stream: Any) -> Iterator[None]:
    """For a file that is sent to /dev/stdout, which goes past `sys.stdout`."""
    descriptor = stream.fileno()
    with TemporaryFile() as file, os.fdopen(os.dup(descriptor), "wb") as original:
        os.dup2(file.fileno(), descriptor)
        try:
            yield
        finally:
            os.dup2(original.fileno(), descriptor)
            file.seek(0)
            stream.attempt(lambda: shutil.copyfileobj(file, stream.buffer))
            stream.flush()


def _is_standard_output(path: object) -> bool:
    with suppress(OSError, ValueError):
        return (
            isinstance(path, str)
            and path != os.devnull
            and os.path.samestat(Path(path).stat(), os.fstat(sys.stdout.fileno()))
        )
    return False
