"""The plain methods as product models, in ladders of growing size."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fewparts.multiway._fill import fill
from fewparts.multiway.compression._format.planes import Shape
from fewparts.multiway.compression._format.products import (
    MOST_FACTORS,
    Factor,
    ProductModel,
    block_grid,
    most_values,
)
from fewparts.multiway.compression._profile import Profile, common_step
from fewparts.multiway.compression._search import Limit, search
from fewparts.multiway.compression._tile import Tile
from fewparts.multiway.products import (
    EMPRDecomposition,
    SmallScaleDecomposition,
    empr,
    rmad,
    small_scale_empr,
)
from fewparts.multiway.tridiagonal import tmempr

# More might give a smaller file, at a search each.
_BLOCK_SIDES = (64, 48, 32, 24, 16, 12, 8, 6, 4, 3, 2)
_PATIENCE = 2  # rungs of a ladder in a row that may do worse before it is left
_MOST_SPLITS = 4  # unfoldings; each costs a ladder of its own


@dataclass(frozen=True)
class Products:
    """A `ProductModel` before rounding, which is done by calling it with a step."""

    shape: Shape
    block: Shape
    factors: list[tuple[Shape, np.ndarray]]
    terms: list[Shape]
    relative_error: float

    def __call__(self, step: float) -> ProductModel:
        rounded = []
        for (axes, values), leverage in zip(self.factors, self._leverages(), strict=True):
            peak = float(np.abs(values).max()) or 1.0
            own = min(max(step / (leverage or 1), peak * 2.0**-48), 4 * peak)
            rounded.append(Factor(axes, own, np.rint(values / own).astype(np.int64)))
        return ProductModel(self.shape, self.block, rounded, self.terms)

    def is_storable(self) -> bool:
        padded = math.prod(block_grid(self.shape, self.block)) * math.prod(self.block)
        return max(padded, sum(f.size for _, f in self.factors)) <= most_values(self.shape)

    def _leverages(self) -> np.ndarray:
        """How far the array moves, on average, when an entry of each factor moves by one."""
        energies = [np.sum(f**2) / (f.shape[0] * f.shape[-1]) for _, f in self.factors]
        squares = np.zeros(len(energies))
        for term in self.terms:
            spanned = math.prod(self.block[a] for number in term for a in self.factors[number][0])
            for number in term:
                others = math.prod(energies[other] for other in term if other != number)
                squares[number] += others * math.prod(self.block) / spanned
        return np.sqrt(squares)


Ladder = Iterator[Products]


def _orders(supports: str) -> Callable[[np.ndarray], list[Ladder]]:
    def ladder(values: np.ndarray) -> Ladder:
        for order in range(values.ndim + 1):
            n_components = sum(math.comb(values.ndim, k) for k in range(order + 1))
            if n_components + values.ndim > MOST_FACTORS:
                return
            yield _from_expansion(empr(values, order=order, supports=supports), values.shape)

    return lambda values: [ladder(values)]


def _small_scale(values: np.ndarray) -> list[Ladder]:
    def ladder(order: int, supports: str) -> Ladder:
        for side in sorted({min(side, max(values.shape)) for side in _BLOCK_SIDES}, reverse=True):
            found = small_scale_empr(values, block=side, order=order, supports=supports)
            yield _from_expansion(found, found.block)

    return [ladder(0, "averaged"), ladder(1, "averaged"), ladder(0, "constant")]


def _rmad(values: np.ndarray) -> list[Ladder]:
    def ladder(axis: int) -> Ladder:
        found = rmad(values, row_axes=axis)
        for rank in _ranks(found.rank):
            left, right = (np.moveaxis(f[:rank], 0, -1) for f in (found.left, found.right))
            error = math.sqrt(found.shares[rank:].sum())
            yield _from_matrices(values.shape, axis, left, right, error)

    return list(map(ladder, _row_axes(values.shape)))


def _tmempr(values: np.ndarray) -> list[Ladder]:
    def ladder(axis: int) -> Ladder:
        side, *others = np.moveaxis(values, axis, 0).shape
        for rank in _ranks(min(side, math.prod(others))):
            found = tmempr(values, rank=rank, row_axes=axis)
            right = (found.V @ found.T.T).reshape(*others, -1)
            yield _from_matrices(values.shape, axis, found.U, right, found.relative_error)

    return list(map(ladder, _row_axes(values.shape)))


PLAIN_METHODS: dict[str, Callable[[np.ndarray], list[Ladder]]] = {
    "hdmr": _orders("constant"),
    "empr": _orders("averaged"),
    "r-empr": _orders("rmad"),
    "rmad": _rmad,
    "small-scale": _small_scale,
    "tmempr": _tmempr,
}


def plain_models(tile: Tile, method: str, limit: Limit) -> Iterator[ProductModel]:
    """The best of each of the method's ladders that meets the limit."""
    values = tile.scaled() if tile.gaps is None else fill(tile.scaled()).to_array().clip(-1, 1)
    step = common_step([Profile.of_values(values.copy())], limit)
    found = (_best_rung(tile, ladder, limit, step) for ladder in PLAIN_METHODS[method](values))
    return (model for model in found if model is not None)


def _best_rung(tile: Tile, ladder: Ladder, limit: Limit, step: float) -> ProductModel | None:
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


def _row_axes(shape: Shape) -> list[int]:
    """The unfoldings that are tried. A matrix has only one."""
    longest = sorted(range(len(shape)), key=lambda axis: -shape[axis])
    return longest[: _MOST_SPLITS if len(shape) > 2 else 1]


def _ranks(full: int) -> Iterator[int]:
    rank = 1
    while rank < full:
        yield rank
        rank += 1 + rank // 4
    yield full


def _from_matrices(
    shape: Shape, axis: int, left: np.ndarray, right: np.ndarray, error: float
) -> Products:
    """With each pair of columns at equal lengths, so that one step suits a whole factor."""
    lengths = [np.linalg.norm(f.reshape(-1, f.shape[-1]), axis=0) for f in (left, right)]
    balance = np.sqrt(np.maximum(lengths[1], 1e-100) / lengths[0])
    others = tuple(each for each in range(len(shape)) if each != axis)
    factors = [((axis,), (left * balance)[None]), (others, (right / balance)[None])]
    return Products(shape, shape, factors, [(0, 1)], error)


def _from_expansion(found: EMPRDecomposition | SmallScaleDecomposition, block: Shape) -> Products:
    grid, n_components = block_grid(found.shape, block), len(found.components)
    supported = () if found.support_kind == "constant" else range(len(block))
    parts = [*found.components.items(), *(((axis,), found.supports[axis]) for axis in supported)]
    terms = [
        (number, *(n_components + axis for axis in supported if axis not in axes))
        for number, axes in enumerate(found.components)
    ]
    factors = [(axes, _by_block(array, axes, grid, block)) for axes, array in parts]
    return Products(found.shape, block, factors, terms, found.relative_error)


def _by_block(array: np.ndarray, axes: Shape, grid: Shape, block: Sequence[int]) -> np.ndarray:
    """The blocks' components, which lie end to end along `axes`, as a factor's array."""
    sides = [side if axis in axes else 1 for axis, side in enumerate(block)]
    laid_out = array if array.ndim == len(grid) else array.reshape(sides)
    padded = np.zeros(np.multiply(grid, sides))
    padded[tuple(map(slice, laid_out.shape))] = laid_out
    paired = padded.reshape(np.column_stack([grid, sides]).ravel())
    ordered = paired.transpose(*range(0, paired.ndim, 2), *range(1, paired.ndim, 2))
    return ordered.reshape(math.prod(grid), *(block[axis] for axis in axes), 1)
