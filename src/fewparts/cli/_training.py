"""What evaluate and fit both need to check and say."""

from typing import TYPE_CHECKING, Any

from fewparts.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from fewparts.classify import ResidualClassifier
    from fewparts.io import Samples


def training_labels(samples: "Samples", path: str) -> "np.ndarray":
    """The labels, unless there is nothing to tell apart."""
    assert samples.y is not None
    classes = set(samples.y.tolist())
    if len(classes) < 2:
        raise InputError(
            f"{path}: every sample has the label {classes.pop()!r}, and at least two classes are "
            "needed; check --label."
        )
    return samples.y


def method_name(model: "ResidualClassifier") -> str:
    return type(model).__name__


def settings_of(model: "ResidualClassifier") -> dict[str, Any]:
    """The settings that matter to a fitted model, whether chosen or given."""
    from dataclasses import asdict

    coder = model.coder_
    params = getattr(model, "best_params_", None) or model.get_params()
    kernel = asdict(coder.dictionary.kernel) if coder.dictionary.kernel else {}
    solver = {name: value for name, value in asdict(coder.solver).items() if value is not None}
    names = {"scaling": coder.scaling.name, "kernel": params["kernel"]}
    return names | kernel | {"solver": solver.pop("name")} | solver


def describe_model(model: "ResidualClassifier") -> dict[str, Any]:
    return {
        "method": method_name(model),
        "n_samples": len(model.coder_.class_of_atom),
        "n_features": model.n_features_in_,
        "n_classes": len(model.classes_),
        "settings": settings_of(model),
        "held_out_accuracy": model.held_out_accuracy_,
    }


def say_model(model: "ResidualClassifier") -> None:
    from fewparts.cli._output import say, settings_text

    facts, tuned = describe_model(model), hasattr(model, "best_params_")
    say("{method}: {n_samples} samples, {n_features} features, {n_classes} classes".format(**facts))
    say(f"{'Chose' if tuned else 'Settings:'} {settings_text(facts['settings'])}")
    if model.held_out_accuracy_ is None:
        say("No sample could be held out and keep a classmate, so probabilities are uncalibrated.")
    else:
        caveat = " (a little high, as it guided the choice)" if tuned else ""
        say(f"Leave-one-out accuracy {model.held_out_accuracy_:.1%}{caveat}")


def plain(label: object) -> object:
    """A label that JSON can hold."""
    return label if isinstance(label, str | int | float) else str(label)
