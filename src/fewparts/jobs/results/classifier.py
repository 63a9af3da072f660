"""The results of fit, and of info on a classifier."""

from dataclasses import dataclass
from typing import Any

from fewparts.core.options import option
from fewparts.core.text import Table, count
from fewparts.jobs.results.base import Result, with_output
from fewparts.jobs.results.contents import content_facts, content_lines
from fewparts.jobs.results.wording import class_remarks, interval_text, settings_text
from fewparts.models.model import Model
from fewparts.selection import Score


@dataclass(eq=False, repr=False)
class Training(Result):
    """The `model`, and its score on the training samples that it `held_out`."""

    name: str
    model: Model
    held_out: Score | None
    output: str | None = None

    @property
    def saved_form(self) -> Any:
        return self.model.fitted

    @property
    def noun(self) -> str:
        return "bag" if self.model.layout.is_bags else "sample"

    @property
    def class_counts(self) -> dict[Any, int]:
        estimator = self.model.estimator
        return dict(zip(estimator.classes_.tolist(), estimator.class_counts_.tolist(), strict=True))

    def members(self) -> list[Table]:
        """One table, or none."""
        described = self.model.describe()
        weights, accuracies = described.weights, described.accuracies
        names = sorted(accuracies, key=lambda name: (-weights.get(name, 0), -accuracies[name]))
        rows = [(name, f"{weights.get(name, 0):.0%}", f"{accuracies[name]:.1%}") for name in names]
        table = Table(("view", "weight", "right alone"), rows, range(1, 3))
        return [table] if rows and self.held_out else []

    def remarks(self) -> list[str]:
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
            elif self.model.describe().is_tuned:  # from a file of format 1
                lines[0] += " (a little high, as it guided the choice)."
        if (rate := self.model.estimator.stranger_rate_) is not None:
            lines.append(
                f"About {rate:.0%} of strangers would pass as known, if they are as far from the "
                f"{len(self.class_counts)} classes as these are from each other."
            )
        return lines

    def blocks(self) -> list[str | Table]:
        model, described, counts = self.model, self.model.describe(), self.class_counts
        sizes = f"{count(model.layout.n_features, 'feature')}, {len(counts)} classes"
        return [
            f"{model.title}: {sum(counts.values())} {self.noun}s, {sizes}",
            f"{'Chose' if described.is_tuned else 'Settings:'} {settings_text(described.settings)}",
            *self.members(),
            *self.remarks(),
        ]

    def _facts(self) -> dict[str, Any]:
        model, described, score = self.model, self.model.describe(), self.held_out
        facts = {
            "method": model.title,
            "n_samples": sum(self.class_counts.values()),
            "n_features": model.layout.n_features,
            "n_classes": len(self.class_counts),
            "settings": described.settings,
            "held_out_accuracy": score and score.accuracy,
            "held_out": score and vars(score),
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
