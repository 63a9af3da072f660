"""Finding the quantiser step that just meets a limit on a tile's error or on its bytes."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from fewparts.multiway.compression._format.tiles import TileModel
from fewparts.multiway.compression._tile import Tile

Found = TypeVar("Found", bound=TileModel)
#: Values are below 1, and a tile's norm below 2**12, so these keep all integers within 50 bits.
LEAST_STEP, GREATEST_STEP = 2.0**-38, 2.0**13
_NUDGE = 2**0.25
_MOST_TRIALS = 24  # bounds the time; stopping early leaves some of the limit unused


class Limit(NamedTuple):
    """On the squared error in the tile's units or, if `on_bytes`, on its bytes."""

    amount: float
    on_bytes: bool

    def use(self, tile: Tile, model: TileModel) -> float:
        return len(tile.to_bytes(model)) if self.on_bytes else tile.errors_of(model).worst_loss


def search(
    tile: Tile,
    coder: Callable[[float], Found],
    limit: Limit,
    step: float,
    tolerance: float = 0.004,
    forecast: Callable[[float], float] | None = None,
) -> tuple[Found, float] | None:
    """The model that uses most of the limit, and its step; None if no step meets the limit.

    A secant search on logarithms, which bisects where the use jumps. Only a model that was
    measured is returned, so the limit holds however the coder behaves. A `forecast` of the use at
    a step gives the first slope.
    """
    sign = -1 if limit.on_bytes else 1  # so that the use rises with x
    first, last = sorted(sign * math.log(end) for end in (LEAST_STEP, GREATEST_STEP))
    x, within, beyond = min(max(sign * math.log(step), first), last), -math.inf, math.inf
    best, previous, reach = None, None, 1.0
    for _ in range(_MOST_TRIALS):
        step = math.exp(sign * x)
        model = coder(step)
        use = limit.use(tile, model)
        if use <= limit.amount:
            best, within = (model, step), x
        else:
            beyond = x
        del model
        excess = math.log(max(use / limit.amount, 1e-9)) + tolerance / 2
        if abs(excess) <= tolerance / 2 and within == x:
            break
        if beyond - within < tolerance / 2 or within >= last or beyond <= first:
            break
        slope = 1.2 if previous is None else (excess - previous[1]) / (x - previous[0])
        if previous is None and forecast:
            slope = (
                sign
                * math.log((forecast(step * _NUDGE) + 1e-99) / (forecast(step / _NUDGE) + 1e-99))
                / math.log(_NUDGE**2)
            )
        previous, move = (x, excess), -excess / max(slope, 0.01)
        if abs(move) > reach:
            move, reach = math.copysign(reach, move), 2 * reach
        x = min(max(x + move, first), last)
        margin = 0.05 * (beyond - within)
        if math.isfinite(margin) and not within + margin < x < beyond - margin:
            x = (within + beyond) / 2
    return best
