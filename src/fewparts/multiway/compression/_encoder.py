"""One tile, within a limit on its error or its bytes, by whichever storage does best."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewparts.multiway.compression._block_coder import Drafter, fit_blocks
from fewparts.multiway.compression._format.tiles import ConstantModel, TileModel, exact_tile
from fewparts.multiway.compression._plain import PLAIN_METHODS, Ladder
from fewparts.multiway.compression._search import Limit, search
from fewparts.multiway.compression._tile import SLACK, Tile

_N_FILLS = 8  # each codes the tile once more, to make its gaps cheaper
#: How many rungs of a ladder in a row may do worse before it is left.
_PATIENCE = 2


class Encoded(NamedTuple):
    data: bytes
    n_values: int
    worst_loss: float
    is_exact: bool = False


def smallest_size(tile: Tile) -> int:
    """The fewest bytes in which the tile can be stored at all."""
    size = len(tile.to_bytes(_constant(tile)))
    exact = exact_tile(tile.values, size, tile.packing)
    return size if exact is None else len(exact)


def encode(tile: Tile, method: str, limit: Limit, step: float) -> Encoded:
    """`step` is a first guess. A limit on bytes must be at least `smallest_size`."""
    candidates = [_encoded(tile, _constant(tile))]
    if limit.on_bytes:
        if candidates[0].worst_loss == 0 and len(candidates[0].data) <= limit.amount:
            return candidates[0]
        if exact := _exact(tile, limit.amount):
            return exact
        candidates += (_encoded(tile, model) for model in _models(tile, method, limit, step))
        return min(candidates, key=lambda each: each.worst_loss)
    if candidates[0].worst_loss > limit.amount:
        models = _models(tile, method, limit, step) if limit.amount > SLACK**2 else ()
        candidates = [_encoded(tile, model) for model in models]
    if exact := _exact(tile, min((len(each.data) for each in candidates), default=math.inf)):
        return exact
    return min(candidates, key=lambda each: len(each.data))


def _constant(tile: Tile) -> TileModel:
    return ConstantModel(tile.values.shape, tile.stats.mean)


def _encoded(tile: Tile, model: TileModel) -> Encoded:
    return Encoded(tile.to_bytes(model), model.n_values, tile.worst_loss(model))


def _exact(tile: Tile, most_bytes: float) -> Encoded | None:
    data = exact_tile(tile.values, most_bytes, tile.packing)
    return None if data is None else Encoded(data, tile.values.size, 0.0, is_exact=True)


def _models(tile: Tile, method: str, limit: Limit, step: float) -> Iterator[TileModel]:
    """Models of this method that meet the limit."""
    values = _filled(tile, step)
    if method in PLAIN_METHODS:
        ladders = PLAIN_METHODS[method](values)
        found = (_best_rung(tile, ladder, limit, step) for ladder in ladders)
        yield from (model for model in found if model is not None)
    elif best := fit_blocks(tile, values, limit, step):
        yield best


def _best_rung(tile: Tile, ladder: Ladder, limit: Limit, step: float) -> TileModel | None:
    other = Limit(math.inf, not limit.on_bytes)
    best, least, n_worse = None, math.inf, 0
    for products in ladder:
        if not products.is_storable():
            break
        if not limit.on_bytes and products.relative_error**2 * tile.stats.energy > limit.amount:
            continue
        cost, n_worse = math.inf, n_worse + 1
        if found := search(tile, products, limit, step):
            cost, step = other.use(tile, found[0]), found[1]
        if found and cost < least:
            best, least, n_worse = found[0], cost, 0
        if best and n_worse == _PATIENCE:
            break
    return best


def _filled(tile: Tile, step: float) -> np.ndarray:
    """The values, with gaps filled so as to cost little: from ever finer models of the tile."""
    values = tile.scaled()
    if tile.gaps is not None:
        coarsest = max(math.sqrt(tile.stats.scatter) / 16, step)
        for each in np.geomspace(coarsest, step, _N_FILLS):
            np.copyto(values, Drafter(values)(each).to_array(), where=tile.gaps)
            np.clip(values, -1, 1, out=values)
    return values
