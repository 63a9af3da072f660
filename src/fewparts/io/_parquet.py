"""Unpack a Parquet file into the columns of a DataFrame."""

from typing import Any

import pandas as pd

from fewparts.core.limits import check_unpacked
from fewparts.io._messages import decoding, require
from fewparts.io._samples import Request

_BYTES_PER_VALUE = 8


def read_parquet(request: Request) -> tuple[list[Any], Any]:
    """The levels of a stored index, and a frame of the other columns."""
    pa = require("pyarrow", "Parquet files need", "parquet", request.given)
    with decoding(request.given, "Parquet file"):
        table = _read_within_limits(request)
        if not table.num_rows or not table.num_columns:
            raise request.error("the file is empty; export the data again")
        levels = (table.schema.pandas_metadata or {}).get("index_columns", [])
        while any(map(pa.types.is_struct, table.schema.types)):
            table = table.flatten()
        # The metadata may name types of libraries that are not installed.
        frame = table.to_pandas(
            ignore_metadata=True, integer_object_nulls=True, split_blocks=True, use_threads=False
        )
        index = []
        for level in levels:
            if not isinstance(level, str):
                numbers = pd.RangeIndex(level["start"], level["stop"], level["step"])
                index += [numbers.rename(level["name"])] * (len(numbers) == len(frame))
            elif level in frame.columns:
                name = None if level.startswith("__index_level_") else level
                index.append(pd.Index(frame.pop(level)).rename(name))
    return index, frame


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
