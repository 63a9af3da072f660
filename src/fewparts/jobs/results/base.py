"""What every result can do."""

import html
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fewparts.core.text import Table, inert
from fewparts.io import StrPath, atomic_write, csv_text
from fewparts.jobs._run import Record

if TYPE_CHECKING:
    from fewparts.report import Page

_MOST_SHOWN = 30  # rows of a table in a repr


class Result(ABC):
    """What a job found."""

    @abstractmethod
    def blocks(self) -> Iterable[str | Table]:
        """What the command shows in a terminal."""

    @cached_property
    def record(self) -> Record:
        return Record()

    @property
    def notes(self) -> list[str]:
        """How the input was read, and any warnings."""
        return self.record.notes

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        facts: dict[str, Any] = json.loads("".join(self.json_parts()))
        return facts

    def _facts(self) -> dict[str, Any]:
        raise NotImplementedError

    def json_parts(self) -> Iterator[str]:
        """A result gives either its `_facts` or, if they may not fit in memory, this."""
        yield json.dumps(self._facts(), indent=1, allow_nan=False)

    def page(self) -> "Page":
        from fewparts.report.pages import page_of

        return page_of(self)

    def to_html(self, path: StrPath | None = None) -> str | None:
        """Write the page that ``--report`` writes; or, without a `path`, return it."""
        if path is None:
            return self.page().to_html()
        self.page().save(path)
        return None

    def write_report(self) -> None:
        if self.record.report is not None:
            self.to_html(self.record.report)

    def __repr__(self) -> str:
        lines = list(self.record.notes)
        for block in self._preview():
            if isinstance(block, str):
                lines.append(block)
                continue
            lines += block._replace(rows=block.rows[:_MOST_SHOWN]).lines()
            lines += ["..."] * (len(block.rows) > _MOST_SHOWN)
        return "\n".join(map(inert, lines))

    def _preview(self) -> Iterable[str | Table]:
        return self.blocks()

    def _repr_html_(self) -> str:
        """In a frame, so that the page's style and the notebook's leave each other alone."""
        page, style = html.escape(self.page().to_html()), "width:100%;height:44rem;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{page}"></iframe>'


class Tabular(Result):
    """A result with a row for each sample."""

    _index: Any = None

    def align_with(self, *inputs: Any) -> None:
        """`to_frame` takes the index of a lone DataFrame, so that its columns can join that."""
        if len(inputs) == 1 and hasattr(inputs[0], "iloc"):
            self._index = inputs[0].index

    @property
    @abstractmethod
    def header(self) -> Sequence[str]: ...

    @abstractmethod
    def row_batches(self) -> Iterator[list[Sequence[Any]]]: ...

    def _written_batches(self) -> Iterator[list[Sequence[Any]]]:
        return self.row_batches()

    def csv_parts(self) -> Iterator[str]:
        for place, rows in enumerate(self._written_batches()):
            text = csv_text(self.header, rows)
            yield text.partition("\n")[2] if place else text

    def to_csv(self, path: StrPath) -> None:
        """Write the command's CSV."""
        with atomic_write(path) as file:
            for text in self.csv_parts():
                file.write(text.encode(errors="backslashreplace"))

    def to_frame(self) -> Any:
        """The CSV's rows as a pandas DataFrame."""
        import pandas as pd

        rows = [row for rows in self.row_batches() for row in rows]
        is_aligned = self._index is not None and len(self._index) == len(rows)
        return pd.DataFrame(rows, self._index if is_aligned else None, self.header)


class Listing(Tabular):
    """The command prints it as a table in a terminal and else as CSV, unless it has an `output`."""

    output: str | None


def with_output(facts: dict[str, Any], output: str | None) -> dict[str, Any]:
    return facts if output is None else facts | {"output": output}
