"""Scalings as plain values and arrays. These names are the file format."""

from fewparts.core.checks import check_choice, check_number
from fewparts.preprocessing import SCALINGS, FeatureScaler, Scaling
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import pack_estimator, unpack_estimator


def pack_scaling(scaling: Scaling, contents: Contents) -> None:
    contents.values["scaling"] = {"name": scaling.name, "anchor": scaling.anchor}
    contents.put(offset=scaling.offset, factor=scaling.factor)


def unpack_scaling(contents: Contents, n_features: int) -> Scaling:
    check_choice(contents.values["scaling"]["name"], "scaling", SCALINGS)
    if (anchor := contents.values["scaling"]["anchor"]) is not None:
        check_number(anchor := float(anchor), "anchor")
        contents.floats("offset", n_features)  # only centred rows have one
    return Scaling(
        contents.values["scaling"]["name"],
        contents.optional_floats("offset", n_features),
        contents.optional_floats("factor", n_features),
        anchor,
    )


def pack_scaler(model: FeatureScaler, contents: Contents) -> None:
    pack_estimator(model, contents)
    pack_scaling(model.scaling_, contents)


def unpack_scaler(estimator: type[FeatureScaler], contents: Contents) -> FeatureScaler:
    model = unpack_estimator(estimator, contents)
    model.scaling_ = unpack_scaling(contents, model.n_features_in_)
    if model.scaling_.anchor is not None:
        raise ValueError("a scaler adds no feature")
    return model


KINDS = {"scaler": Kind(FeatureScaler, pack_scaler, unpack_scaler)}
