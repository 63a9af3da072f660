"""Marginals in one read of an array, and the components that they give.

The marginal m_u is X contracted with c_j = w_j s_j along every axis j outside u. The component
f_u is m_u with I - s_i c_i^T applied along every axis i in u.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fewparts.core.threads import serial_blas
from fewparts.multiway._checks import Where
from fewparts.multiway.products._chunks import is_dask
from fewparts.multiway.products._source import (
    Axes,
    Vectors,
    WeightedArray,
    along,
    contract,
    energy_of,
)


class Marginals(NamedTuple):
    arrays: dict[Axes, np.ndarray]
    #: The whole array's weighted sum of squares, if it was asked for.
    energy: float


def subsets(axes: Iterable[int], sizes: Iterable[int]) -> list[Axes]:
    pool = tuple(axes)
    return [subset for size in sizes for subset in combinations(pool, size)]


def covectors_of(supports: Vectors, weights: Vectors) -> Vectors:
    return [support * weight for support, weight in zip(supports, weights, strict=True)]


def read_marginals(
    source: WeightedArray, covectors: Vectors, wanted: Sequence[Axes], *, with_energy: bool = False
) -> Marginals:
    """Marginals are linear in X, so each part adds its own to the place that it covers."""
    if not is_dask(source.X):
        return _read_slabs(source, covectors, wanted, with_energy)

    def of_part(part: WeightedArray, where: Where) -> Marginals:
        own = [vector[each] for vector, each in zip(covectors, where, strict=True)]
        return _read_slabs(part, own, wanted, with_energy)

    arrays, energy = {axes: np.zeros([source.shape[axis] for axis in axes]) for axes in wanted}, 0.0
    for where, found in source.in_parts(of_part):
        energy += found.energy
        for axes, array in arrays.items():
            array[tuple(where[axis] for axis in axes)] += found.arrays[axes]
    return Marginals(arrays, energy)


def _read_slabs(
    source: WeightedArray, covectors: Vectors, wanted: Sequence[Axes], with_energy: bool
) -> Marginals:
    arrays = {axes: np.zeros([source.shape[axis] for axis in axes]) for axes in wanted}
    energy, plans = 0.0, {}
    # Each product is too short to pay for waking threads, above all on a busy machine.
    with serial_blas():
        for where in source.places():
            slab = source.read(where)
            if with_energy:
                energy += source.energy_in(where, slab)
            if slab.shape not in plans:
                plans[slab.shape] = _plan(slab.shape, wanted)
            parts = [vector[part] for vector, part in zip(covectors, where, strict=True)]
            found = {tuple(range(slab.ndim)): slab}
            for axes, (parent, axis) in plans[slab.shape].items():
                found[axes] = contract(found[parent], parts[axis], parent.index(axis))
            for axes, array in arrays.items():
                array[tuple(where[axis] for axis in axes)] += found[axes]
    return Marginals(arrays, energy)


def _plan(shape: Sequence[int], wanted: Sequence[Axes]) -> dict[Axes, tuple[Axes, int]]:
    """For each marginal on the way, its parent and the axis to contract; parents come first.

    All drop their axes in one order, so only k + 1 contractions read the slab for marginals of
    k axes. Long axes go first, as they leave the least.
    """
    longest_first = sorted(range(len(shape)), key=lambda axis: -shape[axis])
    steps = {}
    for axes in wanted:
        parent = tuple(range(len(shape)))
        for dropped in (axis for axis in longest_first if axis not in axes):
            child = tuple(axis for axis in parent if axis != dropped)
            steps[child], parent = (parent, dropped), child
    return steps


def with_lower(
    highest: dict[Axes, np.ndarray], covectors: Vectors, kept: Axes = ()
) -> dict[Axes, np.ndarray]:
    """These marginals and all below them that have the `kept` axes, from the fewest axes up."""
    found, pending = dict(highest), list(highest)
    for parent in pending:
        for place, axis in enumerate(parent):
            child = parent[:place] + parent[place + 1 :]
            if axis not in kept and child not in found:
                found[child] = contract(found[parent], covectors[axis], place)
                pending.append(child)
    return {axes: found[axes] for axes in sorted(found, key=lambda axes: (len(axes), axes))}


def to_components(
    highest: dict[Axes, np.ndarray], supports: Vectors, weights: Vectors
) -> dict[Axes, np.ndarray]:
    """Every component up to the order of the `highest` marginals, which are overwritten."""
    covectors = covectors_of(supports, weights)
    with serial_blas():
        components = with_lower(highest, covectors)
        for axes, array in components.items():
            for place, axis in enumerate(axes):
                kept_shape = (*array.shape[:place], 1, *array.shape[place + 1 :])
                amount = contract(array, covectors[axis], place).reshape(kept_shape)
                array -= amount * along(supports[axis], place, len(axes))
    return components


def shares_of(
    components: dict[Axes, np.ndarray], weights: Vectors, energy: float
) -> dict[Axes, float]:
    with serial_blas():
        return {
            axes: energy_of(array, [weights[axis] for axis in axes]) / energy if energy else 0.0
            for axes, array in components.items()
        }


def quality(source: WeightedArray, supports: Vectors, order: int, energy: float) -> float:
    """The share of the energy in the terms up to `order`."""
    wanted = subsets(range(len(supports)), [order])
    highest = read_marginals(source, covectors_of(supports, source.weights), wanted).arrays
    components = to_components(highest, supports, source.weights)
    return sum(shares_of(components, source.weights, energy).values())
