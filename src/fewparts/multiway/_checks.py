"""Checks on many-way arrays, their axes, weights and supports."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import psutil
from scipy import sparse

from fewparts.core.checks import unmasked
from fewparts.core.cluster import computed
from fewparts.core.errors import InputError

#: Has a `shape`, a NumPy `dtype` and NumPy's slicing: an array, a memory map, an HDF5 dataset.
Sliceable: TypeAlias = Any
#: A part of such an array.
Where: TypeAlias = tuple[slice, ...]
SUPPORT_KINDS = ("averaged", "constant", "rmad", "optimized")


def as_sliceable(X: Any, name: str = "X") -> Sliceable:
    """`X` with at least one axis and one entry, all real. What can be sliced is not yet read."""
    if sparse.issparse(X):
        check_fits(math.prod(X.shape), f"The sparse {name}, filled in,", "pass a part of it")
        X = X.toarray()
    dtype = getattr(X, "dtype", None)
    is_lazy = isinstance(dtype, np.dtype) and dtype.kind in "biuf" and not hasattr(X, "strides")
    if is_lazy and any(map(math.isnan, X.shape)):
        raise InputError(f"{name} has chunks of unknown size; call compute_chunk_sizes() first.")
    if not is_lazy or hasattr(X, "isna"):
        X = _as_numbers(X, name)
    if len(X.shape) == 0 or 0 in X.shape:
        raise InputError(f"{name} has shape {X.shape}, but needs an axis and an entry.")
    return X


def as_array(X: Any, name: str = "X") -> np.ndarray:
    """`X` in memory, in its own real dtype. NaN may remain; infinity is an error."""
    array = computed(as_sliceable(X, name))
    refuse_infinity(array, name)
    return array


def _as_numbers(X: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(X if np.iscomplexobj(X) else unmasked(X))
        if array.dtype == object and hasattr(X, "isna"):  # pandas has its own missing value
            array = np.where(X.isna(), np.nan, array)
        if array.dtype.kind in "OUS":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a regular array of numbers: {error}.") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {array.dtype} values; pass real numbers.")
    return array


def refuse_infinity(values: np.ndarray, name: str = "X", corner: Any = 0) -> None:
    """`values` are the part of the array `name` that begins at the index `corner`."""
    if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        place = ", ".join(
            map(str, np.add(np.unravel_index(infinite.argmax(), values.shape), corner))
        )
        raise InputError(
            f"{name}[{place}] is infinity; use a finite number, or NaN if it is missing."
        )


def check_axes(axes: Any, n_axes: int, name: str) -> tuple[int, ...]:
    """One axis or several different ones, in the order given. Negative ones count from the end."""
    given = tuple(axes) if isinstance(axes, Iterable) else (axes,)
    if all(isinstance(axis, Integral) and -n_axes <= int(axis) < n_axes for axis in given):
        found = tuple(int(axis) % n_axes for axis in given)
        if len(set(found)) == len(found):
            return found
    raise InputError(f"{name} must be different axes from 0 to {n_axes - 1}, not {axes!r}.")


def check_supports(supports: Any, lengths: Sequence[int]) -> list[np.ndarray]:
    """A non-zero float64 vector for each length, with its largest magnitude scaled to 1."""
    vectors = _one_vector_each(supports, lengths, "supports")
    for axis, vector in enumerate(vectors):
        if not vector.any():
            raise InputError(f"supports[{axis}] is all zeros; give a vector with a direction.")
    return [vector / np.abs(vector).max() for vector in vectors]


def check_weights(weights: Any, lengths: Sequence[int]) -> list[np.ndarray]:
    """A positive vector of sum 1 for each length. None, for all or for one, is equal weights."""
    vectors = _one_vector_each([None] * len(lengths) if weights is None else weights, lengths)
    for axis, vector in enumerate(vectors):
        if vector.min() <= 0:
            raise InputError(
                f"weights[{axis}] holds {vector.min():g}, but weights must be positive; "
                "to leave entries out, make them NaN."
            )
    scaled = (vector / vector.max() for vector in vectors)
    return [vector / vector.sum() for vector in scaled]


def _one_vector_each(given: Any, lengths: Sequence[int], name: str = "weights") -> list[np.ndarray]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
    if len(items) != len(lengths):
        raise InputError(f"{name} must hold one vector for each axis, of lengths {tuple(lengths)}.")
    vectors = []
    for axis, (item, length) in enumerate(zip(items, lengths, strict=True)):
        vector = np.ones(length) if item is None else _as_numbers(item, f"{name}[{axis}]")
        if vector.size != length or max(vector.shape, default=1) != length:
            raise InputError(
                f"{name}[{axis}] has shape {vector.shape}, but must be a vector of length {length}."
            )
        if not np.isfinite(vector).all():
            raise InputError(f"{name}[{axis}] holds NaN or infinity; give finite numbers.")
        vectors.append(vector.astype(np.float64).ravel())
    return vectors


def check_fits(n_values: int, what: str, remedy: str) -> None:
    """Refuse work on more float64 values than this machine's memory holds."""
    needed, memory = 8 * n_values, psutil.virtual_memory().total
    if needed > memory:
        raise InputError(
            f"{what} would take {needed / 1e9:,.1f} GB, and this machine has "
            f"{memory / 1e9:,.1f} GB of memory; {remedy}."
        )
