"""The result of predict."""

import json
import pickle
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import islice, starmap
from operator import attrgetter
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from fewparts.core.options import option
from fewparts.core.text import Table
from fewparts.io import Bags, Samples, taken
from fewparts.jobs.results.base import Listing
from fewparts.models.answers import MOST_CASES, Answer, Case
from fewparts.models.model import Model

_HELD_IN_MEMORY = 2**24  # bytes of answers; more go to a temporary file
_ALIGNED_ROWS = 100_000  # in a terminal; further rows begin a new table
_MOST_PAIRS = 10**5
_MOST_PARTS = 5  # in a picture
_as_tuple = attrgetter(*(each.name for each in fields(Answer)))  # which pickles far faster


class Batch(NamedTuple):
    """Answers, and of their samples only those that most need a look."""

    answers: list[Answer]
    labels: list[Any] | None
    doubtful: list[tuple[tuple[int, float], Samples | Bags]]

    @classmethod
    def of(cls, data: Samples | Bags, answers: list[Answer]) -> "Batch":
        labels = None if data.y is None else data.y.tolist()
        ranks = list(map(_doubt, answers, labels or [None] * len(answers)))
        worst = sorted(range(len(answers)), key=ranks.__getitem__)[:MOST_CASES]
        return cls(answers, labels, [(ranks[i], taken(data, [i])) for i in worst])


def _doubt(answer: Answer, label: Any) -> tuple[int, float]:
    """Least for sure mistakes, then for unknown samples, repaired ones and unsure ones."""
    if label is not None and answer.known and not answer.is_right(label):
        return 0, -answer.probability
    return 1 if not answer.known else 2 if answer.repaired else 3, answer.probability


@dataclass
class Tally:
    n_samples: int = 0
    n_known: int = 0
    n_repaired: int = 0
    n_labelled: int = 0
    n_right: int = 0
    predicted: Counter[tuple[Any, bool]] = field(default_factory=Counter)  # and whether known
    pairs: Counter[tuple[Any, Any]] = field(default_factory=Counter)  # of label and prediction

    def add(self, answers: list[Answer], labels: list[Any] | None) -> None:
        self.n_samples += len(answers)
        self.n_known += sum(each.known for each in answers)
        self.n_repaired += sum(each.repaired for each in answers)
        self.predicted.update((each.prediction, each.known) for each in answers)
        if labels is not None:
            self.n_right += sum(map(Answer.is_right, answers, labels))
            self.n_labelled += len(labels)
            if len(self.pairs) < _MOST_PAIRS:
                self.pairs.update(zip(labels, (each.prediction for each in answers), strict=True))

    def __str__(self) -> str:
        line = f"{self.n_known} of {self.n_samples} known"
        if self.n_samples >= 10 and self.n_known < self.n_samples / 2:
            line += (
                " (are the values in the training data's range? fewparts info shows each file's)"
            )
        if self.n_repaired:
            line += f"; {self.n_repaired} corrupted and repaired"
        if self.n_labelled < self.n_samples:
            return line
        return f"{line}; {self.n_right} ({self.n_right / self.n_samples:.1%}) match their label"

    def spelling_hint(self, classes: list[Any]) -> str | None:
        """Labels that are only written another way would pass for a model that is always wrong."""
        labels = dict.fromkeys(label for label, _ in self.pairs)
        if not labels or any(y in classes or y in map(str, classes) for y in labels):
            return None
        new, trained = (", ".join(repr(str(y)) for y in list(ys)[:3]) for ys in (labels, classes))
        return (
            f"No label here ({new}{', ...' * (len(labels) > 3)}) is spelled like a trained class "
            f"({trained}{', ...' * (len(classes) > 3)}); if they are the same classes, spell them "
            f"alike, or check {option('label')}."
        )


@dataclass(eq=False, repr=False)
class Predictions(Listing):
    """Iterating gives an `Answer` for each sample. However many, they take little memory."""

    names: list[str]  # of the inputs
    model: Model
    n_parts: int
    reject_rate: float
    output: str | None

    def __post_init__(self) -> None:
        self.tally, self._starts = Tally(), list[int]()
        self.doubtful: list[tuple[tuple[int, float], Samples | Bags]] = []
        self._spool = SpooledTemporaryFile(_HELD_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def add(self, batch: Batch) -> None:
        self.tally.add(batch.answers, batch.labels)
        self.doubtful = sorted(self.doubtful + batch.doubtful, key=lambda x: x[0])[:MOST_CASES]
        self._starts.append(self._spool.seek(0, 2))
        self._spool.write(pickle.dumps((type(batch.answers[0]), [*map(_as_tuple, batch.answers)])))

    def batches(self) -> Iterator[list[Answer]]:
        for start in self._starts:
            self._spool.seek(start)
            kind, rows = pickle.load(self._spool)  # of our own writing, in a file that has no name
            yield list(starmap(kind, rows))

    def __iter__(self) -> Iterator[Answer]:
        return (answer for answers in self.batches() for answer in answers)

    def __len__(self) -> int:
        return self.tally.n_samples

    def cases(self) -> list[Case]:
        """The answers that most need a look."""
        n_parts, rate = min(self.n_parts, _MOST_PARTS), self.reject_rate
        return [self.model.cases(sample, n_parts, rate)[0] for _, sample in self.doubtful]

    @cached_property
    def header(self) -> Sequence[str]:
        return next(iter(self)).columns

    def row_batches(self) -> Iterator[list[Sequence[Any]]]:
        return ([answer.to_row() for answer in answers] for answers in self.batches())

    def _as_written(self, rows: list[Sequence[Any]]) -> list[Sequence[Any]]:
        return [(name, label, f"{odds:.4f}", *rest) for name, label, odds, *rest in rows]

    def head(self, n_rows: int) -> Table:
        rows: list[Sequence[Any]] = [answer.to_row() for answer in islice(self, n_rows)]
        return Table(self.header, self._as_written(rows), range(2, 3))

    def blocks(self) -> Iterator[Table]:
        rows = (row for rows in self.row_batches() for row in self._as_written(rows))
        while some := list(islice(rows, _ALIGNED_ROWS)):
            yield Table(self.header, some, range(2, 3))

    def _preview(self) -> list[str | Table]:
        return [self.head(100), str(self.tally)]

    def json_parts(self) -> Iterator[str]:
        yield '{"predictions": [\n'
        for place, answers in enumerate(self.batches()):
            texts = (json.dumps(answer.to_dict(), allow_nan=False) for answer in answers)
            yield ",\n" * bool(place) + ",\n".join(texts)
        yield f'\n], "n_samples": {len(self)}}}'
