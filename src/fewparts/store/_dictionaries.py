"""The dictionary classifiers as plain values and arrays. These names are the file format."""

from typing import Any

from fewparts.classify.learned import (
    ClassDictionaries,
    DictionaryClassifier,
    DictionaryEnsemble,
    Ensemble,
    Member,
)
from fewparts.core.checks import check_count, check_number
from fewparts.preprocessing import Scaling
from fewparts.sparse import Solver
from fewparts.store._answering import pack_answering, pack_classes, unpack_answering, unpack_classes
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import pack_estimator, unpack_estimator
from fewparts.store._scaling import pack_scaling, unpack_scaling


def pack_classifier(model: DictionaryClassifier, contents: Contents) -> None:
    pack_estimator(model, contents)
    pack_answering(model, model.dictionaries_.scaling, contents)
    _pack_atoms(model.dictionaries_, contents)
    contents.put(class_counts=model.class_counts_)


def unpack_classifier(estimator: type[DictionaryClassifier], contents: Contents) -> Any:
    model = unpack_estimator(estimator, contents)
    scaling, n_classes = unpack_answering(model, contents), len(model.classes_)
    model.class_counts_ = contents.counts("class_counts", n_classes)
    model.dictionaries_ = _unpack_atoms(contents, scaling, model.n_features_in_, n_classes)
    return model


def pack_ensemble(model: DictionaryEnsemble, contents: Contents) -> None:
    pack_estimator(model, contents)
    pack_classes(model, contents)
    pack_members(model.ensemble_, contents)
    contents.put(class_counts=model.class_counts_)


def unpack_ensemble(estimator: type[DictionaryEnsemble], contents: Contents) -> Any:
    model = unpack_estimator(estimator, contents)
    unpack_classes(model, contents)
    model.class_counts_ = contents.counts("class_counts", len(model.classes_))
    model.ensemble_ = unpack_members(contents, model.n_features_in_, len(model.classes_))
    return model


def pack_members(ensemble: Ensemble, contents: Contents) -> None:
    contents.values |= {
        "n_members": len(ensemble.members),
        "member_power": ensemble.member_power,
        "pooled_power": ensemble.pooled_power,
    }
    for place, member in enumerate(ensemble.members):
        part = Contents("member")
        part.put(features=member.features)
        pack_scaling(member.dictionaries.scaling, part)
        _pack_atoms(member.dictionaries, part)
        contents.put_part(f"member{place}", part)


def unpack_members(contents: Contents, n_features: int, n_classes: int) -> Ensemble:
    check_count(contents.values["n_members"], "n_members")
    powers = contents.values["member_power"], contents.values["pooled_power"]
    for power in powers:
        check_number(power, "A power", above=0)
    members = []
    for place in range(contents.values["n_members"]):
        part = contents.part(f"member{place}")
        features = part.indices("features", below=n_features)
        scaling = unpack_scaling(part, len(features))
        members.append(Member(features, _unpack_atoms(part, scaling, len(features), n_classes)))
    return Ensemble(tuple(members), *powers)


def _pack_atoms(dictionaries: ClassDictionaries, contents: Contents) -> None:
    solver = dictionaries.solver
    contents.values["solver"] = {"name": solver.name, "n_nonzero": solver.n_nonzero}
    contents.put(class_sizes=dictionaries.sizes, atoms=dictionaries.atoms)


def _unpack_atoms(
    contents: Contents, scaling: Scaling, n_features: int, n_classes: int
) -> ClassDictionaries:
    sizes, solver = contents.counts("class_sizes", n_classes), contents.values["solver"]
    atoms = contents.unit_rows(
        "atoms", sum(sizes.tolist()), n_features + (scaling.anchor is not None)
    )
    return ClassDictionaries(scaling, atoms, sizes, Solver(solver["name"], solver["n_nonzero"]))


KINDS = {
    "dictionary_classifier": Kind(DictionaryClassifier, pack_classifier, unpack_classifier),
    "dictionary_ensemble": Kind(DictionaryEnsemble, pack_ensemble, unpack_ensemble),
}
