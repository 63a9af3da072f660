"""What comes before the tiles."""

import math
import struct
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from fewparts.multiway.compression._format.planes import Shape
from fewparts.multiway.compression._format.stream import require

#: A file names its method and its dtype by their places here.
METHODS = ("blocks", "hdmr", "empr", "r-empr", "rmad", "small-scale", "tmempr", "auto")
DTYPES = tuple(map(np.dtype, ("?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "e", "f", "d")))
LARGEST_TILE = 2**24
_FIXED = struct.Struct("<BBBQIddd")
#: Each tile's bytes are counted in this many.
BYTES_PER_TILE = 4


class Header(NamedTuple):
    method: str
    dtype: np.dtype
    shape: Shape
    tile_shape: Shape
    n_values: int
    n_exact_tiles: int
    relative_error: float
    centred_error: float
    max_error: float


def header_size(n_ways: int, n_tiles: int) -> int:
    return _FIXED.size + 12 * n_ways + BYTES_PER_TILE * n_tiles


def pack(header: Header, tiles: Sequence[bytes]) -> bytes:
    method, dtype, shape, tile_shape, *figures = header
    fixed = _FIXED.pack(METHODS.index(method), DTYPES.index(dtype), len(shape), *figures)
    sizes = struct.pack(f"<{len(shape)}Q{len(shape)}I", *shape, *tile_shape)
    return b"".join([fixed, sizes, struct.pack(f"<{len(tiles)}I", *map(len, tiles)), *tiles])


def unpack(data: bytes) -> tuple[dict[str, Any], tuple[bytes, ...]]:
    """The header's fields, and the tiles."""
    method, dtype, n_ways, *figures = _FIXED.unpack_from(data)
    require(method < len(METHODS) and dtype < len(DTYPES) and 0 < n_ways <= 64)
    require(all(0 <= figure < math.inf for figure in figures))
    sizes = struct.unpack_from(f"<{n_ways}Q{n_ways}I", data, _FIXED.size)
    shape, tile_shape = sizes[:n_ways], sizes[n_ways:]
    require(all(0 < side <= whole for side, whole in zip(tile_shape, shape, strict=True)))
    n_tiles = math.prod(-(-whole // side) for side, whole in zip(tile_shape, shape, strict=True))
    require(math.prod(tile_shape) <= LARGEST_TILE and n_tiles < len(data))
    lengths = struct.unpack_from(f"<{n_tiles}I", data, header_size(n_ways, 0))
    borders = list(accumulate(lengths, initial=header_size(n_ways, n_tiles)))
    require(borders[-1] == len(data))
    header = Header(METHODS[method], DTYPES[dtype], shape, tile_shape, *figures)
    return header._asdict(), tuple(data[start:stop] for start, stop in pairwise(borders))
