"""Writing where a saved file may already be, without losing what it holds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fewparts.core.errors import InputError
from fewparts.io import StrPath, by_suffix
from fewparts.store._archive import kind_of
from fewparts.store._kinds import REGISTRY, Role


def check_replaceable(path: StrPath, role: Role | None) -> None:
    """Refuse a saved file whose kind has another `role`; for None, one of any kind.

    A saved file does not replace a file of data either.
    """
    kind = kind_of(path)
    if (
        role
        and kind is None
        and by_suffix(Path(path))
        and Path(path).is_file()
        and Path(path).stat().st_size
    ):
        raise InputError(
            f"{path}: this is a file of data, which would be lost; end the name with .fewparts."
        )
    if kind is not None and (kind not in REGISTRY or REGISTRY[kind].role != role):
        name = REGISTRY[kind].class_name if kind in REGISTRY else "from a newer fewparts"
        raise InputError(
            f"{path}: this is another kind of saved file ({name}), which would be lost; "
            "delete it, or choose another name."
        )


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Take turns with other processes to load, change and save `path`.

    The system frees the lock of a process that dies.
    """
    from filelock import FileLock

    target = Path(os.path.realpath(path))
    if Path(path).exists() and not target.is_file():  # a stream, which holds nothing
        yield
        return
    lock = FileLock(target.with_name(f".{target.name[:40]}.lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise InputError(
            f"{path}: it cannot be locked ({error.strerror}: {lock.lock_file}); "
            "choose another place."
        ) from error
    try:
        yield
    finally:
        # Removed while it is held: filelock makes whoever waits on it start again on a new file.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
