"""Read the table that gives the label, and perhaps the patient, of each file in a folder."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import fold
from fewparts.io._column_names import names_bookkeeping
from fewparts.io._columns import Columns, matches, names_a_key, names_a_person, names_an_id
from fewparts.io._keyed_table import split_keyed
from fewparts.io._labels import LABEL_NAMES
from fewparts.io._messages import listing, quoted
from fewparts.io._samples import Request
from fewparts.io._table_file import read_cells

_CASE_NAME = re.compile(r"(?i)case([ _.-]?(id|name|no|number))?")
_FILE_NAME = re.compile(r"(?i)(bag|slide|file|image|wsi).*")
_EXTENSION = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]{1,4}(\.gz)?$|\.parquet$")


@dataclass(frozen=True)
class LabelTable:
    columns: Columns
    texts: dict[str, np.ndarray]  # for each role, a text for each file
    has_row: np.ndarray  # for each file
    without_file: list[str]  # the names in the other rows
    notes: list[str]
    keys: dict[str, np.ndarray]  # by name, the columns that may hold groups
    dropped: set[str]  # those of the names in `drop` that are of such columns


def without_extension(name: str) -> str:
    return _EXTENSION.sub("", name)


def _folded(name: str) -> str:
    """macOS stores a file's accents apart from their letters, and a table seldom does."""
    return unicodedata.normalize("NFC", name).casefold()


class _Files:
    """Finds files by their path or name, with any extension or none."""

    def __init__(self, paths: list[str]) -> None:
        self._exact, self._folded = defaultdict(set), defaultdict(set)
        for i, path in enumerate(paths):
            for name in (path, PurePosixPath(path).name):
                for key in (name, without_extension(name)):
                    self._exact[key].add(i)
                    self._folded[_folded(key)].add(i)

    def find(self, cell: str) -> list[int]:
        parts = cell.replace("\\", "/").split("/")
        for start in range(len(parts)):
            tail = "/".join(parts[start:])
            for key in (tail, without_extension(tail)):
                if found := self._exact.get(key) or self._folded.get(_folded(key)):
                    return sorted(found)
        return []


def read_label_table(paths: list[str], request: Request) -> LabelTable | None:
    """Match the rows of the table at `request` with the files; None if it names none of them."""
    files = _Files(paths)
    text = read_cells(request, files.find)
    if not any(files.find(cell) for row in text.rows for cell in text.cells(row)):
        return None
    columns, rows = split_keyed(text, files.find, request)
    numbers, cells = list(rows), list(rows.values())
    names = columns.names or ()
    dropped = {name: matches(name, names) for name in request.drop if names_a_key(name)}
    unwanted = {j for found in dropped.values() for j in found}
    _assign(columns, cells, files, unwanted, request)

    row_of: dict[int, int] = {}
    without_file = []
    others = [j for role, j in columns.roles.items() if role != "bag"]
    for i, row in enumerate(cells):
        name = row[columns.roles["bag"]]
        found = files.find(name)
        if len(found) > 1:
            raise request.error(
                f"{quoted(name)} in row {numbers[i]} fits the files "
                f"{listing((paths[k] for k in found), 4)}; write its path, or remove a file"
            )
        if not found:
            without_file.append(quoted(name) if name else f"row {numbers[i]}")
            continue
        first = row_of.setdefault(found[0], i)
        if any(cells[first][j] != row[j] for j in others):
            raise request.error(
                f"rows {numbers[first]} and {numbers[i]} disagree on bag {quoted(name)}; "
                "keep one of them"
            )

    def of_files(j: int) -> np.ndarray:
        return np.array([cells[row_of[k]][j] if k in row_of else "" for k in range(len(paths))])

    texts = {role: of_files(j) for role, j in columns.roles.items()}
    unwanted.update(columns.roles.values())
    keys = {
        name: of_files(j)
        for j, name in enumerate(names)
        if request.seeks_groups and j not in unwanted and names_a_key(name)
    }
    roles = ", ".join(f"{role} in {columns.title(j)}" for role, j in columns.roles.items())
    labels = texts["label"].tolist() if "label" in texts else []
    origin = f" ({text.origin})" if text.origin else ""
    notes = [f"{roles} of {quoted(request.path.name)}{origin}", *text.encoding_notes(labels)]
    has_row = np.isin(range(len(paths)), list(row_of))
    found_names = {name for name, places in dropped.items() if places}
    return LabelTable(columns, texts, has_row, without_file, notes, keys, found_names)


def _assign(
    columns: Columns, cells: list[list[str]], files: _Files, unwanted: set[int], request: Request
) -> None:
    roles, names = columns.roles, columns.names or [""] * columns.width
    for role in ("bag", "label", "group"):
        if (wanted := getattr(request, role)) is not None:
            roles[role] = columns.find(wanted, role, request)
        elif (name := getattr(request.like, f"{role}_name", None)) and (j := matches(name, names)):
            roles[role] = j[0]
    if "bag" not in roles:
        roles["bag"] = _naming_column(replace(columns, names=names), cells, files, request)
    free = [j for j in range(columns.width) if j not in roles.values() and j not in unwanted]
    people = [j for j in free if names_a_person(names[j])]
    people += [j for j in free if _CASE_NAME.fullmatch(names[j])]
    if people:
        roles.setdefault("group", people[0])
    if "label" in roles:
        return
    free = [j for j in free if j not in people and (names[j] or not columns.names)]
    labels = [j for j in free if fold(names[j]) in LABEL_NAMES]
    # A stored index, or a column without values, is no label unless it is called so.
    free = [j for j in free if j not in columns.blank]
    if not labels and not request.like:
        labels = [j for j in free if not names_an_id(names[j])]
        plain = [j for j in labels if not (names_a_key(names[j]) or names_bookkeeping(names[j]))]
        # A "group" may be the class as well as another column may.
        labels = labels if "group" in map(fold, names) else plain or labels
    elif not columns.names:
        labels = free
    if len(labels) == 1:
        roles["label"] = labels[0]
    elif request.needs_labels:
        choices = listing(quoted(names[j]) if names[j] else str(j + 1) for j in labels or free)
        label = option("label", f"{request.given}:COLUMN")
        remedy = f"give {label} with one of {choices}" if free else "add one"
        raise request.error(f"no one column is named label; {remedy}")


def _naming_column(
    columns: Columns, cells: list[list[str]], files: _Files, request: Request
) -> int:
    """The column that names the most files."""
    names = columns.names or ()
    found = [[tuple(files.find(row[j])) for row in cells] for j in range(columns.width)]
    scores = [len(set(column) - {()}) for column in found]
    best = [j for j, score in enumerate(scores) if score == max(scores)]
    # Where files are numbered, a column of row numbers or patients may fit as well, or better.
    best = [j for j, n in enumerate(scores) if n and _FILE_NAME.fullmatch(names[j])] or best
    best = [j for j in best if scores[j] == max(scores[k] for k in best)]
    if any(found[j] != found[best[0]] for j in best):
        numbers = listing(str(j + 1) for j in best)
        raise request.error(
            f"columns {numbers} could all name the files; give {option('bag')} one of them"
        )
    return best[0]
