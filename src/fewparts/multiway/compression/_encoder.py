"""One tile, within a limit on its error or its bytes, by whichever storage does best."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fewparts.multiway.compression._format.exact import forecast_bytes
from fewparts.multiway.compression._format.tiles import ConstantModel, TileModel, exact_tile
from fewparts.multiway.compression._plain import plain_models
from fewparts.multiway.compression._search import Limit
from fewparts.multiway.compression._tile import SLACK, Errors, Tile
from fewparts.multiway.compression._transform_coder import within_bound, within_limit

#: Exact storage is slow, and is not tried if its forecast is this many times too large.
_HOPELESS = 2.5
#: Below this mean squared error, integers may take fewer bytes with none at all.
_NEARLY_WHOLE = 0.05


class Encoded(NamedTuple):
    data: bytes
    n_values: int
    errors: Errors = Errors(0.0, 0.0, 0.0)
    is_exact: bool = False


def smallest_size(tile: Tile) -> int:
    """The fewest bytes in which the tile can be stored at all."""
    size = len(tile.to_bytes(_constant(tile)))
    exact = _exact(tile, size)
    return size if exact is None else len(exact.data)


def to_error(tile: Tile, method: str, limit: Limit | None, bound: float | None) -> Encoded:
    """In the fewest bytes with a squared error within the limit, and no entry's past the bound."""
    most, candidates = limit.amount if limit else math.inf, []
    (low, high), reach = tile.scaled_bounds, math.inf if bound is None else bound
    if tile.stats.scatter <= most and high - low <= 2 * reach:
        constant = _encoded(tile, _constant(tile))
        candidates += [constant] * (
            constant.errors.loss <= most and constant.errors.largest <= reach
        )
    if not candidates:
        if bound is not None and most > SLACK**2:
            candidates += _each_encoded(tile, within_bound(tile, bound, limit))
        elif limit and most > SLACK**2:
            candidates += _approximations(tile, method, limit)
        candidates += _without_loss(tile, method, most)
    exact = _exact(tile, min((len(each.data) for each in candidates), default=math.inf))
    return exact or min(candidates, key=lambda each: len(each.data))


def to_size(tile: Tile, method: str, limit: Limit) -> Encoded:
    """With the least error in so many bytes, which must be at least `smallest_size`."""
    best = _encoded(tile, _constant(tile))
    if best.errors.worst_loss == 0 and len(best.data) <= limit.amount:
        return best
    if exact := _exact(tile, limit.amount):
        return exact
    best = min([best, *_approximations(tile, method, limit)], key=lambda x: x.errors.worst_loss)
    fitting = (
        x for x in _without_loss(tile, method, best.errors.loss) if len(x.data) <= limit.amount
    )
    return next(fitting, best)


def _constant(tile: Tile) -> TileModel:
    return ConstantModel(tile.values.shape, tile.stats.mean)


def _encoded(tile: Tile, model: TileModel) -> Encoded:
    return Encoded(tile.to_bytes(model), model.n_values, tile.errors_of(model))


def _each_encoded(tile: Tile, *models: TileModel | None) -> list[Encoded]:
    return [_encoded(tile, model) for model in models if model is not None]


def _approximations(tile: Tile, method: str, limit: Limit) -> list[Encoded]:
    if method == "auto":
        return _each_encoded(tile, within_limit(tile, limit))
    return _each_encoded(tile, *plain_models(tile, method, limit))


def _without_loss(tile: Tile, method: str, loss: float) -> Iterator[Encoded]:
    """Integers as a model and all its corrections, if so small a `loss` is at stake."""
    if method == "auto" and loss < _NEARLY_WHOLE * tile.unit**2 * tile.stats.n_observed:
        for each in _each_encoded(tile, within_bound(tile, 0.0, None)):
            yield each._replace(n_values=tile.values.size, is_exact=True)


def _exact(tile: Tile, most_bytes: float) -> Encoded | None:
    # Stored integers take fewer bytes than the floats that they stand for.
    if forecast_bytes(tile.values) > _HOPELESS * most_bytes * (3 if tile.packing else 1):
        return None
    data = exact_tile(tile.values, most_bytes, tile.packing)
    return None if data is None else Encoded(data, tile.values.size, is_exact=True)
