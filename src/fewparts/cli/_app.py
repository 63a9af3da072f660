"""Running a job, and turning each way to fail into an exit status."""

import atexit
import gc
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout

from cyclopts import CycloptsError, MissingArgumentError

from fewparts.cli._output import notes_told, progress_bars, show, tell
from fewparts.cli._parser import parse
from fewparts.cli._streams import Tolerant, result_stream
from fewparts.core.errors import InputError
from fewparts.core.options import flag, spelled_by
from fewparts.jobs.job import perform


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # the process is ours
        # Searching the libraries' objects for garbage takes a sixth of a short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    with redirect_stdout(Tolerant(sys.stdout)) as out, redirect_stderr(Tolerant(sys.stderr)):
        status = _status_of(sys.argv[1:] if arguments is None else arguments)
        out.flush()
        if status or out.error is None:
            return status
        if isinstance(out.error, BrokenPipeError):  # the reader, such as head, has seen enough
            return 141
        tell(f"fewparts: input or output failed: {out.error}.")
        return 1


def _status_of(arguments: Sequence[str]) -> int:
    try:
        with spelled_by(flag):
            _execute(arguments)
    except CycloptsError as error:
        tell(f"fewparts: {_usage_problem(error)}")
        return 2
    except InputError as error:
        tell(f"fewparts: {error}")
        return 2
    except MemoryError:
        tell("fewparts: the data does not fit in memory; use fewer samples or features.")
        return 1
    except OSError as error:  # readers and writers have their own messages
        tell(f"fewparts: input or output failed: {error}.")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


# CPython keeps frames in 16 kB chunks, and maps one anew for each call that crosses a chunk's end.
# While importing, that can cost a tenth of a short command. So large a frame leaves room for all.
_status_of.__code__ = _status_of.__code__.replace(co_stacksize=2**16)


def _execute(words: Sequence[str]) -> None:
    """Files come first, then the result, and the word on the files last."""
    if (invocation := parse(words)) is None:
        return
    job, arguments, keywords = invocation
    as_json, quiet = keywords.pop("json", False), keywords.get("quiet", False)
    with notes_told(quiet), result_stream(map(keywords.get, ("output", "csv"))) as stream:
        with progress_bars(quiet):
            result = perform(job, arguments, keywords)
        result.record.arguments = words
        try:
            result.write_report()
        finally:  # the other files are written by now
            show(result, stream, as_json=as_json)
    if result.record.saved and not quiet:
        tell(f"Saved {', '.join(result.record.saved)}")


def _usage_problem(error: CycloptsError) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, MissingArgumentError) and error.argument and "-o" in error.argument.names:
        return "give the file to write with -o."
    return text if "?" in text else f"{text.rstrip('.')}; see --help."
