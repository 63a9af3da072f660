"""What predict says about each sample, and about them all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fewparts.cli._bags import BAG_COLUMNS, bag_row
from fewparts.cli._output import plain
from fewparts.cli._training import core_of

if TYPE_CHECKING:
    import numpy as np

    from fewparts.classify import ResidualClassifier

COLUMNS = ("id", "prediction", "probability", "known", "explanation", "repaired")
Answer = dict[str, Any]
_MOST_LABELS = 1000


def sample_answers(
    model: "ResidualClassifier", X: Any, ids: "np.ndarray", n_parts: int, reject_rate: float
) -> list[Answer]:
    is_reduced = core_of(model) is not model  # then the features are not the file's
    explanations = model.explain(X, n_parts=n_parts, reject_rate=reject_rate)
    return [
        {
            "id": name,
            "prediction": plain(why.prediction),
            "probability": why.probability,
            "known": why.known,
            "repaired": why.repaired is not None,
            "distrusted": []
            if why.distrusted is None or is_reduced
            else (why.distrusted + 1).tolist(),
            "explanation": [
                {
                    "id": atom_name(model, row),
                    "label": plain(label),
                    "weight": float(weight),
                }
                for row, label, weight in zip(
                    why.indices, why.labels.tolist(), why.weights, strict=True
                )
            ],
        }
        for name, why in zip(ids.tolist(), explanations, strict=True)
    ]


def atom_name(model: "ResidualClassifier", row: int) -> str:
    if not hasattr(core_of(model), "coder_"):
        return f"atom {row + 1}"
    return str(model.source_.ids[row] if model.source_ else row + 1)


def as_table(answers: list[Answer]) -> tuple[Sequence[str], list[list[object]]]:
    columns, as_row = (BAG_COLUMNS, bag_row) if "instance" in answers[0] else (COLUMNS, _as_row)
    return columns, list(map(as_row, answers))


def _as_row(answer: Answer) -> list[object]:
    shown = [
        part
        for i, part in enumerate(answer["explanation"])
        if not i or abs(part["weight"]) >= 0.005
    ]
    parts = ("{id} ({label}) {weight:+.2f}".format(**part) for part in shown)
    probability = f"{answer['probability']:.4f}"
    return [
        answer["id"],
        answer["prediction"],
        probability,
        answer["known"],
        "; ".join(parts),
        answer["repaired"],
    ]


def is_right(prediction: Any, label: Any) -> bool:
    return label in (prediction, str(prediction))


@dataclass
class Tally:
    n_samples: int = 0
    n_known: int = 0
    n_repaired: int = 0
    n_labelled: int = 0
    n_right: int = 0
    labels: dict[Any, None] = field(default_factory=dict)

    def add(self, answers: list[Answer], y: "np.ndarray | None") -> None:
        self.n_samples += len(answers)
        self.n_known += sum(each["known"] for each in answers)
        self.n_repaired += sum(each.get("repaired", False) for each in answers)
        if y is not None:
            self.n_right += sum(map(is_right, (each["prediction"] for each in answers), y.tolist()))
            self.n_labelled += len(y)
            if len(self.labels) < _MOST_LABELS:
                self.labels |= dict.fromkeys(y.tolist())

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
        labels = self.labels
        if not labels or any(y in classes or y in map(str, classes) for y in labels):
            return None
        new, trained = (", ".join(repr(str(y)) for y in list(ys)[:3]) for ys in (labels, classes))
        return (
            f"No label here ({new}{', ...' * (len(labels) > 3)}) is spelled like a trained class "
            f"({trained}{', ...' * (len(classes) > 3)}); if they are the same classes, spell them "
            "alike, or check --label."
        )
