"""EMPR of order 0 or 1 on many blocks of one shape at once.

Blocks lie along the first axis. They come multiplied by the roots of their weights, so norms are
plain ones and supports are unit rows.
"""

from typing import NamedTuple

import numpy as np

from fewparts.multiway.products._decomposition import nested_sum
from fewparts.multiway.products._reductive import TIE, distinct_orders
from fewparts.multiway.products._source import Axes, Vectors
from fewparts.multiway.products._spectral import signs_of

_MOST_SEARCHED = 4  # axes; n have n!/2 orders of reduction, and each is tried on every block
_N_SWEEPS = 10  # fixed, so that all blocks go in step; more trade time for error


class BlockTerms(NamedTuple):
    """Each array has a row for each block. The constant's rows have one entry."""

    supports: Vectors
    components: dict[Axes, np.ndarray]

    def energies(self) -> np.ndarray:
        return np.sum([np.vecdot(rows, rows) for rows in self.components.values()], axis=0)

    def to_blocks(self) -> np.ndarray:
        n_axes = len(self.supports)
        terms = {u: along_blocks(f, u[0] if u else 0, n_axes) for u, f in self.components.items()}
        return nested_sum(terms, lambda i: along_blocks(self.supports[i], i, n_axes), range(n_axes))


class BlockFitter(NamedTuple):
    order: int
    kind: str
    #: An average below this part of its block's norm has no direction.
    rounding: float

    def fit(self, blocks: np.ndarray, constant: Vectors, given: Vectors | None) -> BlockTerms:
        """`constant` is the constant supports, which also stand in for any that is zero."""
        if given is not None:
            supports: Vectors = list(map(_unit_or, given, constant))
        elif self.kind == "rmad":
            supports = _reductive(blocks, constant, self.order)
        else:
            supports = _averaged(blocks, constant, self.rounding)
        if self.kind == "optimized" and self.order < len(constant):
            supports = _optimized(blocks, supports, self.order)
        return _expand(blocks, supports, self.order)


def along_blocks(rows: np.ndarray, axis: int, n_axes: int) -> np.ndarray:
    """`rows`, shaped to broadcast along one axis of the blocks."""
    return rows.reshape(len(rows), *(-1 if each == axis else 1 for each in range(n_axes)))


def _norms(blocks: np.ndarray) -> np.ndarray:
    flat = blocks.reshape(len(blocks), -1)
    return np.sqrt(np.vecdot(flat, flat))


def _unit_or(rows: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    norms = _norms(rows)[:, np.newaxis]
    return np.divide(rows, norms, out=otherwise.copy(), where=norms > 1e-140)


def _contract(blocks: np.ndarray, rows: np.ndarray, axis: int) -> np.ndarray:
    labels = list(range(blocks.ndim))
    return np.einsum(blocks, labels, rows, [0, axis + 1], labels[: axis + 1] + labels[axis + 2 :])


def _marginal(blocks: np.ndarray, vectors: Vectors, kept: Axes) -> np.ndarray:
    for axis in reversed(range(blocks.ndim - 1)):
        if axis not in kept:
            blocks = _contract(blocks, vectors[axis], axis)
    return blocks


def _one_way_marginals(blocks: np.ndarray, vectors: Vectors) -> list[np.ndarray]:
    marginals = []
    for axis in range(len(vectors)):
        marginals.append(_marginal(blocks, vectors[axis:], (0,)))
        blocks = _contract(blocks, vectors[axis], 0)
    return marginals


def _expand(blocks: np.ndarray, supports: Vectors, order: int) -> BlockTerms:
    if order == 0:
        return BlockTerms(supports, {(): _marginal(blocks, supports, ())[:, np.newaxis]})
    marginals = _one_way_marginals(blocks, supports)
    constants = np.vecdot(marginals[0], supports[0])[:, np.newaxis]
    components: dict[Axes, np.ndarray] = {(): constants}
    for axis, (marginal, support) in enumerate(zip(marginals, supports, strict=True)):
        components[(axis,)] = marginal - constants * support
    return BlockTerms(supports, components)


def _unfolded(blocks: np.ndarray, axis: int) -> np.ndarray:
    return np.moveaxis(blocks, axis + 1, 1).reshape(len(blocks), blocks.shape[axis + 1], -1)


def _leading(Z: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Each matrix's leading left singular vector, by the Gram matrix of its shorter side."""
    if Z.shape[1] > Z.shape[2]:
        vectors = np.vecdot(Z, np.linalg.eigh(Z.mT @ Z)[1][:, np.newaxis, :, -1])
    else:
        vectors = np.linalg.eigh(Z @ Z.mT)[1][..., -1] * np.reshape(Z.any(axis=(1, 2)), (-1, 1))
    return _unit_or(vectors * signs_of(vectors), otherwise)


def _averaged(blocks: np.ndarray, constant: Vectors, rounding: float) -> Vectors:
    noise, supports = rounding * _norms(blocks), []
    for axis, averages in enumerate(_one_way_marginals(blocks, constant)):
        vanishes = _norms(averages) < noise
        if vanishes.any():
            averages = averages.copy()
            unfolded = _unfolded(blocks[vanishes], axis)
            averages[vanishes] = _leading(unfolded, constant[axis][vanishes])
        is_single = averages.shape[1] == 1
        supports.append(constant[axis] if is_single else _unit_or(averages, constant[axis]))
    return supports


def _reductive(blocks: np.ndarray, constant: Vectors, order: int) -> Vectors:
    """For each block, the supports of its own best order of reduction."""
    long = tuple(axis for axis, length in enumerate(blocks.shape[1:]) if length > 1)
    best, highest, tie = constant, np.full(len(blocks), -np.inf), TIE * _norms(blocks) ** 2
    for reduction in distinct_orders(long) if len(long) <= _MOST_SEARCHED else [long]:
        supports, remainder, left = list(constant), blocks, list(range(len(constant)))
        for axis in reduction:
            supports[axis] = _leading(_unfolded(remainder, left.index(axis)), constant[axis])
            remainder = _contract(remainder, supports[axis], left.index(axis))
            left.remove(axis)
        energies = _expand(blocks, supports, order).energies()
        wins = energies > highest + tie
        highest = np.where(wins, energies, highest)
        best = [np.where(wins[:, None], new, old) for new, old in zip(supports, best, strict=True)]
    return best


def _optimized(blocks: np.ndarray, start: Vectors, order: int) -> Vectors:
    supports, axes = list(start), range(len(start))
    for axis in [*axes] * _N_SWEEPS:
        if order == 0:
            supports[axis] = _unit_or(_marginal(blocks, supports, (axis,)), supports[axis])
            continue
        parts = []
        for other in (other for other in axes if other != axis):
            Z = _unfolded(_marginal(blocks, supports, (axis, other)), int(axis > other))
            support = supports[other][:, np.newaxis]
            parts.append(Z - np.vecdot(Z, support)[..., np.newaxis] * support)
        supports[axis] = _leading(np.concatenate(parts, axis=2), supports[axis])
    return supports
