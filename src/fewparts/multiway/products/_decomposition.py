"""The result of `empr` and `hdmr`."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from fewparts.core.checks import check_count
from fewparts.core.errors import InputError
from fewparts.multiway._checks import Where, check_axes, check_fits
from fewparts.multiway._tiling import slice_for_each
from fewparts.multiway.products._source import Axes, SlabFunction, along, slabs

#: Below this share of the energy, a variance is the rounding of a constant array.
_NO_VARIANCE = 1e-28


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Expansion:
    """What the expansions of a whole array and of its blocks have in common."""

    shape: tuple[int, ...]
    components: Mapping[Axes, np.ndarray]
    shares: Mapping[Axes, float]
    supports: tuple[np.ndarray, ...]
    support_kind: str
    weights: tuple[np.ndarray, ...]
    relative_error: float
    held_out_error: float | None = None

    def __post_init__(self) -> None:
        for array in (*self.components.values(), *self.supports, *self.weights):
            array.flags.writeable = False

    @property
    def order(self) -> int:
        """The most axes that a component has."""
        return max(map(len, self.components))

    @property
    def measurers(self) -> tuple[float, ...]:
        """The quality measurers: the summed shares up to order 0, 1, and so on."""
        by_order = [0.0] * (self.order + 1)
        for axes, share in self.shares.items():
            by_order[len(axes)] += share
        return tuple(accumulate(by_order))

    @property
    def n_values(self) -> int:
        """How many numbers are stored: the components, and the supports unless constant."""
        supports = () if self.support_kind == "constant" else self.supports
        return sum(array.size for array in (*self.components.values(), *supports))

    def _up_to(self, order: int | None) -> list[Axes]:
        if order is None:
            return list(self.components)
        check_count(order, "order", least=0)
        if self.order < min(order, len(self.shape)):
            raise InputError(f"The components end at order {self.order}; decompose at {order}.")
        return [axes for axes in self.components if len(axes) <= order]

    def _describe(self, *settings: str) -> str:
        parts = (f"shape={self.shape}", *settings, f"order={self.order}")
        return (
            f"{type(self).__name__}({', '.join(parts)}, supports={self.support_kind!r}, "
            f"n_values={self.n_values}, relative_error={self.relative_error:.3g})"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EMPRDecomposition(Expansion):
    """An array as a sum of orthogonal terms, each a component times the other axes' supports.

    Attributes
    ----------
    components : dict
        For each sorted tuple of at most `order` axes, an array with those axes. The constant's
        key is ``()``.
    shares : dict
        Each term's part of the array's weighted sum of squares; all 0 for an array of zeros.
    supports, weights : tuples of vectors
        One for each axis. The weights sum to 1, and so does ``weights * supports**2``.
    support_kind : str
        The name that chose the supports, or "given".
    relative_error : float
        The weighted norm of what was left out, over the array's, on the observed entries.
    held_out_error : float or None
        If the array had gaps, the root mean square error to expect in them, in its units.
    remaining_share : float
        What `shares` leave of 1. Without NaN, this is the square of `relative_error`.
    reduction : tuple of int or None
        The order in which Reductive EMPR reduced the axes.
    notes : tuple of str
        What was done otherwise than asked, and why.
    """

    remaining_share: float
    reduction: Axes | None = None
    notes: tuple[str, ...] = ()

    @property
    def sobol_indices(self) -> dict[Axes, float]:
        """Each axis's and interaction's part of the variance; all 0 for a constant array."""
        if self.support_kind != "constant":
            raise InputError("Sobol indices need constant supports; use hdmr, or read shares.")
        varying = {axes: share for axes, share in self.shares.items() if axes}
        # One less the constant's share is the same, but cancels when the mean is large.
        variance = sum(varying.values()) + self.remaining_share
        return {
            u: share / variance if variance > _NO_VARIANCE else 0.0 for u, share in varying.items()
        }

    def to_array(self, *, order: int | None = None) -> np.ndarray:
        """The sum of the terms in float64: of all that are kept, or of those up to `order`."""
        kept = self._up_to(order)
        return assemble(self.shape, lambda where: self._sum(kept, where))

    def term(self, axes: int | Iterable[int]) -> np.ndarray:
        """One component times the supports of the other axes, in the array's shape."""
        key = tuple(sorted(check_axes(axes, len(self.shape), "axes")))
        self._up_to(len(key))
        return assemble(self.shape, lambda where: self._sum([key], where))

    def slab(self, where: Where) -> np.ndarray:
        """``to_array()[where]`` without the rest, for one slice or more along the first axes."""
        return self._sum(self.components, slice_for_each(where, len(self.shape)))

    def _sum(self, kept: Iterable[Axes], where: Where) -> np.ndarray:
        every = range(len(self.shape))
        terms = {
            axes: self.components[axes][tuple(where[i] if i in axes else None for i in every)]
            for axes in kept
        }
        return nested_sum(terms, lambda i: along(self.supports[i][where[i]], i, len(every)), every)

    def __repr__(self) -> str:
        return self._describe()


def nested_sum(
    terms: Mapping[Axes, np.ndarray], support: Callable[[int], np.ndarray], axes: range
) -> np.ndarray:
    """Broadcast components times the supports that they lack, each support factored out once."""
    if not axes:
        (only,) = terms.values()
        return only
    having = {key: array for key, array in terms.items() if axes[0] in key}
    lacking = {key: array for key, array in terms.items() if axes[0] not in key}
    if not lacking:
        return nested_sum(having, support, axes[1:])
    total = nested_sum(lacking, support, axes[1:]) * support(axes[0])
    if having:
        total += nested_sum(having, support, axes[1:])
    return total


def assemble(shape: tuple[int, ...], model: SlabFunction, unit: tuple[int, ...] = ()) -> np.ndarray:
    check_fits(math.prod(shape), "The whole array", "rebuild a part of it")
    array = np.empty(shape)
    for where in slabs(shape, unit=unit):
        array[where] = model(where)
    return array
