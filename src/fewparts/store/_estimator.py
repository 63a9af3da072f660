"""What every saved estimator holds. These names are the format."""

import json
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewparts.core.checks import check_count, check_n_jobs, check_number
from fewparts.io import Layout
from fewparts.models.source import Source, source_of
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
    pack_source(model, contents)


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
    if source := unpack_source(contents):
        if source.layout and source.layout.n_features != n_features:
            raise ValueError("the layout does not suit the features")
        source.attach_to(model)


def pack_source(model: Any, contents: Contents) -> None:
    if source := source_of(model):
        contents.values["layout"] = source.layout and source.layout.to_dict()
        contents.put(ids=source.ids if len(source.ids) else None)


def unpack_source(contents: Contents) -> Source | None:
    fields = contents.values.get("layout")
    layout = None if fields is None else Layout.from_dict(fields)
    if "ids" in contents.arrays:
        return Source(layout, contents.labels("ids", None))
    return Source(layout) if layout else None


def check_tolerance(tol: Any) -> None:
    """Pursuit squares it."""
    if tol is not None:
        check_number(tol * tol, "tol")
