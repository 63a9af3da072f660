"""An array's metadata in few bytes: JSON, and after it each of its arrays bit for bit."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fewparts.core.limits import most_unpacked
from fewparts.multiway.compression._format.exact import read_exact, write_exact
from fewparts.multiway.compression._format.header import DTYPES
from fewparts.multiway.compression._format.stream import Reader, Writer, require

_ARRAY = ""  # the key of what stands for an array, which no format allows as a name


def pack_metadata(metadata: Mapping[str, Any]) -> bytes:
    arrays: list[np.ndarray] = []

    def put_aside(value: Any) -> Any:
        if not isinstance(value, np.ndarray | np.generic):
            raise TypeError(f"{type(value).__name__} is no plain value")
        arrays.append(np.ascontiguousarray(value))
        return {_ARRAY: [DTYPES.index(value.dtype), *value.shape]}

    text, writer = json.dumps(metadata, separators=",:", default=put_aside).encode(), Writer()  # type: ignore[arg-type]
    writer.numbers("I", len(text))
    writer.put(text)
    for array in arrays:
        write_exact(writer, array)
    return writer.finish() or b""


def unpack_metadata(data: bytes) -> dict[str, Any]:
    reader, room = Reader(data), most_unpacked(len(data)) // 8

    def take_array(found: dict[str, Any]) -> Any:
        nonlocal room
        if _ARRAY not in found:
            return found
        kind, *shape = found[_ARRAY]
        room -= math.prod(shape)
        require(min(shape, default=1) > 0 and room >= 0)
        return read_exact(reader, tuple(shape) or (1,), DTYPES[kind]).reshape(shape)

    (length,) = reader.numbers("I")
    require(length <= room)
    metadata = json.loads(reader.take(length), object_hook=take_array)
    reader.finish()
    require(isinstance(metadata, dict))
    return metadata
