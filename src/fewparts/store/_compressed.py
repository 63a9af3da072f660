"""Compressed arrays as plain values and arrays. These names are the file format."""

from typing import Any

import numpy as np

from fewparts.multiway.compression import Compressed
from fewparts.store._archive import Contents, Kind


def pack_compressed(array: Compressed, contents: Contents) -> None:
    # Anything more here would break the allowance that `compress` leaves for the container.
    contents.values |= array.attributes
    contents.put(data=np.frombuffer(array.to_bytes(), np.uint8))


def unpack_compressed(kind: type[Compressed], contents: Contents) -> Any:
    return kind.from_bytes(contents.octets("data"), contents.values)


KINDS = {"compressed": Kind(Compressed, pack_compressed, unpack_compressed)}
