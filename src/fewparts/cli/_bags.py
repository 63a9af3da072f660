"""What the commands say about bags."""

from typing import TYPE_CHECKING, Any

from fewparts.cli._output import TextTable, plain

if TYPE_CHECKING:
    import numpy as np

    from fewparts.bags import BagClassifier
    from fewparts.io import Bags

BAG_COLUMNS = ("id", "prediction", "probability", "known", "instance", "explanation")


def is_bag_model(model: Any) -> bool:
    return hasattr(model, "instance_scores")


def bag_contenders(model: "BagClassifier") -> dict[str, Any]:
    """The classifier, and then the baseline with its own defaults."""
    baseline = type(model)("drs", random_state=model.random_state, n_jobs=model.n_jobs)
    return (
        {"DRS": model}
        if model.method == "drs"
        else {f"BagClassifier ({model.method})": model, "DRS": baseline}
    )


def views_table(model: "BagClassifier") -> TextTable:
    weights, accuracies = model.weights_, model.view_accuracies_
    names = sorted(accuracies, key=lambda name: (-weights.get(name, 0), -accuracies[name]))
    rows = [(name, f"{weights.get(name, 0):.0%}", f"{accuracies[name]:.1%}") for name in names]
    return ("view", "weight", "right alone"), rows, range(1, 3)


def mean_weights(chosen: list[dict[str, float]]) -> str:
    """Of the views, over the folds."""
    names = {name: None for weights in chosen for name in weights}
    means = {name: sum(each.get(name, 0) for each in chosen) / len(chosen) for name in names}
    ranked = sorted(means, key=lambda name: -means[name])
    return ", ".join(f"{name} {means[name]:.0%}" for name in ranked if means[name] >= 0.045)


def support_for(class_number: int, scores: "np.ndarray") -> "np.ndarray":
    """One class's part of a bag's `instance_scores`."""
    return scores[:, class_number] if scores.ndim == 2 else scores if class_number else -scores


def bag_answers(
    model: "BagClassifier", bags: "Bags", n_parts: int, reject_rate: float
) -> list[dict[str, Any]]:
    """Each bag's class, and the instances that speak most for that class."""
    import numpy as np

    probabilities, known = model.predict_proba(bags.X), model.is_known(bags.X, reject_rate)
    answers, classes = [], model.classes_.tolist()
    for i, scores in enumerate(model.instance_scores(bags.X)):
        best = int(probabilities[i].argmax())
        support = support_for(best, scores)
        parts = [
            {
                "id": str(bags.instance_ids[i][place]),
                "index": int(place),
                "score": support[place].item(),
            }
            for place in np.argsort(-support, kind="stable")[:n_parts]
        ]
        answers.append(
            {
                "id": str(bags.ids[i]),
                "prediction": plain(classes[best]),
                "probability": probabilities[i, best].item(),
                "known": bool(known[i]),
                "instance": parts[0]["id"],
                "explanation": parts,
            }
        )
    return answers


def bag_row(answer: dict[str, Any]) -> list[object]:
    parts = "; ".join("{id} ({score:+.2f})".format(**part) for part in answer["explanation"])
    shown = answer | {"probability": f"{answer['probability']:.4f}", "explanation": parts}
    return [shown[column] for column in BAG_COLUMNS]
