"""The TMEMPR transformer as plain values and arrays. These names are the file format."""

from typing import Any

from fewparts.multiway.tridiagonal.transformer import TMEMPR
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import pack_estimator, unpack_estimator


def pack_transformer(model: TMEMPR, contents: Contents) -> None:
    pack_estimator(model, contents)
    contents.put(mean=model.mean_, components=model.components_)


def unpack_transformer(kind: type[TMEMPR], contents: Contents) -> Any:
    model = unpack_estimator(kind, contents)
    model.mean_ = contents.floats("mean", model.n_features_in_)
    model.components_ = contents.floats("components", None, model.n_features_in_)
    return model


KINDS = {"tmempr_transformer": Kind(TMEMPR, pack_transformer, unpack_transformer)}
