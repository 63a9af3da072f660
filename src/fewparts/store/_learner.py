"""`DictionaryLearner` as plain values and arrays. These names are the file format."""

from typing import Any

from fewparts.core.checks import check_count, check_number
from fewparts.sparse.learning import DictionaryLearner, LearningState
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import check_tolerance, pack_estimator, unpack_estimator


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
    atoms = contents.unit_rows("atoms", None, model.n_features_in_)
    energies = contents.floats("energies", len(atoms))
    check_number(energies.min(), "energies", least=0)
    check_number(values["scale"], "scale", above=0)
    for name in ("n_seen", "n_unchecked"):
        check_count(values[name], name, least=0)
    check_tolerance(model.tol)
    model.training_ = LearningState(
        atoms, energies, values["scale"], values["n_seen"], values["n_unchecked"]
    )
    return model


KINDS = {"dictionary_learner": Kind(DictionaryLearner, pack_learner, unpack_learner)}
