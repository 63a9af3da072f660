"""`small_scale_empr`: EMPR of a low order on each block of a grid."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fewparts.core.checks import check_count
from fewparts.core.errors import InputError
from fewparts.multiway._checks import Where, as_sliceable, check_fits, check_weights
from fewparts.multiway._powers import times_power
from fewparts.multiway.products._batch import BlockFitter, BlockTerms, along_blocks
from fewparts.multiway.products._chunks import shifted
from fewparts.multiway.products._decomposition import Expansion, assemble
from fewparts.multiway.products._grid import Region, check_block, gridded_shape, regions
from fewparts.multiway.products._marginals import subsets
from fewparts.multiway.products._source import Axes, Vectors, WeightedArray
from fewparts.multiway.products._supports import fixed_supports, rounding_level


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SmallScaleDecomposition(Expansion):
    """An array as a grid of blocks, each with an EMPR of its own.

    Attributes
    ----------
    block : tuple of int
        The shape of a block that no edge cuts short.
    components : dict
        ``components[()]`` has each block's constant, in the grid's shape. At order 1,
        ``components[(i,)]`` has the blocks' vectors for axis i, end to end along that axis.
    supports : tuple of arrays
        For each axis, the blocks' supports, laid out like their vectors.
    shares : dict
        Each kind of term's part of the array's weighted sum of squares, over all blocks.
    relative_error : float
        The weighted norm of what was left out, over the array's, on the observed entries.
    held_out_error : float or None
        If the array had gaps, the root mean square error to expect in them, in its units.
    """

    block: tuple[int, ...]

    def to_array(self, *, order: int | None = None) -> np.ndarray:
        """The blocks' sums of terms in float64: of all that are kept, or up to `order`."""
        return assemble(self.shape, partial(self._sum, self._up_to(order)), self.block)

    def _sum(self, kept: Iterable[Axes], where: Where) -> np.ndarray:
        slab = np.empty([part.stop - part.start for part in where])
        for region in regions(where, self.block):
            supports = [region.rows(array, (i,)) for i, array in enumerate(self.supports)]
            batch = BlockTerms(supports, {u: region.rows(self.components[u], u) for u in kept})
            inside = shifted(region.where, [-outer.start for outer in where])
            slab[inside] = region.from_blocks(batch.to_blocks())
        return slab

    def __repr__(self) -> str:
        return self._describe(f"block={self.block}")


def small_scale_empr(
    X: Any,
    *,
    block: int | Sequence[int | None] = 8,
    order: int = 1,
    supports: str | Sequence[Any] = "averaged",
    weights: Sequence[Any] | None = None,
) -> SmallScaleDecomposition:
    """Cut an array into blocks, and give each its own EMPR of order 0 or 1.

    Parameters
    ----------
    X : array of any number of ways
        A memory map or an HDF5 dataset is read slab by slab. NaN is missing, and is filled as by
        `fill`.
    block : int, or an int or None for each axis
        A block's sides. None, or a side longer than its axis, is the whole axis. Blocks at the
        far edges are shorter; nothing is padded.
    order : {0, 1}
        Whether a block has only its constant, or also a vector for each axis.
    supports, weights
        As for `empr`, within each block. Given vectors run along the whole axes.

    Examples
    --------
    >>> small_scale_empr([1, 3, 5, 7, 9], block=2, order=0, supports="constant").to_array().round()
    array([2., 2., 6., 6., 9.])
    """
    X = as_sliceable(X)
    shape, sides = tuple(X.shape), check_block(block, X.shape)
    check_count(order, "order", least=0)
    if order > 1:
        raise InputError(f"order must be 0 or 1, not {order}; use smaller blocks for less error.")
    source = WeightedArray(X, check_weights(weights, shape))
    kind, given = fixed_supports(supports, source.weights)
    keys, one_way = (subsets(range(len(shape)), sizes) for sizes in (range(order + 1), [1]))
    shapes = {axes: gridded_shape(shape, sides, axes) for axes in ((), *one_way)}
    stored = keys if kind == "constant" else keys + one_way
    n_values = sum(math.prod(shapes[axes]) for axes in stored)
    check_fits(n_values, f"The components of blocks of {sides}", "choose larger blocks")

    source, method = source.surveyed(), BlockFitter(order, kind, rounding_level(X.dtype))
    components = {axes: np.empty(shapes[axes]) for axes in keys}
    found = {axes: np.empty(shapes[axes]) for axes in one_way if kind != "constant"}
    energies, totals = np.zeros(len(keys)), np.zeros(2)
    for where in source.places(sides):
        for region in regions(where, sides):
            batch, block_energies, block_totals = _fit_region(source, region, method, given)
            energies += block_energies
            totals += block_totals
            for axes, rows in batch.components.items():
                region.put(source.on_own_scale(rows), components[axes], axes)
            for axes, gridded in found.items():
                region.put(batch.supports[axes[0]], gridded, axes)
    energy, lost = totals
    result = SmallScaleDecomposition(
        shape=shape,
        block=sides,
        components=components,
        shares=dict(zip(keys, (energies / (energy or 1)).tolist(), strict=True)),
        supports=tuple(found.values()) or constant_block_supports(shape, sides),
        support_kind=kind,
        weights=tuple(source.weights),
        relative_error=math.sqrt(lost / (energy or 1)),
    )
    return _around_gaps(result, source) if source.has_gaps else result


def _around_gaps(result: SmallScaleDecomposition, source: WeightedArray) -> SmallScaleDecomposition:
    def model(where: Where) -> np.ndarray:
        return times_power(result._sum(result.components, where), -source.exponent)

    errors = source.gap_errors(model, result.block)
    n_blocks, size = result.components[()].size, math.prod(result.shape)
    shares = {
        u: errors.share(share, (result.components[u].size - len(u) * n_blocks) / size)
        for u, share in result.shares.items()
    }
    return replace(
        result,
        shares=shares,
        relative_error=errors.relative_error,
        held_out_error=errors.held_out_error,
    )


def constant_block_supports(shape: Sequence[int], block: Sequence[int]) -> tuple[np.ndarray, ...]:
    """Ones in the layout of the supports, which take no memory."""
    shapes = (gridded_shape(shape, block, (axis,)) for axis in range(len(shape)))
    return tuple(np.broadcast_to(1.0, each) for each in shapes)


def _fit_region(
    source: WeightedArray, region: Region, method: BlockFitter, given: Vectors | None
) -> tuple[BlockTerms, list[float], list[float]]:
    """The blocks' fit; its components' energies; and the whole and the lost energy."""
    weights = [region.pieces(vector, axis) for axis, vector in enumerate(source.weights)]
    masses = np.prod([rows.sum(axis=1) for rows in weights], axis=0)
    roots = [np.sqrt(rows / rows.sum(axis=1, keepdims=True)) for rows in weights]
    pieces = given and [region.pieces(v, axis) * roots[axis] for axis, v in enumerate(given)]

    blocks = region.to_blocks(source.read(region.where))
    for axis, rows in enumerate(roots):
        blocks = blocks * along_blocks(rows, axis, len(roots))
    batch = method.fit(blocks, roots, pieces)

    def energy(values: np.ndarray) -> float:
        flat = values.reshape(len(masses), -1)
        return float(masses @ np.vecdot(flat, flat))

    unweighted = BlockTerms(
        [rows / root for rows, root in zip(batch.supports, roots, strict=True)],
        {u: rows / roots[u[0]] if u else rows for u, rows in batch.components.items()},
    )
    energies = [energy(rows) for rows in batch.components.values()]
    return unweighted, energies, [energy(blocks), energy(blocks - batch.to_blocks())]
