"""Compressed arrays as plain values and arrays. These names are the file format."""

from typing import Any

import numpy as np

from fewparts.multiway.compression import Compressed, from_saved, split_attributes
from fewparts.store._archive import Contents, Kind


def pack_compressed(array: Compressed, contents: Contents) -> None:
    # Anything more here would break the allowance that `compress` leaves for the container.
    listed, metadata = split_attributes(array.attributes)
    contents.values |= listed
    contents.put(data=np.frombuffer(metadata + array.to_bytes(), np.uint8))


def unpack_compressed(_: type[Compressed], contents: Contents) -> Any:
    return from_saved(contents.values, contents.octets("data"))


KINDS = {"compressed": Kind(Compressed, pack_compressed, unpack_compressed)}
