"""The page of predict."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewparts.cli._answers import Answer, Tally, as_table, atom_name, is_right
from fewparts.cli._bags import support_for
from fewparts.cli.pages._blocks import MOST_ROWS, Form, confusion_chart, listed, name_of
from fewparts.cli.pages._cases import (
    MOST_CASES,
    BagCase,
    SampleCase,
    Verdict,
    atoms_of,
    bag_blocks,
    sample_blocks,
)
from fewparts.io import Layout
from fewparts.report import Block, Chart, Page

_MOST_PARTS = 5


class Digest:
    """What the page needs of a stream of answers: counts, the first few, and the most doubtful."""

    def __init__(self, model: Any, layout: Layout, n_parts: int, reject_rate: float) -> None:
        self.model, self.layout = model, layout
        self.options = {"n_parts": min(n_parts, _MOST_PARTS), "reject_rate": reject_rate}
        self.form: Form | None = None
        self.first: list[Answer] = []
        self.predicted = Counter[tuple[Any, bool]]()
        self.pairs = Counter[tuple[Any, Any]]()
        self.doubtful: list[tuple[tuple[int, float], Any]] = []

    def add(self, answers: list[Answer], samples: Any) -> None:
        self.form = self.form or self._form(samples)
        self.first += answers[: MOST_ROWS - len(self.first)]
        self.predicted.update((each["prediction"], each["known"]) for each in answers)
        labels = [None] * len(answers) if samples.y is None else samples.y.tolist()
        if samples.y is not None:
            self.pairs.update(zip(labels, (each["prediction"] for each in answers), strict=True))
        ranks = list(map(_doubt, answers, labels))
        for i in sorted(range(len(answers)), key=ranks.__getitem__)[:MOST_CASES]:
            if len(self.doubtful) < MOST_CASES or ranks[i] < self.doubtful[-1][0]:
                self.doubtful.append((ranks[i], self._case(answers[i], labels[i], samples, i)))
                self.doubtful = sorted(self.doubtful, key=lambda each: each[0])[:MOST_CASES]

    def _form(self, samples: Any) -> Form:
        if self.layout.is_bags:
            return Form.of(samples.X, self.layout)
        n_atoms = len(getattr(self.model, "atom_labels_", ()))
        atoms = atoms_of(self.model, np.arange(0, n_atoms, n_atoms // 64 + 1))
        return Form(None) if atoms is None else Form.of(atoms, self.layout)

    def _case(self, answer: Answer, label: Any, samples: Any, i: int) -> SampleCase | BagCase:
        model = self.model
        verdict = Verdict(
            answer["id"], answer["prediction"], answer["probability"], answer["known"], label
        )
        if self.layout.is_bags:
            bag = samples.X[i]
            best = int(model.predict_proba([bag]).argmax())
            scores = support_for(best, model.instance_scores([bag])[0])
            return BagCase(verdict, scores, bag, samples.instance_ids[i])
        (why,) = model.explain(query := samples.X[[i]], **self.options)
        names = [atom_name(model, row) for row in why.indices]
        return SampleCase(verdict, why, query, atoms_of(model, why.indices), names)

    def page(self, paths: Sequence[str], tally: Tally) -> Page:
        assert self.form
        is_bags, cases = self.layout.is_bags, [case for _, case in self.doubtful]
        explained = (bag_blocks if is_bags else sample_blocks)(cases, self.form)
        which = "Each answer," if tally.n_samples > 1 else "The answer,"
        if tally.n_samples > len(cases):
            order = "sure mistakes, then " * bool(self.pairs) + "unknown ones, then the least sure"
            which = f"The {len(cases)} answers that most need a look ({order}), each"
        what = "instances that spoke most for it" if is_bags else "parts that weigh most in it"
        classes = sorted({name for name, _ in self.predicted})
        rows = [
            (x, f"{self.predicted[x, True]:,}", f"{self.predicted[x, False]:,}") for x in classes
        ]
        counts: list[Block] = listed((("prediction", "known", "unknown"), rows, range(1, 3)))
        if self.pairs:
            counts.append(confusion_chart(*zip(*self.pairs.elements(), strict=True)))
        return Page(
            title=f"Predictions for {name_of(paths[0])}"
            + f" and {len(paths) - 1} more" * (len(paths) > 1),
            answer=self._answer(paths, tally),
            sections={
                "Why": [f"{which} with the {what}.", *explained],
                "By class": counts if tally.n_samples > 1 else [],
                "All answers": listed((*as_table(self.first), range(2, 3)), tally.n_samples),
            },
            lead=next((block for block in explained if isinstance(block, Chart)), None),
        )

    def _answer(self, paths: Sequence[str], tally: Tally) -> str:
        noun, n_unknown = (
            "bag" if self.layout.is_bags else "sample",
            tally.n_samples - tally.n_known,
        )
        if tally.n_samples == 1:
            only = self.doubtful[0][1].verdict
            name = name_of(only.subject) if only.name in paths else only.subject
            said = f"“{only.prediction}”"
            if n_unknown:
                return f"{name} is like no training {noun}; the nearest class is {said}."
            return f"{name} is {said}, with a probability of {only.sureness}."
        every = "Both" if tally.n_samples == 2 else f"All {tally.n_samples}"
        text = f"{every} {noun}s are like the training {noun}s"
        if n_unknown:
            text = f"Of {tally.n_samples} {noun}s, {_are(tally.n_known)} like the training {noun}s"
            text += f" and {_are(n_unknown)} unknown"
        if tally.n_repaired:
            text += f"; {tally.n_repaired} had to be repaired"
        if tally.n_labelled == tally.n_samples:
            text += f"; {tally.n_right / tally.n_samples:.1%} match their label"
        return f"{text}."


def _are(number: int) -> str:
    return f"{number or 'none'} {'is' if number < 2 else 'are'}"


def _doubt(answer: Answer, label: Any) -> tuple[int, float]:
    """Least for the answers that most need a look."""
    if label is not None and answer["known"] and not is_right(answer["prediction"], label):
        return 0, -answer["probability"]
    return 1 if not answer["known"] else 2 if answer.get("repaired") else 3, answer["probability"]
