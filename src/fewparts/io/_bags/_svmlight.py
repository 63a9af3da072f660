"""Read svmlight, whose rows begin with "instance:bag:label", "label qid:bag" or the label alone."""

import io
import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fewparts.core.text import count
from fewparts.io._columns import Columns
from fewparts.io._labels import as_text
from fewparts.io._rows import Rows
from fewparts.io._samples import Request

_LABEL = r"(?P<label>[+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?)"
_FORMS = {
    "instance:bag:label": re.compile(rf"(?P<id>[^\s:]+):(?P<bag>[^\s:]+):{_LABEL}(?!\S)"),
    "label qid:bag": re.compile(rf"{_LABEL}\s+qid:(?P<bag>\S+)"),
    "label": re.compile(rf"{_LABEL}(?!\S|\s+qid:)"),
}
_TYPICAL_ROW = re.compile(r"[^\s,;]+(\s+qid:\S+)?(\s+\d+:[^\s:,;]+)+\s*(#.*)?")
_SUFFIXES = (".svm", ".svmlight", ".libsvm")
_MOST_FEATURES = 2**24


def is_svmlight(lines: list[str], request: Request) -> bool:
    if request.given.lower().removesuffix(".gz").endswith(_SUFFIXES):
        return True
    content = (line.strip() for line in lines if line.partition("#")[0].strip())
    filled = [line for line in islice(content, 20) if len(line.split(maxsplit=1)) > 1]
    return bool(filled) and all(map(_TYPICAL_ROW.fullmatch, filled))


def parse_svmlight(lines: list[str], request: Request) -> Rows:
    request.refuse_options("svmlight, which has its own place for that", "bag", "label", "id")
    request.refuse_options("svmlight", "group")
    content = (line.partition("#")[0].strip() for line in lines)
    rows = {number: line for number, line in enumerate(content, 1) if line}
    if not rows:
        raise request.error("it has no rows of data; export it again with its instances")
    first = next(iter(rows.values()))
    form = next((name for name, start in _FORMS.items() if start.match(first)), "label qid:bag")
    if form == "label" and request.wants == "bags":
        raise request.error("its rows name no bags; write qid:BAG after each label")
    starts, pairs = [], {}
    for number, line in rows.items():
        if not (start := _FORMS[form].match(line)):
            raise request.error(f"row {number} does not begin with '{form}'; correct or remove it")
        starts.append(start)
        pairs[number] = line[start.end() :]
    texts = {role: np.array([s[role] for s in starts]) for role in _FORMS[form].groupindex}
    texts["label"] = as_text(texts["label"].astype(np.float64))  # +1 and 1 are one class

    X, first_index, notes = _as_trained(_read_pairs(pairs, request), request)
    columns = Columns(X.shape[1])
    columns.assign(replace(request, needs_labels=False))
    return Rows(
        X[:, columns.features] if columns.others() else X,
        texts,
        columns,
        replace(columns.layout(), first_index=first_index),
        list(rows),
        [f"svmlight rows of '{form}', features from {first_index}", *notes, *columns.notes()],
        labels_instances=True,
    )


def _read_pairs(pairs: dict[int, str], request: Request) -> Any:
    """The index:value pairs of each row, with each index as its column."""
    if (X := _parsed(list(pairs.values()))) is not None:
        return X
    # The parser does not say where it failed.
    number = next(number for number, line in pairs.items() if _parsed([line]) is None)
    raise request.error(
        f"row {number} cannot be read as svmlight; write index:value pairs with finite values "
        f"and rising indices below {_MOST_FEATURES}"
    )


def _parsed(lines: list[str]) -> Any:
    from sklearn.datasets import load_svmlight_file

    data = "\n".join(f"0 {line}" for line in lines).encode(errors="replace")
    try:
        X = load_svmlight_file(io.BytesIO(data), zero_based=True)[0]
    except (ValueError, OverflowError):
        return None
    return None if X.shape[1] > _MOST_FEATURES or np.isinf(X.data).any() else csr_array(X)


def _as_trained(X: Any, request: Request) -> tuple[Any, int, list[str]]:
    """The columns, their first index and notes. Zeros are not written, so the width may vary."""
    like = request.like
    uses_zero = bool((X.indices == 0).any())
    if like is None or like.first_index is None:
        first_index = 0 if uses_zero else 1
        width = max(X.shape[1] - first_index, like.n_features if like else 0)
    elif uses_zero and like.first_index == 1:
        raise request.error("its features count from 0, the original data's from 1; renumber them")
    else:
        first_index, width = like.first_index, like.n_columns
    n_beyond = len(np.unique(X.indices[X.indices >= first_index + width]))
    X.resize((X.shape[0], first_index + width))
    notes = [f"ignored {count(n_beyond, 'feature')} beyond the original data's"] if n_beyond else []
    return X[:, first_index:], first_index, notes
