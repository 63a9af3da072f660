"""How every command runs, and where its results go."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Group, Parameter

from fewparts.cli._cluster import joined
from fewparts.cli._output import compile_notice, progress_bars, tell
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.report import Page

_RUNNING = Parameter(name="*", group=Group("Running", sort_key=3))


@dataclass
class Record:
    """What a run was asked, and what it has said and written."""

    command: str = ""
    arguments: Sequence[str] = ()
    links: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    saved: list[str] = field(default_factory=list)
    page: "Page | None" = None


@_RUNNING
@dataclass(frozen=True, kw_only=True)
class Run:
    """How a command runs and reports.

    Parameters
    ----------
    report
        Also write the result as one .html page, with figures.
    json
        Print the result as JSON.
    quiet
        Print no progress or notes.
    seed
        Fixes every random split and subsample.
    jobs
        Threads; all cores by default.
    """

    report: str | None = None
    json: bool = False
    quiet: bool = False
    seed: int = 0
    jobs: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"--jobs must be a number of threads, or -1 for all, not {self.jobs}.")
        if self.report is not None and Path(self.report).suffix.lower() not in (".html", ".htm"):
            raise InputError(
                f"--report writes a page; end its name with .html, not {self.report!r}."
            )

    @cached_property
    def record(self) -> Record:
        return Record()

    def check_outputs(
        self,
        *outputs: str | None,
        pictures: Sequence[str | None] = (),
        inputs: Iterable[str | Path | None],
    ) -> None:
        """Refuse, before the work starts, what could not or must not be written."""
        from fewparts.io import check_outputs

        if (report := self.report) is not None:
            from fewparts.report import is_saved_page

            if is_saved_page(report):  # an earlier report is no data, even in an input folder
                check_outputs([*outputs, *pictures, report])
                report = None
        check_outputs([*outputs, *pictures, report], inputs=filter(None, inputs))
        for place, output in enumerate(outputs):
            if output is not None and Path(output).is_file():
                from fewparts.store import check_replaceable

                # Only the first, which is -o, can be a saved file.
                check_replaceable(output, None if place else self.record.command)
        for path in pictures:
            if path is not None:
                from fewparts.report import check_image

                check_image(path)

    def tell(self, line: str) -> None:
        if not self.quiet:
            tell(line)

    def note(self, line: str) -> None:
        """Tell something about the input, which the report then repeats."""
        self.tell(line)
        if self.report:
            self.record.notes.append(line)

    def note_saved(self, *paths: str | None) -> None:
        """To be told last, under the result."""
        self.record.saved = [path for path in (*paths, self.report) if path is not None]

    def publish(self, page: "Page") -> None:
        from fewparts.report import save_page

        assert self.report
        record = self.record
        record.page = replace(
            page, notes=record.notes, arguments=record.arguments, seed=self.seed, links=record.links
        )
        save_page(record.page, self.report)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Show progress and warnings, and hold BLAS to --jobs too."""
        from threadpoolctl import threadpool_limits

        from fewparts.core.threads import thread_count

        with warnings.catch_warnings(), progress_bars(self.quiet), compile_notice(self.quiet):
            warnings.showwarning = lambda message, *_: self.note(f"Warning: {message}")
            warnings.filterwarnings(
                "ignore", "The number of unique classes"
            )  # few samples are fine
            with threadpool_limits(thread_count(self.jobs)):
                yield


@_RUNNING
@dataclass(frozen=True, kw_only=True)
class ClusterRun(Run):
    """How a command that classifies runs and reports.

    Parameters
    ----------
    scheduler
        Work on the Dask cluster at this address, or on a new one of --jobs processes if local.
    """

    scheduler: str | None = None

    @contextmanager
    def working(self) -> Iterator[None]:
        from fewparts.core.threads import thread_count
        from fewparts.sparse import compile_engine

        address, n_workers = self.scheduler, thread_count(self.jobs)
        with super().working():
            compile_engine()
            with nullcontext() if address is None else joined(address, n_workers):
                yield
