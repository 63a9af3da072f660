"""Keeping the bags of a large folder on disk, so that they need not fit in memory together."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fewparts.core.errors import InputError
from fewparts.io._bags._bag_file import BagFile

#: Bags beyond this many bytes go to a temporary file, from which the system maps what is in use.
HELD_BYTES = 2**28


def held_or_mapped(bags: Iterable[BagFile]) -> list[BagFile]:
    """Each file is parsed once, however many passes training makes."""
    parts: list[BagFile] = []
    places, n_held = {}, 0
    with tempfile.TemporaryFile() as file:
        for bag in bags:
            is_dense = isinstance(bag.X, np.ndarray)
            n_held += bag.X.nbytes if is_dense else 0
            if is_dense and n_held > HELD_BYTES:
                places[len(parts)] = bag.X.shape, bag.X.dtype, file.tell()
                try:
                    file.write(bag.X.tobytes() + bytes(-bag.X.nbytes % 64))
                    file.flush()
                except OSError as error:
                    raise InputError(
                        f"{tempfile.gettempdir()}: it has no room for the bags; set TMPDIR to a "
                        "folder that has."
                    ) from error
                bag = replace(bag, X=None)
            parts.append(bag)
        mapped = np.memmap(file, mode="r+") if places else None
    for i, (shape, dtype, offset) in places.items():
        parts[i] = replace(parts[i], X=np.ndarray(shape, dtype, mapped, offset))
    return parts
