"""What predict counts of its answers, for each task."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from fewparts.core.options import option
from fewparts.jobs.results.wording import amount_text
from fewparts.models.methods import Task

_MOST_PAIRS = 10**5
_MOST_NAMED = 8


@dataclass
class Tally:
    n_samples: int = 0
    n_known: int = 0
    n_labelled: int = 0
    n_right: int = 0

    def add(self, answers: list[Any], labels: list[Any]) -> None:
        """A label is None where a sample has none."""
        self.n_samples += len(answers)
        self.n_known += sum(each.known for each in answers)
        labelled = [(x, y) for x, y in zip(answers, labels, strict=True) if y is not None]
        self.n_labelled += len(labelled)
        self.n_right += sum(answer.is_right(label) for answer, label in labelled)
        self._count(answers, labelled)

    def _count(self, answers: list[Any], labelled: list[tuple[Any, Any]]) -> None:
        raise NotImplementedError

    def findings(self) -> list[str]:
        """Clauses, to follow the number that are known."""
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        return {"n_samples": self.n_samples}

    def spelling_hint(self, classes: list[Any]) -> str | None:
        return None

    def __str__(self) -> str:
        line = f"{self.n_known} of {self.n_samples} known"
        if self._has_too_few_known():
            line += (
                " (are the values in the training data's range? fewparts info shows each file's)"
            )
        return "; ".join([line, *self.findings()])

    def _has_too_few_known(self) -> bool:
        return self.n_samples >= 10 and self.n_known < self.n_samples / 2


@dataclass
class ClassTally(Tally):
    n_repaired: int = 0
    counts: Counter[tuple[Any, bool]] = field(default_factory=Counter)  # by prediction and `known`
    pairs: Counter[tuple[Any, Any]] = field(default_factory=Counter)  # of label and prediction

    def _count(self, answers: list[Any], labelled: list[tuple[Any, Any]]) -> None:
        self.n_repaired += sum(each.repaired for each in answers)
        self.counts.update((each.prediction, each.known) for each in answers)
        if len(self.pairs) < _MOST_PAIRS:
            self.pairs.update((label, answer.prediction) for answer, label in labelled)

    def findings(self) -> list[str]:
        clauses = [f"{self.n_repaired} corrupted and repaired"] * bool(self.n_repaired)
        right = f"{self.n_right} ({self.n_right / self.n_samples:.1%}) match their label"
        return clauses + [right] * (self.n_labelled == self.n_samples)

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


@dataclass
class AmountTally(Tally):
    """Of the samples that have an amount, whether they are known or not."""

    total_error: float = 0
    error_length: float = 0  # the root of the sum of squares
    pairs: list[tuple[float, float]] = field(default_factory=list)  # measured and predicted

    def _count(self, answers: list[Any], labelled: list[tuple[Any, Any]]) -> None:
        pairs = [(label, answer.prediction) for answer, label in labelled]
        errors = [predicted - measured for measured, predicted in pairs]
        self.total_error += sum(errors)
        self.error_length = math.hypot(self.error_length, *errors)
        self.pairs += pairs[: _MOST_PAIRS - len(self.pairs)]

    def facts(self) -> dict[str, Any]:
        if not (n := self.n_labelled):
            return super().facts()
        errors = {"rmse": self.error_length / math.sqrt(n), "bias": self.total_error / n}
        return super().facts() | {"n_measured": n, **errors, "coverage": self.n_right / n}

    def findings(self) -> list[str]:
        if not self.n_labelled:
            return []
        facts = self.facts()
        rmse, bias = amount_text(facts["rmse"]), amount_text(facts["bias"], facts["rmse"], "+")
        inside = f"{facts['coverage']:.0%} inside their intervals"
        return [f"against {self.n_labelled} measured, RMSE {rmse} and bias {bias}, with {inside}"]


@dataclass
class NoveltyTally(Tally):
    counts: Counter[tuple[Any, bool]] = field(default_factory=Counter)  # by label and `known`

    def _count(self, answers: list[Any], labelled: list[tuple[Any, Any]]) -> None:
        if len(self.counts) < _MOST_PAIRS:
            self.counts.update((label, answer.known) for answer, label in labelled)

    def findings(self) -> list[str]:
        counts, labels = self.counts, dict.fromkeys(label for label, _ in self.counts)
        shares = [f"{x} {counts[x, True]} of {counts[x, True] + counts[x, False]}" for x in labels]
        return [f"known by label: {', '.join(shares)}"] * (1 < len(shares) <= _MOST_NAMED)

    def _has_too_few_known(self) -> bool:
        """Finding strangers is what such a model is for."""
        return self.n_samples >= 10 and not self.n_known


def tally_for(task: Task) -> Tally:
    kinds: dict[Task, type[Tally]] = {"amounts": AmountTally, "one class": NoveltyTally}
    return kinds.get(task, ClassTally)()
