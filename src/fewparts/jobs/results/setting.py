"""What an evaluation trained on and tested, and how its scores are written as JSON."""

from dataclasses import dataclass, fields
from typing import Any

from fewparts.core.text import plain
from fewparts.evaluation import Plan, Scores, positive_class
from fewparts.io import Bags, Samples
from fewparts.selection import AmountScore, Score

_OF_CLASSES = ("fold_accuracies", "auc", "sensitivity", "specificity", "specificities")
_OF_AMOUNTS = ("fold_rmses", "coverage")


@dataclass(frozen=True, repr=False)
class Setting:
    data: Samples | Bags  # without any test set
    plan: Plan
    features: str | None

    def __str__(self) -> str:
        return self.plan.description + (f", on {self.features} features" if self.features else "")

    @property
    def positive(self) -> Any:
        """Of two classes; else None."""
        place = None if self.plan.has_amounts else positive_class(self.plan.classes)
        return None if place is None else self.plan.classes.tolist()[place]

    @property
    def n_specimens(self) -> int | None:
        plan = self.plan
        return None if plan.specimens is None else len(set(plan.specimens[plan.tested].tolist()))

    def facts(self) -> dict[str, Any]:
        data, plan = self.data, self.plan
        classes = {
            "n_classes": len(set(plan.y[: len(data.ids)].tolist())),
            "positive_class": plain(self.positive),
        }
        return {
            "n_samples": len(data.ids),
            **({"n_instances": sum(x.shape[0] for x in data.X)} if data.layout.is_bags else {}),
            "n_features": data.layout.n_features,
            **({} if plan.has_amounts else classes),
            "n_tested": plan.n_tested,
            "n_specimens": self.n_specimens,
            "repeats": plan.repeats,
            "split": plan.description,
            "notes": plan.notes,
            **({} if self.features is None else {"features": self.features}),
        }

    def score_facts(self, score: Scores, **more: Any) -> dict[str, Any]:
        kind, own = (AmountScore, _OF_AMOUNTS) if self.plan.has_amounts else (Score, _OF_CLASSES)
        return {
            "method": score.method,
            **more,
            **{name: getattr(score, name) for name in (*(x.name for x in fields(kind)), *own)},
            "specimens": score.specimens and vars(score.specimens),
            "spread": score.deviation,
            "seconds": score.seconds,
            "chosen": [{k: plain(value) for k, value in own.items()} for own in score.chosen],
        }
