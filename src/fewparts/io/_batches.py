"""Read a long table or array a batch at a time. Each batch is parsed as a small file would be."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.threads import split
from fewparts.io._amounts import holds_amounts, task_notes, to_targets
from fewparts.io._arrays import find_companions, parse_arrays
from fewparts.io._column_names import GroupKind, source_named
from fewparts.io._columns import ROLES
from fewparts.io._datasets import Dataset
from fewparts.io._dispatch import read
from fewparts.io._formats import find_format, list_variables
from fewparts.io._genotypes._read import holds_genotypes
from fewparts.io._labels import as_text, factorize, to_groups, with_classes
from fewparts.io._messages import counted, decoding, described, spelling_notes
from fewparts.io._on_disk import npy_on_disk
from fewparts.io._rows import Rows, count_missing
from fewparts.io._samples import Bags, Request, Samples
from fewparts.io._spelling import name_keys
from fewparts.io._variables import Variable, choose_data, find_keys

BATCH_BYTES = 2**22
_THINNING = 61  # a prime, so that classes which take turns are all met


class _Survey:
    """What a first pass learns of a file, since one text or one gap in it can change every row."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.seen = defaultdict[str, Counter[str]](Counter)
        self.keys = defaultdict[str, list[np.ndarray]](list)
        self.thinned: list[Rows] = []
        self.has_leaks = False
        self.targets: Callable[..., Any] = to_targets

    def see(self, rows: Rows) -> None:
        self.targets = rows.targets
        for role in rows.texts.keys() - {"id"}:
            spellings, codes = factorize(rows.texts[role])
            self.seen[role].update(dict(zip(spellings.tolist(), np.bincount(codes), strict=True)))
        if self.request.group:  # a gap is then a mistake, which has a place
            to_groups(rows.texts.get("group"), self.request, rows.place)
        if self.request.like:
            return
        for name, cells in rows.keys.items():
            self.keys[name].append(
                np.array(list(map(hash, filter(None, name_keys(cells.tolist())))))
            )
        if not self.thinned:
            self.has_leaks = self._leaks(rows, rows.texts.get("label"))
        texts = {role: cells[::_THINNING].copy() for role, cells in rows.texts.items()}
        self.thinned.append(
            Rows(rows.X[::_THINNING].copy(), texts, rows.columns, rows.layout, (), [])
        )

    def doubts_roles(self) -> bool:
        """Whether a column may prove to be no feature, or the groups, once all rows are known."""
        if not self.thinned:
            return False
        X = np.concatenate([rows.X for rows in self.thinned])
        labels = [rows.texts["label"] for rows in self.thinned if "label" in rows.texts]
        y = np.concatenate(labels) if labels else None
        keys = map(np.concatenate, self.keys.values())
        return (
            self.has_leaks
            or GroupKind.PERSON in map(source_named, self.keys)
            or self._leaks(replace(self.thinned[0], X=X), y)
            or any(len(np.unique(hashes)) < len(hashes) for hashes in keys)
            or self.seen.get("group", {}) == self.seen.get("label")
        )

    def _leaks(self, rows: Rows, y: np.ndarray | None) -> bool:
        if y is not None and holds_amounts(y, rows.layout.label_name, self.request):
            y = rows.targets(y, replace(self.request, task=None), str)
        return bool(rows.leaks(y, self.request))

    def convert(self, role: str, convert: Callable[..., Any]) -> "_Names":
        seen = self.seen[role]
        spellings = np.array(sorted(seen), str)
        counts = np.array([seen[text] for text in spellings.tolist()])
        return _Names(
            role, spellings, convert(spellings, self.request, str, counts) if seen else None
        )


class _Names(NamedTuple):
    role: str
    spellings: np.ndarray
    values: np.ndarray | None

    def of(self, rows: Rows) -> np.ndarray | None:
        if self.values is None:
            return None
        return self.values[np.searchsorted(self.spellings, rows.texts[self.role])]


def batches(request: Request) -> Iterator[Samples | Bags]:
    """Each batch's summary covers the earlier ones too."""
    parts, survey = None, _Survey(request)
    is_plain = request.wants == "samples" and request.sheet is None and request.held is None
    if is_plain and not holds_genotypes(request.given):
        kind = find_format(request)
        if request.path.is_file() and request.path.stat().st_size > BATCH_BYTES:
            if kind == "text":
                from fewparts.io._table_batches import table_batches

                parts = table_batches(request, BATCH_BYTES, survey.see)
            else:
                parts = _of_array(kind, request, survey.see)
    # Amounts on request may be refused, and only the whole file can tell in which row.
    if parts is None or survey.doubts_roles() or (request.task == "amounts" and not request.like):
        yield read(request)
        return
    labels = survey.convert("label", survey.targets)
    groups = survey.convert("group" if "group" in survey.seen else "bag", to_groups)
    notes = [n for each in (labels, groups) for n in spelling_notes(each.spellings, each.values)]
    notes += task_notes(labels.values, request)
    n_samples, n_missing = 0, 0
    for rows in parts:
        y, numbers = labels.of(rows), np.arange(len(rows.X)) + n_samples + 1
        n_samples, n_missing = n_samples + len(rows.X), n_missing + count_missing(rows.X)
        counts = counted((n_samples, rows.X.shape[1]), labels.values)
        yield Samples(
            X=rows.X,
            y=y,
            ids=rows.texts["id"] if "id" in rows.texts else as_text(numbers),
            groups=groups.of(rows),
            layout=with_classes(rows.layout, labels.values, request),
            aside=rows.aside,
            **described(request, counts, rows.notes + notes, n_missing),
        )


def _of_array(kind: str, request: Request, see: Callable[[Rows], None]) -> Iterator[Rows] | None:
    """Only where the samples plainly lie along the first axis, and no other file describes them."""
    like = request.like
    if kind not in (".npy", "HDF5") or any(getattr(request, role) for role in ROLES):
        return None
    if request.aside or not all(map(str.isdecimal, request.drop)):
        # these may be variables, which are not cut with the samples
        return None
    variables = list_variables(kind, request) or []
    data = choose_data(variables, request)
    width = math.prod(data.shape[1:])
    if len(data.shape) < 2 or (like and width not in (like.n_features, like.n_columns)):
        return None
    n_samples, longest = data.shape[0], max(data.shape[1:])
    if n_samples <= longest and (like is None or like.samples_in_columns):
        return None
    keys = [v for v in find_keys(data, variables, request) if math.prod(v.shape) == n_samples]
    companions = dict.fromkeys([*find_companions(data, variables, request).values(), *keys])
    if (
        not data.is_numeric
        or "sparse" in data.dtype
        or any(math.prod(v.shape) != n_samples for v in companions)
    ):
        return None
    # Batches are at least half of this, and a square one could be taken the other way round.
    step = max(BATCH_BYTES // (8 * width), 2 * longest + 2 if longest <= 4096 else 64)
    with decoding(request.given, "file of arrays"):
        stored = data.on_disk() if isinstance(data, Dataset) else npy_on_disk(request.path)
    named = replace(request, variable=data.name if kind == "HDF5" else request.variable)
    beside = [replace(v, load=cache(v.load)) for v in companions]
    axes = [v for v in variables if v.names_axis]

    def cut(variable: Variable, rows: slice) -> Variable:
        return replace(
            variable, shape=(rows.stop - rows.start,), load=lambda: np.ravel(variable.load())[rows]
        )

    def parsed() -> Iterator[Rows]:
        for rows in split(n_samples, step, 1):
            load: Any = partial(stored.__getitem__, (rows,))
            own = replace(data, shape=(rows.stop - rows.start, *data.shape[1:]), load=load)
            batch = [own, *(cut(v, rows) for v in beside), *axes]
            try:
                yield parse_arrays(batch, named, is_matlab=False, whole=data)
            except InputError as error:
                start = f" Samples count from the one after {rows.start:,}." * bool(rows.start)
                raise InputError(f"{error}{start}") from error

    for found in parsed():
        see(found)
        if not found.keys and not found.texts.keys() - {"id"}:
            break
    return parsed()
