"""The residual classifiers as plain values and arrays. These names are the file format."""

from typing import Any

import numpy as np

from fewparts.classify import (
    KERNELS,
    Coder,
    Dictionary,
    Repairer,
    SampleClassifier,
    SparseClassifier,
    SparseClassifierCV,
)
from fewparts.core.checks import check_choice, check_number
from fewparts.core.errors import InputError
from fewparts.sparse import Custom, Gaussian, Kernel, Polynomial, Solver
from fewparts.store._answering import pack_answering, unpack_answering
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import check_tolerance, pack_estimator, unpack_estimator
from fewparts.store._members import pack_rows, pack_subspaces, unpack_rows, unpack_subspaces

_SOLVER_FIELDS = ("name", "n_nonzero", "tol", "alpha", "positive")


def pack(model: SampleClassifier, contents: Contents) -> None:
    pack_estimator(model, contents)
    coder, dictionary = model.coder_, model.coder_.dictionary
    if isinstance(dictionary.kernel, Custom):
        raise InputError(
            "A callable kernel cannot be saved, since a saved file holds no code; "
            "use a named kernel or kernel='precomputed'."
        )
    pack_answering(model, coder.scaling, contents)
    contents.values |= {
        "kernel": {"name": dictionary.kernel_name, **dictionary.kernel_parameters},
        "solver": {name: getattr(coder.solver, name) for name in _SOLVER_FIELDS},
        "repairs": model.repairer_ and ("always" if model.repairer_.always else "auto"),
    }
    contents.put(
        class_of_atom=coder.class_of_atom,
        atoms=dictionary.rows,
        landmarks=dictionary.landmarks,
        projection=dictionary.projection,
    )


def unpack(estimator: type[SampleClassifier], contents: Contents) -> Any:
    model, values = unpack_estimator(estimator, contents), contents.values
    n_classes = len(contents.array("classes", None))
    class_of_atom = contents.indices("class_of_atom", below=n_classes)
    if not np.bincount(class_of_atom, minlength=n_classes).all():
        raise ValueError("a class has no atom")
    if "ids" in contents.arrays:
        contents.array("ids", len(class_of_atom))
    scaling = unpack_answering(model, contents)
    width = model.n_features_in_ + (scaling.anchor is not None)
    dictionary = _unpack_dictionary(contents, len(class_of_atom), width)
    solver = Solver(*(values["solver"][name] for name in _SOLVER_FIELDS))
    check_tolerance(solver.tol)
    model.coder_ = Coder(scaling, dictionary, solver, class_of_atom, n_classes)
    always = {None: None, "always": True, "auto": False}[values["repairs"]]
    model.subspaces_ = None
    model.repairer_ = None if always is None else Repairer(model.coder_, always)
    return model


def pack_cv(model: SparseClassifierCV, contents: Contents) -> None:
    pack(model, contents)
    contents.values |= {"best_params": model.best_params_, "cv_results": model.cv_results_}
    if subspaces := model.subspaces_:
        pack_rows(subspaces.X, subspaces.views[0].shape, contents)
        pack_subspaces(subspaces, contents)
        contents.put(strangeness_cost=np.array([model.strangeness_cost_]))


def unpack_cv(estimator: type[SparseClassifierCV], contents: Contents) -> Any:
    model = unpack(estimator, contents)
    model.best_params_ = dict(contents.values["best_params"])
    check_choice(model.best_params_["kernel"], "kernel", KERNELS)
    model.cv_results_ = list(contents.values["cv_results"])
    if "subspace_moments" in contents.arrays:
        X, shape = unpack_rows(contents, model.n_features_in_)
        model.subspaces_ = unpack_subspaces(contents, X, shape, np.arange(X.shape[0]))
        (model.strangeness_cost_,) = contents.floats("strangeness_cost", 1)
    return model


def _unpack_dictionary(contents: Contents, n_atoms: int, width: int) -> Dictionary:
    numbers = dict(contents.values["kernel"])
    name = numbers.pop("name")
    for key, value in numbers.items():
        check_number(value, key, above=-np.inf if key == "coef0" else 0)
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
