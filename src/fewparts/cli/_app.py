"""Parsing, and turning each way to fail into an exit status."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter

from fewparts import __version__
from fewparts.cli._output import is_standard_output, tell
from fewparts.cli._run import Run
from fewparts.cli.compress import compress
from fewparts.cli.decompose import decompose
from fewparts.cli.demo import demo
from fewparts.cli.evaluate import evaluate
from fewparts.cli.fit import fit
from fewparts.cli.index import index
from fewparts.cli.info import info
from fewparts.cli.map import map
from fewparts.cli.predict import predict
from fewparts.cli.project import project
from fewparts.cli.restore import restore
from fewparts.cli.search import search
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.report import Page

_COMMANDS: tuple[Callable[..., None], ...] = (
    demo,
    evaluate,
    fit,
    predict,
    decompose,
    compress,
    restore,
    index,
    search,
    map,
    project,
    info,
)


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # the process is ours
        # Searching the libraries' objects for garbage takes a sixth of a short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        execute(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except CycloptsError as error:
        tell(f"fewparts: {_usage_problem(error)}")
        return 2
    except InputError as error:
        tell(f"fewparts: {error}")
        return 2
    except MemoryError:
        tell("fewparts: the data does not fit in memory; use fewer samples or features.")
        return 1
    except BrokenPipeError:  # the reader, such as head, has seen enough
        _discard_output()
        return 141
    except OSError as error:  # readers and writers have their own messages
        tell(f"fewparts: input or output failed: {error}.")
        _discard_output()
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def execute(
    arguments: Sequence[str], links: Mapping[str, str] | None = None, quiet: bool = False
) -> "Page | None":
    """Run one command. Returns its report, if it makes one, which then shows `links`."""
    app = App(
        name="fewparts",
        help="Explain data with a few parts: classify, decompose, compress, search and map.",
        help_format="plaintext",
        version=__version__,
        default_parameter=Parameter(negative=()),
    )
    for place, command in enumerate(_COMMANDS):
        app.command(command, sort_key=place)
    chosen, bound, _ = app.parse_args(
        [*arguments, *["--quiet"] * quiet], exit_on_error=False, print_error=False
    )
    run = bound.kwargs.get("run", Run())
    run.record.arguments, run.record.links = arguments, links or {}
    # What a command prints must not end up inside a file that it sends to standard output.
    is_taken = any(is_standard_output(bound.kwargs.get(name)) for name in ("output", "csv"))
    with redirect_stdout(sys.stderr if is_taken else sys.stdout):
        chosen(*bound.args, **bound.kwargs)
    return run.record.page


def _usage_problem(error: CycloptsError) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, MissingArgumentError) and "--output" in text:
        return "give the file to write with -o."
    return text if "?" in text else f"{text.rstrip('.')}; see --help."


def _discard_output() -> None:
    """Python would otherwise try again at exit, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
