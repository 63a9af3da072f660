"""What evaluate and fit both need to check and say."""

from typing import TYPE_CHECKING, Any

from fewparts.cli._output import say, settings_text
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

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


def core_of(model: Any) -> Any:
    """The classifier itself, behind any feature step."""
    return getattr(model, "classifier_", model)


def method_name(model: Any) -> str:
    return type(core_of(model)).__name__


def settings_of(model: Any) -> dict[str, Any]:
    """The settings that matter to a fitted model, whether chosen or given."""
    from dataclasses import asdict

    if (core := core_of(model)) is not model:
        return {"features": f"{model.features_.kind}:{core.n_features_in_}"} | settings_of(core)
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
    return {
        "method": method_name(model),
        "n_samples": int(core_of(model).class_counts_.sum()),
        "n_features": model.n_features_in_,
        "n_classes": len(model.classes_),
        "settings": settings_of(model),
        "held_out_accuracy": model.held_out_accuracy_,
    }


def say_model(model: Any) -> None:
    facts, tuned = describe_model(model), hasattr(model, "best_params_")
    say("{method}: {n_samples} samples, {n_features} features, {n_classes} classes".format(**facts))
    say(f"{'Chose' if tuned else 'Settings:'} {settings_text(facts['settings'])}")
    if model.held_out_accuracy_ is None:
        say("No sample could be held out and keep a classmate, so probabilities are uncalibrated.")
    else:
        caveat = " (a little high, as it guided the choice)" if tuned else ""
        say(f"Held-out accuracy {model.held_out_accuracy_:.1%}{caveat}")


def load_classifier(path: str) -> Any:
    from fewparts.store import load

    model = load(path)
    if not hasattr(model, "explain"):
        raise InputError(f"{path}: it holds a {type(model).__name__}, and no classifier; use fit.")
    return model


def plain(label: object) -> object:
    """A label that JSON can hold."""
    return label if isinstance(label, str | int | float) else str(label)
