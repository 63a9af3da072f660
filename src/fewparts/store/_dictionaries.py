"""The learned dictionaries as plain values and arrays. These names are the file format."""

from typing import Any

import numpy as np

from fewparts.classify.learned import ClassDictionaries, DictionaryClassifier
from fewparts.core.checks import check_count, check_number
from fewparts.sparse import Solver
from fewparts.sparse.learning import DictionaryLearner, Training
from fewparts.store._archive import Contents, Kind
from fewparts.store._shared import (
    pack_answering,
    pack_estimator,
    unpack_answering,
    unpack_estimator,
)


def pack_learner(model: DictionaryLearner, contents: Contents) -> None:
    pack_estimator(model, contents)
    training = model.training_
    contents.values |= {
        "scale": training.scale,
        "n_seen": training.n_seen,
        "n_unchecked": training.n_unchecked,
    }
    contents.put(atoms=training.atoms, energies=training.energies)


def unpack_learner(estimator: type[DictionaryLearner], contents: Contents) -> Any:
    model, values = unpack_estimator(estimator, contents), contents.values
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
    pack_estimator(model, contents)
    dictionaries, solver = model.dictionaries_, model.dictionaries_.solver
    pack_answering(model, dictionaries.scaling, contents)
    contents.values["solver"] = {"name": solver.name, "n_nonzero": solver.n_nonzero}
    contents.put(
        class_counts=model.class_counts_, class_sizes=dictionaries.sizes, atoms=dictionaries.atoms
    )


def unpack_classifier(estimator: type[DictionaryClassifier], contents: Contents) -> Any:
    model, values = unpack_estimator(estimator, contents), contents.values
    scaling = unpack_answering(model, contents, n_ids=None)
    sizes = _counts(contents, "class_sizes", len(model.classes_))
    width = model.n_features_in_ + (scaling.anchor is not None)
    atoms = _unit_atoms(contents, sum(sizes.tolist()), width)
    solver = Solver(values["solver"]["name"], values["solver"]["n_nonzero"])
    model.class_counts_ = _counts(contents, "class_counts", len(sizes))
    model.dictionaries_ = ClassDictionaries(scaling, atoms, sizes, solver)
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
