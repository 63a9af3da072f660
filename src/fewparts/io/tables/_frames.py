"""DataFrames and Parquet files. Their index comes last, so that numbers count their own columns."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fewparts.core.limits import check_unpacked
from fewparts.io._cells import cell_text
from fewparts.io._source import Source, require
from fewparts.io.tables._table import Table

_BYTES_PER_VALUE = 8


def open_frame(source: Source) -> list[Table]:
    frame, index = source.held, source.held.index
    # As filtering, shuffling and joining leave them, perhaps repeated.
    has_positions = index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"
    levels = [] if has_positions else list(map(index.get_level_values, range(index.nlevels)))
    levels = [own.rename(None) if own.name in frame.columns else own for own in levels]
    return _tables(frame, levels, source, [])


def open_parquet(source: Source) -> list[Table]:
    pa = require("pyarrow", "Parquet files need", "parquet", source.given)
    table = _read_within_limits(source)
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    # The metadata may name types of libraries that are not installed.
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True, use_threads=False)
    levels = []
    for level in stored:
        if not isinstance(level, str):
            numbers = pd.RangeIndex(
                level["start"], level["stop"], level["step"], name=level["name"]
            )
            is_default = not level["name"] and numbers.equals(frame.index)
            levels += [numbers] * (len(numbers) == len(frame) and not is_default)
        elif level in frame.columns:
            name = None if level.startswith("__index_level_") else level
            levels.append(pd.Index(frame.pop(level)).rename(name))
    return _tables(frame, levels, source, ["Parquet"])


def _tables(frame: Any, levels: list[Any], source: Source, notes: list[str]) -> list[Table]:
    source.refuse_options("a table whose format has the names", "header")
    if frame.empty:
        raise source.error("it is empty; give it rows and columns")
    frame = frame.set_axis(range(2, len(frame) + 2)).set_axis(list(map(str, frame.columns)), axis=1)
    parts, start = [], 0
    for j in np.flatnonzero(frame.dtypes == "object").tolist():
        parts += [frame.iloc[:, start:j], *_spread(frame.iloc[:, j])]
        start = j + 1
    parts.append(frame.iloc[:, start:])
    parts += (pd.Series(own.array, frame.index, name=cell_text(own.name)) for own in levels)
    frame = pd.concat(parts, axis=1)
    names, index = list(frame.columns), range(frame.shape[1] - len(levels), frame.shape[1])
    fields = {"index": index[0], "ignored": index} if levels else {}
    frame = frame.set_axis(range(len(names)), axis=1)
    return [Table(source=source, frame=frame, names=names, notes=notes, fields=fields)]


def _spread(column: Any) -> Iterator[Any]:
    """A column for each field of a struct, and for each place of a vector such as an embedding."""
    first = next(iter(column.dropna()), None)
    if isinstance(first, Mapping):
        cells = [cell if isinstance(cell, Mapping) else {} for cell in column]
        for key, own in pd.DataFrame(cells, column.index).items():
            yield from _spread(own.rename(f"{column.name}.{key}"))
    elif _length(first) and len(set(map(_length, column))) == 1:
        places = pd.DataFrame(np.array(column.tolist(), float), column.index)
        yield places.set_axis([f"{column.name}_{j + 1}" for j in places], axis=1)
    else:
        yield column.map(lambda _: "lists that differ in length") if _length(first) else column


def _length(cell: object) -> int:
    if isinstance(cell, np.ndarray):
        return len(cell) if cell.ndim == 1 and cell.dtype.kind in "biuf" else 0
    is_vector = isinstance(cell, list | tuple) and all(isinstance(x, Real | None) for x in cell)
    return len(cell) if is_vector else 0  # type: ignore[arg-type]


def _read_within_limits(source: Source) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    n_stored = source.path.stat().st_size
    with source.path.open("rb") as file:  # so that Arrow cannot take the name for an address
        about = pq.read_metadata(file)
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = (group.column(j) for group in groups for j in range(group.num_columns))
        n_bytes = sum(
            max(x.total_uncompressed_size, _BYTES_PER_VALUE * x.num_values) for x in chunks
        )
        check_unpacked(n_bytes, n_stored, source.given)
        # A text is stored once however often it occurs, so it is measured before it is repeated.
        leaves = map(about.schema.column, range(about.num_columns))
        texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
        stored = pq.ParquetFile(file, read_dictionary=texts, pre_buffer=False)
        table = stored.read(use_threads=False)
    for chunk in (chunk for column in table.columns for chunk in column.chunks):
        kind = str(chunk.type.value_type) if pa.types.is_dictionary(chunk.type) else ""
        if kind.removeprefix("large_") in ("string", "binary"):
            n_bytes += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    check_unpacked(n_bytes, n_stored, source.given)
    return table
