"""List the files under a folder, in the order that people expect."""

import os
from pathlib import Path

from fewparts.core.text import natural_key


def natural_order(path: Path) -> list[tuple[list[str | int], str]]:
    return [(natural_key(part.casefold()), part) for part in path.parts]


def list_files(root: Path, suffixes: frozenset[str]) -> tuple[list[Path], list[str]]:
    """The files under a folder that have these suffixes, and the others, relative to it."""

    def stop(error: OSError) -> None:
        raise error

    wanted: list[Path] = []
    strays: list[Path] = []
    for folder, subfolders, names in os.walk(root, onerror=stop, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
        subfolders[:] = [name for name in subfolders if not _leads_back(Path(folder, name), root)]
        for name in names:
            file = Path(folder, name).relative_to(root)
            is_wanted = file.suffix.lower() in suffixes and not name.startswith(".")
            (wanted if is_wanted else strays).append(file)
    return sorted(wanted, key=natural_order), sorted(file.as_posix() for file in strays)


def _leads_back(folder: Path, root: Path) -> bool:
    """Whether it is a link to a folder on the way to it, round which a walk would circle."""
    if not folder.is_symlink():
        return False
    way = ((root / step).resolve() for step in folder.relative_to(root).parents)
    return any(step.is_relative_to(folder.resolve()) for step in way)
