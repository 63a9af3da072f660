"""Decide which columns are the label, the id, the group and the features."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from fewparts.core.options import option
from fewparts.core.text import count, fold
from fewparts.io._column_names import (
    names_bookkeeping,
    source_named,
    wavelengths,
    words_among_wavelengths,
)
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._messages import listing, quoted, worded
from fewparts.io._samples import Layout, Request

ROLES = ("bag", "label", "id", "group")
_ID_NAME = re.compile(
    r"(?i:ids?|name|sample|path|(sample|file|image|subject|patient)[ _.-]*(id|name|no\.?|number)"
    r"|file|.*[ _.-]id)|.*[a-z](ID|Id)"
)
# What pandas and R call row names, also after a round trip.
_INDEX_NAME = re.compile(r"(?i)index|idx|row|row\.?names|#|level_0|unnamed: \d+(\.\d+)?|\.\.\.1")
# Rows of one of these must not be split up, whatever their values.
_SOURCE_NAME = re.compile(r"(?i)(bag|subject|patient)([ _.-]?(id|name|no|number))?")
_BAG_NAME = re.compile(r"(?i)bag([ _.-]?(id|name|no|number))?")
_INSTANCE_NAME = re.compile(
    r"(?i)(inst|instance|tile|patch|conformation)([ _.-]?(id|name|no|number|index|idx))?"
)
_AN_ID, _BOOKKEEPING, _A_WORD = "an id or a group", "bookkeeping", "a word among wavelengths"


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """The positions of a name as typed or, failing that, in any case."""
    key = fold(wanted)
    exact = [j for j, name in enumerate(names) if name == wanted]
    return exact or [j for j, name in enumerate(names) if fold(name) == key]


def names_an_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name) or _INDEX_NAME.fullmatch(name))


def names_a_bag(name: str) -> bool:
    return bool(_BAG_NAME.fullmatch(name))


def names_a_person(name: str) -> bool:
    return bool(_SOURCE_NAME.fullmatch(name)) and not names_a_bag(name)


def names_a_key(name: str) -> bool:
    """Whether samples that share a value of this column may belong together."""
    return source_named(name) is not None or bool(_ID_NAME.fullmatch(name))


@dataclass
class Columns:
    """The columns of a table and, once `assign` has run, their roles."""

    width: int
    names: Sequence[str] | None = None
    index: int | None = None  # a column that the file's shape shows to be row names
    blank: Collection[int] = ()  # columns without name or values
    declared: Mapping[str, int] = field(default_factory=dict)  # roles that the format lays down
    holds_fractions: Callable[[int], bool] = field(default=lambda _: False, repr=False)
    roles: dict[str, int] = field(default_factory=dict)
    features: list[int] = field(default_factory=list)
    aside: dict[str, int] = field(default_factory=dict)  # wanted as text, by the name asked for
    kept: Collection[int] = ()  # features on request, whatever they seem
    reasons: dict[int, str] = field(default_factory=dict)  # why columns were left out unasked
    keys: dict[str, int] = field(default_factory=dict)  # by name, those that may hold groups
    grouping: Collection[int] = ()  # those of them that do

    def title(self, column: int) -> str:
        name = self.names[column] if self.names else ""
        return f"column {quoted(name) if name else column + 1}"

    def name_of(self, role: str) -> str | None:
        return self.names[self.roles[role]] or None if self.names and role in self.roles else None

    def others(self) -> list[int]:
        return sorted(set(range(self.width)).difference(self.features))

    def notes(self) -> list[str]:
        notes = [f"{role} in {self.title(j)}" for role, j in self.roles.items()]
        unused = defaultdict(list)
        for j in self.others():
            if j not in self.roles.values() and j not in self.grouping:
                unused[self.reasons.get(j)].append(self.title(j))
        if asked := unused.pop(None, None):
            notes.append(f"left out {listing(asked, 5)}")
        why = [f"{listing(titles, 20)} ({reason})" for reason, titles in unused.items()]
        unasked = f"left out {', '.join(why)}, which {option('keep')} brings back"
        return [*notes, unasked] if why else notes

    def words(self) -> tuple[str, ...]:
        return tuple(self.title(j) for j in self.others() if self.reasons.get(j) == _A_WORD)

    def text_columns(self) -> list[int]:
        return sorted({*self.roles.values(), *self.aside.values(), *self.keys.values()})

    def layout(self) -> Layout:
        names = tuple(self.names[j] for j in self.features) if self.names else None
        return Layout(
            n_features=len(self.features),
            feature_names=names,
            axis=wavelengths(names or ()),
            label_name=self.name_of("label"),
            id_name=self.name_of("id"),
            group_name=self.name_of("group"),
            label_column=self.roles.get("label"),
            id_column=self.roles.get("id"),
            group_column=self.roles.get("group"),
            other_columns=tuple(self.others()),
            bag_name=self.name_of("bag"),
            bag_column=self.roles.get("bag"),
            kept_columns=tuple(sorted(self.kept)),
        )

    def assign(self, request: Request) -> None:
        """Take the options first, then the training layout, then customary names."""
        for role in ROLES:
            if (wanted := getattr(request, role)) is not None:
                self.roles[role] = self.find(wanted, role, request)
        self._share_bag_column(request)
        dropped = {self.find(wanted, "drop", request) for wanted in request.drop}
        free = [j for j in range(self.width) if j not in dropped and j not in self.roles.values()]
        self.kept = {self.find(wanted, "keep", request) for wanted in request.keep}
        for wanted in request.aside:
            if matches(wanted, self.names or ()) or wanted.isdecimal():
                self.aside[wanted] = self.find(wanted, "aside", request)
        like = request.like
        if like and not self.names and self.width == like.n_columns:
            self.kept = {*self.kept, *set(like.kept_columns).intersection(free)}
        if like and like.feature_names and self.names:
            self._match_names(like, free, request)
        else:
            self.features = self._take_customary(free, request)
            if like:
                self._match_positions(like, free, request)
        if request.needs_labels and "label" not in self.roles:
            has_none = not self._customary_labels(free)
            raise request.error(self._no_label(free, like), lacks_labels=has_none)
        if idle := set(self.kept).difference(self.features):
            whose = " of the original data" if like else ""
            raise request.error(
                f"{self.title(min(idle))} is no feature{whose}; leave out its {option('keep')}"
            )
        if not self.features:
            keep, drop = option("keep"), option("drop")
            remedy = f"name the features with {keep}" if self.reasons else "check the delimiter"
            raise request.error(f"no column is left as a feature; {remedy}, and check {drop}")
        if request.seeks_groups:
            self._find_keys(dropped)

    def find(self, wanted: str, name: str, request: Request) -> int:
        """The column that the option `name` asks for."""
        found, asker = matches(wanted, self.names or ()), option(name)
        if asker == option("color"):  # a map's options are all read aside
            asker = worded(asker, f"{option('color')} or {option('align')}")
        if len(found) > 1:
            numbers = listing(str(j + 1) for j in found)
            raise request.error(
                f"columns {numbers} are all named {quoted(wanted)}; give {asker} a number"
            )
        if found:
            return found[0]
        if re.fullmatch("[0-9]{1,9}", wanted) and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        names = f"one of {listing(map(quoted, self.names))}, or " if self.names else ""
        raise request.error(
            f"there is no column {quoted(wanted)}{'' if self.names else ' (and no header)'}; "
            f"give {asker} {names}a number from 1 to {self.width}"
        )

    def _find_keys(self, dropped: set[int]) -> None:
        names = self.names or [""] * self.width
        keys = [self.roles["id"]] if "id" in self.roles else []
        keys += [j for j in self.reasons if names_a_key(names[j])]
        taken = dropped | {j for role, j in self.roles.items() if role != "id"}
        self.keys = {names[j]: j for j in keys if j not in taken}

    def _customary_labels(self, free: list[int]) -> list[int]:
        return [j for j in free if self.names and fold(self.names[j]) in LABEL_NAMES]

    def _could_be_bag(self, column: int) -> bool:
        name = self.names[column] if self.names else ""
        return column == self.declared.get("bag") or names_a_bag(name)

    def _share_bag_column(self, request: Request) -> None:
        """Calling the bag column the id must not turn bags into rows that are split apart."""
        new_role = "bag" if request.allows_bags else "group"
        for role in ("id", "group") if request.wants == "bags" else ("id",):
            if role in self.roles and self._could_be_bag(self.roles[role]):
                self.roles.setdefault(new_role, self.roles[role])

    def _take_customary(self, free: list[int], request: Request) -> list[int]:
        """Fill open roles from the free columns, and return those that can be features."""
        names = self.names or [""] * self.width
        declared = {role: j for role, j in self.declared.items() if j in free}
        bags = [j for j in free if self._could_be_bag(j)]
        if bags and request.wants != "samples":
            self.roles.setdefault("bag", declared.get("bag", bags[0]))
        of_bags = "bag" in self.roles or request.wants in ("bags", "one bag")
        labels = [declared["label"]] if "label" in declared else self._customary_labels(free)
        if request.wants == "one bag":  # its label is elsewhere, so this is a coordinate
            labels = [j for j in labels if fold(names[j]) != "y"]
        if len(labels) == 1:
            self.roles.setdefault("label", labels[0])
        spare = [j for j in free if j not in self.kept]
        sources = [j for j in spare if j in bags or _SOURCE_NAME.fullmatch(names[j])]
        if groups := [j for j in sources if not (of_bags and j in bags)]:
            self.roles.setdefault("group", groups[0])
        ids = [declared["id"]] if "id" in declared else []
        ids += [j for j in spare if of_bags and _INSTANCE_NAME.fullmatch(names[j])]
        ids += [j for j in spare if _ID_NAME.fullmatch(names[j]) and not (of_bags and j in sources)]
        if not of_bags and "group" in self.roles and _ID_NAME.fullmatch(names[self.roles["group"]]):
            ids.append(self.roles["group"])  # it still names the samples in predictions
        ids += [j for j in spare if j == self.index or _INDEX_NAME.fullmatch(names[j])]
        if ids and ids[0] != self.roles.get("label"):
            self.roles.setdefault("id", ids[0])
        taken = {*self.roles.values(), *self.aside.values(), *self.blank}
        features = [j for j in free if j not in taken]
        self._find_reasons([j for j in features if j not in self.kept], {*ids, *sources})
        return [j for j in features if j not in self.reasons]

    def _find_reasons(self, columns: list[int], ids: set[int]) -> None:
        """Note the columns whose names show that they are no measurements."""
        self.reasons = dict.fromkeys(sorted(ids.intersection(columns)), _AN_ID)
        if not (names := self.names):
            return
        for j in columns:
            is_bookkeeping = names_bookkeeping(names[j])
            if (is_bookkeeping or source_named(names[j]) is not None) and not self.holds_fractions(
                j
            ):
                self.reasons.setdefault(j, _BOOKKEEPING if is_bookkeeping else _AN_ID)
        rest = [j for j in columns if j not in self.reasons and names[j]]
        words = words_among_wavelengths([names[j] for j in rest])
        self.reasons |= {rest[k]: _A_WORD for k in words}

    def _match_names(self, like: Layout, free: list[int], request: Request) -> None:
        names, wanted = self.names or (), like.feature_names or ()
        # Case tells columns apart only where the training table relied on it.
        key = fold if len(set(map(fold, wanted))) == len(set(wanted)) else str
        available = defaultdict(list)
        for j in free:
            available[key(names[j])].append(j)
        missing = []
        for name in wanted:
            if available[key(name)]:
                self.features.append(available[key(name)].pop(0))
            else:
                missing.append(quoted(name))
        if missing:
            raise request.error(
                f"it lacks {count(len(missing), 'column')} of the original data, "
                f"{listing(missing)}; add or rename them"
            )
        if repeated := [name for name in wanted if available[key(name)]]:
            remedy = worded("name one with {}", "{} one").format(option("drop"))
            raise request.error(f"several columns are named {quoted(repeated[0])}; {remedy}")
        rest = sorted(set(free).difference(self.features))
        for role in ROLES:
            name = getattr(like, f"{role}_name")
            if name and (found := matches(name, [names[j] for j in rest])):
                self.roles.setdefault(role, rest[found[0]])
        rest = [j for j in rest if j not in self.roles.values()]
        if like.label_name and fold(like.label_name) not in LABEL_NAMES:
            # A column "class" that training passed over holds something else.
            rest = [j for j in rest if fold(names[j]) not in LABEL_NAMES]
        self._take_customary(rest, request)

    def _match_positions(self, like: Layout, free: list[int], request: Request) -> None:
        if len(self.features) == like.n_features and (self.names or self.index is None):
            return
        # Training data without names had nothing left out for its name.
        doubted = [j for j in self.reasons if self.names and not names_an_id(self.names[j])]
        if doubted and len(self.features) + len(doubted) == like.n_features:
            self.features = sorted([*self.features, *doubted])
            return
        if len(free) == like.n_features and not self.names:
            self.features = free
            if self.roles.get("id") in free:  # it only happened to count the rows
                del self.roles["id"]
            return
        if like.is_bags and len(self.features) == like.n_columns != self.width:
            # The training bags were bare matrices, so their columns count from the first feature.
            self.features = [j for k, j in enumerate(self.features) if k not in like.other_columns]
            return
        if self.width == like.n_columns:
            features = sorted(set(range(self.width)).difference(like.other_columns))
            label_fits = "label" in self.roles and self.roles["label"] == like.label_column
            if set(features) <= set(free if label_fits else self.features):
                self.features = features
                if self.roles.get("id") in features:
                    del self.roles["id"]
                for role in ROLES:
                    if (column := getattr(like, f"{role}_column")) in free:
                        self.roles.setdefault(role, column)
                return
        if len(self.features) != like.n_features:
            roles = listing(map(option, ["bag"] * like.is_bags + ["label", "id"]))
            full = f" in {like.n_columns} columns" if like.other_columns else ""
            raise request.error(
                f"it has {count(len(self.features), 'feature column')} but the original data had "
                f"{count(like.n_features, 'feature')}{full}; give the same columns, or name "
                f"extra ones with {roles} or {option('drop')}"
            )

    def _no_label(self, free: list[int], like: Layout | None) -> str:
        label = option("label")
        if not self.names:
            return (
                "no header says which column is the label; "
                f"give {label} its number, from 1 to {self.width}"
            )
        if like and like.label_name:
            return f"it lacks the label column {quoted(like.label_name)}; add it or give {label}"
        several = self._customary_labels(free)
        if not several and (taken := self._customary_labels(list(range(self.width)))):
            return f"another option takes {self.title(taken[0])}; name the label with {label}"
        problem = "several columns could be the label" if several else "no column is named label"
        candidates = listing(quoted(self.names[j]) for j in several or free if self.names[j])
        return f"{problem}; give {label} one of {candidates}"
