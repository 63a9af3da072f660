"""Which rows make up each bag, be they instances or files."""

from itertools import pairwise
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import quoted
from fewparts.io._rows import Rows
from fewparts.io._source import Request
from fewparts.io.schema._columns import Columns
from fewparts.io.schema._labels import as_names, composed


class Members:
    def __init__(self, rows: Rows, texts: np.ndarray, request: Request) -> None:
        self.rows, self.texts, self.names = rows, texts, as_names(texts, "bag", request)
        _, first, codes = np.unique(self.names, return_index=True, return_inverse=True)
        self.first = np.sort(first)  # each bag's first row
        self.bag = np.searchsorted(self.first, first)[codes]  # each row's bag

    def split(self, values: Any) -> list[Any]:
        """Each bag's part of the values, as views of one array."""
        if (np.diff(self.bag) < 0).any():
            values = values[np.argsort(self.bag, kind="stable")]
        return [values[a:b] for a, b in pairwise([0, *np.cumsum(np.bincount(self.bag))])]

    def disagreement(self, values: np.ndarray, role: str) -> str | None:
        """Where two rows of a bag first differ, in words."""
        if not (odd := np.flatnonzero(values != values[self.first][self.bag])).size:
            return None
        pair = [self.first[self.bag[odd[0]]], odd[0]]
        one, other = (f"{quoted(str(values[i]))} in {self.rows.place(i)}" for i in pair)
        spellings = dict.fromkeys(composed(self.texts[pair]).tolist())
        hint = f" (one bag without {option('exact_names', True)})" * (len(spellings) > 1)
        return f"bag {' or '.join(map(quoted, spellings))}{hint} has the {role} {one} but {other}"

    def group(self, values: np.ndarray, is_needed: bool) -> np.ndarray | None:
        if (problem := self.disagreement(values, "group")) and is_needed:
            raise self.rows.source.error(
                f"{problem}; give each bag one group, and a name of its own"
            )
        return None if problem else values[self.first]

    def agreed(self, values: np.ndarray, role: str) -> np.ndarray:
        """Each bag's value, which all its rows must share."""
        if problem := self.disagreement(values, role):
            raise self.rows.source.error(f"{problem}; give each bag one")
        return values[self.first]

    def aside(self, columns: Columns) -> dict[str, np.ndarray]:
        return {x: self.agreed(self.rows.text(j), x) for x, j in columns.aside.items()}
