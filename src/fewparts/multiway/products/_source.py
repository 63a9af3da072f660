"""An array read in float64 slabs, so that no step needs a copy of all of it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from fewparts.core.checks import unmasked
from fewparts.core.errors import InputError
from fewparts.core.threads import Output, serial_blas
from fewparts.multiway._checks import Sliceable, Where, check_weights, refuse_infinity
from fewparts.multiway._fill import Filled, fill
from fewparts.multiway._powers import times_power
from fewparts.multiway.products._chunks import Buffered, is_dask, on_each_chunk, shifted

Axes: TypeAlias = tuple[int, ...]
Vectors: TypeAlias = Sequence[np.ndarray]
#: Gives an approximation's values in one slab.
SlabFunction: TypeAlias = Callable[[Where], np.ndarray]

#: 2 MB, which stays in the processor's cache while each contraction reads it.
SLAB_ENTRIES = 2**18


def slabs(
    shape: Sequence[int], outermost_first: Sequence[int] = (), unit: Sequence[int] = ()
) -> Iterator[Where]:
    """Cut along the outermost axis, and along the next where one layer is still too large.

    Cuts fall on multiples of `unit`, which has a length for each axis.
    """
    unit = unit or [1] * len(shape)
    steps, room = list(unit), SLAB_ENTRIES // math.prod(unit)
    order = outermost_first or range(len(shape))
    for axis in reversed(order):
        n_units = min(max(room, 1), -(-shape[axis] // unit[axis]))
        steps[axis], room = n_units * unit[axis], room // n_units
    for starts in product(*(range(0, shape[axis], steps[axis]) for axis in order)):
        start = dict(zip(order, starts, strict=True))
        yield tuple(slice(start[i], min(start[i] + steps[i], n)) for i, n in enumerate(shape))


def within(part: Where, model: SlabFunction) -> SlabFunction:
    """`model` for slabs that count from the corner of `part`."""
    return lambda where: model(shifted(where, [each.start for each in part]))


def along(vector: np.ndarray, axis: int, n_axes: int) -> np.ndarray:
    """`vector`, shaped to broadcast along one axis."""
    return vector.reshape(-1, *[1] * (n_axes - axis - 1))


def contract(array: np.ndarray, vector: np.ndarray, axis: int) -> np.ndarray:
    """Sum `array` times `vector` over one axis, by matrix-vector products on a view."""
    before, after = array.shape[:axis], array.shape[axis + 1 :]
    stack = array.reshape(math.prod(before), len(vector), -1)
    if len(vector) == 1:
        return (stack * vector[0]).reshape(before + after)
    return (stack[..., 0] @ vector if stack.shape[2] == 1 else vector @ stack).reshape(
        before + after
    )


def energy_of(array: np.ndarray, weights: Vectors) -> float:
    """The weighted sum of squares."""
    squares = np.square(array)
    for vector in weights:
        squares = contract(squares, vector, 0)
    return float(squares)


class GapErrors(NamedTuple):
    """Of a model of a filled array."""

    relative_error: float  # on the observed entries
    held_out_error: float | None  # the root mean square to expect in the gaps
    unseen: float  # the energy that the filling leaves out, over the filled array's

    def share(self, of_filled: float, freedom: float) -> float:
        """What is unseen is taken for noise, which falls to a term by its share of the freedom."""
        return (of_filled + self.unseen * freedom) / (1 + self.unseen)


@dataclass(frozen=True, eq=False)
class WeightedArray:
    """`X` over ``2**exponent``, and the weights of its axes."""

    X: Sliceable
    weights: Vectors
    exponent: int = 0
    #: The Gram matrix of each axis's unfolding, once it is known.
    grams: dict[int, np.ndarray] = field(default_factory=dict, init=False)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.X.shape)

    @cached_property
    def is_uniform(self) -> bool:
        return all(vector.min() == vector.max() for vector in self.weights)

    @cached_property
    def _reader(self) -> Sliceable:
        return Buffered(self.X) if getattr(self.X, "chunks", None) else self.X

    @property
    def _weight(self) -> float:
        """Of each entry, if all are equal."""
        return math.prod(float(vector[0]) for vector in self.weights)

    def in_parts(
        self, work: Callable[["WeightedArray", Where], Output]
    ) -> Iterator[tuple[Where, Output]]:
        """`work` on the whole, or on each chunk of a Dask array, with the place that it covers."""
        if not is_dask(self.X):
            whole = tuple(slice(0, side) for side in self.shape)
            return iter([(whole, work(self, whole))])
        weights, exponent = self.weights, self.exponent

        def on_chunk(chunk: np.ndarray, where: Where) -> Output:
            own = [vector[part] for vector, part in zip(weights, where, strict=True)]
            with np.errstate(all="ignore"):  # the caller's setting does not reach a worker
                return work(WeightedArray(unmasked(chunk), own, exponent), where)

        return on_each_chunk(self.X, on_chunk)

    def places(self, unit: Sequence[int] = ()) -> Iterator[Where]:
        """Slabs along axis 0 or, for an array laid out otherwise, in the order of its memory."""
        if isinstance(self._reader, Buffered):
            return (
                shifted(where, [part.start for part in block])
                for block in self._reader.blocks(unit or [1] * len(self.shape))
                for where in slabs([part.stop - part.start for part in block], (), unit)
            )
        strides = getattr(self.X, "strides", ())
        order = sorted(range(len(strides)), key=lambda axis: -abs(strides[axis]))
        return slabs(self.shape, order, unit)

    @property
    def has_gaps(self) -> bool:
        return isinstance(self.X, Filled) and self.X.n_filled > 0

    def read(self, where: Where) -> np.ndarray:
        """A slab, which may be a view of `X`."""
        slab = np.ascontiguousarray(self._reader[where], dtype=np.float64)
        return times_power(slab, -self.exponent) if self.exponent else slab

    def on_own_scale(self, values: np.ndarray) -> np.ndarray:
        """What was computed from the slabs, on the scale of `X`."""
        if not self.exponent:
            return values
        with np.errstate(over="ignore"):
            values = np.asarray(np.ldexp(values, self.exponent))
        if np.isinf(values).any():
            raise InputError("A part of X is beyond float64's range; divide X by a constant.")
        return values

    def weights_in(self, where: Where) -> Vectors:
        return [vector[part] for vector, part in zip(self.weights, where, strict=True)]

    def energy_in(self, where: Where, slab: np.ndarray) -> float:
        if self.is_uniform:
            return float(np.vdot(slab, slab)) * self._weight
        return energy_of(slab, self.weights_in(where))

    def times_root_weights(self, where: Where, slab: np.ndarray) -> np.ndarray:
        """The slab in which plain sums of squares are the weighted ones."""
        if self.is_uniform:
            return slab * math.sqrt(self._weight)
        for axis, vector in enumerate(self.weights_in(where)):
            slab = slab * along(np.sqrt(vector), axis, slab.ndim)
        return slab

    def error_of(self, model: SlabFunction) -> float:
        """The weighted relative error."""
        parts = self.in_parts(lambda part, where: part._energies(within(where, model)))
        lost, total = np.sum([energies for _, energies in parts], axis=0)
        return math.sqrt(lost / total) if total else 0.0

    def _energies(self, model: SlabFunction) -> tuple[float, float]:
        lost = total = 0.0
        with serial_blas():
            for where in self.places():
                slab = self.read(where)
                lost += self.energy_in(where, slab - model(where))
                total += self.energy_in(where, slab)
        return lost, total

    def gap_errors(self, model: SlabFunction, unit: Sequence[int] = ()) -> GapErrors:
        """If it `has_gaps`. The model is asked for slabs that are cut on multiples of `unit`."""
        lost = seen = total = gap_weight = astray = 0.0
        with serial_blas():
            for where in self.places(unit):
                slab, gaps = self.read(where), self.X.gaps(where)
                residual = slab - model(where)
                astray += np.sum(residual[gaps] ** 2) / self.X.n_filled
                residual[gaps] = 0
                lost += self.energy_in(where, residual)
                seen += self.energy_in(where, np.where(gaps, 0, slab))
                total += self.energy_in(where, slab)
                gap_weight += self.energy_in(where, gaps.astype(np.float64))
        doubt = math.ldexp(self.X.held_out_error or 0, -self.exponent) ** 2
        held_out = float(self.on_own_scale(np.sqrt(astray + doubt)))
        is_tested = self.X.held_out_error is not None
        return GapErrors(
            math.sqrt(lost / (seen or 1)),
            held_out if is_tested else None,
            gap_weight * doubt / (total or 1),
        )

    def surveyed(self) -> "WeightedArray":
        """Scaled so that squares stay in range, and with any NaN filled."""
        peak, has_gaps = 0.0, False
        for where in self.places():
            slab = self.read(where)
            peak = max(peak, np.fmax.reduce(np.abs(slab), axis=None, initial=0))
            if peak == np.inf:
                refuse_infinity(slab, corner=[part.start for part in where])
            has_gaps = has_gaps or bool(np.isnan(slab).any())
        exponent = 0 if 1e-30 < peak < 1e30 else math.frexp(peak)[1]
        return replace(self, X=fill(self.X) if has_gaps else self.X, exponent=exponent)


def gap_errors_of(X: Filled, model: SlabFunction) -> GapErrors:
    """With equal weights, for a model on X's own scale."""
    source = WeightedArray(X, check_weights(None, X.shape)).surveyed()
    return source.gap_errors(lambda where: times_power(model(where), -source.exponent))
