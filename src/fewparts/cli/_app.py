"""Parsing, and turning each way to fail into an exit status."""

import atexit
import gc
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from typing import TYPE_CHECKING

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter

from fewparts import __version__
from fewparts.cli._output import tell
from fewparts.cli._streams import Tolerant, holding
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
from fewparts.core.options import flag, spelled_by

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
            execute(arguments)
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
    if "run" not in bound.signature.parameters:  # help, and the demo, which prints as it goes
        chosen(*bound.args, **bound.kwargs)
        return None
    # A copy, since every call shares the default.
    run = replace(bound.kwargs.get("run", bound.signature.parameters["run"].default))
    record = run.record
    record.command, record.arguments, record.links = chosen.__name__, arguments, links or {}
    with holding(bound.kwargs.get(name) for name in ("output", "csv")):
        chosen(*bound.args, **bound.kwargs | {"run": run})
    if record.saved:
        run.tell(f"Saved {', '.join(record.saved)}")
    return record.page


def _usage_problem(error: CycloptsError) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, MissingArgumentError) and "--output" in text:
        return "give the file to write with -o."
    return text if "?" in text else f"{text.rstrip('.')}; see --help."
