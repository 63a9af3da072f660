"""List the files under a folder, in the order that people expect."""

import os
from pathlib import Path

from fewparts.core.text import natural_key


def list_files(root: Path) -> list[str]:
    """Their paths within it."""

    def stop(error: OSError) -> None:
        raise error

    files: list[Path] = []
    for folder, subfolders, names in os.walk(root, onerror=stop, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
        subfolders[:] = [name for name in subfolders if not _leads_back(Path(folder, name), root)]
        files += (Path(folder, name).relative_to(root) for name in names)
    files.sort(key=lambda file: [(natural_key(part.casefold()), part) for part in file.parts])
    return [file.as_posix() for file in files]


def _leads_back(folder: Path, root: Path) -> bool:
    """Whether it is a link to a folder on the way to it, round which a walk would circle."""
    if not folder.is_symlink():
        return False
    way = ((root / step).resolve() for step in folder.relative_to(root).parents)
    return any(step.is_relative_to(folder.resolve()) for step in way)
