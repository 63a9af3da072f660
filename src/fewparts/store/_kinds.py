"""`save` and `load`, and the fixed list of what they handle."""

from importlib import import_module
from typing import Any

from fewparts.core.errors import InputError
from fewparts.io import StrPath
from fewparts.store import _archive
from fewparts.store._archive import Contents, Kind

#: Each kind's class, and the module here that packs it, which is imported only when needed.
REGISTRY = {
    "alignment": ("Alignment", "_maps"),
    "bag_classifier": ("BagClassifier", "_bags"),
    "bag_dissimilarity": ("BagDissimilarity", "_bags"),
    "compressed": ("Compressed", "_compressed"),
    "dictionary_classifier": ("DictionaryClassifier", "_dictionaries"),
    "dictionary_ensemble": ("DictionaryEnsemble", "_dictionaries"),
    "dictionary_learner": ("DictionaryLearner", "_learner"),
    "empr": ("EMPRDecomposition", "_empr"),
    "features": ("Features", "_features"),
    "image_index": ("ImageIndex", "_index"),
    "pca_map": ("PCAMap", "_maps"),
    "rmad": ("RMADDecomposition", "_empr"),
    "small_scale_empr": ("SmallScaleDecomposition", "_empr"),
    "sparse_classifier": ("SparseClassifier", "_classifier"),
    "sparse_classifier_cv": ("SparseClassifierCV", "_classifier"),
    "tmempr": ("TridiagonalDecomposition", "_tridiagonal"),
    "tmempr_transformer": ("TMEMPR", "_transformer"),
    "with_features": ("WithFeatures", "_features"),
}


def find_kind(name: str) -> Kind:
    kind: Kind = import_module(f"fewparts.store.{REGISTRY[name][1]}").KINDS[name]
    return kind


def name_of(obj: Any) -> str | None:
    for name, (class_name, _) in REGISTRY.items():
        if type(obj).__name__ == class_name and type(obj) is find_kind(name).type:
            return name
    return None


def save(obj: Any, path: StrPath) -> None:
    """Write a fitted estimator or a decomposition to `path`, which a failure leaves as it was.

    A sparse classifier's file holds its training samples, and a small class's dictionary does too.
    A model of bags holds the training instances that are its prototypes.
    """
    if (name := name_of(obj)) is None:
        raise InputError(
            f"A {type(obj).__name__} cannot be saved; save takes a fewparts estimator, then a path."
        )
    find_kind(name).pack(obj, contents := Contents(name))
    _check_loadable(contents.as_read(), path)
    _archive.write(contents, path)


def load(path: StrPath) -> Any:
    """Read what `save` or a command wrote. Nothing in the file is run as code."""
    contents = _archive.read(path)
    if contents.kind not in REGISTRY:
        raise InputError(f"{path}: a newer fewparts saved this kind of file; upgrade to read it.")
    kind = find_kind(contents.kind)
    with _archive.reading(path):
        return kind.unpack(kind.type, contents)


def _check_loadable(contents: Contents, path: StrPath) -> None:
    """So a file that `load` finds wrong was changed afterwards, and the object is not yet lost."""
    kind = find_kind(contents.kind)
    try:
        kind.unpack(kind.type, contents)
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"{path}: this {kind.type.__name__} cannot be saved, as it would not load again "
            f"({error!r}); check its parameters and data, or keep it with pickle."
        ) from error
