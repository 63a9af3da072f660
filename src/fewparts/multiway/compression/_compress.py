"""`compress`: read the tiles once to divide the budget, and once more to code them."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.checks import check_choice, check_number
from fewparts.core.cluster import computed
from fewparts.core.errors import InputError
from fewparts.core.progress import tracked
from fewparts.core.threads import serial_blas
from fewparts.multiway._checks import Sliceable, Where, as_sliceable, refuse_infinity
from fewparts.multiway.compression._compressed import (
    Compressed,
    check_attributes,
    overhead,
    stored_bytes,
)
from fewparts.multiway.compression._encoder import Encoded, encode, smallest_size
from fewparts.multiway.compression._format.header import DTYPES, METHODS, tile_places
from fewparts.multiway.compression._format.packing import Packing
from fewparts.multiway.compression._format.tiles import read_tile
from fewparts.multiway.compression._profile import Profile, common_step
from fewparts.multiway.compression._search import Limit
from fewparts.multiway.compression._tile import Tile, TileStats

#: The most entries of a tile. Coding one takes up to eight float64 copies of it.
TILE_VALUES = 5_000_000
#: This share of the squared error stays unspent, so that a check in float32 passes too.
_UNSPENT = 1e-4


class Survey(NamedTuple):
    stats: TileStats
    profile: Profile
    floor: int  # what the tile uses of the budget at the very least


class CodedTile(NamedTuple):
    encoded: Encoded
    loss: float  # in the units of the whole array
    max_error: float


def compress(
    X: Any,
    *,
    error: float | None = None,
    ratio: float | None = None,
    method: str = "blocks",
    attributes: Mapping[str, Any] | None = None,
) -> Compressed:
    """The smallest file that this method finds for an error, or the least error for a size.

    Parameters
    ----------
    X : array of any number of ways
        Booleans, integers or floats of up to 64 bits. The places of NaN are kept. A memory map or
        an HDF5 dataset is read tile by tile.
    error : float from 0 to below 1
        The restored array, in X's dtype, differs from X by at most this share of X's Frobenius
        norm. If nothing smaller meets that, the values are stored exactly.
    ratio : float, at least 1
        X's bytes are at least this many times the saved file's. Give either `error` or `ratio`.
    method : {"blocks", "hdmr", "empr", "r-empr", "rmad", "small-scale", "tmempr"}
        Blocks of TMEMPR terms over shared supports, or one of the plain methods, whose order,
        rank or block size is searched for.
    attributes : dict, optional
        Those of what `read_array` gave, such as its fill value. They are saved with the result,
        and ``fewparts restore`` writes the array with them. If X was decoded from another type,
        its bytes are counted in that type, and exact storage holds those numbers.

    Examples
    --------
    >>> X = np.add.outer(np.arange(200), np.arange(300)) ** 2
    >>> small = compress(X, error=0.001)
    >>> bool(np.linalg.norm(small.to_array() - X) <= 0.001 * np.linalg.norm(X)), small.ratio > 100
    (True, True)
    """
    _check_goal(error, ratio)
    check_choice(method, "method", METHODS)
    X, attributes = as_sliceable(X), attributes or {}
    shape, dtype = tuple(map(int, X.shape)), X.dtype.newbyteorder("=")
    if dtype not in DTYPES:
        raise InputError(f"X holds {dtype} values, which differ between machines; use float64.")
    tile_shape = _tile_shape(shape)
    places = list(tile_places(shape, tile_shape))
    attributes = _fitting(check_attributes(attributes), X, places)
    reading = tracked(places, "Reading", len(places))
    surveys = [_survey(_read(X, place, attributes), ratio is not None) for place in reading]
    whole = _combined([survey.stats for survey in surveys])
    if ratio is None:
        limit = Limit(float(error or 0) ** 2 * whole.energy * (1 - _UNSPENT), on_bytes=False)
    else:
        fixed = overhead(len(shape), len(places), attributes)
        limit = _byte_limit(stored_bytes(shape, dtype, attributes), float(ratio), fixed, surveys)
    with serial_blas():
        results = _encode_all(X, attributes, places, surveys, method, limit, whole.exponent)
    loss = sum(result.loss for result in results)
    return Compressed(
        method=method,
        dtype=dtype,
        shape=shape,
        tile_shape=tile_shape,
        n_values=sum(result.encoded.n_values for result in results),
        n_exact_tiles=sum(result.encoded.is_exact for result in results),
        relative_error=math.sqrt(loss / (whole.energy or 1)),
        centred_error=math.sqrt(loss / (whole.scatter or 1)),
        max_error=max(result.max_error for result in results),
        tiles=tuple(result.encoded.data for result in results),
        attributes=attributes,
    )


def _check_goal(error: float | None, ratio: float | None) -> None:
    if (error is None) == (ratio is None):
        raise InputError("Give either error, such as 0.03 for 3%, or ratio, such as 20.")
    if ratio is None:
        check_number(error, "error, a share such as 0.03,", least=0, below=1)
    else:
        check_number(ratio, "ratio, the array's bytes over the file's,", least=1)


def _tile_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Cut the longest sides, so that short axes such as colour stay whole."""
    sides, counts = list(shape), [1] * len(shape)
    while math.prod(sides) > TILE_VALUES:
        axis = sides.index(max(sides))
        counts[axis] += 1
        sides[axis] = -(-shape[axis] // counts[axis])
    return tuple(sides)


def _fitting(attributes: dict[str, Any], X: Sliceable, places: Sequence[Where]) -> dict[str, Any]:
    """Without what no longer describes X, as it was changed since it was read."""
    if (packing := Packing.of(attributes)) is None:
        return attributes
    stale: tuple[str, ...] = ()
    is_decoded = X.dtype.kind == "f" or X.dtype.name == packing.stored.name
    if not is_decoded or {packing.scale.size, packing.offset.size} - {1, X.shape[-1]}:
        stale = ("stored_dtype", "stored_fill", "scale", "offset")
    elif packing.is_whole and any(
        packing.numbers(values) is None or (values == packing.fill).any()
        for values in (_read(X, place, {}).values for place in places)
    ):
        stale = ("stored_fill",)
    return {key: value for key, value in attributes.items() if key not in stale}


def _read(X: Sliceable, place: Where, attributes: Mapping[str, Any]) -> Tile:
    values = computed(X[place])
    refuse_infinity(values, corner=[part.start for part in place])
    return Tile(values, Packing.of(attributes, place[-1]))


def _survey(tile: Tile, on_bytes: bool) -> Survey:
    return Survey(tile.stats, Profile.of(tile.scaled()), smallest_size(tile) if on_bytes else 0)


def _combined(parts: Sequence[TileStats]) -> TileStats:
    exponent = max(part.exponent for part in parts)
    parts = [part.rescaled(exponent) for part in parts]
    count = sum(part.n_observed for part in parts)
    mean = sum(part.n_observed / (count or 1) * part.mean for part in parts)
    scatter = sum(part.scatter + part.n_observed * (part.mean - mean) ** 2 for part in parts)
    return TileStats(count, exponent, mean, scatter)


def _byte_limit(array_bytes: int, ratio: float, fixed: int, surveys: Sequence[Survey]) -> Limit:
    """The bytes that the tiles may take beyond their floors."""
    least, most = fixed + sum(survey.floor for survey in surveys), int(array_bytes // ratio)
    if most < least:
        reachable = math.floor(100 * array_bytes / least) / 100
        remedy = f"ask for at most {reachable:.10g}" if reachable >= 1 else "keep it as it is"
        raise InputError(
            f"A ratio of {ratio:g} cannot be reached, as the array has {array_bytes:,} bytes and "
            f"its smallest file {least:,}; {remedy}."
        )
    return Limit(most - least, on_bytes=True)


def _encode_all(
    X: Sliceable,
    attributes: Mapping[str, Any],
    places: Sequence[Where],
    surveys: Sequence[Survey],
    method: str,
    limit: Limit,
    exponent: int,
) -> list[CodedTile]:
    """Each tile gets its share of what the earlier ones left of the budget."""
    profiles = [each.profile.rescaled(each.stats.exponent - exponent) for each in surveys]
    step = common_step(profiles, limit)
    shares = np.array([profile.use(step, limit.on_bytes) for profile in profiles])
    shares += 1e-4 * (shares.mean() or 1)  # a forecast of nothing may be wrong
    shares /= np.cumsum(shares[::-1])[::-1]
    results, left = [], limit.amount
    work = zip(places, surveys, shares.tolist(), strict=True)
    for place, survey, share in tracked(work, "Compressing", len(places)):
        tile, allowed = _read(X, place, attributes), max(left, 0) * share
        if limit.on_bytes:
            own = Limit(survey.floor + math.floor(allowed), on_bytes=True)
        else:
            own = Limit(_rescaled(allowed, 2 * (exponent - tile.exponent)), on_bytes=False)
        encoded = encode(tile, method, own, common_step([survey.profile], own))
        loss, largest = tile.errors(
            read_tile(encoded.data, tile.values.shape, tile.values.dtype, tile.packing)
        )
        loss = _rescaled(loss, 2 * (tile.exponent - exponent))
        results.append(CodedTile(encoded, loss, _rescaled(largest, tile.exponent)))
        if limit.on_bytes:
            left -= len(encoded.data) - survey.floor
        else:
            left -= _rescaled(encoded.worst_loss, 2 * (tile.exponent - exponent))
    return results


def _rescaled(value: float, exponent: int) -> float:
    with np.errstate(over="ignore"):
        return min(float(np.ldexp(value, exponent)), sys.float_info.max)
