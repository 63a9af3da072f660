"""What a model says of one sample, in the data's own names."""

from dataclasses import dataclass
from itertools import starmap
from typing import Any, ClassVar, NamedTuple

from fewparts.core.checks import Matrix
from fewparts.core.text import plain

MOST_CASES = 8  # that a page explains
_LEAST_SHOWN = 0.005  # a smaller weight would be printed as zero


class Part(NamedTuple):
    """A training sample or an atom."""

    id: str
    label: Any
    weight: float


class Instance(NamedTuple):
    id: str
    place: int  # in its bag
    score: float


@dataclass(slots=True)
class Answer:
    """A sample's class, its probability, and the parts that weigh most in it."""

    columns: ClassVar = ("id", "prediction", "probability", "known", "explanation", "repaired")

    id: str
    prediction: Any
    probability: float
    known: bool
    parts: list[tuple[str, Any, float]]  # plain, since there may be millions
    repaired: bool = False
    distrusted: tuple[int, ...] = ()  # the features found corrupt, counted from 1

    @property
    def explanation(self) -> list[Any]:
        return list(starmap(Part, self.parts))

    def is_right(self, label: Any) -> bool:
        return bool(label == self.prediction) or str(label) == str(self.prediction)

    def in_words(self) -> str:
        return "; ".join(
            f"{name} ({label}) {weight:+.2f}"
            for i, (name, label, weight) in enumerate(self.parts)
            if not i or abs(weight) >= _LEAST_SHOWN
        )

    def to_row(self) -> list[Any]:
        """With an entry for each of the `columns`."""
        parts = self.in_words()
        return [self.id, self.prediction, self.probability, self.known, parts, self.repaired]

    def to_dict(self) -> dict[str, Any]:
        parts = [{"id": x, "label": plain(y), "weight": weight} for x, y, weight in self.parts]
        repair = {"repaired": self.repaired, "distrusted": list(self.distrusted)}
        return {**self._verdict(), **repair, "explanation": parts}

    def _verdict(self) -> dict[str, Any]:
        said = {"prediction": plain(self.prediction), "probability": self.probability}
        return {"id": self.id, **said, "known": self.known}


class BagAnswer(Answer):
    """Its explanation lists the instances that speak most for the class."""

    __slots__ = ()
    columns: ClassVar = ("id", "prediction", "probability", "known", "instance", "explanation")

    @property
    def explanation(self) -> list[Any]:
        return list(starmap(Instance, self.parts))

    def to_row(self) -> list[Any]:
        parts = "; ".join(f"{name} ({score:+.2f})" for name, _, score in self.parts)
        return [self.id, self.prediction, self.probability, self.known, self.parts[0][0], parts]

    def to_dict(self) -> dict[str, Any]:
        parts = [{"id": name, "index": place, "score": score} for name, place, score in self.parts]
        return {**self._verdict(), "instance": parts[0]["id"], "explanation": parts}


@dataclass(frozen=True)
class Case:
    """An answer, with all that a picture of it needs."""

    answer: Answer
    label: Any  # None if the data has none
    why: Any  # the estimator's explanation
    query: Matrix  # the sample as one row, or the bag
    part_rows: Matrix | None  # one for each part of the answer, if they are like the query
    instance_ids: Any = None  # of the whole bag

    @property
    def is_wrong(self) -> bool:
        return self.label is not None and not self.answer.is_right(self.label)
