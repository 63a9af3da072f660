"""The results of fill, compress and restore, and of info on a saved array."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.progress import tracked
from fewparts.core.text import dimensions, printable
from fewparts.io import Array, Axis, axes_of
from fewparts.jobs.results.base import Result, with_output
from fewparts.multiway import Filled
from fewparts.multiway.compression import Compressed
from fewparts.multiway.products import EMPRDecomposition, RMADDecomposition, slabs

_SETTINGS = ("order", "rank", "block", "row_axes", "support_kind")


@dataclass(eq=False, repr=False)
class StoredArray(Result):
    """A decomposition, from which an array comes back."""

    name: str
    array: Any

    @property
    def saved_form(self) -> Any:
        return self.array

    @property
    def method(self) -> str:
        return type(self.array).__name__

    @property
    def encoding(self) -> tuple[np.dtype, Any]:
        """The type to restore, and the attributes to write."""
        return np.dtype(np.float64), None

    @property
    def axes(self) -> list[Axis]:
        return axes_of((self.encoding[1] or {}).get("metadata", {}), self.array.shape)

    @property
    def _has_slabs(self) -> bool:
        return isinstance(self.array, Compressed | EMPRDecomposition | RMADDecomposition)

    def window(self, where: tuple[slice, ...]) -> np.ndarray:
        return self.array.slab(where) if self._has_slabs else self.array.to_array()[where]

    def parts(self) -> Iterator[tuple[tuple[slice, ...], np.ndarray]]:
        """In bounded memory, where the method allows."""
        whole = [tuple(slice(0, side) for side in self.array.shape)]
        return (
            (x, self.window(x)) for x in (slabs(self.array.shape) if self._has_slabs else whole)
        )

    @property
    def _settings(self) -> dict[str, Any]:
        return {k: x for k in _SETTINGS if (x := getattr(self.array, k, None)) is not None}

    def blocks(self) -> list[str]:
        array = self.array
        shown = ", ".join(f"{k.replace('_', ' ')} {value}" for k, value in self._settings.items())
        return [
            f"{self.method} of a {dimensions(array.shape)} array: {shown}",
            f"{array.n_values:,} stored values; error {_percent(array.relative_error)}",
            *(
                []
                if (x := array.held_out_error) is None
                else [f"Held-out RMSE in the gaps: {x:.4g}"]
            ),
        ]

    def _facts(self) -> dict[str, Any]:
        figures = {k: getattr(self.array, k) for k in ("shape", "n_values", "relative_error")}
        return {"method": self.method} | self._settings | figures


@dataclass(eq=False, repr=False)
class Compression(StoredArray):
    """The compressed `array`, and the `n_bytes` of its file."""

    array: Compressed
    n_bytes: int
    original: Any = None
    output: str | None = None

    @property
    def method(self) -> str:
        return self.array.method

    @property
    def ratio(self) -> float:
        return self.array.array_bytes / self.n_bytes

    @property
    def remarks(self) -> list[str]:
        return list(self.array.notes_at(self.ratio))

    @property
    def encoding(self) -> tuple[np.dtype, Any]:
        return self.array.dtype, self.array.attributes

    def parts(self) -> Iterator[tuple[tuple[slice, ...], np.ndarray]]:
        return tracked(self.array.restored_tiles(), "Restoring", len(self.array.tiles))

    def blocks(self) -> list[str]:
        array = self.array
        how = (
            "stored exactly"
            if array.is_lossless
            else f"compressed by {array.method}".removesuffix(" by auto")
        )
        return [
            f"{dimensions(array.shape)} {array.dtype.name}, {how}",
            f"Size: {self.n_bytes:,} bytes for {array.array_bytes:,}, a ratio of {self.ratio:,.2f}",
            f"Error: {_percent(array.centred_error)} of the standard deviation, "
            f"{_percent(array.relative_error)} of the norm; "
            f"at most {array.max_error:.4g}{units_of(array.attributes)} in one entry",
        ]

    def _facts(self) -> dict[str, Any]:
        names = ("centred_error", "max_error", "array_bytes", "is_lossless")
        facts = super()._facts() | {name: getattr(self.array, name) for name in names}
        facts |= {"notes": self.remarks, "dtype": self.array.dtype.name, "n_bytes": self.n_bytes}
        return with_output(facts | {"ratio": self.ratio}, self.output)


@dataclass(eq=False, repr=False)
class Restoration(Result):
    """What was `stored` is now in `output`, as `dtype`."""

    stored: StoredArray
    dtype: np.dtype
    output: str

    def blocks(self) -> list[str]:
        return [f"Restored {dimensions(self.stored.array.shape)} {self.dtype.name}"]

    def _facts(self) -> dict[str, Any]:
        return {"shape": self.stored.array.shape, "dtype": self.dtype.name, "output": self.output}


@dataclass(eq=False, repr=False)
class Filling(Result):
    """The array `source`, and what `fill` made of it in `filled`."""

    source: Array
    filled: Filled
    output: str | None = None

    @property
    def held_out_error(self) -> float | None:
        return self.filled.held_out_error

    def to_array(self) -> np.ndarray:
        return self.filled.to_array()

    def blocks(self) -> list[str]:
        return [filling_words(self.filled, units_of(self.source.attributes))]

    def _facts(self) -> dict[str, Any]:
        names = ("shape", "n_filled", "n_beyond", "method", "held_out_error", "held_out_range")
        return with_output({name: getattr(self.filled, name) for name in names}, self.output)


def filling_words(filled: Filled, units: str = "") -> str:
    if not filled.n_filled:
        return "The array has no gap to fill."
    words = f"Filled {filled.n_filled:,} of {filled.size:,} entries by {filled.method}. "
    if filled.held_out_error is None:
        return words + "Too few are observed to hold any out, so the error is unknown."
    words += (
        "Entries held out in the same shapes had a root mean square error of "
        f"{filled.held_out_error:.4g}{units}."
    )
    if filled.held_out_range:
        words += (
            " The gaps are few and large, so that is rough: it ran from {:.3g} to {:.3g} with the "
            "place.".format(*filled.held_out_range)
        )
    if filled.n_beyond > filled.n_filled / 20:
        words += (
            f" {filled.n_beyond:,} filled values lie beyond the observed range. If entries are "
            "missing because they were extreme, the true error is larger."
        )
    return words


def units_of(attributes: Any) -> str:
    """To follow a number."""
    units = str(attributes.get("metadata", {}).get("attributes", {}).get("units", ""))
    return f" {printable(units[:40])}" if units not in ("", "1") else ""


def stored_array(name: str, array: Any) -> StoredArray:
    if isinstance(array, Compressed):
        return Compression(name, array, stored_bytes(array, name))
    return StoredArray(name, array)


def stored_bytes(array: Compressed, path: str | None) -> int:
    """Those of its file; or the most that one would take, as a stream has no size."""
    n_bytes = Path(path).stat().st_size if path and Path(path).is_file() else 0
    return n_bytes if 0 < n_bytes <= array.n_bytes else array.n_bytes


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"
