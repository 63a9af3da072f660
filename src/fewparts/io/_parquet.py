"""Turn a Parquet file into rows, or into two ends and a middle whose numbers are copied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewparts.core.limits import check_unpacked
from fewparts.core.options import option
from fewparts.io._blocks import as_texts, fill
from fewparts.io._bulk_rows import N_FIRST_ROWS, N_LAST_ROWS, Irregular
from fewparts.io._cell_text import cell_text, csv_row
from fewparts.io._messages import decoding, quoted
from fewparts.io._samples import Request
from fewparts.io._text import Row, Text

_BYTES_PER_VALUE = 8
_CELLS_AT_ONCE = 2**18


@dataclass
class Parquet:
    names: list[str]
    columns: list[Any]  # Arrow arrays, with those of a stored index first
    n_index: int
    request: Request

    def whole(self) -> Text:
        return self._text(range(len(self.columns[0])))

    def abridged(self) -> Text | None:
        n_rows = len(self.columns[0])
        n_between = n_rows - N_FIRST_ROWS - N_LAST_ROWS
        if n_between <= 0:
            return None
        between = [column.slice(N_FIRST_ROWS, n_between) for column in self.columns]
        ends = self._text(range(N_FIRST_ROWS), range(n_rows - N_LAST_ROWS, n_rows))
        return replace(ends, middle=_TypedBulk(between, self.request, N_FIRST_ROWS + 1, n_between))

    def _text(self, *spans: range) -> Text:
        rows = [Row(1, *csv_row(self.names))]
        step = max(_CELLS_AT_ONCE // len(self.columns), N_FIRST_ROWS)
        with decoding(self.request.given, "Parquet file"):
            for span in spans:
                for start in span[::step]:
                    values = [
                        c[start : min(start + step, span.stop)].to_pylist() for c in self.columns
                    ]
                    numbered = enumerate(zip(*values, strict=True), start + 2)
                    rows += (Row(number, *csv_row(row)) for number, row in numbered)
        return Text(rows, ",", None, origin="Parquet", has_header=True, n_index=self.n_index)


def read_parquet(request: Request) -> Parquet:
    try:
        import pyarrow as pa
    except ImportError:
        problem = "Parquet files need an extra; run pip install 'fewparts[parquet]'"
        raise request.error(problem) from None
    with decoding(request.given, "Parquet file"):
        table = _read_within_limits(request)
        if not table.num_rows or not table.num_columns:
            raise request.error("the file is empty; export the data again")
        index, stored = [], []
        for level in (table.schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(level, str):
                if level in table.column_names:
                    stored.append(level)
                    name = "" if level.startswith("__index_level_") else level
                    index.append((name, table[level].combine_chunks()))
                continue
            numbers = range(level["start"], level["stop"], level["step"])
            is_default = level["name"] is None and numbers == range(table.num_rows)
            if len(numbers) == table.num_rows and not is_default:
                index.append((cell_text(level["name"]), pa.array(numbers)))
        named = index + [
            part
            for name, column in zip(table.column_names, table.columns, strict=True)
            if name not in stored
            for part in _spread(name, column.combine_chunks(), request)
        ]
    return Parquet([name for name, _ in named], [part for _, part in named], len(index), request)


def _read_within_limits(request: Request) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    n_stored = request.path.stat().st_size
    # An open file, so that Arrow cannot take the name for an address.
    with request.path.open("rb") as file:
        about = pq.read_metadata(file)
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = (group.column(j) for group in groups for j in range(group.num_columns))
        n_bytes = sum(
            max(chunk.total_uncompressed_size, _BYTES_PER_VALUE * chunk.num_values)
            for chunk in chunks
        )
        check_unpacked(n_bytes, n_stored, request.given)
        # A text is stored once however often it occurs, so it is measured before it is repeated.
        leaves = map(about.schema.column, range(about.num_columns))
        texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
        table = pq.ParquetFile(file, read_dictionary=texts, pre_buffer=False).read(
            use_threads=False
        )
    for chunk in (chunk for column in table.columns for chunk in column.chunks):
        if pa.types.is_dictionary(chunk.type) and _is_text(chunk.type.value_type):
            n_bytes += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    check_unpacked(n_bytes, n_stored, request.given)
    return table


def _is_text(kind: Any) -> bool:
    return str(kind).removeprefix("large_") in ("string", "binary")


def _is_numeric(kind: Any) -> bool:
    from pyarrow import types

    return types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind)


def _spread(name: str, column: Any, request: Request) -> list[tuple[str, Any]]:
    """A column for each field of a struct, and for each place of a vector such as an embedding."""
    import pyarrow as pa

    if pa.types.is_struct(column.type):
        fields = zip(column.type, column.flatten(), strict=True)
        return [part for f, own in fields for part in _spread(f"{name}.{f.name}", own, request)]
    if not hasattr(column, "value_lengths") or not _is_numeric(column.values.type):
        return [(name, column)]
    if name in request.drop:
        return [(name, pa.nulls(len(column)))]
    lengths = column.value_lengths().unique().to_pylist()
    if len(lengths) > 1 or not lengths[0]:
        raise request.error(
            f"the lists in column {quoted(name)} are missing or differ in length; "
            f"give them one length, or give {option('drop', name)}"
        )
    places = column.flatten().to_numpy(zero_copy_only=False).reshape(len(column), -1).T
    return [(f"{name}_{j}", pa.array(values)) for j, values in enumerate(places, 1)]


@dataclass
class _TypedBulk:
    columns: list[Any]
    request: Request
    after: int
    n_rows: int

    def contains(self, text: str) -> bool:
        words = (column.unique() for column in self.columns if not _is_numeric(column.type))
        with decoding(self.request.given, "Parquet file"):
            return any(text in cell_text(word) for each in words for word in each.to_pylist())

    def read_into(
        self, X: np.ndarray, features: Sequence[int], texts: Sequence[int], width: int, decimal: str
    ) -> dict[int, np.ndarray]:
        if not all(_is_numeric(self.columns[j].type) for j in features):
            raise Irregular
        with decoding(self.request.given, "Parquet file"):
            is_finite = fill(X, [self.columns[j].to_numpy(zero_copy_only=False) for j in features])
            cells = {j: list(map(cell_text, self.columns[j].to_pylist())) for j in texts}
        if not is_finite:
            raise Irregular
        return {j: as_texts(column, self.request) for j, column in cells.items()}
