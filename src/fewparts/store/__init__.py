"""Saved files: a zip of plain arrays and a JSON manifest, with no pickle."""

from fewparts.store._archive import FORMAT_VERSION, kind_of, looks_saved
from fewparts.store._kinds import load, save
from fewparts.store._replacing import check_replaceable, locked
from fewparts.store._source import Source

__all__ = [
    "FORMAT_VERSION",
    "Source",
    "check_replaceable",
    "kind_of",
    "load",
    "locked",
    "looks_saved",
    "save",
]
