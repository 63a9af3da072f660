"""Which axes of a tile get supports that all its blocks share, and how many."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import fft

from fewparts.multiway.compression._compiled.terms import BIT_PRICE
from fewparts.multiway.compression._cutting import bits_of, block_shape, code
from fewparts.multiway.compression._format.planes import Shape, along_axes, to_blocks, to_planes
from fewparts.multiway.tridiagonal import tmempr

#: A longer axis gets only this many supports, by refined TMEMPR.
_LONGEST_EXACT_AXIS, _MOST_ITERATED = 1024, 64
TRIAL_SIDE = 16
_SHORTEST_PLANE_SIDE = 8


class AxisBasis(NamedTuple):
    """An axis's leading singular vectors as rows, the energy along each, and what they leave."""

    vectors: np.ndarray
    energies: np.ndarray
    left_out: float

    @classmethod
    def of(cls, values: np.ndarray, axis: int) -> "AxisBasis":
        fibres = np.moveaxis(values, axis, 0).reshape(values.shape[axis], -1)
        if len(fibres) > min(_LONGEST_EXACT_AXIS, fibres.shape[1]):
            found = tmempr(fibres, rank=_MOST_ITERATED, refine=True)
            left_out = (found.relative_error * np.linalg.norm(fibres)) ** 2
            return cls(found.U.T, found.diagonal**2, float(left_out))
        vectors = np.linalg.eigh(fibres @ fibres.T)[1].T
        scores = vectors @ fibres  # the eigenvalues themselves are too rough when small
        energies = np.vecdot(scores, scores)
        order = np.argsort(-energies, kind="stable")
        return cls(vectors[order], energies[order], 0.0)

    def codes(self, step: float) -> np.ndarray:
        """Those that could pay for their bits, as integers, each as precise as it matters."""
        lengths = np.maximum(np.sqrt(self.energies) / step, math.sqrt(self.vectors.shape[1]))
        codes = np.rint(fft.dct(self.vectors, norm="ortho") * lengths[:, None]).astype(np.int64)
        return codes[: _worth_keeping(self.energies / step**2, codes)]


class Sharing(NamedTuple):
    supports: dict[int, np.ndarray]
    cost: float


class Sharer:
    def __init__(self, values: np.ndarray) -> None:
        self._values, self._energy = values, float(np.vdot(values, values))
        self._spectra: dict[int, AxisBasis] = {}

    def best(self, step: float) -> Sharing:
        trials = (self.trial(shared, step) for shared in self._candidates(step))
        return min(trials, key=lambda sharing: sharing.cost)

    def trial(self, shared: Shape, step: float) -> Sharing:
        """Code the planes once, and drop the supports whose planes gained too little."""
        spectra = {axis: self._spectrum(axis) for axis in shared}
        supports = {axis: spectrum.codes(step) for axis, spectrum in spectra.items()}
        ranks = {axis: len(codes) for axis, codes in supports.items()}
        core = along_axes(self._values, {a: spectra[a].vectors[: ranks[a]] for a in shared})
        planes = to_planes(core, shared)
        energies = np.einsum("pij,pij->p", planes, planes).reshape(tuple(ranks.values()))
        costs = code(to_blocks(planes, block_shape(planes.shape[1:], TRIAL_SIDE)), step)[1]
        costs, uncoded = costs.reshape(energies.shape), np.array(energies / step**2)
        for place, axis in enumerate(shared):
            gains = np.moveaxis(uncoded - costs, place, 0).reshape(ranks[axis], -1).sum(axis=1)
            supports[axis] = supports[axis][: _worth_keeping(gains, supports[axis])]
        kept = tuple(slice(len(codes)) for codes in supports.values())
        uncoded[kept] = costs[kept]
        # The sum counts some energy twice, but the difference is noise when little is lost.
        lost = sum(s.energies[ranks[a] :].sum() + s.left_out for a, s in spectra.items())
        if lost > 1e-10 * self._energy:
            lost = self._energy - energies.sum()
        bits = sum(bits_of(codes).sum() for codes in supports.values())
        return Sharing(supports, float(lost / step**2 + uncoded.sum() + BIT_PRICE * bits))

    def _candidates(self, step: float) -> Iterator[Shape]:
        """Planes along two of the longest axes or, where supports do much, along one or none."""
        shape, axes = self._values.shape, range(self._values.ndim)
        longest = sorted(axes, key=lambda axis: -shape[axis])[:4]
        wide = longest[:2] + [axis for axis in longest[2:] if shape[axis] >= _SHORTEST_PLANE_SIDE]
        for free in combinations(wide, min(len(shape), 2)):
            yield tuple(axis for axis in axes if axis not in free)
        if len(shape) == 1:
            return
        for free in [(longest[0],), ()][: len(shape) - 1]:
            shared = tuple(axis for axis in axes if axis not in free)
            shares = (len(self._spectrum(axis).codes(step)) / shape[axis] for axis in shared)
            if len(shape) == 2 or math.prod(shares) <= 0.5:
                yield shared

    def _spectrum(self, axis: int) -> AxisBasis:
        if axis not in self._spectra:
            self._spectra[axis] = AxisBasis.of(self._values, axis)
        return self._spectra[axis]


def _worth_keeping(gains: np.ndarray, codes: np.ndarray) -> int:
    """How many leading supports, one at least, give the most gain beyond their own price."""
    profits = gains - BIT_PRICE * bits_of(codes).sum(axis=1)
    forgone = np.append(np.cumsum(profits[:0:-1])[::-1], 0)
    return int(np.argmin(forgone)) + 1
