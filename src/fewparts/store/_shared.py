"""What every saved estimator, and every saved classifier, holds. These names are the format."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewparts.classify import SCALINGS, Calibration, Scaling, Spread
from fewparts.core.checks import check_choice, check_count
from fewparts.io import Layout
from fewparts.store._archive import Contents


@dataclass(frozen=True)
class Source:
    """How a model's training file was read, and what it called each sample."""

    layout: Layout
    ids: np.ndarray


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
    unpack_inputs(model, contents)
    return model


def unpack_inputs(model: Any, contents: Contents) -> None:
    n_features, names = contents.values["n_features"], contents.values["feature_names"]
    check_count(n_features, "n_features")
    model.n_features_in_ = n_features
    if names is not None:
        model.feature_names_in_ = np.array(names, object).reshape(n_features)


def pack_classes(model: Any, contents: Contents) -> None:
    are_objects = model.classes_.dtype.hasobject
    contents.values |= {
        "labels_are_objects": are_objects,
        "held_out_accuracy": model.held_out_accuracy_,
    }
    contents.put(classes=np.array(model.classes_.tolist()) if are_objects else model.classes_)


def unpack_classes(model: Any, contents: Contents) -> None:
    classes = contents.array("classes", None)
    model.classes_ = classes.astype(object) if contents.values["labels_are_objects"] else classes
    model.held_out_accuracy_ = contents.values["held_out_accuracy"]


def pack_scaling(scaling: Scaling, contents: Contents) -> None:
    contents.values["scaling"] = {"name": scaling.name, "anchor": scaling.anchor}
    contents.put(offset=scaling.offset, factor=scaling.factor)


def unpack_scaling(contents: Contents, n_features: int) -> Scaling:
    check_choice(contents.values["scaling"]["name"], "scaling", SCALINGS)
    return Scaling(
        contents.values["scaling"]["name"],
        contents.optional_floats("offset", n_features),
        contents.optional_floats("factor", n_features),
        contents.values["scaling"]["anchor"],
    )


def pack_answering(model: Any, scaling: Scaling, contents: Contents) -> None:
    """A residual classifier's labels, scaling and calibration."""
    pack_classes(model, contents)
    pack_scaling(scaling, contents)
    contents.values["layout"] = model.source_ and model.source_.layout.to_dict()
    contents.put(
        softmax_weights=model.calibration_.weights,
        usual=model.calibration_.usual,
        held_out_scores=model.calibration_.held_out_scores,
        spread=model.spread_ and np.stack([model.spread_.mean, model.spread_.precision]),
    )


def unpack_answering(model: Any, contents: Contents, n_ids: int | None) -> Scaling:
    """Undo `pack_answering`. `n_ids` is None for a model that names no training sample."""
    unpack_classes(model, contents)
    scaling = unpack_scaling(contents, model.n_features_in_)
    spread = contents.optional_floats("spread", 2, model.n_features_in_)
    model.calibration_ = Calibration(
        contents.floats("softmax_weights", 3),
        contents.floats("usual", 2),
        contents.floats("held_out_scores", None),
    )
    model.spread_ = None if spread is None else Spread(scaling.offset, *spread)
    model.source_ = None
    if contents.values["layout"] is not None:
        ids = np.empty(0, str) if n_ids is None else contents.array("ids", n_ids)
        model.source_ = Source(Layout.from_dict(contents.values["layout"]), ids)
    return scaling
