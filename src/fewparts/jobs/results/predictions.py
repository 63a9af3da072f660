"""The result of predict."""

import json
import pickle
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice, starmap
from operator import attrgetter
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.text import Table
from fewparts.io import Bags, Samples, taken
from fewparts.jobs.results.base import Listing
from fewparts.jobs.results.tallies import tally_for
from fewparts.models.answers import MOST_CASES, Answer, Case
from fewparts.models.model import Model, labels_of
from fewparts.models.specimens import Specimen
from fewparts.selection import COVERAGE

_HELD_IN_MEMORY = 2**24  # bytes of answers; more go to a temporary file
_ALIGNED_ROWS = 100_000  # in a terminal; further rows begin a new table
_MOST_PARTS = 5  # in a picture


class Batch(NamedTuple):
    """Answers, and of their samples only those that most need a look."""

    answers: list[Answer]
    labels: list[Any]
    doubtful: list[tuple[tuple[int, float], Samples | Bags]]
    groups: np.ndarray | None
    probabilities: np.ndarray | None  # of every class, if they are to be averaged
    cases: Sequence[Case] = ()  # of all its bags, if their instances are to be written

    @classmethod
    def of(
        cls, data: Samples | Bags, answers: list[Answer], probabilities: np.ndarray | None = None
    ) -> "Batch":
        labels = labels_of(data)
        ranks = [answer.doubt(label) for answer, label in zip(answers, labels, strict=True)]
        worst = sorted(range(len(answers)), key=ranks.__getitem__)[:MOST_CASES]
        doubtful = [(ranks[i], taken(data, [i])) for i in worst]
        return cls(answers, labels, doubtful, data.groups, probabilities)


@dataclass(eq=False, repr=False)
class Predictions(Listing):
    """Iterating gives an `Answer` for each sample. However many, they take little memory."""

    names: list[str]  # of the inputs
    model: Model
    n_parts: int
    reject_rate: float
    output: str | None
    coverage: float = COVERAGE
    by_group: bool = False
    has_probabilities: bool = False  # of every class

    def __post_init__(self) -> None:
        self.tally: Any = tally_for(self.model.task)
        self.doubtful: list[tuple[tuple[int, float], Samples | Bags]] = []
        self._starts, self._specimens = list[int](), dict[str, Specimen]()
        self._spool = SpooledTemporaryFile(_HELD_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def add(self, batch: Batch) -> None:
        self.doubtful = sorted(self.doubtful + batch.doubtful, key=lambda x: x[0])[:MOST_CASES]
        if not self.by_group:
            self._keep(batch.answers, batch.labels)
            return
        assert batch.groups is not None
        for i, (name, answer) in enumerate(zip(batch.groups.tolist(), batch.answers, strict=True)):
            odds = None if batch.probabilities is None else batch.probabilities[i]
            self._specimens.setdefault(str(name), Specimen(answer)).add(
                answer, batch.labels[i], odds
            )

    def finish(self) -> None:
        """Only now can no group have further rows."""
        if specimens := self._specimens:
            classes, self._specimens = self.model.classes, {}
            answers = [x.answer(name, classes, self.n_parts) for name, x in specimens.items()]
            self._keep(answers, [x.label for x in specimens.values()])

    def _keep(self, answers: list[Answer], labels: list[Any]) -> None:
        self.tally.add(answers, labels)
        self._starts.append(self._spool.seek(0, 2))
        kind = type(answers[0])
        as_tuple = attrgetter(*(each.name for each in fields(kind)))  # which pickles far faster
        self._spool.write(pickle.dumps((kind, [*map(as_tuple, answers)])))

    def batches(self) -> Iterator[list[Answer]]:
        for start in self._starts:
            self._spool.seek(start)
            kind, rows = pickle.load(self._spool)  # of our own writing, in a file that has no name
            yield list(starmap(kind, rows))

    def __iter__(self) -> Iterator[Answer]:
        return (answer for answers in self.batches() for answer in answers)

    def __len__(self) -> int:
        return int(self.tally.n_samples)

    def cases(self) -> list[Case]:
        """The answers that most need a look."""
        options = min(self.n_parts, _MOST_PARTS), self.reject_rate, self.coverage
        return [self.model.cases(sample, *options)[0] for _, sample in self.doubtful]

    @cached_property
    def first(self) -> Any:
        return next(iter(self))

    @property
    def header(self) -> Sequence[str]:
        more = self.model.classes if self.has_probabilities else ()
        return (*self.first.columns, *(f"probability_{k}" for k in more))

    @property
    def _numeric(self) -> list[int]:
        return [*self.first.numeric, *range(len(self.first.columns), len(self.header))]

    def _row(self, answer: Any) -> list[Any]:
        return [
            *answer.to_row(),
            *(answer.probabilities.values() if self.has_probabilities else ()),
        ]

    def _written(self, answer: Any) -> list[Any]:
        row: list[Any] = answer.as_written()
        return (
            [*row, *map(answer.written, answer.probabilities.values())]
            if self.has_probabilities
            else row
        )

    def row_batches(self) -> Iterator[list[Sequence[Any]]]:
        return (list(map(self._row, answers)) for answers in self.batches())

    def _written_batches(self) -> Iterator[list[Sequence[Any]]]:
        return (list(map(self._written, answers)) for answers in self.batches())

    def head(self, n_rows: int) -> Table:
        rows = list(map(self._written, islice(self, n_rows)))
        return Table(self.header, rows, self._numeric)

    def blocks(self) -> Iterator[Table]:
        rows = map(self._written, self)
        while some := list(islice(rows, _ALIGNED_ROWS)):
            yield Table(self.header, some, self._numeric)

    def _preview(self) -> list[str | Table]:
        return [self.head(100), str(self.tally)]

    def json_parts(self) -> Iterator[str]:
        yield '{"predictions": [\n'
        for place, answers in enumerate(self.batches()):
            texts = (json.dumps(answer.to_dict(), allow_nan=False) for answer in answers)
            yield ",\n" * bool(place) + ",\n".join(texts)
        yield "\n], " + json.dumps(self.tally.facts(), allow_nan=False).removeprefix("{")
