"""A scene's cube and labels, laid over one another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.core.text import count, dimensions, fold, listing, quoted
from fewparts.io import (
    Array,
    Axis,
    LabelMap,
    array_files,
    is_table,
    lone_variable,
    read_array,
    read_label_map,
)
from fewparts.jobs._inputs import blaming
from fewparts.scenes import Cube, SceneClassifier, as_label_map

_NO_LABELS = LabelMap(np.zeros((0, 0), np.int32), "")
_FEW_BANDS, _PROBE, _MOST_BYTES = 16, 64, 2**27


@dataclass(frozen=True)
class Scene:
    source: Array
    cube: Cube
    labels: LabelMap = _NO_LABELS

    @property
    def bands(self) -> Axis:
        return self.source.axes[self.cube.band_axis] if len(self.source.axes) == 3 else Axis()

    @property
    def wavelengths(self) -> Any:
        """Unless its coordinate only counts the bands."""
        values = self.bands.values
        return (
            None if values is None or (values[0] <= 1 and (np.diff(values) == 1).all()) else values
        )

    def left_out(self, model: SceneClassifier) -> Iterator[str]:
        if n_bad := self.cube.n_bands - len(model.bands_):
            yield f"Left out {count(n_bad, 'band')}, as constant or missing."
        if lost := sorted(
            {*np.unique(self.labels.values).tolist()} - {0, *model.classes_.tolist()}
        ):
            names = listing(quoted(self.labels.names.get(each, str(each))) for each in lost)
            yield f"Left out the labels {names}, whose pixels have no data."


def read_cube(given: Any, variable: str | None) -> Array:
    return read_array(given, variable=variable or lone_variable(given, 3), most_bytes=_MOST_BYTES)


def read_scene(source: Array, labels: Any, band_axis: int | None) -> Scene:
    if band_axis is not None and not -3 <= band_axis < 3:
        raise InputError(f"{option('band_axis')} is 0, 1 or 2, not {band_axis}.")
    of_map = [axis.is_of_map for axis in source.axes]
    if band_axis is None and any(of_map) and not all(of_map):
        band_axis = of_map.index(False)
    with blaming(source):
        cube = Cube(source.values, 2 if band_axis is None else band_axis % 3)
        if band_axis is None and is_table(labels) and not source.attributes.get("has_bands"):
            cube = _by_its_values(cube)
    found = read_label_map(labels, source, cube.shape)
    with blaming(found.name):
        found = replace(found, values=as_label_map(found.values))
        is_settled = band_axis is not None or is_table(labels)
        return Scene(
            source, Cube.under(cube if is_settled else source.values, found.values.shape), found
        )


def _by_its_values(last: Cube) -> Cube:
    """A table does not tell the scene's shape.

    Bands are few, or the odd axis of a square scene; and rows differ about as columns do.
    """
    if len(shape := last.values.shape) == 2 or shape[2] < _FEW_BANDS:
        return last
    if shape[0] < _FEW_BANDS:
        return Cube(last.values, 0)
    middle = tuple(slice(max(n - _PROBE, 0) // 2, (n + _PROBE) // 2) for n in shape)
    probe = np.asarray(last.values[middle], float)
    changes = [np.square(np.diff(probe, axis=axis)) for axis in range(3)]
    down, across, along = np.log(
        [np.nansum(x) / (np.isfinite(x).sum() + 1) + 1e-300 for x in changes]
    )
    is_like_columns = 2 * abs(down - across) < abs(along - across) and shape[0] >= min(shape[1:])
    is_last = shape[0] == shape[1] != shape[2] or is_like_columns
    if not is_last or shape[0] != shape[1] == shape[2]:
        raise InputError(
            f"it is {dimensions(shape)}, and its bands may be first or last; give "
            f"{option('band_axis', 0)} or {option('band_axis', 2)}."
        )
    return last


def read_test(given: Any, scene: Scene) -> LabelMap:
    """With the numbers that the training labels have. Those of other classes come after."""
    found, known = read_label_map(given, scene.source, scene.cube.shape), scene.labels
    with blaming(found.name):
        Cube.under(scene.cube, (values := as_label_map(found.values)).shape)
        if not (found.is_numbered_here or known.is_numbered_here or (found.names and known.names)):
            return replace(found, values=values)
        numbers = {
            _key(known.names.get(x, str(x))): x for x in np.unique(known.values)[1:].tolist()
        }
        own, places = np.unique(values, return_inverse=True)
        first = int(known.values.max()) + 1
        renamed = [
            x and numbers.get(_key(found.names.get(x, str(x))), first + x) for x in own.tolist()
        ]
        if not set(renamed) & set(numbers.values()):
            raise InputError(f"none of its classes is one of {known.name}'s; name them alike.")
        return replace(found, values=np.array(renamed, np.int32)[places].reshape(values.shape))


def _key(name: str) -> str:
    """netCDF has no spaces in a class's name, and ENVI no commas."""
    return re.sub(r"[\s_,]", "", fold(name))


def layer_paths(output: str) -> tuple[str, str]:
    """Those of the probabilities and of `known`, beside the map."""
    path = Path(output)
    suffix = "".join(path.suffixes[-2:]) if path.suffix == ".gz" else path.suffix
    stem, deep = (
        str(path).removesuffix(suffix),
        ".npy" if suffix.lower() in (".png", ".bmp", ".pgm") else suffix,
    )
    return f"{stem}-probabilities{deep}", f"{stem}-known{suffix}"


def output_files(output: str | None, probabilities: bool) -> list[str]:
    names = [] if output is None else [output, *layer_paths(output) * probabilities]
    return [file for name in names for file in array_files(name)]
