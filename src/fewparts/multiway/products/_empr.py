"""`empr` and `hdmr`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewparts.core.checks import check_count
from fewparts.core.errors import InputError
from fewparts.multiway._checks import as_sliceable, check_axes, check_fits, check_weights
from fewparts.multiway.products._decomposition import EMPRDecomposition
from fewparts.multiway.products._marginals import (
    Marginals,
    covectors_of,
    read_marginals,
    shares_of,
    subsets,
    to_components,
)
from fewparts.multiway.products._reductive import reductive_supports
from fewparts.multiway.products._source import Axes, Vectors, WeightedArray
from fewparts.multiway.products._supports import (
    Supports,
    averaged_supports,
    constant_supports,
    fixed_supports,
    optimized_supports,
)

#: Below this relative error, one less the summed shares has too few digits to report.
CANCELLATION = 1e-3
#: The memory that a component takes beside its entries, in float64 values.
_OVERHEAD = 100


def empr(
    X: Any,
    *,
    order: int = 2,
    supports: str | Sequence[Any] = "averaged",
    weights: Sequence[Any] | None = None,
    reduction: Sequence[int] | None = None,
) -> EMPRDecomposition:
    """Enhanced Multivariance Products Representation: split an array by axis and interaction.

    For a matrix, ``X = f s0 ⊗ s1 + f0 ⊗ s1 + s0 ⊗ f1 + f01``, where each component is orthogonal
    to the supports s of its own axes.

    Parameters
    ----------
    X : array of any number of ways
        A memory map or an HDF5 or Zarr array is read slab by slab, and a Dask array's chunks are
        summed on its workers. NaN is missing, and is filled as by `fill`.
    order : int
        The most axes in one component. At the number of ways or above, nothing is left out.
    supports : {"averaged", "constant", "rmad", "optimized"} or a vector for each axis
        The means over all other axes; ones, which is HDMR; successive leading singular vectors,
        which is Reductive EMPR; or those with the least error at this order, a local optimum.
    weights : a positive vector or None for each axis, optional
        How much each index counts in every mean and norm. Their scale does not matter.
    reduction : sequence of int, optional
        For "rmad", all the axes in the order to reduce them. By default the best is searched for.

    Examples
    --------
    >>> parts = empr([[1, 2, 3], [4, 6, 8]], order=1)
    >>> {axes: round(share, 4) for axes, share in parts.shares.items()}
    {(): 0.9981, (0,): 0.0001, (1,): 0.0004}
    """
    X = as_sliceable(X)
    check_count(order, "order", least=0)
    source = WeightedArray(X, check_weights(weights, X.shape))
    kind, vectors = fixed_supports(supports, source.weights)
    n_axes = len(source.shape)
    method = _Fitter(min(order, n_axes), kind, vectors, _check_reduction(reduction, kind, n_axes))
    _refuse_oversize(source.shape, method.order)

    with np.errstate(all="ignore"):  # NaN, infinity and extreme scales all show in the energy
        first = method.first_read(source)
    if 1e-100 < first.energy < 1e100:
        return _with_exact_error(method.finish(source, first), source)
    source = source.surveyed()
    result = _with_exact_error(method.finish(source, method.first_read(source)), source)
    rescaled = {u: source.on_own_scale(f) for u, f in result.components.items()}
    return replace(result, components=rescaled)


def hdmr(X: Any, *, order: int = 2, weights: Sequence[Any] | None = None) -> EMPRDecomposition:
    """High Dimensional Model Representation: the mean, the main effects and their interactions.

    This is `empr` with constant supports, and its result also has `sobol_indices`.

    Examples
    --------
    >>> hdmr([[1, 2, 3], [4, 6, 8]]).components[(0,)].round(12)
    array([-2.,  2.])
    """
    return empr(X, order=order, supports="constant", weights=weights)


@dataclass(frozen=True)
class _Fitter:
    order: int
    kind: str
    vectors: Vectors | None = None
    reduction: Axes | None = None

    def first_read(self, source: WeightedArray) -> Marginals:
        """The energy, with the highest marginals if the supports are known, or the averages."""
        if self.vectors is not None:
            return self._highest(source, self.vectors, with_energy=True)
        axes = subsets(range(len(source.shape)), [1])
        return read_marginals(source, source.weights, axes, with_energy=True)

    def finish(self, source: WeightedArray, first: Marginals) -> EMPRDecomposition:
        if self.vectors is not None:
            supports, highest = Supports(self.vectors), first
        else:
            supports = self._find_supports(source, first)
            highest = self._highest(source, supports.vectors)
        components = to_components(highest.arrays, supports.vectors, source.weights)
        shares = shares_of(components, source.weights, first.energy)
        remaining = max(1 - sum(shares.values()), 0.0) if first.energy else 0.0
        return EMPRDecomposition(
            shape=source.shape,
            components=components,
            shares=shares,
            supports=tuple(supports.vectors),
            support_kind=self.kind,
            weights=tuple(source.weights),
            relative_error=math.sqrt(remaining),
            remaining_share=remaining,
            reduction=supports.reduction,
            notes=supports.notes,
        )

    def _highest(
        self, source: WeightedArray, supports: Vectors, with_energy: bool = False
    ) -> Marginals:
        wanted = subsets(range(len(supports)), [self.order])
        covectors = covectors_of(supports, source.weights)
        return read_marginals(source, covectors, wanted, with_energy=with_energy)

    def _find_supports(self, source: WeightedArray, averages: Marginals) -> Supports:
        energy = averages.energy
        if not energy:
            note = "The array is zero, so its supports are constant."
            return Supports(constant_supports(source.weights), (note,))
        # At the full order all supports are exact, so they are chosen for the order below.
        order = min(self.order, len(source.shape) - 1)
        if self.kind == "rmad":
            return reductive_supports(source, self.reduction, order, energy)
        averaged = averaged_supports(source, averages)
        if self.kind == "averaged":
            return averaged
        return optimized_supports(source, averaged.vectors, order, energy)


def _with_exact_error(result: EMPRDecomposition, source: WeightedArray) -> EMPRDecomposition:
    is_whole = result.order == len(source.shape)
    error = 0.0 if is_whole else result.relative_error
    if not is_whole and error <= CANCELLATION:
        error = source.error_of(result.slab)
    result = replace(result, relative_error=error, remaining_share=error**2)
    return _around_gaps(result, source) if source.has_gaps else result


def _around_gaps(result: EMPRDecomposition, source: WeightedArray) -> EMPRDecomposition:
    """Filled values lack what cannot be predicted, which is mostly of the highest orders."""
    errors, shape = source.gap_errors(result.slab), source.shape
    freedom = {u: math.prod(shape[i] - 1 for i in u) / math.prod(shape) for u in result.shares}
    remaining = errors.share(result.remaining_share, max(1 - sum(freedom.values()), 0))
    is_whole = result.order == len(shape)
    return replace(
        result,
        shares={u: errors.share(share, freedom[u]) for u, share in result.shares.items()},
        remaining_share=0.0 if is_whole else remaining,
        relative_error=0.0 if is_whole else errors.relative_error,
        held_out_error=errors.held_out_error,
    )


def _check_reduction(reduction: Any, kind: str, n_axes: int) -> Axes | None:
    if reduction is None:
        return None
    if kind != "rmad":
        raise InputError("reduction would have no effect; add supports='rmad', or leave it out.")
    axes = check_axes(reduction, n_axes, "reduction")
    if len(axes) != n_axes:
        raise InputError(f"reduction must list each of the {n_axes} axes, not {reduction!r}.")
    return axes


def _refuse_oversize(shape: tuple[int, ...], order: int) -> None:
    entries = [1] + [0] * order  # in all components of each order, without listing them
    for length in shape:
        for size in range(order, 0, -1):
            entries[size] += entries[size - 1] * length
    n_components = sum(math.comb(len(shape), size) for size in range(order + 1))
    largest_temporary = math.prod(sorted(shape, reverse=True)[:order])
    check_fits(
        sum(entries) + largest_temporary + _OVERHEAD * n_components,
        f"Computing the components up to order {order}",
        "choose a lower order",
    )
