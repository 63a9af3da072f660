"""Give the columns their roles: by the options, then the training layout, then their names."""

import math

from fewparts.core.options import option
from fewparts.core.text import fold, listing, quoted
from fewparts.io._cells import as_float, is_number, is_word
from fewparts.io._rows import Rows
from fewparts.io._source import Request
from fewparts.io.schema._axes import words_among_wavelengths
from fewparts.io.schema._choosing import selected
from fewparts.io.schema._columns import ROLES, Columns
from fewparts.io.schema._matching import match_by_name, match_by_place
from fewparts.io.schema._names import LABEL_NAMES, Means, find_coordinates, lies_on_slide
from fewparts.io.schema._variables import stem_of

A_WORD = "a word among wavelengths"
_LEAST_WIDTH = 12
_AN_ID, _BOOKKEEPING = "an id or a group", "bookkeeping"


def assign(rows: Rows, request: Request) -> Columns:
    columns, like, everything = Columns.of(rows, request), request.like, range(len(rows.all_names))
    chosen, roles = _follow_options(columns), columns.roles
    free = [j for j in everything if j not in columns.unwanted and j not in roles.values()]
    own = [j for j in free if j < rows.width and (j in chosen or not chosen)]
    is_matched = like is not None and match_by_name(columns, own, like)
    free = sorted(set(free).difference(columns.features))
    for role in ROLES if like else ():
        name = getattr(like, f"{role}_name")
        if found := [j for j in (rows.matches(name) if name else ()) if j in free]:
            roles.setdefault(role, found[0])
    if like and not rows.names and rows.width == like.n_columns:
        columns.kept.update(set(like.kept_columns).intersection(own))
    free = sorted(set(free).difference(_find_coordinates(columns)))
    ids = _follow_custom(columns, set(free).difference(roles.values()))
    if not is_matched:
        columns.features = _find_features(columns, own, ids)
    if like and rows.width and not is_matched:
        match_by_place(columns, own, like)
    _check(columns, set(free))
    taken = {*columns.unwanted, *columns.features, *(j for x, j in roles.items() if x != "id")}
    keys = [*(j for role, j in roles.items() if role == "id"), *columns.named(Means.KEY)]
    columns.keys = [j for j in dict.fromkeys(keys) if request.seeks_groups and j not in taken]
    return columns


def _find_coordinates(columns: Columns) -> list[int]:
    """They are no features, but for a plain x and y beside few others, as in a cloud of points."""
    rows, roles, request = columns.rows, columns.roles, columns.request
    is_one = request.wants == "one bag" or bool(request.like and request.like.is_bags)
    has_bags = is_one or "bag" in {*roles, *rows.declared} or columns.named(Means.BAG)
    pairs = find_coordinates(rows.names or ()) if has_bags and request.wants != "samples" else []
    labels = columns.named(Means.LABEL)
    taken = {*roles.values(), *(() if is_one or "label" in roles or labels[1:] else labels)}
    found = [j for pair in pairs if taken.isdisjoint(pair) for j in pair]
    columns.coordinates, spoken_for = (
        found[:2],
        {*columns.kept, *columns.unwanted, *columns.features},
    )
    for j in set(found) - spoken_for:
        if rows.width >= _LEAST_WIDTH or lies_on_slide(rows.all_names[j]):
            columns.reasons[j] = "coordinates"
    return found


def candidate_ids(columns: Columns, *, of_bags: bool) -> list[int]:
    """With the likeliest first."""
    rows, named = columns.rows, columns.named(Means.ID)
    found = [j for role, j in rows.declared.items() if role == "id"]
    found += columns.named(Means.INSTANCE) if of_bags else []
    found += [j for j in named if not columns.means(j, Means.PATIENT | Means.BAG)]
    found += [] if of_bags else named
    found += [j for j in (rows.index, *columns.named(Means.INDEX)) if j is not None]
    if rows.names and 0 in rows.texts and not found and len(rows) > 3:  # a first column of names
        cells = rows.texts[0][:999].tolist()
        found += [0] if len(set(filter(is_word, cells))) > 0.9 * len(cells) else []
    return list(dict.fromkeys(found))


def _follow_options(columns: Columns) -> set[int]:
    """Return the columns that are chosen as the only features."""
    rows, request, roles = columns.rows, columns.request, columns.roles

    def of_option(name: str) -> set[int]:
        asked = (x for x in getattr(request, name) if x not in rows.settled)
        found = ((x, [] if rows.matches(x) or x.isdecimal() else selected(x, rows)) for x in asked)
        return {j for wanted, own in found for j in own or [rows.find(wanted, name)]}

    roles |= {x: rows.find(wanted, x) for x in ROLES if (wanted := getattr(request, x))}
    # Calling the bag column the id must not turn bags into rows that are split apart.
    for role in ("id", "group") if request.wants == "bags" or "bag" in rows.declared else ("id",):
        if columns.means(roles.get(role), Means.BAG):
            roles.setdefault("bag" if request.allows_bags else "group", roles[role])
    aside = [name for name in request.aside if rows.matches(name) or name.isdecimal()]
    columns.aside = {name: rows.find(name, "aside") for name in aside}
    columns.kept, columns.unwanted = of_option("keep"), of_option("drop")
    return of_option("columns")


def _follow_custom(columns: Columns, free: set[int]) -> list[int]:
    """Fill the open roles. Return the columns that are named as ids or groups are."""
    rows, request, roles = columns.rows, columns.request, columns.roles
    labels, free = _labels(columns, free), free - columns.kept
    bags = [j for j in (rows.declared.get("bag"), *columns.named(Means.BAG)) if j in free]
    if bags and request.wants != "samples":
        roles.setdefault("bag", bags[0])
    of_bags = "bag" in roles or request.wants in ("bags", "one bag")
    if len(labels) == 1:
        roles.setdefault("label", labels[0])
    people = [j for j in columns.named(Means.PATIENT) if j in free and (of_bags or j < rows.width)]
    groups = [j for role, j in rows.declared.items() if role == "group"]
    if groups := groups or (people if of_bags else sorted({*bags, *people})):
        roles.setdefault("group", groups[0])
    ids = [j for j in candidate_ids(columns, of_bags=of_bags) if j in free and rows.unit != "bag"]
    if not of_bags and columns.means(roles.get("group"), Means.ID):
        ids.append(roles["group"])  # it still names the samples in predictions
    if ids and ids[0] != roles.get("label"):
        roles.setdefault("id", ids[0])
    return [*ids, *people, *bags]


def _labels(columns: Columns, free: set[int]) -> list[int]:
    """A sheet's column with a customary name, or the data's, or else the sheet's only one."""
    rows, request, like = columns.rows, columns.request, columns.request.like
    declared = [j for role, j in rows.declared.items() if role == "label" and j in free]
    if like and like.label_name and stem_of(like.label_name) not in LABEL_NAMES:
        return declared  # a column "class" that training passed over holds something else
    named = [j for j in columns.named(Means.LABEL) if j in free]
    if request.wants == "one bag":  # its label is elsewhere, so y is a coordinate
        named = [j for j in named if fold(rows.all_names[j]) != "y"]
    joined = [j for j in sorted(free) if (fact := rows.fact(j)) and fact.is_joined and fact.stem]
    used = {*columns.aside.values(), *(rows.find(x, "where") for x, _, _ in request.conditions)}
    spare = [j for j in joined if not (columns.means(j, Means.ID | Means.INDEX) or j in used)]
    spare = [j for j in spare if not columns.means(j, Means.PERSON)]
    # A "group" may be the class as well as another column may.
    plain = [j for j in spare if not columns.means(j, Means.SPECIMEN | Means.BOOKKEEPING)]
    plain = plain or spare
    if len(plain) == 1:  # Y and gnd are also an element and a gene
        named = [j for j in named if j in joined or fold(rows.all_names[j]) not in ("y", "gnd")]
    if rows.unit == "file" and not like:  # the folders may as well be patients
        declared += plain if declared else []
    return [j for j in named if j in joined] or declared or named or plain


def _find_features(columns: Columns, own: list[int], ids: list[int]) -> list[int]:
    """Those of the data's `own` columns that have no role, and no name against them."""
    rows, names, reasons = columns.rows, columns.rows.all_names, columns.reasons
    taken = {*columns.roles.values(), *columns.aside.values(), *set(rows.ignored) - columns.kept}
    taken.update(rows.find(name, "where") for name, _, _ in columns.request.conditions)
    joined = {fold(x.name): j for j, x in enumerate(rows.facts, rows.width) if x.is_joined}
    for j, cells in rows.texts.items():  # what a sheet says again is not taken from the data
        if (twin := joined.get(fold(names[j]))) and (twin in taken or is_word(str(cells[0]))):
            taken.add(j)
    doubted = set(own) - taken - columns.kept
    reasons |= dict.fromkeys(sorted(doubted.intersection(ids)), _AN_ID)
    for j in columns.named(Means.BOOKKEEPING | Means.SOURCE):
        if j in doubted and not _holds_fractions(rows, j):
            reasons.setdefault(j, _BOOKKEEPING if columns.means(j, Means.BOOKKEEPING) else _AN_ID)
    rest = [j for j in sorted(doubted) if j not in reasons and names[j]]
    if rows.axis:
        reasons |= {j: A_WORD for j in rest if math.isnan(rows.axis[j])}
    else:
        reasons |= {rest[k]: A_WORD for k in words_among_wavelengths([names[j] for j in rest])}
    return [j for j in own if j not in taken and j not in reasons]


def _holds_fractions(rows: Rows, column: int) -> bool:
    """By its first rows. Such a column is a measurement, though it be called Fold or PID."""
    cells = list(filter(None, rows.head(60).text(column).tolist()))
    return 2 * sum(is_number(cell) and as_float(cell) % 1 > 0 for cell in cells) > len(cells)


def _check(columns: Columns, free: set[int]) -> None:
    rows, request, keep, drop = columns.rows, columns.request, option("keep"), option("drop")
    if "bag" in rows.declared and "bag" not in columns.roles and request.allows_bags:
        heading = rows.heading(rows.declared["bag"])
        raise request.error(f"{heading} names the bags; give {drop} or {option('label')} another")
    if request.needs_labels and "label" not in columns.roles:
        several = _labels(columns, free)
        problem = _no_label(columns, several or sorted(free, key=lambda j: j < rows.width), several)
        raise request.error(problem, lacks_labels=not (several or request.samples))
    if idle := sorted(columns.kept.difference(columns.features)):
        whose = " of the original data" if request.like else ""
        raise request.error(f"{rows.heading(idle[0])} is no feature{whose}; leave out its {keep}")
    if rows.width and not columns.features:
        remedy = f"name them with {keep}" if columns.reasons else f"check {option('delimiter')}"
        raise request.error(f"no column is left for the features; {remedy}, and check {drop}")


def _no_label(columns: Columns, choices: list[int], several: list[int]) -> str:
    rows, like, label = columns.rows, columns.request.like, option("label")
    names = [
        rows.all_names[j]
        for j in choices
        if j >= rows.width or j in rows.texts or not rows.are_features
    ]
    offer, sheet = listing(map(quoted, filter(None, names))), f"give {option('samples')} a table"
    has_sheet = any(fact.is_joined for fact in rows.facts)
    kind = "variable" if rows.title and not has_sheet else "column"
    if rows.unit in ("bag", "file") and not (rows.title or has_sheet):
        if "a variable for each bag" in rows.notes:
            return f"its bags have no labels; {sheet} of the variables' names and labels"
        return (
            f"it has no labels.csv; {sheet} of the files' names and labels, or put the files of "
            "each class in a folder of their own"
        )
    if rows.title and not offer:
        column = "a column's number or " if rows.width and "image_shape" not in rows.form else ""
        return f"{rows.title} has no labels; give {label} {column}a .npy or text file of labels"
    if not (offer or rows.names):
        return f"no header says which column is the label; give {label} its number, or {sheet}"
    if like and like.label_name:
        return f"it lacks the label column {quoted(like.label_name)}; add it, or give {label}"
    if several:
        return f"several {kind}s could be the label; give {label} one of {offer}"
    if taken := columns.named(Means.LABEL):
        return f"another option takes {rows.heading(taken[0])}; name the label with {label}"
    remedy = f"give {label} one of {offer}, or " if offer else ""
    return f"no {kind} is named label; {remedy}{sheet} of labels"
