"""Compressed arrays as plain values and arrays. These names are the file format."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.multiway.compression import Compressed, check_attributes
from fewparts.store._archive import Contents, Kind


def pack_compressed(array: Compressed, contents: Contents) -> None:
    # Anything more here would break the allowance that `compress` leaves for the container.
    contents.values |= array.attributes
    contents.put(data=np.frombuffer(array.to_bytes(), np.uint8))


def unpack_compressed(kind: type[Compressed], contents: Contents) -> Any:
    array = kind.from_bytes(contents.octets("data"))
    return replace(array, attributes=check_attributes(contents.values))


KINDS = {"compressed": Kind(Compressed, pack_compressed, unpack_compressed)}
