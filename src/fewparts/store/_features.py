"""`Features` and `WithFeatures` as plain values and arrays. These names are the file format."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from fewparts.classify import ResidualClassifier, SparseClassifier, SparseClassifierCV, Spread
from fewparts.classify.features import FEATURE_KINDS, Features, RawRows, WithFeatures
from fewparts.core.checks import check_choice, check_count
from fewparts.core.errors import InputError
from fewparts.sparse.fixed import DICTIONARY_KINDS, MissingExtra, fixed_dictionary
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import pack_inputs, unpack_inputs, unpack_layout
from fewparts.store._kinds import find_kind, name_of
from fewparts.store._source import Source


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


def pack_wrapper(model: WithFeatures, contents: Contents) -> None:
    check_is_fitted(model)
    _pack_part(model.features_, "features", contents)
    _pack_part(model.classifier_, "classifier", contents)
    pack_inputs(model, contents)
    source = model.source_
    contents.values["layout"] = source and source.layout.to_dict()
    raw = model.raw_rows_
    spread = raw and np.stack([raw.spread.mean, raw.spread.precision])
    contents.put(ids=source and source.ids, spread=spread, usual=raw and raw.usual)


def unpack_wrapper(estimator: type[WithFeatures], contents: Contents) -> WithFeatures:
    features, classifier = _unpack_part("features", contents), _unpack_part("classifier", contents)
    model = estimator(clone(features), clone(classifier))
    unpack_inputs(model, contents)
    if (features.n_features_in_, _n_outputs(features)) != (
        model.n_features_in_,
        classifier.n_features_in_,
    ):
        raise ValueError("the features do not suit the classifier")
    if not hasattr(classifier, "classes_"):
        raise ValueError("the second part is no classifier")
    model.features_, model.classifier_, model.source_ = features, classifier, None
    model.raw_rows_ = None
    if isinstance(classifier, ResidualClassifier):
        spread = Spread(None, *contents.floats("spread", 2, model.n_features_in_))
        model.raw_rows_ = RawRows(spread, contents.floats("usual", 2))
    if contents.values["layout"] is not None:
        layout = unpack_layout(contents.values["layout"], model.n_features_in_)
        # Explanations look up an id for each training row that the classifier keeps.
        n_rows = len(classifier.coder_.class_of_atom) if _keeps_rows(classifier) else None
        model.source_ = Source(layout, contents.labels("ids", n_rows))
    return model


def _n_outputs(step: Any) -> int:
    return step.n_components_ if hasattr(step, "n_components_") else len(step.components_)


def _keeps_rows(classifier: Any) -> bool:
    return isinstance(classifier, SparseClassifier | SparseClassifierCV)


def _n_atoms(model: Features) -> int:
    try:
        return fixed_dictionary(model.kind, model.signal_shape()).n_atoms
    except MissingExtra:  # the file is sound, and its first use names the install command
        return np.iinfo(np.int64).max


def _pack_part(part: Any, prefix: str, contents: Contents) -> None:
    if (name := name_of(part)) is None:
        raise InputError(
            f"A WithFeatures that holds a {type(part).__name__} cannot be saved; "
            "use fewparts' own estimators in it."
        )
    find_kind(name).pack(part, inner := Contents(name))
    contents.put_part(prefix, inner)


def _unpack_part(prefix: str, contents: Contents) -> Any:
    part = contents.part(prefix)
    kind = find_kind(part.kind)
    return kind.unpack(kind.type, part)


KINDS = {
    "features": Kind(Features, pack_features, unpack_features),
    "with_features": Kind(WithFeatures, pack_wrapper, unpack_wrapper),
}
