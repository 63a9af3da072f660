"""Turn a DataFrame or a Parquet file into rows, or two ends and a middle that is not printed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewparts.core.options import option
from fewparts.io._blocks import as_texts, fill
from fewparts.io._bulk_rows import N_FIRST_ROWS, N_LAST_ROWS, Irregular
from fewparts.io._cell_text import cell_text, csv_row
from fewparts.io._messages import quoted
from fewparts.io._parquet import read_parquet
from fewparts.io._samples import Request
from fewparts.io._text import Row, Text

_CELLS_AT_ONCE = 2**18
_NUMERIC = ("floating", "integer", "mixed-integer-float", "boolean")  # as pandas infers types


class _Column(NamedTuple):
    name: str
    values: np.ndarray
    is_numeric: bool = True


class TypedTable:
    def __init__(self, request: Request) -> None:
        if (frame := request.held) is None:
            levels, frame = read_parquet(request)
        elif frame.empty:
            raise request.error("it is empty; give it rows and columns")
        else:  # pandas saves a level without its name if a column has that too
            levels = list(map(frame.index.get_level_values, range(frame.index.nlevels)))
            levels = [own.rename(None) if own.name in frame.columns else own for own in levels]
        index = [_plain(cell_text(own.name), own) for own in levels if not _is_default(own)]
        others = [part for name, own in frame.items() for part in _spread(str(name), own, request)]
        self.columns, self.n_index, self.n_rows = index + others, len(index), len(frame)
        self.request = request

    def matrix(self) -> np.ndarray:
        """Of a table of numbers, without its index."""
        columns = self.columns[self.n_index :]
        if odd := [column.name for column in columns if not column.is_numeric]:
            raise self.request.error(f"column {quoted(odd[0])} holds no real numbers; leave it out")
        values = np.column_stack([column.values for column in columns])
        return values.astype(float) if values.dtype == object else values

    def whole(self) -> Text:
        return self._text(range(self.n_rows))

    def abridged(self) -> Text | None:
        start, stop = N_FIRST_ROWS, self.n_rows - N_LAST_ROWS
        if stop <= start:
            return None
        between = [column._replace(values=column.values[start:stop]) for column in self.columns]
        ends = self._text(range(start), range(stop, self.n_rows))
        return replace(ends, middle=_TypedBulk(between, self.request, start + 1, stop - start))

    def _text(self, *spans: range) -> Text:
        rows = [Row(1, *csv_row(column.name for column in self.columns))]
        step = max(_CELLS_AT_ONCE // len(self.columns), N_FIRST_ROWS)
        for span in spans:
            for start in span[::step]:
                part = slice(start, min(start + step, span.stop))
                values = [column.values[part].tolist() for column in self.columns]
                numbered = enumerate(zip(*values, strict=True), start + 2)
                rows += (Row(number, *csv_row(row)) for number, row in numbered)
        origin = "Parquet" if self.request.held is None else ""
        return Text(rows, ",", None, origin=origin, has_header=True, n_index=self.n_index)


@dataclass
class _TypedBulk:
    columns: list[_Column]
    request: Request
    after: int
    n_rows: int

    def contains(self, text: str) -> bool:
        others = (column.values for column in self.columns if not column.is_numeric)
        return any(text in word for cells in others for word in set(map(str, cells)))

    def read_into(
        self, X: np.ndarray, features: Sequence[int], texts: Sequence[int], width: int, decimal: str
    ) -> dict[int, np.ndarray]:
        own = [self.columns[j] for j in features]
        if not (all(each.is_numeric for each in own) and fill(X, [each.values for each in own])):
            raise Irregular
        cells = {j: list(map(cell_text, self.columns[j].values.tolist())) for j in texts}
        return {j: as_texts(column, self.request) for j, column in cells.items()}


def _is_default(level: Any) -> bool:
    is_unnamed_range = isinstance(level, pd.RangeIndex) and level.name is None
    return is_unnamed_range and level.equals(pd.RangeIndex(len(level)))


def _plain(name: str, column: Any) -> _Column:
    """NumPy's numbers where they are exact, or else Python's objects with None for a gap."""
    values = column.to_numpy()
    if values.dtype.kind in "biu" or values.dtype.kind == column.dtype.kind == "f":
        return _Column(name, values)
    values = np.where(column.isna(), None, column.astype(object))
    if (kind := pd.api.types.infer_dtype(values)) != "string":
        values = np.frompyfunc(_as_python, 1, 1)(values)
    return _Column(name, values, kind in _NUMERIC)


def _as_python(cell: Any) -> object:
    """Which prints every digit, and no type's name. Vectors of numbers are never printed."""
    if isinstance(cell, np.number | np.bool_) or getattr(cell, "dtype", None) == np.object_:
        return cell.tolist()
    return cell.to_pytimedelta() if isinstance(cell, pd.Timedelta) else cell


def _spread(name: str, series: Any, request: Request) -> list[_Column]:
    """A column for each field of a struct, and for each place of a vector such as an embedding."""
    cells = (column := _plain(name, series)).values
    first = next((cell for cell in cells if cell is not None), None)
    if isinstance(first, Mapping):
        fields = pd.DataFrame([cell if isinstance(cell, Mapping) else {} for cell in cells]).items()
        return [part for key, own in fields for part in _spread(f"{name}.{key}", own, request)]
    if not _is_vector(first):
        return [column]
    if name in request.drop:
        return [_Column(name, np.full(len(cells), np.nan))]
    lengths = {len(cell) if _is_vector(cell) else 0 for cell in cells}
    if len(lengths) > 1 or 0 in lengths:
        raise request.error(
            f"the lists in column {quoted(name)} are missing or differ in length; "
            f"give them one length, or give {option('drop', name)}"
        )
    places = pd.DataFrame(np.array(cells.tolist()))
    return [_plain(f"{name}_{j + 1}", own) for j, own in places.items()]


def _is_vector(cell: object) -> bool:
    if isinstance(cell, np.ndarray):
        return cell.ndim == 1 and cell.dtype.kind in "biuf"
    return isinstance(cell, list | tuple) and {isinstance(x, Real | None) for x in cell} == {True}
