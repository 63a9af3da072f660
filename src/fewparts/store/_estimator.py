"""What every saved estimator holds. These names are the format."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewparts.classify import Score
from fewparts.core.checks import check_count, check_n_jobs, check_number
from fewparts.io import Layout
from fewparts.store._archive import Contents


def pack_estimator(model: Any, contents: Contents) -> None:
    check_is_fitted(model)
    contents.values["params"] = model.get_params()
    pack_inputs(model, contents)


def pack_inputs(model: Any, contents: Contents) -> None:
    names = getattr(model, "feature_names_in_", None)
    contents.values |= {
        "n_features": model.n_features_in_,
        "feature_names": None if names is None else names.tolist(),
    }


def unpack_estimator(estimator: type, contents: Contents) -> Any:
    model = estimator(**contents.values["params"])
    json.dumps(contents.values["params"], allow_nan=False)  # as `info` will
    check_n_jobs(getattr(model, "n_jobs", None))
    unpack_inputs(model, contents)
    return model


def unpack_inputs(model: Any, contents: Contents) -> None:
    n_features, names = contents.values["n_features"], contents.values["feature_names"]
    check_count(n_features, "n_features")
    model.n_features_in_ = n_features
    if names is not None:
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise TypeError("the features' names are no texts")
        model.feature_names_in_ = np.array(names, object).reshape(n_features)


def pack_classes(model: Any, contents: Contents) -> None:
    are_objects = model.classes_.dtype.hasobject
    details = asdict(model.held_out_) if model.held_out_ else {}
    contents.values |= {
        "labels_are_objects": are_objects,
        "held_out_accuracy": details.pop("accuracy", None),
        "held_out": details,
    }
    contents.put(classes=np.array(model.classes_.tolist()) if are_objects else model.classes_)


def unpack_classes(model: Any, contents: Contents) -> None:
    classes = contents.labels("classes", None)
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("a class is no number")
    model.classes_ = classes.astype(object) if contents.values["labels_are_objects"] else classes
    accuracy, details = contents.values["held_out_accuracy"], contents.values.get("held_out", {})
    model.held_out_ = None if accuracy is None else _checked(Score(accuracy=accuracy, **details))


def _checked(score: Score) -> Score:
    shares: list[Any] = [score.accuracy, *score.recalls.values()]
    if score.interval is not None:
        low, high = score.interval
        score = replace(score, interval=(low, high))
        shares += [low, high, score.balanced_accuracy, score.largest_class_share]
    for share in shares:
        check_number(share, "A held-out score", least=0, below=2)
    if not set(score.never_predicted) <= score.recalls.keys():
        raise ValueError("a class that is never predicted has no recall")
    return score


def check_tolerance(tol: Any) -> None:
    """Pursuit squares it."""
    if tol is not None:
        check_number(tol * tol, "tol")


def unpack_layout(fields: Any, n_features: int) -> Layout:
    layout = Layout.from_dict(fields)
    if layout.n_features != n_features:
        raise ValueError("the layout does not suit the features")
    return layout
