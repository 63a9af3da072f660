"""`save` and `load`, and the fixed list of what they handle."""

from typing import Any

from fewparts.core.errors import InputError
from fewparts.store import (
    _archive,
    _bags,
    _classifier,
    _dictionaries,
    _empr,
    _features,
    _maps,
    _tridiagonal,
)
from fewparts.store._archive import Contents, StrPath

_KINDS = {
    name: kind
    for module in (_bags, _classifier, _dictionaries, _empr, _features, _maps, _tridiagonal)
    for name, kind in module.KINDS.items()
}


def save(obj: Any, path: StrPath) -> None:
    """Write a fitted estimator to `path`, which a failure leaves as it was.

    A sparse classifier's file holds its training samples, and a small class's dictionary does too.
    A model of bags holds the training instances that are its prototypes.
    """
    for name, kind in _KINDS.items():
        if type(obj) is kind.type:
            contents = Contents(name)
            kind.pack(obj, contents)
            _archive.write(contents, path)
            return
    raise InputError(
        f"A {type(obj).__name__} cannot be saved; save takes a fewparts estimator, then a path."
    )


def load(path: StrPath) -> Any:
    """Read what `save` or ``fewparts fit`` wrote. Nothing in the file is run as code."""
    try:
        contents = _archive.read(path)
        if contents.kind not in _KINDS:
            raise InputError(
                f"{path}: a newer fewparts saved this kind of file; upgrade to read it."
            )
        kind = _KINDS[contents.kind]
        return kind.unpack(kind.type, contents)
    except PermissionError as error:
        raise InputError(f"{path}: it cannot be read; check its permissions.") from error
    except Exception as error:  # zipfile, json and NumPy have many ways to say "damaged"
        if isinstance(error, InputError) and str(error).startswith(f"{path}:"):
            raise
        raise InputError(f"{path}: the file is damaged; copy it again or fit anew.") from error
