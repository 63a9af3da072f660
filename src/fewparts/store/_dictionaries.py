"""The learned dictionaries as plain values and arrays. These names are the file format."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewparts.classify import SCALINGS, Calibration, Scaling, Spread
from fewparts.classify.learned import ClassDictionaries, DictionaryClassifier
from fewparts.core.checks import check_choice, check_count, check_number
from fewparts.io import Layout
from fewparts.sparse import Solver
from fewparts.sparse.learning import DictionaryLearner, Training
from fewparts.store._archive import Contents, Kind
from fewparts.store._classifier import Source


def pack_learner(model: DictionaryLearner, contents: Contents) -> None:
    _pack_estimator(model, contents)
    training = model.training_
    contents.values |= {
        "scale": training.scale,
        "n_seen": training.n_seen,
        "n_unchecked": training.n_unchecked,
    }
    contents.put(atoms=training.atoms, energies=training.energies)


def unpack_learner(estimator: type[DictionaryLearner], contents: Contents) -> Any:
    model, values = _unpack_estimator(estimator, contents), contents.values
    atoms = _unit_atoms(contents, None, model.n_features_in_)
    energies = contents.floats("energies", len(atoms))
    check_number(energies.min(), "energies", least=0)
    check_number(values["scale"], "scale", above=0)
    for name in ("n_seen", "n_unchecked"):
        check_count(values[name], name, least=0)
    model.training_ = Training(
        atoms, energies, values["scale"], values["n_seen"], values["n_unchecked"]
    )
    return model


def pack_classifier(model: DictionaryClassifier, contents: Contents) -> None:
    _pack_estimator(model, contents)
    dictionaries, calibration = model.dictionaries_, model.calibration_
    scaling, labels_are_objects = dictionaries.scaling, model.classes_.dtype.hasobject
    contents.values |= {
        "labels_are_objects": labels_are_objects,
        "scaling": {"name": scaling.name, "anchor": scaling.anchor},
        "solver": {"name": dictionaries.solver.name, "n_nonzero": dictionaries.solver.n_nonzero},
        "held_out_accuracy": model.held_out_accuracy_,
        "layout": model.source_ and model.source_.layout.to_dict(),
    }
    contents.put(
        classes=np.array(model.classes_.tolist()) if labels_are_objects else model.classes_,
        class_counts=model.class_counts_,
        class_sizes=dictionaries.sizes,
        atoms=dictionaries.atoms,
        offset=scaling.offset,
        factor=scaling.factor,
        softmax_weights=calibration.weights,
        usual=calibration.usual,
        held_out_scores=calibration.held_out_scores,
        spread=model.spread_ and np.stack([model.spread_.mean, model.spread_.precision]),
    )


def unpack_classifier(estimator: type[DictionaryClassifier], contents: Contents) -> Any:
    model, values = _unpack_estimator(estimator, contents), contents.values
    n_features, classes = model.n_features_in_, contents.array("classes", None)
    scaling = Scaling(
        values["scaling"]["name"],
        contents.optional_floats("offset", n_features),
        contents.optional_floats("factor", n_features),
        values["scaling"]["anchor"],
    )
    check_choice(scaling.name, "scaling", SCALINGS)
    sizes = _counts(contents, "class_sizes", len(classes))
    atoms = _unit_atoms(contents, sum(sizes.tolist()), n_features + (scaling.anchor is not None))
    solver = Solver(values["solver"]["name"], values["solver"]["n_nonzero"])

    model.classes_ = classes.astype(object) if values["labels_are_objects"] else classes
    model.class_counts_ = _counts(contents, "class_counts", len(classes))
    model.dictionaries_ = ClassDictionaries(scaling, atoms, sizes, solver)
    model.calibration_ = Calibration(
        contents.floats("softmax_weights", 3),
        contents.floats("usual", 2),
        contents.floats("held_out_scores", None),
    )
    model.spread_ = Spread(scaling.offset, *contents.floats("spread", 2, n_features))
    model.held_out_accuracy_, model.source_ = values["held_out_accuracy"], None
    if values["layout"] is not None:  # answers cite atoms, so the samples' names are not kept
        model.source_ = Source(Layout.from_dict(values["layout"]), np.empty(0, str))
    return model


def _pack_estimator(model: Any, contents: Contents) -> None:
    check_is_fitted(model)
    names = getattr(model, "feature_names_in_", None)
    contents.values |= {
        "params": model.get_params(),
        "n_features": model.n_features_in_,
        "feature_names": None if names is None else names.tolist(),
    }


def _unpack_estimator(estimator: type, contents: Contents) -> Any:
    values = contents.values
    model, n_features = estimator(**values["params"]), values["n_features"]
    check_count(n_features, "n_features")
    model.n_features_in_ = n_features
    if values["feature_names"] is not None:
        model.feature_names_in_ = np.array(values["feature_names"], object).reshape(n_features)
    return model


def _unit_atoms(contents: Contents, n_atoms: int | None, width: int) -> np.ndarray:
    atoms = contents.floats("atoms", n_atoms, width)
    if not np.allclose(np.linalg.norm(atoms, axis=1), 1):
        raise ValueError("the atoms are not of length one")
    return atoms


def _counts(contents: Contents, name: str, n_classes: int) -> np.ndarray:
    counts = contents.array(name, n_classes).astype(np.int64, casting="safe")
    if counts.min() < 0:
        raise ValueError(f"{name} is negative")
    return counts


KINDS = {
    "dictionary_learner": Kind(DictionaryLearner, pack_learner, unpack_learner),
    "dictionary_classifier": Kind(DictionaryClassifier, pack_classifier, unpack_classifier),
}
