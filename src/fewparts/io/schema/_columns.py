"""Decide which columns are the label, the id, the group and the features."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.core.text import fold, listing, quoted
from fewparts.io._cells import TRUTHS, as_number, is_number, is_word
from fewparts.io._data import Layout
from fewparts.io._rows import Rows
from fewparts.io._source import Request
from fewparts.io.schema._matching import Matching, match_by_name, match_by_place
from fewparts.io.schema._names import (
    LABEL_NAMES,
    as_axis,
    meaningful,
    names_a_bag,
    names_a_key,
    names_a_person,
    names_an_id,
    names_an_index,
    names_an_instance,
    names_bookkeeping,
    selected,
    source_named,
    wavelengths,
    words_among_wavelengths,
)
from fewparts.io.schema._variables import stem_of

ROLES = ("bag", "label", "id", "group")
A_WORD = "a word among wavelengths"
_AN_ID, _BOOKKEEPING = "an id or a group", "bookkeeping"


def stems_of(rows: Rows) -> dict[int, str]:
    """The names that may give a column a role by custom, with those of the data's own first."""
    names = () if rows.are_features else rows.names or ()
    return {j: names[j] for j in meaningful(names)} | {
        j: x.stem for j, x in enumerate(rows.facts, rows.width)
    }


def candidate_ids(rows: Rows, stems: Mapping[int, str], *, of_bags: bool) -> list[int]:
    """With the likeliest first."""
    found = [j for role, j in rows.declared.items() if role == "id"]
    found += [j for j, name in stems.items() if of_bags and names_an_instance(name)]
    named = [j for j, name in stems.items() if names_an_id(name) and not names_an_index(name)]
    found += [j for j in named if not (names_a_person(stems[j]) or names_a_bag(stems[j]))]
    found += [] if of_bags else named
    found += [
        j
        for j in (rows.index, *(j for j, x in stems.items() if names_an_index(x)))
        if j is not None
    ]
    if rows.names and 0 in rows.texts and not found and len(rows) > 3:  # a first column of names
        cells = rows.texts[0][:999].tolist()
        found += [0] * (len(set(filter(is_word, cells))) > 0.9 * len(cells))
    return list(dict.fromkeys(found))


class Columns:
    """The roles of the columns of `rows`: by the options, the training layout, or their names."""

    def __init__(self, rows: Rows, request: Request) -> None:
        self.rows, self.request, self.stems = rows, request, stems_of(rows)
        self.roles = {x: rows.find(wanted, x) for x in ROLES if (wanted := getattr(request, x))}
        self.aside = {
            x: rows.find(x, "aside") for x in request.aside if rows.matches(x) or x.isdecimal()
        }
        self.tested = [rows.find(name, "where") for name, _, _ in request.conditions]
        self.kept = self._selected("keep")  # features on request, whatever they seem
        self.reasons: dict[int, str] = {}  # why columns were left out unasked
        self.grouping: list[int] = []  # the keys that made the groups
        self.matching = Matching([])
        for role in (
            ("id", "group") if request.wants == "bags" or "bag" in rows.declared else ("id",)
        ):
            # Calling the bag column the id must not turn bags into rows that are split apart.
            if role in self.roles and self._could_be_bag(self.roles[role]):
                self.roles.setdefault("bag" if request.allows_bags else "group", self.roles[role])
        self.dropped = dropped = self._selected("drop")
        free = [
            j
            for j in range(len(rows.all_names))
            if j not in dropped and j not in self.roles.values()
        ]
        self.chosen = self._selected("columns")
        self.features = self._assign(free)
        if request.needs_labels and "label" not in self.roles:
            raise self._no_label(free)
        if idle := self.kept.difference(self.features):
            whose = " of the original data" if request.like else ""
            raise request.error(
                f"{rows.heading(min(idle))} is no feature{whose}; leave out its {option('keep')}"
            )
        if rows.width and not self.features:
            remedy = (
                f"name the features with {option('keep')}"
                if self.reasons
                else f"check {option('delimiter')}"
            )
            raise request.error(
                f"no column is left as a feature; {remedy}, and check {option('drop')}"
            )
        taken = dropped | {j for role, j in self.roles.items() if role != "id"} | set(self.features)
        keys = [
            *(j for role, j in self.roles.items() if role == "id"),
            *(j for j, x in self.stems.items() if names_a_key(x)),
        ]
        #: The columns whose values, if they repeat, may tie samples together.
        self.keys = [j for j in dict.fromkeys(keys) if request.seeks_groups and j not in taken]

    def text(self, role: str) -> np.ndarray | None:
        return self.rows.text(self.roles[role]) if role in self.roles else None

    def name_of(self, role: str) -> str | None:
        found = self.roles.get(
            role, self.grouping[0] if role == "group" and self.grouping else None
        )
        fact = None if found is None else self.rows.fact(found)
        is_file = fact and fact.is_joined and not fact.stem
        return None if found is None or is_file else self.rows.all_names[found] or None

    def others(self) -> list[int]:
        return sorted(set(range(self.rows.width)).difference(self.features))

    def leave_out(self, leaks: Mapping[int, str]) -> list[int]:
        """Given reasons by the features' places, return the places that are left."""
        reasons = {j: why for k, why in leaks.items() if (j := self.features[k]) not in self.kept}
        left = [k for k, j in enumerate(self.features) if j not in reasons]
        self.features, self.reasons = [self.features[k] for k in left], self.reasons | reasons
        return left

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
        why = [f"{listing(titles, 20)} ({reason})" for reason, titles in unused.items()]
        notes += [f"left out {', '.join(why)}, which {option('keep')} brings back"] * bool(why)
        return [*self.rows.notes, *notes, *self.matching.notes]

    def layout(self) -> Layout:
        rows, like = self.rows, self.request.like
        names = tuple(rows.names[j] for j in self.features) if rows.names else None
        axis = (
            as_axis([rows.axis[j] for j in self.features])
            if rows.axis
            else wavelengths(names or ())
        )
        own = {role: j for role, j in self.roles.items() if j < rows.width}
        fields: dict[str, Any] = {f"{role}_column": j for role, j in own.items()}
        fields |= {"feature_names": names, "axis": axis, "other_columns": tuple(self.others())}
        if like and self.matching.change:  # the features are no longer columns of this file
            fields = {
                "feature_names": like.feature_names,
                "axis": like.axis,
                "nominals": like.nominals,
            }
        else:
            fields["nominals"] = tuple(
                f"{rows.all_names[j]}={x}" for j, own in levels(self).items() for x in own
            )
        fields |= {f"{role}_name": self.name_of(role) for role in ROLES}
        n_features = like.n_features if like and self.matching.change else len(self.features)
        return Layout(n_features, kept_columns=tuple(sorted(self.kept)), **fields, **rows.form)

    def _selected(self, name: str) -> set[int]:
        rows, found = self.rows, set[int]()
        for wanted in (x for x in getattr(self.request, name) if x not in rows.settled):
            found.update(
                selected(wanted, rows.all_names, rows.axis, rows.width) or [rows.find(wanted, name)]
            )
        return found

    def _could_be_bag(self, column: int) -> bool:
        return column == self.rows.declared.get("bag") or names_a_bag(self.stems.get(column, ""))

    def _assign(self, free: list[int]) -> list[int]:
        rows, request, like = self.rows, self.request, self.request.like
        own = [j for j in free if j < rows.width and (j in self.chosen or not self.chosen)]
        if like and (matching := match_by_name(rows, own, like, request)):
            self.matching, free = matching, sorted(set(free).difference(matching.features))
        if like and not rows.names and rows.width == like.n_columns:
            self.kept.update(set(like.kept_columns).intersection(own))
        for role in ROLES if like else ():
            if found := [
                j for j in rows.matches(getattr(like, f"{role}_name") or "\0") if j in free
            ]:
                self.roles.setdefault(role, found[0])
        features = self._take_customary([j for j in free if j not in self.roles.values()])
        features = [j for j in features if j in self.chosen or not self.chosen]
        if like and rows.width and not self.matching.features:
            return match_by_place(self, features, own, like)
        return self.matching.features or features

    def _labels(self, free: Collection[int]) -> list[int]:
        """A sheet's come before the data's own."""
        rows, request, like = self.rows, self.request, self.request.like
        stems = {j: self.stems[j] for j in self.stems.keys() & free}
        joined = [j for j in sorted(stems) if (x := rows.fact(j)) and x.is_joined and x.stem != "#"]
        # A bag's label is elsewhere, so its y is a coordinate; and a column "class" that training
        # passed over holds something else.
        names = LABEL_NAMES - {"y"} if request.wants == "one bag" else LABEL_NAMES
        is_passed = like and like.label_name and stem_of(like.label_name) not in LABEL_NAMES
        named = [j for j in sorted(stems) if fold(stems[j]) in names and not is_passed]
        lone = [j for j in joined if not (names_an_id(stems[j]) or names_a_person(stems[j]))]
        plain = [
            j
            for j in lone
            if not (names_a_key(stems[j]) or names_bookkeeping(stems[j]))
            or fold(stems[j]) == "group"
        ]
        declared = [j for role, j in rows.declared.items() if role == "label" and j in free]
        return (
            [j for j in named if j in joined]
            or declared
            or named
            or ([] if is_passed else plain or lone)
        )

    def _take_customary(self, free: list[int]) -> list[int]:
        """Fill open roles from the free columns, and return those that can be features."""
        rows, request, roles = self.rows, self.request, self.roles
        stems = {j: self.stems[j] for j in sorted(self.stems.keys() & (set(free) - self.kept))}
        bags = [
            j for j in (rows.declared.get("bag", -1), *stems) if j in free and self._could_be_bag(j)
        ]
        if bags and request.wants != "samples":
            roles.setdefault("bag", bags[0])
        of_bags = "bag" in roles or request.wants in ("bags", "one bag")
        if len(labels := self._labels(set(free))) == 1:
            roles.setdefault("label", labels[0])
        people = [j for j, x in stems.items() if names_a_person(x) and (of_bags or j < rows.width)]
        if groups := people if of_bags else sorted({*bags, *people}):
            roles.setdefault("group", groups[0])
        ids = [
            j
            for j in candidate_ids(rows, stems, of_bags=of_bags)
            if j in free and j not in self.kept
        ]
        if rows.unit == "bag":
            ids = []
        if not of_bags and names_an_id(self.stems.get(roles.get("group", -1), "")):
            ids.append(roles["group"])  # it still names the samples in predictions
        if ids and ids[0] != roles.get("label"):
            roles.setdefault("id", ids[0])
        taken = {
            *roles.values(),
            *self.aside.values(),
            *self.tested,
            *rows.ignored,
        } - self.kept.intersection(rows.ignored, free)
        # What a sheet says again is not taken from the data.
        joined = {fold(x.name): j for j, x in enumerate(rows.facts, rows.width) if x.is_joined}
        taken.update(
            j
            for j in rows.texts
            if (twin := joined.get(fold(rows.all_names[j])))
            and (twin in taken or any(map(is_word, rows.texts[j][:9].tolist())))
        )
        features = [j for j in free if j < rows.width and j not in taken]
        doubted = set(features) - self.kept
        self.reasons = {j: _AN_ID for j in sorted({*ids, *people, *bags} & doubted)}
        for j in sorted(doubted.intersection(stems).difference(self.reasons)):
            is_bookkeeping = names_bookkeeping(stems[j])
            if (is_bookkeeping or source_named(stems[j]) is not None) and not self._holds_fractions(
                j
            ):
                self.reasons[j] = _BOOKKEEPING if is_bookkeeping else _AN_ID
        if rows.names and not rows.are_features:
            rest = [j for j in features if j in doubted and j not in self.reasons and rows.names[j]]
            odd = words_among_wavelengths([rows.names[j] for j in rest])
            odd = [k for k, j in enumerate(rest) if math.isnan(rows.axis[j])] if rows.axis else odd
            self.reasons |= {rest[k]: A_WORD for k in odd}
        return [j for j in features if j not in self.reasons]

    def _holds_fractions(self, column: int) -> bool:
        """By its first rows. Such a column is a measurement, though it be called Fold or PID."""
        cells = self.rows.head(60).text(column).tolist()
        values = np.array([as_number(cell.replace(",", ".")) for cell in cells if cell])
        return bool(2 * np.sum(np.modf(values)[0] % 1 > 0) > len(values))

    def _no_label(self, free: list[int]) -> InputError:
        rows, like, label = self.rows, self.request.like, option("label")
        several, names = self._labels(set(free)), rows.all_names
        named = [
            j
            for j in sorted(free, key=lambda j: j < rows.width)
            if names[j] and not (rows.are_features and j < rows.width)
        ]
        kind = "variable" if rows.title and not any(x.is_joined for x in rows.facts) else "column"
        remedy = f"give {label} one of {listing(quoted(names[j]) for j in several or named)}"
        if rows.width and not several:
            remedy += f", or give {option('samples')} a table of labels"
        if rows.unit in ("bag", "file") and not (
            rows.title or any(x.is_joined for x in rows.facts)
        ):
            problem = (
                f"it has no labels.csv; give {option('samples')} a table of the files' names and "
                "labels, or put the files of each class in a folder of their own"
            )
        elif rows.title and not named:
            column = "a column's number or " * (rows.width > 0 and "image_shape" not in rows.form)
            problem = (
                f"{rows.title} has no labels; give {label} {column}a .npy or text file of labels"
            )
        elif not named:
            problem = f"no header says which column is the label; give {label} its number, from 1 to {rows.width}"
        elif like and like.label_name:
            problem = f"it lacks the label column {quoted(like.label_name)}; add it, or give {label} or {option('samples')}"
        elif not several and (
            taken := [j for j, x in self.stems.items() if fold(x) in LABEL_NAMES]
        ):
            problem = f"another option takes {rows.heading(taken[0])}; name the label with {label}"
        else:
            problem = (
                f"several {kind}s could be the label" if several else f"no {kind} is named label"
            )
            problem += f"; {remedy}"
        return self.request.error(problem, lacks_labels=not several and not self.request.samples)


def levels(columns: Columns) -> dict[int, Sequence[str]]:
    """The values of each feature that is declared as a few words, of which "none" is one."""
    rows, like, found = columns.rows, columns.request.like, {}
    for j in (j for j in columns.features if j in rows.nominals) if rows.nominals else ():
        start = f"{rows.all_names[j]}="
        values = [x for x in rows.nominals[j] if x != "?"]
        if like:  # whatever order the new file declares
            values = [x.removeprefix(start) for x in like.nominals if x.startswith(start)]
        if 0 < sum(not is_number(x) and x.lower() not in TRUTHS for x in values) <= 10:
            found[j] = values
    return found
