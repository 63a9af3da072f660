"""The residual classifiers as plain values and arrays. These names are the file format."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewparts.classify import (
    SCALINGS,
    Calibration,
    Coder,
    Dictionary,
    Repairer,
    SampleClassifier,
    Scaling,
    SparseClassifier,
    SparseClassifierCV,
    Spread,
)
from fewparts.core.checks import check_choice, check_count, check_number
from fewparts.core.errors import InputError
from fewparts.io import Layout
from fewparts.sparse import Custom, Gaussian, Kernel, Polynomial, Solver
from fewparts.store._archive import Contents, Kind

_SOLVER_FIELDS = ("name", "n_nonzero", "tol", "alpha", "positive")


@dataclass(frozen=True)
class Source:
    """How a model's training file was read, and what it called each sample."""

    layout: Layout
    ids: np.ndarray


def pack(model: SampleClassifier, contents: Contents) -> None:
    check_is_fitted(model)
    coder, calibration, source = model.coder_, model.calibration_, model.source_
    scaling, dictionary = coder.scaling, coder.dictionary
    names = getattr(model, "feature_names_in_", None)
    labels_are_objects = model.classes_.dtype.hasobject
    contents.values |= {
        "params": model.get_params(),
        "n_features": model.n_features_in_,
        "feature_names": None if names is None else names.tolist(),
        "labels_are_objects": labels_are_objects,
        "scaling": {"name": scaling.name, "anchor": scaling.anchor},
        "kernel": _describe_kernel(dictionary),
        "solver": {name: getattr(coder.solver, name) for name in _SOLVER_FIELDS},
        "repairs": model.repairer_ and ("always" if model.repairer_.always else "auto"),
        "held_out_accuracy": model.held_out_accuracy_,
        "layout": source and source.layout.to_dict(),
    }
    contents.put(
        classes=np.array(model.classes_.tolist()) if labels_are_objects else model.classes_,
        class_of_atom=coder.class_of_atom,
        atoms=dictionary.rows,
        landmarks=dictionary.landmarks,
        projection=dictionary.projection,
        offset=scaling.offset,
        factor=scaling.factor,
        softmax_weights=calibration.weights,
        usual=calibration.usual,
        held_out_scores=calibration.held_out_scores,
        spread=model.spread_ and np.stack([model.spread_.mean, model.spread_.precision]),
        ids=source and source.ids,
    )


def unpack(estimator: type[SampleClassifier], contents: Contents) -> Any:
    values = contents.values
    model, n_features = estimator(**values["params"]), values["n_features"]
    check_count(n_features, "n_features")
    classes = contents.array("classes", None)
    class_of_atom = contents.indices("class_of_atom", below=len(classes))
    if not np.bincount(class_of_atom, minlength=len(classes)).all():
        raise ValueError("a class has no atom")
    scaling = Scaling(
        values["scaling"]["name"],
        contents.optional_floats("offset", n_features),
        contents.optional_floats("factor", n_features),
        values["scaling"]["anchor"],
    )
    check_choice(scaling.name, "scaling", SCALINGS)
    width = n_features + (scaling.anchor is not None)
    dictionary = _unpack_dictionary(contents, len(class_of_atom), width)
    solver = Solver(*(values["solver"][name] for name in _SOLVER_FIELDS))

    model.n_features_in_ = n_features
    if values["feature_names"] is not None:
        model.feature_names_in_ = np.array(values["feature_names"], object).reshape(n_features)
    model.classes_ = classes.astype(object) if values["labels_are_objects"] else classes
    model.coder_ = Coder(scaling, dictionary, solver, class_of_atom, len(classes))
    always = {None: None, "always": True, "auto": False}[values["repairs"]]
    model.repairer_ = None if always is None else Repairer(model.coder_, always)
    model.calibration_ = Calibration(
        contents.floats("softmax_weights", 3),
        contents.floats("usual", 2),
        contents.floats("held_out_scores", None),
    )
    model.spread_ = model.source_ = None
    if not dictionary.precomputed:
        model.spread_ = Spread(scaling.offset, *contents.floats("spread", 2, n_features))
    model.held_out_accuracy_ = values["held_out_accuracy"]
    if values["layout"] is not None:
        ids = contents.array("ids", len(class_of_atom))
        model.source_ = Source(Layout.from_dict(values["layout"]), ids)
    return model


def pack_cv(model: SparseClassifierCV, contents: Contents) -> None:
    pack(model, contents)
    contents.values |= {"best_params": model.best_params_, "cv_results": model.cv_results_}


def unpack_cv(estimator: type[SparseClassifierCV], contents: Contents) -> Any:
    model = unpack(estimator, contents)
    model.best_params_ = dict(contents.values["best_params"])
    model.cv_results_ = list(contents.values["cv_results"])
    return model


def _describe_kernel(dictionary: Dictionary) -> dict[str, Any]:
    match dictionary.kernel:
        case Gaussian(gamma):
            return {"name": "rbf", "gamma": gamma}
        case Polynomial(degree, gamma, coef0):
            return {"name": "poly", "degree": degree, "gamma": gamma, "coef0": coef0}
        case Custom():
            raise InputError(
                "A callable kernel cannot be saved, since a saved file holds no code; "
                "use a named kernel or kernel='precomputed'."
            )
    return {"name": "precomputed" if dictionary.precomputed else "linear"}


def _unpack_dictionary(contents: Contents, n_atoms: int, width: int) -> Dictionary:
    numbers = dict(contents.values["kernel"])
    name = numbers.pop("name")
    for key, value in numbers.items():
        check_number(value, key)
    kernel: Kernel | None = None
    if name not in ("linear", "precomputed"):
        kernel = {"rbf": Gaussian, "poly": Polynomial}[name](
            **{k: float(v) for k, v in numbers.items()}
        )
    if name == "precomputed" and n_atoms != width:
        raise ValueError("the kernel matrix is not square")
    landmarks = projection = None
    if "landmarks" in contents.arrays:
        landmarks = contents.indices("landmarks", below=n_atoms)
        projection = contents.floats("projection", len(landmarks), None)
    rows = contents.matrix("atoms", n_atoms, width)
    return Dictionary(rows, kernel, name == "precomputed", landmarks, projection)


KINDS = {
    "sparse_classifier": Kind(SparseClassifier, pack, unpack),
    "sparse_classifier_cv": Kind(SparseClassifierCV, pack_cv, unpack_cv),
}
