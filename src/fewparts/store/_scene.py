"""A scene's classifier as plain values and arrays. These names are the file format."""

from typing import Any

import numpy as np

from fewparts.classify import Familiarity, Jury, SparseScorer
from fewparts.core.checks import check_count, check_number
from fewparts.members import Space
from fewparts.scenes import (
    SMOOTHINGS,
    Components,
    Pixels,
    SceneClassifier,
    with_contrasts,
)
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import pack_estimator, unpack_estimator
from fewparts.store._members import (
    pack_committee,
    unpack_committee,
)

_JURIES = ("jury", "far_jury")


def pack_scene(model: SceneClassifier, contents: Contents) -> None:
    pack_estimator(model, contents)
    components, (X, y, places, patches, _) = model.components_, model.pixels_
    contents.values |= {"shape": model.shape_, "seed": model.seed_, "names": model.names_}
    contents.values |= {"n_coherent": components.n_coherent, "edge_unit": components.edge_unit}
    contents.put(bands=components.bands, mean=components.mean, loadings=components.loadings)
    contents.put(rows=X[:, : -len(model.contrasts_)].astype(np.float32), contrasts=model.contrasts_)
    contents.put(
        class_of_row=y, places=places, classes=model.classes_, wavelengths=model.wavelengths_
    )
    contents.put(patches=patches)
    for name in _JURIES:
        jury = getattr(model, f"{name}_")
        pack_committee(jury.committee, part := Contents("jury", {"sharpness": jury.sharpness}))
        part.put(priors=jury.priors, reaches=jury.familiarity.reaches)
        part.put(held_out_scores=jury.familiarity.held_out_scores)
        contents.put_part(name, part)


def _unpack_jury(part: Contents, pixels: Pixels) -> Jury:
    (X, y, *_), n_classes = pixels, pixels.y.max() + 1
    check_number(part.values["sharpness"], "sharpness")
    committee = unpack_committee(
        part, X, "table", n_classes, lambda recipe, space: SparseScorer.over(space, recipe.width, y)
    )
    if any(member.recipe.view not in pixels.views.values() for member in committee.members):
        raise ValueError("a member has an unknown view")
    space = Space.learn(pixels.views["surroundings"], X, "table")
    familiarity = Familiarity(
        space, part.floats("reaches", len(y)), part.floats("held_out_scores", None)
    )
    return Jury(committee, part.floats("priors", n_classes), part.values["sharpness"], familiarity)


def unpack_scene(estimator: type[SceneClassifier], contents: Contents) -> Any:
    model, values = unpack_estimator(estimator, contents), contents.values
    check_number(values["edge_unit"], "edge_unit", above=0)
    check_count(values["seed"], "seed", least=0)
    bands = contents.indices("bands", below=model.n_features_in_)
    loadings = contents.floats("loadings", len(bands), None)
    check_count(values["n_coherent"], "n_coherent")
    check_count(loadings.shape[1] // 2, "the number of components", least=values["n_coherent"])
    model.components_ = Components(
        bands,
        contents.floats("mean", len(bands)),
        loadings,
        values["n_coherent"],
        values["edge_unit"],
    )
    model.classes_, model.seed_ = contents.counts("classes", None).astype(np.int32), values["seed"]
    height, width = model.shape_ = contents.shape("shape")
    model.names_ = [str(name) for name, _ in zip(values["names"], model.classes_, strict=True)]
    model.wavelengths_ = contents.optional_floats("wavelengths", model.n_features_in_)
    y, n_classes = contents.indices("class_of_row", below=len(model.classes_)), len(model.classes_)
    n_smoothed = len(SMOOTHINGS) * values["n_coherent"]
    model.contrasts_ = contents.floats("contrasts", n_smoothed, n_smoothed)
    X = with_contrasts(
        contents.array("rows", len(y), loadings.shape[1] + n_smoothed), model.contrasts_
    )
    places = contents.counts("places", len(y), 2)
    if not (np.isfinite(X).all() and (places < (height, width)).all() and len(set(y)) == n_classes):
        raise ValueError("the labelled pixels do not suit the scene")
    model.pixels_ = Pixels(X, y, places, contents.counts("patches", len(y)), loadings.shape[1])
    for name in _JURIES:
        setattr(model, f"{name}_", _unpack_jury(contents.part(name), model.pixels_))
    return model


KINDS = {"scene_classifier": Kind(SceneClassifier, pack_scene, unpack_scene)}
