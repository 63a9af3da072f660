"""Saved files: a zip of plain arrays and a JSON manifest, with no pickle."""

from fewparts.store._archive import FORMAT_VERSION, kind_of, looks_saved
from fewparts.store._kinds import Role, as_saved, load, role_of, save
from fewparts.store._replacing import check_replaceable, locked
