"""What a file says about an array beside its values, in netCDF's terms whatever the format.

It is a dict of plain values and arrays, with any of these keys:

name, shape, dimensions, attributes
    The variable's name and shape, the names of its axes, and what is said of it, such as its units.
variables
    Its coordinates, their bounds and its grid mapping, by name: each has `dimensions`, `values` and
    `attributes`.
file
    What is said of the whole file.
are_labels
    True if the values name classes.
geotiff, envi, nifti
    What only that format has.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.text import printable
from fewparts.io.arrays._encoding import CF_ATTRIBUTES, as_words
from fewparts.io.arrays._variable import Variable

Metadata = Mapping[str, Any]
_LOCATING = ("coordinates", "grid_mapping", "bounds", "climatology")
#: What describes the stored numbers or the container, and would be false of a copy.
_LEFT_OUT: tuple[str, ...] = (*CF_ATTRIBUTES, "actual_range", "CLASS", "NAME")
_LEFT_OUT += ("DIMENSION_LIST", "DIMENSION_LABELS", "REFERENCE_LIST")
_NORTHING = {"y", "lat", "latitude", "degrees_north", "projection_y_coordinate"}
_EASTING = {"x", "lon", "longitude", "degrees_east", "projection_x_coordinate"}
_DAYS = {"second": 1 / 86400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1}
_YEARS = {"360_day": 360, "365_day": 365, "noleap": 365, "366_day": 366, "all_leap": 366}


class Axis(NamedTuple):
    """For tables and pictures. What the file does not say is empty, or None."""

    name: str = ""
    values: np.ndarray | None = None
    units: str = ""
    is_of_map: bool = False  # it is one of the two that span a map

    def label(self, number: int) -> str:
        name = printable(self.name[:40]) or f"Axis {number}"
        return (
            f"{name} ({printable(self.units[:40])})"
            if self.units and self.values is not None
            else name
        )

    def place(self, index: int) -> str:
        """Its coordinate at an index, or that index."""
        if self.values is None:
            return str(index)
        units = "" if self.units == "year" else printable(self.units[:40])
        return f"{self.values[index]:.6g} {units}".strip()


def fitting(metadata: Metadata, shape: tuple[int, ...]) -> dict[str, Any]:
    """All of it, or only what is said of the values if the array has been cut or turned."""
    if metadata.get("shape") == list(shape):
        return dict(metadata)
    said = {k: x for k, x in metadata.get("attributes", {}).items() if k not in _LOCATING}
    return {key: metadata[key] for key in ("name", "file") if key in metadata} | {
        "attributes": said
    }


def without_gaps(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """What still describes an array once it is filled: no fill value, and no list of bad bands."""
    kept = {key: attributes[key] for key in ("has_bands", "metadata") if key in attributes}
    if "envi" in kept.get("metadata", ()):
        fields = {key: x for key, x in kept["metadata"]["envi"].items() if key != "bbl"}
        kept["metadata"] = kept["metadata"] | {"envi": fields}
    return kept


def holds_labels(attributes: Mapping[str, Any]) -> bool:
    """Whether its file says that its values name classes, between which nothing lies."""
    metadata = attributes.get("metadata", {})
    return bool(metadata.get("are_labels")) or "flag_meanings" in metadata.get("attributes", ())


def axes_of(metadata: Metadata, shape: tuple[int, ...]) -> list[Axis]:
    """With dates as years."""
    metadata = fitting(metadata, shape)
    axes, rows = [], 0 if "nifti" in metadata and len(shape) > 1 else row_axis(metadata)
    for axis, name in enumerate(metadata.get("dimensions", [""] * len(shape))):
        values, said = coordinate(metadata, name)
        units = str(said.get("units", ""))
        since = re.match(rf"({'|'.join(_DAYS)})s? since +(\d+)-(\d+)-(\d+)", units)
        if values is not None and since:
            days = values * _DAYS[since[1]] + int(since[4]) - 1
            year = _YEARS.get(str(said.get("calendar")), 365.2425)
            values, units = int(since[2]) + (int(since[3]) - 1) / 12 + days / year, "year"
        axes.append(Axis(name, values, units, rows in (axis, axis - 1)))
    return axes


def coordinate(metadata: Metadata, dimension: str) -> tuple[np.ndarray | None, dict[str, Any]]:
    """Its values, if those are numbers, and its attributes."""
    found = metadata.get("variables", {}).get(dimension)
    if found is None or found["dimensions"] != [dimension]:
        return None, {}
    values = found["values"]
    is_numeric = isinstance(values, np.ndarray) and np.isfinite(values).all()
    return values.astype(np.float64) if is_numeric else None, found["attributes"]


def row_axis(metadata: Metadata) -> int | None:
    """The axis that runs north or south, if the next one runs east."""
    words = []
    for name in metadata.get("dimensions", ()):
        said = coordinate(metadata, name)[1]
        words.append({name.lower(), *(str(said.get(k)) for k in ("units", "standard_name"))})
    pairs = range(len(words) - 1)
    return next((i for i in pairs if words[i] & _NORTHING and words[i + 1] & _EASTING), None)


def scale(dimension: str, values: Any, units: str = "") -> dict[str, Any]:
    """A coordinate, as an entry of `variables`."""
    said = {"units": units} if units else {}
    return {
        dimension: {"dimensions": [dimension], "values": np.asarray(values), "attributes": said}
    }


def described(chosen: Variable, variables: Sequence[Variable]) -> dict[str, Any]:
    """The metadata of a variable in a file of several."""
    metadata = _own(chosen)
    if "dimensions" not in metadata:
        metadata |= _by_length(chosen, variables)
    elif "variables" not in metadata:
        metadata["variables"] = dict(_locating(chosen, metadata, variables))
    if not metadata:
        return {}
    if not chosen.notes:  # or else the format has no names
        metadata["name"] = chosen.name.rpartition("/")[2]
    return {key: value for key, value in metadata.items() if _is_given(value)} | {
        "shape": list(chosen.shape)
    }


def _own(variable: Variable) -> dict[str, Any]:
    metadata = dict(variable.metadata())
    for key in {"attributes", "file"} & set(metadata):
        kept = (k for k in metadata[key] if k not in _LEFT_OUT and not k.startswith("_"))
        found = {k: value for k in kept if (value := _plain(metadata[key][k])) is not None}
        metadata[key] = found
    return {key: value for key, value in metadata.items() if _is_given(value)}


def _is_given(value: Any) -> bool:
    return isinstance(value, np.ndarray) or bool(value)


def _plain(value: Any) -> Any:
    """An array of numbers, a text, or a list of texts; None for anything else."""
    with suppress(ValueError):
        array = np.asarray(value)
        if array.dtype.kind in "iuf" and array.size:
            return array.astype(array.dtype.newbyteorder("="))
        if array.size and all(isinstance(each, str | bytes) for each in array.flat):
            return [as_words(each) for each in array.flat] if array.ndim else as_words(array)
    return None


def _locating(
    chosen: Variable, metadata: Metadata, variables: Sequence[Variable]
) -> Iterator[tuple[str, Any]]:
    """Its coordinates, and whatever it or they name. Those of an outer group count too."""
    near = [
        v
        for v in variables
        if chosen.name.startswith(f"{v.folder}/".lstrip("/")) and v is not chosen
    ]
    unseen = {v.name.rpartition("/")[2]: v for v in sorted(near, key=lambda v: len(v.folder))}
    lengths = dict(zip(metadata["dimensions"], chosen.shape, strict=True))
    wanted = [*lengths, *_named_by(metadata)]
    for name in wanted:
        if (variable := unseen.pop(name, None)) is None or variable.size > 4 * chosen.size:
            continue
        with suppress(InputError):  # the array is worth more than a faulty coordinate
            own, values = _own(variable), _plain(variable.load())
            dimensions = own.get("dimensions", [name] * (name in lengths))[: len(variable.shape)]
            sides = zip(dimensions, np.shape(values), strict=False)
            fits = all(lengths.setdefault(each, side) == side for each, side in sides)
            if values is not None and fits and np.ndim(values) == len(dimensions):
                said = own.get("attributes", {})
                yield name, {"dimensions": dimensions, "values": values, "attributes": said}
                wanted += _named_by(own)


def _named_by(metadata: Metadata) -> list[str]:
    said = metadata.get("attributes", {})
    return [word.rstrip(":") for key in _LOCATING for word in str(said.get(key, "")).split()]


def _by_length(chosen: Variable, variables: Sequence[Variable]) -> dict[str, Any]:
    """Where a format has no dimensions, an axis's scale is the one monotonic vector that fits."""
    found: dict[str, Any] = {}
    dimensions = [""] * len(chosen.shape)
    vectors = [v for v in variables if v.is_vector and v.is_numeric and v.folder == chosen.folder]
    for axis, side in enumerate(chosen.shape):
        fitting = [v for v in vectors if v.size == side > 2 and v is not chosen]
        if chosen.shape.count(side) == 1 == len(fitting):
            with suppress(InputError):
                values = _plain(np.ravel(fitting[0].load()))
                if values is not None and abs(np.sign(np.diff(values * 1.0)).sum()) == side - 1:
                    dimensions[axis] = fitting[0].name.rpartition("/")[2]
                    found |= scale(dimensions[axis], values)
    return {"dimensions": dimensions, "variables": found} if found else {}
