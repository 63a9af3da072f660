"""The results of fit, and of info on a model."""

from dataclasses import dataclass
from typing import Any

from fewparts.core.options import option
from fewparts.core.text import Table, count, listing, quoted
from fewparts.jobs.results.base import Result, with_output
from fewparts.jobs.results.contents import content_facts, content_lines
from fewparts.jobs.results.importance import Importance
from fewparts.jobs.results.wording import (
    amount_text,
    class_remarks,
    figure_text,
    interval_text,
    settings_text,
)
from fewparts.models.model import Model

_MOST_MEMBERS = 10


@dataclass(eq=False, repr=False)
class Training(Result):
    """A `model`, with what it chose and how well it does."""

    name: str
    model: Model
    output: str | None = None

    def __post_init__(self) -> None:
        #: A `Score` or an `AmountScore` on the training samples, if any could be held out.
        self.held_out: Any = getattr(self.model.estimator, "held_out_", None)

    @property
    def saved_form(self) -> Any:
        return self.model.fitted

    @property
    def noun(self) -> str:
        return "bag" if self.model.layout.is_bags else "sample"

    @property
    def class_counts(self) -> dict[Any, int]:
        if not (classes := self.model.classes):
            return {}
        return dict(zip(classes, self.model.estimator.class_counts_.tolist(), strict=True))

    @property
    def learned(self) -> str:
        """Such as "3 classes"."""
        model = self.model
        if model.task == "amounts":
            amounts = model.estimator.atom_labels_
            return f"amounts from {amounts.min():g} to {amounts.max():g}"
        return f"{len(model.classes)} classes" if model.classes else "one class"

    @property
    def importance(self) -> Importance | None:
        """With ``to_frame()`` and ``to_csv(path)``. None if the model cannot tell."""
        return None if self.model.importances is None else Importance(self.model)

    def members(self) -> list[Table]:
        """One table, or none."""
        described = self.model.describe()
        weights, accuracies = described.weights, described.accuracies
        names = sorted(
            accuracies or weights,
            key=lambda name: (-weights.get(name, 0), -accuracies.get(name, 0)),
        )
        columns = {"member": names, "weight": [f"{weights.get(name, 0):.0%}" for name in names]}
        if accuracies:
            columns["right alone"] = [f"{accuracies[name]:.1%}" for name in names]
        rows = list(zip(*columns.values(), strict=True))
        if len(rest := names[_MOST_MEMBERS:]) > 2:
            share = f"{sum(weights.get(name, 0) for name in rest):.0%}"
            rows[_MOST_MEMBERS:] = [(f"{len(rest)} others", share, "")[: len(columns)]]
        return (
            [Table(list(columns), rows, range(1, 3), is_wide=True)]
            if rows and self.held_out
            else []
        )

    def remarks(self) -> list[str]:
        if self.model.task == "one class":
            n = self.model.n_samples
            return [
                "It only tells whether a new sample is known, that is, like these. If classes or "
                f"amounts were meant, fit again with their column as {option('label')}, or with a "
                "folder of images for each class.",
                *[f"With {n} samples, the reject rate is at least {1 / (n + 1):.1%}."] * (n < 100),
            ]
        return self._of_amounts() if self.model.task == "amounts" else self._of_classes()

    def _of_amounts(self) -> list[str]:
        if (score := self.held_out) is None:
            return ["No sample could be held out, so its error is unknown."]
        no_skill = amount_text(score.deviation_of_amounts)
        r2 = "" if score.r2 is None else f", R² {score.r2:z.3f}"
        return [
            f"Held-out RMSE {figure_text(score)} (95% interval {interval_text(score)}){r2}, "
            f"bias {amount_text(score.bias, score.rmse, '+')}.",
            f"Always answering with the mean would score {no_skill}.",
        ]

    def _of_classes(self) -> list[str]:
        """A saved file need not hold more than the accuracy."""
        if (score := self.held_out) is None:
            lines = [
                f"No {self.noun} could be held out and keep a classmate, so probabilities are "
                "uncalibrated, and more genuine ones may be called unknown. If a group is a class, "
                f"give {option('drop')} its column."
            ]
        else:
            lines = [f"Held-out accuracy {score.accuracy:.1%}"]
            if score.interval:
                lines[0] += f" (95% interval {interval_text(score)})"
                lines[0] += f", balanced {score.balanced_accuracy:.1%}."
                lines += class_remarks("It", score)
                if untested := [str(x) for x in self.class_counts if str(x) not in score.recalls]:
                    lines.append(
                        f"The score says nothing of {listing(map(quoted, untested))}: no "
                        f"{self.noun} of theirs was held out with a classmate left to learn from."
                    )
            elif self.model.describe().is_tuned:  # from a file of format 1
                lines[0] += " (a little high, as it guided the choice)."
        if (rate := self.model.estimator.stranger_rate_) is not None:
            lines.append(
                f"About {rate:.0%} of strangers would pass as known, if they are as far from the "
                f"{len(self.class_counts)} classes as these are from each other."
            )
        return lines

    def blocks(self) -> list[str | Table]:
        model, described = self.model, self.model.describe()
        sizes = count(model.n_samples, self.noun), count(model.layout.n_features, "feature")
        return [
            f"{model.title}: {', '.join([*sizes, self.learned])}",
            f"{'Chose' if described.is_tuned else 'Settings:'} {settings_text(described.settings)}",
            *self.members(),
            *self.remarks(),
        ]

    def _facts(self) -> dict[str, Any]:
        model, described, score = self.model, self.model.describe(), self.held_out
        facts = {
            "method": model.title,
            "task": model.task,
            "n_samples": model.n_samples,
            "n_features": model.layout.n_features,
            "settings": described.settings,
            "held_out": score and vars(score),
        }
        if model.classes:
            facts |= {
                "n_classes": len(model.classes),
                "held_out_accuracy": score and score.accuracy,
                "stranger_rate": model.estimator.stranger_rate_,
            }
        if described.weights:
            facts |= {"weights": described.weights, "view_accuracies": described.accuracies}
        return with_output(facts, self.output)


class ModelContents(Training):
    """Also lists the classes and the features."""

    def blocks(self) -> list[str | Table]:
        return [*super().blocks(), *content_lines(self.class_counts, self.model.layout)]

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | content_facts(self.class_counts, self.model.layout)
