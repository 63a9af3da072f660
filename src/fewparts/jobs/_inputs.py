"""What a job may be given in the place of a path."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fewparts import io
from fewparts.core.errors import InputError
from fewparts.core.options import is_command
from fewparts.store import Role, as_saved, load, looks_saved, role_of


def name_of(given: Any) -> str:
    """For messages and titles."""
    if isinstance(given, io.Samples | io.Bags | io.Array):
        return given.name
    return given if isinstance(given, str) else type(given).__name__


def files_of(inputs: Iterable[Any]) -> Iterator[io.StrPath]:
    """What no output may replace."""
    for given in inputs:
        if isinstance(given, io.Array):
            yield from given.files
        elif isinstance(given, str):
            yield given
        elif isinstance(given, io.Samples | io.Bags):
            yield given.name


def holds_genotypes(given: Any) -> bool:
    return io.holds_genotypes(given) if isinstance(given, str) else isinstance(given, io.Genotypes)


def opened(given: Any) -> Any:
    """The object in a saved file, or that a job made; or else what is `given`."""
    return load(given) if isinstance(given, str) else as_saved(given)


def made_by(command: str, given: Any, *roles: Role) -> Any:
    """What is `opened`, which must have one of the `roles` as that command's files do."""
    remedy = f"make one with {'fewparts ' if is_command() else 'jobs.'}{command}"
    if isinstance(given, str) and Path(given).is_file() and not looks_saved(given):
        raise InputError(f"{given}: this is not a saved fewparts file; {remedy}.")
    if role_of(found := opened(given)) not in roles:
        where, what = (f"{given}: ", "saved file") if isinstance(given, str) else ("", "object")
        raise InputError(
            f"{where}this is another kind of {what} ({type(found).__name__}); {remedy}."
        )
    return found


@contextmanager
def blaming(given: Any) -> Iterator[None]:
    """Begin an error in the block with the input's name."""
    try:
        yield
    except InputError as problem:
        raise InputError(f"{name_of(given)}: {problem}") from problem
