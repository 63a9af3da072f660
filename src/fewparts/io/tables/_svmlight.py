"""Read svmlight, whose rows begin with "instance:bag:label", "label qid:bag" or the label alone."""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fewparts.io._cells import as_text
from fewparts.io._rows import Rows, bare_rows, fact
from fewparts.io._source import Source
from fewparts.io.tables._decode import read_lines

_LABEL = r"(?P<label>[+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?)"
_FORMS = {
    "instance:bag:label": re.compile(rf"(?P<id>[^\s:]+):(?P<bag>[^\s:]+):{_LABEL}(?!\S)"),
    "label qid:bag": re.compile(rf"{_LABEL}\s+qid:(?P<bag>\S+)"),
    "label": re.compile(rf"{_LABEL}(?!\S|\s+qid:)"),
}
_MOST_FEATURES = 2**24


def open_svmlight(source: Source) -> Rows:
    """Each index is its column, and zeros are not written, so the true width may be greater."""
    content = (line.partition("#")[0].strip() for line in read_lines(source)[0])
    lines = {number: line for number, line in enumerate(content, 1) if line}
    if not lines:
        raise source.error("it has no rows of data; export it again with its instances")
    first = next(iter(lines.values()))
    form = next((name for name, start in _FORMS.items() if start.match(first)), "label qid:bag")
    starts, pairs = [], {}
    for number, line in lines.items():
        if not (start := _FORMS[form].match(line)):
            raise source.error(f"row {number} does not begin with '{form}'; correct or remove it")
        starts.append(start)
        pairs[number] = line[start.end() :]
    if (X := _parsed(list(pairs.values()))) is None:  # the parser does not say where it failed
        number = next(number for number, line in pairs.items() if _parsed([line]) is None)
        raise source.error(
            f"row {number} cannot be read as svmlight; write index:value pairs with finite values "
            f"and rising indices below {_MOST_FEATURES}"
        )
    texts = {role: np.array([s[role] for s in starts]) for role in _FORMS[form].groupindex}
    texts["label"] = as_text(texts["label"].astype(np.float64))  # +1 and 1 are one class
    facts, notes = list(map(fact, texts, texts.values())), [f"svmlight rows of '{form}'"]
    found = {"first_index": int(not (X.indices == 0).any())}
    rows = bare_rows(source, X, facts=facts, notes=notes, labels_instances=True, form=found)
    return replace(rows, numbers=np.array(list(lines)))


def _parsed(lines: list[str]) -> Any:
    from sklearn.datasets import load_svmlight_file

    data = "\n".join(f"0 {line}" for line in lines).encode(errors="replace")
    try:
        X = load_svmlight_file(io.BytesIO(data), zero_based=True)[0]
    except (ValueError, OverflowError):
        return None
    return None if X.shape[1] > _MOST_FEATURES or np.isinf(X.data).any() else csr_array(X)
