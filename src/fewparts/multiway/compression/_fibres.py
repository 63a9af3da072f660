"""What each basis would cost along one axis, by a sample of its fibres; and its supports."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft

from fewparts.multiway.compression._analysis import Coefficients, analysis
from fewparts.multiway.compression._compiled.trellis import BIT_PRICE
from fewparts.multiway.compression._format.axes import from_wavelets, to_lapped, to_wavelets
from fewparts.multiway.compression._format.transformed import (
    LONGEST_COSINES,
    Basis,
    Plan,
    TransformModel,
    most_supports,
)
from fewparts.multiway.compression._profile import costs_of

_TRIAL_VALUES = 2**15
#: Fibres for each support, in a trial and in finding them for good.
_TRIAL_FIBRES, _FINAL_FIBRES = 4, 128
#: An axis may have a full set of supports if it is this short, or has this many fibres an entry.
_SHORT, _MANY_FIBRES = 128, 8
_MOST_PROBED = 320  # fibres, for the rank of any other axis
_NEGLIGIBLE, _STEADY = 0.12, 8  # a mean square in steps, over so many fibres in a row
_HEADER_BITS = 200
_ROUGHEST = 1.5  # the least size of a support's entries in steps, or it would lose its direction
_CAUTION = 1.2  # a weak plane takes more bits than is forecast
_BLOCKS, _BLOCKS_GAIN = (16, 64, 256, 1024), 0.92


class Supports(NamedTuple):
    rows: np.ndarray  # orthonormal
    lengths: np.ndarray  # to scale each by, so that one step makes all as precise as they matter
    left_out: float  # the energy that they miss

    def in_cosines(self) -> np.ndarray:
        return _in_cosines(self.rows * self.lengths[:, None])

    def model(self, step: float) -> TransformModel:
        scaled = self.rows * np.maximum(self.lengths, _least_length(self.rows, step))[:, None]
        bases = [Basis.PLAIN, Basis.WAVELETS, Basis.COSINES][
            : 2 + (scaled.shape[1] <= LONGEST_COSINES)
        ]
        plans = (Plan((Basis.PLAIN, basis), scaled.shape) for basis in bases)
        scaled = scaled.astype(np.float32 if np.abs(scaled).max() < 2**20 * step else np.float64)
        found = (
            Coefficients(scaled.shape, 0, plan, {}, 0.0, analysis(scaled, plan)) for plan in plans
        )
        return min(found, key=lambda each: costs_of((each.values / step) ** 2).sum())(step)


class Sample(NamedTuple):
    fibres: np.ndarray
    counts: np.ndarray  # how many each stands for


class Fibres:
    """Those of `coefficients` along an axis, which has wavelets or no basis so far."""

    def __init__(self, coefficients: np.ndarray, axis: int, basis: Basis, step: float) -> None:
        self._stack = np.atleast_2d(np.moveaxis(coefficients, axis, -1))
        self._basis, self._step, self._side = basis, step, coefficients.shape[axis]
        energies = np.einsum("...i,...i->...", self._stack, self._stack).ravel()
        # Fibres are drawn about as often as they cost bits.
        self._odds = np.log1p(energies * (30 / self._side / step**2)).astype(np.float64) + 1e-9
        self._most = most_supports(coefficients.shape, axis)

    def costs(self, may_learn: bool) -> dict[Basis, float]:
        sample = self._sample(max(_TRIAL_VALUES // self._side, 32), 0.25)
        forms = {Basis.PLAIN: sample.fibres, Basis.WAVELETS: to_wavelets(sample.fibres.copy(), [1])}
        if self._side <= LONGEST_COSINES:
            forms[Basis.COSINES] = _in_cosines(sample.fibres)
        costs = {basis: float(self._costs(x, sample).sum()) for basis, x in forms.items()}
        if may_learn and self._rank:
            rows = self._rows(
                self._sample(max(_TRIAL_FIBRES * self._rank, len(sample.counts)), 0.75)
            )
            costs[Basis.SUPPORTS] = self._worthwhile(rows, sample)[1]
        return costs

    def supports(self) -> Supports:
        rows = self._rows(
            self._sample(max(_FINAL_FIBRES * self._rank, _TRIAL_VALUES // self._side), 0.5)
        )
        return self._worthwhile(
            rows, self._sample(max(8 * self._rank, 8 * _TRIAL_VALUES // self._side), 0.25)
        )[0]

    def best_block(self) -> int:
        """The length of lapped cosines that clearly beats wavelets, or 0."""
        sample = self._sample(max(4 * _TRIAL_VALUES // self._side, 2), 0.25)
        length = min(self._side, 4 * _TRIAL_VALUES)
        fibres = sample.fibres[:, (self._side - length) // 2 :][:, :length]
        forms = {block: to_lapped(fibres, block) for block in _BLOCKS if 8 * block <= length}
        forms[0] = to_wavelets(fibres, [1])
        costs = {k: self._costs(x.reshape(len(x), -1), sample).sum() for k, x in forms.items()}
        costs[0] *= _BLOCKS_GAIN
        return min(sorted(costs), key=costs.__getitem__)

    @cached_property
    def _rank(self) -> int:
        """How many supports to seek. A long axis gets any only if a few fibres span the rest."""
        if self._side <= max(_SHORT, min(LONGEST_COSINES, len(self._odds) / _MANY_FIBRES)):
            return self._most
        if self._side > _MANY_FIBRES * len(self._odds):  # the other axes' supports do as much
            return 0
        fibres = self._sample(min(self._side // 2, _MOST_PROBED), 0.5).fibres.astype(np.float64)
        fibres = np.random.default_rng(0).permutation(fibres) / self._step
        gram = fibres @ fibres.T
        gram[np.diag_indices(len(gram))] += 1e-12 * gram.trace() + 1e-9
        # Each one's squared distance from those before it, for each direction that is left.
        left = np.linalg.cholesky(gram).diagonal() ** 2 / (self._side - np.arange(len(gram)))
        lately = np.convolve(left, np.full(_STEADY, 1 / _STEADY), "valid")
        enough = np.flatnonzero(lately < _NEGLIGIBLE + 1e-11 * gram.trace() / self._side)
        return min(int(1.25 * enough[0]) + 16, self._most) if len(enough) else 0

    def _sample(self, n_wanted: int, phase: float) -> Sample:
        chances = np.minimum(self._odds * (n_wanted / self._odds.sum()), 1)
        if len(chances) <= n_wanted:
            chances[:] = 1
        drawn = np.flatnonzero(np.diff((np.cumsum(chances) + phase).astype(int), prepend=0))
        fibres = self._stack[np.unravel_index(drawn, self._stack.shape[:-1])]
        fibres = fibres if self._basis == Basis.PLAIN else from_wavelets(fibres, [1])
        return Sample(fibres, (1 / chances[drawn]).astype(fibres.dtype))

    def _costs(self, coefficients: np.ndarray, sample: Sample) -> np.ndarray:
        """Of each column."""
        return sample.counts @ costs_of(np.square(coefficients / self._step))

    def _rows(self, sample: Sample) -> np.ndarray:
        """Bits grow as a logarithm, so a strong fibre counts for less than its energy."""
        fibres = sample.fibres.astype(np.float64)
        strengths = np.vecdot(fibres, fibres) / (self._side * self._step**2)
        fibres *= np.sqrt(sample.counts / np.cbrt(1 + strengths))[:, None]
        if self._side <= 3 * self._rank:
            return np.linalg.eigh(fibres.T @ fibres)[1].T[::-1][: self._rank]
        span = np.random.default_rng(0).normal(size=(self._rank, len(fibres))) @ fibres
        span = np.linalg.qr(fibres.T @ np.linalg.qr(fibres @ span.T)[0])[0]  # a step of iteration
        scores = fibres @ span
        return (span @ np.linalg.eigh(scores.T @ scores)[1]).T[::-1]

    def _worthwhile(self, rows: np.ndarray, sample: Sample) -> tuple[Supports, float]:
        """The leading supports that pay for their bits, and the cost with those."""
        fibres, price = sample.fibres, BIT_PRICE * self._step**2
        scores = fibres @ (turn := rows.astype(fibres.dtype)).T
        energies = (sample.counts @ np.square(scores)).astype(np.float64)
        missed = (
            0
            if len(rows) == self._side
            else (sample.counts @ np.square(fibres - scores @ turn)).sum()
        )
        lengths = np.maximum(np.sqrt(energies), _least_length(rows, self._step))
        own = costs_of(
            np.square(_in_cosines(turn) * (lengths / self._step).astype(turn.dtype)[:, None])
        ).sum(axis=1)
        coded = self._costs(scores, sample)
        gains = energies / price - _CAUTION * coded - own
        rank = int(np.argmin(np.append(np.cumsum(gains[:0:-1])[::-1], 0))) + 1
        left_out = float(missed + energies[rank:].sum())
        cost = float((coded + own)[:rank].sum()) + left_out / price + _HEADER_BITS
        return Supports(rows[:rank], lengths[:rank], left_out), cost


def _least_length(rows: np.ndarray, step: float) -> float:
    return _ROUGHEST * step * math.sqrt(rows.shape[1])


def _in_cosines(rows: np.ndarray) -> np.ndarray:
    return fft.dct(rows, norm="ortho")
