"""Saved files: a zip of plain arrays and a JSON manifest, with no pickle."""

from fewparts.store._archive import FORMAT_VERSION, looks_saved
from fewparts.store._kinds import load, save
from fewparts.store._source import Source

__all__ = ["FORMAT_VERSION", "Source", "load", "looks_saved", "save"]
