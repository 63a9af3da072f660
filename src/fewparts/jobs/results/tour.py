"""The result of demo."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fewparts.jobs.results.base import Result
from fewparts.report import Card


@dataclass(eq=False, repr=False)
class Tour(Result):
    """The folder `output` has a report for each of the `cards`, linked from its `index`."""

    output: str
    index: str
    cards: dict[str, list[Card]] = field(default_factory=dict)  # by topic

    def add(self, topic: str, report: str, result: Result) -> str:
        """Write the result's page, and return its answer."""
        (page := result.page()).save(report)
        card = Card(report, page.title, page.answer, result.record.arguments, page.lead)
        self.cards.setdefault(topic, []).append(card)
        return page.answer

    def blocks(self) -> list[str]:
        return [f"Open {Path(self.output, self.index)}"]

    def _facts(self) -> dict[str, Any]:
        jobs = [
            {
                "command": shlex.join(["fewparts", *x.arguments]),
                "answer": x.answer,
                "report": x.address,
            }
            for cards in self.cards.values()
            for x in cards
        ]
        return {"output": self.output, "jobs": jobs}
