"""Revise the columns' roles once their values are known, with the layout and the notes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewparts.io._columns import Columns
from fewparts.io._groups import find_groups
from fewparts.io._messages import quoted, role_note, spelling_notes
from fewparts.io._samples import Layout, Request


def take_columns(X: Any, columns: list[int]) -> Any:
    """In C order, which indexing would not keep."""
    return X.take(columns, axis=1) if isinstance(X, np.ndarray) else X[:, columns]


@dataclass
class Roles:
    columns: Columns
    layout: Layout
    notes: list[str]

    def find_groups(
        self,
        groups: np.ndarray | None,
        keys: Mapping[str, np.ndarray],
        y: np.ndarray | None,
        request: Request,
    ) -> np.ndarray | None:
        """The `groups` that a column's role gave, or those that the `keys` make of them."""
        found, used = find_groups(groups, keys, y, request, self.columns.keys)
        names = [name for name in used if name is not None]
        if not names:
            return found
        if None not in used:
            self.forget_group()
            self.layout = replace(self.layout, group_name=names[0] or None)
        own = {name: j for name, j in self.columns.keys.items() if name in names}
        self._revise(replace(self.columns, grouping=list(own.values())))
        titles = (self.columns.title(own[name]) if name in own else quoted(name) for name in names)
        self.notes.append(
            f"{'groups joined by' if None in used else 'group in'} {' and '.join(titles)}"
        )
        if len(used) == 1 and "" not in keys[names[0]]:
            self.notes += spelling_notes(keys[names[0]], found)
        return found

    def forget_group(self) -> None:
        roles = {role: j for role, j in self.columns.roles.items() if role != "group"}
        self._revise(replace(self.columns, roles=roles))
        of_variable = role_note("group", self.layout.group_name or "")
        self.notes = [note for note in self.notes if note != of_variable]
        self.layout = replace(self.layout, group_name=None, group_column=None)

    def leave_out(self, leaks: Mapping[int, str], matrices: list[Any]) -> list[Any]:
        """The matrices without the features that `leaks` gives a reason for, unless asked for."""
        old = self.columns
        reasons = {
            old.features[k]: why for k, why in leaks.items() if old.features[k] not in old.kept
        }
        if not reasons:
            return matrices
        left = [k for k, j in enumerate(old.features) if j not in reasons]
        features = [old.features[k] for k in left]
        self._revise(replace(old, features=features, reasons=old.reasons | reasons))
        new, axis = self.columns.layout(), self.layout.axis
        self.layout = replace(
            self.layout,
            n_features=new.n_features,
            feature_names=new.feature_names,
            axis=tuple(axis[k] for k in left) if axis else new.axis,
            other_columns=new.other_columns,
        )
        return [take_columns(X, left) for X in matrices]

    def _revise(self, columns: Columns) -> None:
        old, new, self.columns = self.columns.notes(), columns.notes(), columns
        self.notes = [note for note in self.notes if note in new or note not in old]
        self.notes += [note for note in new if note not in old]
