"""The columns of some rows with their roles, and the notes and the layout that tell of these."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.options import option
from fewparts.core.text import listing
from fewparts.io._cells import TRUTHS, is_number
from fewparts.io._data import Layout
from fewparts.io._rows import Rows
from fewparts.io._source import Request
from fewparts.io.schema._axes import Interpolation, as_axis, wavelengths
from fewparts.io.schema._names import Means, meaning, meanings

ROLES = ("bag", "label", "id", "group")


@dataclass
class Columns:
    rows: Rows
    request: Request
    meanings: dict[int, Means]
    roles: dict[str, int] = field(default_factory=dict)
    features: list[int] = field(default_factory=list)
    aside: dict[str, int] = field(default_factory=dict)  # wanted as text, by the name asked for
    unwanted: set[int] = field(default_factory=set)  # dropped, or there for a condition
    kept: set[int] = field(default_factory=set)  # features on request, whatever they seem
    reasons: dict[int, str] = field(default_factory=dict)  # why columns were left out unasked
    keys: list[int] = field(default_factory=list)  # those that, if they repeat, may hold groups
    grouping: list[int] = field(default_factory=list)  # those of them that do
    coordinates: list[int] = field(default_factory=list)  # x and y, of instances
    interpolation: Interpolation | None = None  # that makes the original features of these
    remarks: list[str] = field(default_factory=list)  # on the rows, the labels and the values

    @classmethod
    def of(cls, rows: Rows, request: Request) -> "Columns":
        """As yet without roles."""
        found = meanings(rows.names or ())
        found = {j: x for j, x in found.items() if j in rows.texts or not rows.are_features}
        found |= {j: meaning(fact.stem) for j, fact in enumerate(rows.facts, rows.width)}
        for role, means in (("id", Means.ID), ("bag", Means.BAG)):
            found |= {rows.declared[role]: means} if role in rows.declared else {}
        return cls(rows, request, found)

    def means(self, column: int | None, means: Means) -> bool:
        return column in self.meanings and bool(self.meanings[column] & means)

    def named(self, means: Means) -> list[int]:
        return [j for j in self.meanings if self.means(j, means)]

    def text(self, role: str) -> np.ndarray | None:
        return self.rows.text(self.roles[role]) if role in self.roles else None

    def name_of(self, role: str) -> str | None:
        found = [self.roles[role]] if role in self.roles else self.grouping * (role == "group")
        return self.rows.all_names[found[0]] or None if found else None

    def places(self) -> np.ndarray | None:
        """Each row's coordinates."""
        if not self.coordinates:
            return self.rows.coordinates
        values = self.rows.as_numbers(self.coordinates)[0].whole()
        return as_dense(values).astype(float) if np.isfinite(values).any() else None

    @property
    def has_folder_labels(self) -> bool:
        return self.rows.unit in ("file", "bag") and self.name_of("label") == "folder"

    def feature_names(self) -> tuple[str, ...] | None:
        return tuple(names[j] for j in self.features) if (names := self.rows.names) else None

    def others(self) -> list[int]:
        return sorted(set(range(self.rows.width)).difference(self.features))

    def leave_out(self, leaks: Mapping[int, str]) -> list[int]:
        """Given reasons by the features' places, return the places that are left."""
        reasons = {j: why for k, why in leaks.items() if (j := self.features[k]) not in self.kept}
        left = [k for k, j in enumerate(self.features) if j not in reasons]
        self.features, self.reasons = [self.features[k] for k in left], self.reasons | reasons
        return left

    def levels(self) -> dict[int, list[str]]:
        """The values of each feature that is declared as a few words, of which "none" is one."""
        rows, like, found = self.rows, self.request.like, {}
        for j in sorted(rows.nominals.keys() & self.features):
            start, values = f"{rows.all_names[j]}=", [x for x in rows.nominals[j] if x != "?"]
            if like:  # whatever order the new file declares
                values = [x.removeprefix(start) for x in like.nominals if x.startswith(start)]
            if 0 < sum(not is_number(x) and x.lower() not in TRUTHS for x in values) <= 10:
                found[j] = values
        return found

    def notes(self) -> list[str]:
        heading, unused = self.rows.heading, defaultdict(list)
        notes = [f"{role} in {heading(j)}" for role, j in self.roles.items()]
        if self.grouping:
            verb = "groups joined by" if "group" in self.roles else "group in"
            notes.append(f"{verb} {' and '.join(map(heading, self.grouping))}")
        for j in self.others():
            if j not in self.roles.values() and j not in self.grouping:
                unused[self.reasons.get(j)].append(heading(j))
        if asked := unused.pop(None, None):
            notes.append(f"left out {listing(asked, 5)}")
        if why := [f"{listing(titles, 20)} ({reason})" for reason, titles in unused.items()]:
            notes.append(f"left out {', '.join(why)}, which {option('keep')} brings back")
        return [*self.rows.notes, *notes, *self.remarks]

    def layout(self) -> Layout:
        rows, like, names = self.rows, self.request.like, self.feature_names()
        fields: dict[str, Any] = {f"{role}_name": self.name_of(role) for role in ROLES}
        fields |= {"label_name": None} if self.has_folder_labels else {}
        fields |= rows.form
        if like and self.interpolation:  # the features are no longer columns of this file
            return Layout(like.n_features, like.feature_names, axis=like.axis, **fields)
        fields |= {f"{role}_column": j for role, j in self.roles.items() if j < rows.width}
        levels, axis = self.levels(), wavelengths(names or ())
        axis = as_axis([rows.axis[j] for j in self.features]) if rows.axis else axis
        return Layout(
            len(self.features),
            names,
            axis=axis,
            other_columns=tuple(self.others()),
            kept_columns=tuple(sorted(self.kept)),
            nominals=tuple(f"{rows.all_names[j]}={x}" for j in levels for x in levels[j]),
            **fields,
        )
