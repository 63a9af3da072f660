"""What evaluate and fit both need to check and say."""

from typing import TYPE_CHECKING, Any

from fewparts.cli._bags import is_bag_model, views_table
from fewparts.cli._output import say, say_table, settings_text
from fewparts.cli._scores import class_remarks, interval_text
from fewparts.core.errors import InputError
from fewparts.core.text import count

if TYPE_CHECKING:
    import numpy as np

    from fewparts.io import Bags, Samples


def training_labels(samples: "Samples | Bags", path: str) -> "np.ndarray":
    """The labels, unless there is nothing to tell apart."""
    assert samples.y is not None
    classes = set(samples.y.tolist())
    if len(classes) < 2:
        noun = "bag" if samples.layout.is_bags else "sample"
        raise InputError(
            f"{path}: every {noun} has the label {classes.pop()!r}, and at least two classes are "
            "needed; check --label."
        )
    return samples.y


def refuse_for_bags(path: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(
                f"{path}: it holds bags, to which --{name} does not apply; leave it out."
            )


def is_classifier(model: Any) -> bool:
    """Of those that the commands train, and can explain."""
    return hasattr(model, "explain") or is_bag_model(model)


def core_of(model: Any) -> Any:
    """The classifier itself, behind any feature step."""
    return core_of(model.classifier_) if hasattr(model, "classifier_") else model


def method_name(model: Any) -> str:
    name = type(core_of(model)).__name__
    return f"{name} ({model.method})" if is_bag_model(model) else name


def settings_of(model: Any) -> dict[str, Any]:
    """The settings that matter to a fitted model, whether chosen or given."""
    from dataclasses import asdict

    if (core := core_of(model)) is not model:
        kind = getattr(model.features_, "kind", type(model.features_).__name__)
        return {"features": f"{kind}:{core.n_features_in_}"} | settings_of(core)
    if is_bag_model(model):
        return {"scaling": model.scaling_}
    if not hasattr(model, "coder_"):
        given = {name: getattr(model, name) for name in ("solver", "n_nonzero", "n_atoms")}
        return {"scaling": model.scaling_} | given
    coder = model.coder_
    params = getattr(model, "best_params_", None) or model.get_params()
    kernel = asdict(coder.dictionary.kernel) if coder.dictionary.kernel else {}
    solver = {name: value for name, value in asdict(coder.solver).items() if value is not None}
    names = {"scaling": coder.scaling.name, "kernel": params["kernel"]}
    return names | kernel | {"solver": solver.pop("name")} | solver | {"robust": model.robust}


def describe_model(model: Any) -> dict[str, Any]:
    facts = {
        "method": method_name(model),
        "n_samples": int(core_of(model).class_counts_.sum()),
        "n_features": model.n_features_in_,
        "n_classes": len(model.classes_),
        "settings": settings_of(model),
        "held_out_accuracy": model.held_out_accuracy_,
        "held_out": model.held_out_ and vars(model.held_out_),
        "stranger_rate": model.stranger_rate_,
    }
    if is_bag_model(model):
        facts |= {"weights": model.weights_, "view_accuracies": model.view_accuracies_}
    return facts


def say_model(model: Any) -> None:
    facts, noun = describe_model(model), "bag" if is_bag_model(model) else "sample"
    tuned = hasattr(model, "best_params_") or is_bag_model(model)
    sizes = f"{count(facts['n_features'], 'feature')}, {facts['n_classes']} classes"
    say(f"{facts['method']}: {facts['n_samples']} {noun}s, {sizes}")
    say(f"{'Chose' if tuned else 'Settings:'} {settings_text(facts['settings'])}")
    if is_bag_model(model) and model.held_out_:
        say_table(*views_table(model))
    for line in held_out_remarks(facts, noun):
        say(line)


def held_out_remarks(facts: dict[str, Any], noun: str) -> list[str]:
    """From `describe_model`. A saved file need not hold more than the accuracy."""
    if (score := facts["held_out"]) is None:
        lines = [
            f"No {noun} could be held out and keep a classmate, so probabilities are uncalibrated, "
            "and more genuine ones may be called unknown. If a group is a class, --drop its column."
        ]
    else:
        lines = [f"Held-out accuracy {score['accuracy']:.1%}"]
        if score["interval"]:
            lines[0] += f" (95% interval {interval_text(score)})"
            lines[0] += f", balanced {score['balanced_accuracy']:.1%}."
            lines += class_remarks("It", score)
    if (rate := facts["stranger_rate"]) is not None:
        lines.append(
            f"About {rate:.0%} of strangers would pass as known, if they are as far from the "
            f"{facts['n_classes']} classes as these are from each other."
        )
    return lines


def load_classifier(path: str) -> Any:
    from fewparts.store import load

    model = load(path)
    if not is_classifier(model):
        raise InputError(
            f"{path}: it holds a {type(model).__name__}, and no classifier that can explain its "
            "answers; give a model from fewparts fit."
        )
    return model
