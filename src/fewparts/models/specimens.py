"""One answer for all the rows of a specimen, however they are spread over batches."""

from collections import Counter
from dataclasses import dataclass, field, replace
from statistics import fmean, median_low
from typing import Any

import numpy as np

from fewparts.models.answers import AmountAnswer, Answer, ClassAnswer, NoveltyAnswer, Rival


@dataclass
class Specimen:
    """It has the mean of its rows' probabilities, or of their amounts and intervals' ends.

    Replicates share most of their error, so more of them do not narrow the interval. It is known
    if most of its rows are, which a genuine one fails at no more than twice their rate.
    """

    first: Answer
    n_rows: int = 0
    n_known: int = 0
    repaired: bool = False
    totals: Any = 0.0
    p_values: list[float] = field(default_factory=list)
    weights: dict[tuple[str, Any], float] = field(default_factory=dict)  # by id and label
    rivals: Counter[tuple[str, Any]] = field(default_factory=Counter)
    labels: list[Any] = field(default_factory=list)

    def add(self, answer: Answer, label: Any, probabilities: np.ndarray | None) -> None:
        self.n_rows += 1
        self.n_known += answer.known
        self.labels += [label] * (label is not None)
        for name, own, weight in answer.parts:
            self.weights[name, own] = self.weights.get((name, own), 0) + weight
        if isinstance(answer, ClassAnswer):
            self.totals += probabilities
            self.repaired |= answer.repaired
            if answer.rival and answer.rival.id is not None:
                self.rivals[answer.rival.id, answer.rival.label] += 1
        elif isinstance(answer, AmountAnswer):
            self.totals += np.array([answer.prediction, answer.low, answer.high])
        elif isinstance(answer, NoveltyAnswer):
            self.p_values.append(answer.p_value)

    @property
    def label(self) -> Any:
        """None if its rows have none, or different classes."""
        if self.labels and isinstance(self.first, AmountAnswer):
            return fmean(self.labels)
        return self.labels[0] if len(set(self.labels)) == 1 else None

    def answer(self, name: str, classes: list[Any], n_parts: int) -> Answer:
        parts = [(*part, total / self.n_rows) for part, total in self.weights.items()]
        parts.sort(key=lambda part: -part[2])
        means = np.divide(self.totals, self.n_rows)
        said: dict[str, Any]
        if isinstance(self.first, ClassAnswer):
            best, second = np.argsort(-means, kind="stable")[:2]
            parts.sort(key=lambda part: part[1] != classes[best])
            speakers = [part[:2] for part in parts if part[2] > 0] + [
                part for part, _ in self.rivals.most_common()
            ]
            speaker = next((x for x, label in speakers if label == classes[second]), None)
            said = {
                "prediction": classes[best],
                "probability": means[best].item(),
                "repaired": self.repaired,
                "distrusted": (),
                "probabilities": self.first.probabilities
                and dict(zip(classes, means.tolist(), strict=True)),
                "rival": Rival(classes[second], means[second].item(), speaker),
            }
        elif isinstance(self.first, AmountAnswer):
            said = dict(zip(("prediction", "low", "high"), means.tolist(), strict=True))
        else:
            said = {"p_value": median_low(self.p_values)}
        known = 2 * self.n_known > self.n_rows
        return replace(self.first, id=name, known=known, parts=parts[:n_parts], **said)
