"""Parse a block of delimited rows with pandas, in the ways that cost it the least."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewparts.core.options import option
from fewparts.io._header import MISSING
from fewparts.io._messages import quoted, worded
from fewparts.io._samples import Request

_MISSING_SPELLINGS = [*MISSING, *map(str.upper, MISSING), "NaN", "None", "Null"]
_SHORT_TEXT = 40  # bytes
_LONGEST_TEXT = 2000  # characters
_WIDE = 500
_CACHED_CELLS = 2**16
# Older versions lose the last digit unless they are told not to.
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACTLY = {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}


class CsvBlock(NamedTuple):
    data: bytes  # whole rows in UTF-8
    separator: str
    request: Request

    def read_into(
        self, X: np.ndarray, features: Sequence[int], texts: Sequence[int], width: int, decimal: str
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Fill `X`; return the columns `texts`, and for each row whether it may be too short.

        Raises ValueError if a feature is not a plain number, or a row is longer than the first.
        """
        if width >= _WIDE and (edges := self._read_wide(X, features, width, decimal)):
            n_before = features[0]
            return edges.texts(
                [j if j < n_before else j - len(features) + 1 for j in texts]
            ), np.zeros(len(X), bool)
        # As bytes, texts need no object each, and NA stays NA. But any dtype costs pandas more for
        # each of the columns, so that a wide table is cheaper to go through twice.
        as_bytes = dict.fromkeys(texts, f"S{_SHORT_TEXT}") if width < _WIDE else {}
        table = self._table(dtype=as_bytes or None, na_values=_MISSING_SPELLINGS, decimal=decimal)
        if table.shape != (len(X), width):
            raise ValueError("the rows are not as many or as wide as expected")
        columns = [np.asarray(column.array) for _, column in table.items()]
        if any(columns[j].dtype.kind not in "fiub" for j in features):
            raise ValueError("a feature holds text")
        if not fill(X, [columns[j] for j in features]):
            raise ValueError("a feature is infinite")
        short = {j: _from_bytes(columns[j]) for j in as_bytes}
        found = {j: cells for j, cells in short.items() if cells is not None}
        if others := [j for j in texts if j not in found]:
            found |= zip(others, self.texts(others), strict=True)
        is_open = found[width - 1] == "" if width - 1 in found else pd.isna(columns[-1])
        return [found[j] for j in texts], is_open

    def _read_wide(
        self, X: np.ndarray, features: Sequence[int], width: int, decimal: str
    ) -> "CsvBlock | None":
        """Read neighbouring features as one long column, since pandas pays for each column.

        Returns the other cells, with one in the features' place; None if this does not apply.
        """
        mark, rows = self.separator.encode(), self.data.splitlines()
        before, after = features[0], width - 1 - features[-1]
        if len(mark) > 1 or list(features) != list(range(before, width - after)):
            return None
        if len(rows) != len(X) or any(row.count(mark) != width - 1 for row in rows):
            return None
        edges, step = [], max(4 * _CACHED_CELLS // len(features), 1)
        for start in range(0, len(rows), step):
            values = []
            for row in rows[start : start + step]:
                *first, rest = row.split(mark, before)
                own, *last = rest.rsplit(mark, after)
                edges.append(mark.join([*first, b"0", *last]))
                values.append(own)
            # After a number, so that pandas sees a column even if an empty cell comes first.
            data = b"\n".join([b"0", *values, b""]).replace(mark, b"\n")
            if b'"' in data:
                return None
            table = self._replace(data=data)._table(na_values=_MISSING_SPELLINGS, decimal=decimal)
            column = table[0].to_numpy()[1:]
            if column.dtype.kind not in "fiu" or np.isinf(column).any():
                return None
            X[start : start + step] = column.reshape(len(values), -1)
        return self._replace(data=b"\n".join(edges))

    def cells(self, positions: Sequence[int]) -> np.ndarray:
        return self._table(usecols=positions, dtype=object, na_filter=False)[positions].to_numpy()

    def texts(self, positions: Sequence[int]) -> list[np.ndarray]:
        columns = self.cells(positions).T if positions else ()
        return [as_texts(column, self.request) for column in columns]

    def _table(self, **options: Any) -> Any:
        return pd.read_csv(
            io.BytesIO(self.data),
            engine="c",
            sep=self.separator,
            header=None,
            skipinitialspace=self._has_padding(),
            skip_blank_lines=False,
            keep_default_na=False,
            low_memory=False,
            **_EXACTLY,
            **options,
        )

    def _has_padding(self) -> bool:
        """Whether a cell begins with a space; skipping those slows pandas by a quarter."""
        if b" " not in self.data:
            return False
        codes = np.frombuffer(self.data, np.uint8)
        before = codes[np.flatnonzero(codes == ord(" ")) - 1].tobytes()
        return codes[0] == ord(" ") or b"\n" in before or self.separator.encode() in before


def fill(X: np.ndarray, columns: list[np.ndarray]) -> bool:
    """Copy columns into rows, in parts that stay in the cache; False if a value is infinite."""
    is_finite = True
    step = max(_CACHED_CELLS // len(columns), 2048)
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        part = np.array([column[rows] for column in columns], dtype=np.float64)
        X[rows] = part.T
        is_finite = is_finite and not np.isinf(part).any()
    return is_finite


def _from_bytes(cells: np.ndarray) -> np.ndarray | None:
    """The texts, or None if one may have been cut short."""
    cells = np.ascontiguousarray(cells, dtype=f"S{_SHORT_TEXT}")
    words = cells.view(np.uint64).reshape(len(cells), -1).T
    overlaid = b"".join(np.bitwise_or.reduce(word).tobytes() for word in words)
    longest = max(len(overlaid.rstrip(b"\0")), 1)
    if longest == _SHORT_TEXT:
        return None
    if not overlaid.isascii():
        return np.array([cell.decode().strip() for cell in cells.tolist()])
    letters = cells.view(np.uint8).reshape(len(cells), -1)[:, :longest].copy()
    texts = letters.astype(np.uint32).view(f"U{longest}").ravel()
    has_spaces = ((letters > 0) & (letters <= ord(" "))).any()
    return np.strings.strip(texts) if has_spaces else texts


def as_texts(cells: Sequence[str] | np.ndarray, request: Request) -> np.ndarray:
    """An array of texts without padding, in which each takes the room of the longest."""
    longest = max(map(len, cells), default=0)
    if longest > _LONGEST_TEXT:
        raise request.error(
            f"{quoted(max(cells, key=len))} is too long for a label or an id, at {longest} "
            "characters; look for a stray quotation mark, or "
            + worded("name its column with {}", "{} its column").format(option("drop"))
        )
    return np.strings.strip(np.array(cells, dtype=f"U{max(longest, 1)}"))
