"""`Features` as plain values and arrays. These names are the file format."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewparts.classify.features import FEATURE_KINDS, Features
from fewparts.core.checks import check_choice, check_count
from fewparts.sparse.fixed import DICTIONARY_KINDS, MissingExtra, fixed_dictionary
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import pack_inputs, unpack_inputs


def pack_features(model: Features, contents: Contents) -> None:
    check_is_fitted(model)
    shape = None if model.image_shape is None else model.signal_shape()
    contents.values |= {
        "params": model.get_params() | {"image_shape": shape},
        "n_components": model.n_components_,
    }
    pack_inputs(model, contents)
    contents.put(mean=model.mean_, components=model.components_, indices=model.indices_)


def unpack_features(estimator: type[Features], contents: Contents) -> Features:
    model, n_components = estimator(**contents.values["params"]), contents.values["n_components"]
    check_choice(model.kind, "kind", FEATURE_KINDS)
    check_count(n_components, "n_components")
    unpack_inputs(model, contents)
    model.mean_ = contents.floats("mean", model.n_features_in_)
    if model.image_shape is not None:
        model.image_shape = model.signal_shape()
    model.components_ = model.indices_ = None
    if model.kind in DICTIONARY_KINDS:
        contents.array("indices", n_components)
        model.indices_ = contents.indices("indices", below=_n_atoms(model))
    else:
        model.components_ = contents.matrix("components", n_components, model.n_features_in_)
    model.n_components_ = n_components
    return model


def _n_atoms(model: Features) -> int:
    try:
        return fixed_dictionary(model.kind, model.signal_shape()).n_atoms
    except MissingExtra:  # the file is sound, and its first use names the install command
        return np.iinfo(np.int64).max


KINDS = {"features": Kind(Features, pack_features, unpack_features)}
