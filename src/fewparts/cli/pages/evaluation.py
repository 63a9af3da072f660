"""The pages of evaluate."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fewparts.cli._bags import is_bag_model, support_for
from fewparts.cli._evaluation import heading, remarks, results_table
from fewparts.cli._scores import doubts, interval_text
from fewparts.cli._sweep import sweep_curves, sweep_table
from fewparts.cli._training import core_of
from fewparts.cli.pages._blocks import Form, confusion_chart, name_of, sentence
from fewparts.cli.pages._cases import (
    MOST_CASES,
    BagCase,
    SampleCase,
    Verdict,
    atoms_of,
    bag_blocks,
    sample_blocks,
)
from fewparts.core.text import count
from fewparts.evaluation import Plan, Result
from fewparts.io import Bags, Samples
from fewparts.report import (
    Block,
    Chart,
    Page,
    Table,
    draw_accuracies,
    draw_curves,
    draw_reliability,
    draw_roc,
)

_STEPS = {
    "noise": "{} of the test values replaced by noise",
    "features": "at most {} features",
    "train-size": "{} of the training samples",
    "sparsity": "at most {} non-zeros",
}


class Finding(NamedTuple):
    """What a method said of one split's test rows."""

    probabilities: np.ndarray  # with a column for every class
    reasons: dict[int, Any]  # for the surest mistakes, and the surest bags, by their row


class Reason(NamedTuple):
    why: Any  # in the data's own labels and, unless the atoms were learned, its own rows
    is_learned: bool
    atoms: np.ndarray | None


def inspector(ours: str, plan: Plan) -> Callable[[str, Any, int], Finding | None]:
    classes, y = np.unique(plan.y, return_inverse=True)
    X, splits = plan.X, plan.splits

    def inspect(name: str, model: Any, place: int) -> Finding | None:
        train, test = splits[place]
        if name != ours and model is not None and not is_bag_model(model):
            return None
        probabilities, trained = np.zeros((len(test), len(classes))), np.unique(y[train])
        probabilities[:, trained] = 1 if model is None else model.predict_proba(X[test])
        if name != ours or model is None:
            return Finding(probabilities, {})
        best, sure = probabilities.argmax(axis=1), np.argsort(-probabilities.max(axis=1))
        shown = sure[(best != y[test])[sure]][:MOST_CASES]
        if is_bag_model(model):
            right = sure[(best == y[test])[sure]]
            shown = np.r_[shown, *(right[best[right] == k][:2] for k in trained[-MOST_CASES:])]
        if not len(shown):
            return Finding(probabilities, {})
        if is_bag_model(model):
            numbers = np.searchsorted(trained, best[shown])
            reasons: list[Any] = list(
                map(support_for, numbers, model.instance_scores(X[test[shown]]))
            )
        else:
            reasons = [
                _reason(model, why, train, classes)
                for why in model.explain(X[test[shown]], n_parts=3)
            ]
        return Finding(probabilities, dict(zip(test[shown].tolist(), reasons, strict=True)))

    return inspect


def _reason(model: Any, why: Any, train: np.ndarray, classes: np.ndarray) -> Reason:
    why = replace(why, labels=classes[why.labels])
    if hasattr(core_of(model), "coder_"):
        return Reason(replace(why, indices=train[why.indices]), False, None)
    return Reason(why, True, atoms_of(model, why.indices))


def evaluation_page(
    path: str,
    evaluation: dict[str, Any],
    results: Sequence[Result],
    plan: Plan,
    samples: Samples | Bags,
    new: Samples | Bags | None,
) -> Page:
    classes, tested = np.unique(plan.y), np.concatenate([split.test for split in plan.splits])
    truth, probabilities = plan.y[tested], _probabilities(results[0])
    predictions, claims = classes[probabilities.argmax(axis=1)], probabilities.max(axis=1)
    ids = samples.ids if new is None else np.concatenate([samples.ids, new.ids])
    reasons = {row: why for each in results[0].findings for row, why in each.reasons.items()}
    verdicts = {
        int(tested[i]): Verdict(ids[tested[i]], predictions[i], claims[i], truth=truth[i])
        for i in np.argsort(-claims, kind="stable")
        if tested[i] in reasons
    }
    wrong = [row for row, each in verdicts.items() if each.prediction != each.truth][:MOST_CASES]
    confusion = confusion_chart(truth, predictions)
    reliability = Chart(
        draw_reliability(claims, predictions == truth),
        "Honest probabilities lie on the dashed line. Each point has its 95% interval and its "
        "number of answers.",
        "Reliability",
    )
    folds = ", and each tick is a fold" * (len(plan.splits) > 1)
    sections: dict[str, Sequence[Block]] = {
        "Beside the baselines": [
            sentence(heading(evaluation)),
            Table(*results_table(evaluation), is_wide=True),
            Chart(draw_accuracies(results), f"A line spans the 95% interval{folds}."),
            *_remarks(evaluation),
        ],
        "Its answers": [confusion, reliability],
    }
    lead, form = confusion, Form.of(samples.X, samples.layout)
    if isinstance(samples, Bags):
        names = samples.instance_ids + (new.instance_ids if isinstance(new, Bags) else [])
        cases = {
            row: BagCase(x, reasons[row], plan.X[row], names[row]) for row, x in verdicts.items()
        }
        if len(present := np.flatnonzero(np.isin(classes, truth))) > 1:
            columns = {each.method: _probabilities(each)[:, present] for each in results}
            lead = Chart(draw_roc(truth, columns), "From all held-out bags together.", "ROC")
            sections["Its answers"] = [lead, reliability, confusion]
        right = [case for case in cases.values() if case.verdict.prediction == case.verdict.truth]
        by_class = ([case for case in right if case.verdict.truth == k][:2] for k in classes[::-1])
        if surest := [case for pair in by_class for case in pair][:MOST_CASES]:
            sections["The deciding instances"] = [
                "The surest right answers of each class, with the instances that decided them.",
                *bag_blocks(surest, form),
            ]
        mistakes = bag_blocks([cases[row] for row in wrong], form)
        about = "the instances that spoke most for the wrong class"
    else:
        shown = [_sample_case(verdicts[row], reasons[row], row, plan, ids) for row in wrong]
        mistakes = sample_blocks(shown, form)
        about = "the parts that weighed most in it"
    if mistakes:
        n_wrong = int(np.sum(predictions != truth))
        which = f"The {len(wrong)} surest of {n_wrong:,} mistakes, each"
        if len(wrong) == n_wrong:
            which = (
                f"The {n_wrong} mistakes, the surest first, each"
                if n_wrong > 1
                else "The only mistake,"
            )
        sections["The worst mistakes"] = [
            f"{which} with {about}. A sure mistake can be a wrong label.",
            *mistakes,
        ]
    ours, noun = results[0], "bag" if isinstance(samples, Bags) else "sample"
    others = " and ".join(f"{each.accuracy:.1%} for {each.method}" for each in results[1:])
    answer = (
        f"{ours.method} is right on {ours.accuracy:.1%} of {count(len(tested), f'held-out {noun}')}"
        f" (95% interval {interval_text(vars(ours))})"
    )
    answer += f", against {others}." if others else "."
    return Page(
        title=f"Accuracy on {name_of(path)}",
        answer=" ".join([answer, *doubts(vars(ours))]),
        sections=sections,
        lead=lead,
    )


def _remarks(evaluation: dict[str, Any]) -> list[str]:
    return [sentence(line[0].upper() + line[1:]) for line in remarks(evaluation)]


def _probabilities(result: Result) -> np.ndarray:
    return np.vstack([each.probabilities for each in result.findings])


def _sample_case(
    verdict: Verdict, reason: Reason, row: int, plan: Plan, ids: np.ndarray
) -> SampleCase:
    why, is_learned, atoms = reason
    names = [f"atom {i + 1}" if is_learned else str(ids[i]) for i in why.indices]
    return SampleCase(
        verdict, why, plan.X[[row]], atoms if is_learned else plan.X[why.indices], names
    )


def sweep_page(path: str, evaluation: dict[str, Any]) -> Page:
    curves, vary = sweep_curves(evaluation, ""), evaluation["vary"]
    (ours, accuracies), *others = curves.accuracies.items()
    assert curves.ticks
    hard, easy = (-1, 0) if vary == "noise" else (0, -1)
    rival, theirs = max(others, key=lambda each: each[1][hard])
    answer = (
        f"With {_STEPS[vary].format(curves.ticks[hard])}, {ours} is {accuracies[hard]:.1%} right, "
        f"against {theirs[hard]:.1%} for the better baseline, {rival}"
    )
    if len(accuracies) > 1:
        answer += f"; with {curves.ticks[easy]} it is {accuracies[easy]:.1%} right"
    chart = Chart(draw_curves(curves), "", is_wide=True)
    blocks: list[Block] = [chart, sentence(heading(evaluation)), Table(*sweep_table(evaluation))]
    return Page(
        title=f"Accuracy against {vary.replace('train-', 'training ')} on {name_of(path)}",
        answer=f"{answer}.",
        sections={"At each step": [*blocks, *_remarks(evaluation)]},
        lead=chart,
    )
