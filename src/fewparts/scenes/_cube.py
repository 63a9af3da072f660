"""A cube that is read in windows with its bands last, and the map of its labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fewparts.core.checks import unmasked
from fewparts.core.cluster import computed
from fewparts.core.errors import InputError
from fewparts.core.text import dimensions
from fewparts.multiway import as_sliceable

Window = tuple[slice, slice]
_STRIP_VALUES = 2**22
MOST_CLASSES = 255


class Cube:
    """Rows × columns × bands, whichever axis `values` has its bands on. A picture has one band."""

    def __init__(self, values: Any, band_axis: int = 2) -> None:
        self.values, self.band_axis = as_sliceable(values, "The cube"), band_axis
        if len(shape := list(self.values.shape)) not in (2, 3):
            raise InputError(f"The cube is {dimensions(shape)}; give rows × columns × bands.")
        self.n_bands = shape.pop(band_axis) if len(shape) == 3 else 1
        self.shape: tuple[int, int] = (shape[0], shape[1])

    @classmethod
    def under(cls, values: Any, plane: tuple[int, ...]) -> "Cube":
        """With its bands on the axis that a map of this shape leaves."""
        cubes = [values] if isinstance(values, Cube) else [cls(values, axis) for axis in (2, 0, 1)]
        if found := [cube for cube in cubes if cube.shape == plane]:
            return found[0]
        is_turned = any(cube.shape == plane[::-1] for cube in cubes)
        raise InputError(
            f"The labels are {dimensions(plane)}, but the cube is "
            f"{dimensions(cubes[0].values.shape)}; "
            + ("transpose them." if is_turned else "give a label for each of its pixels.")
        )

    @classmethod
    def with_bands(cls, values: Any, n_bands: int) -> "Cube":
        cubes = [values] if isinstance(values, Cube) else [cls(values, axis) for axis in (2, 0, 1)]
        if found := [cube for cube in cubes if cube.n_bands == n_bands]:
            return found[0]
        raise InputError(
            f"The cube is {dimensions(cubes[0].values.shape)}, but the model has {n_bands} bands; "
            "give a cube from the same sensor."
        )

    def __getitem__(self, window: Window) -> np.ndarray:
        """With NaN for whatever is missing or infinite, and for a spectrum that is all zeros."""
        where: list[slice] = list(window)
        if len(self.values.shape) == 3:
            where.insert(self.band_axis, slice(0, self.n_bands))
        found = np.asarray(unmasked(computed(self.values[tuple(where)])))
        found = np.moveaxis(found, self.band_axis, 2) if found.ndim == 3 else found[..., None]
        spectra = found.astype(np.result_type(found.dtype, np.float32), order="C")
        if found.dtype.kind == "f":
            spectra[np.isinf(spectra)] = np.nan
        if self.n_bands > 3:  # fewer may well be black
            spectra[~(np.abs(found) > 0).any(axis=2)] = np.nan
        return spectra

    def strips(self, window: Window) -> Iterator[np.ndarray]:
        rows, columns = window
        height = max(_STRIP_VALUES // ((columns.stop - columns.start) * self.n_bands), 1)
        for start in range(rows.start, rows.stop, height):
            yield self[slice(start, min(start + height, rows.stop)), columns]


def as_label_map(labels: Any) -> np.ndarray:
    """Whole numbers, with 0 for none. NaN and negative numbers are none too."""
    labels = np.asarray(unmasked(labels))
    labels = labels.squeeze() if labels.ndim > 2 else labels
    if labels.ndim != 2 or labels.dtype.kind not in "biuf":
        raise InputError("The labels must be rows × columns of whole numbers, with 0 for none.")
    labels = np.where(labels > 0, labels, 0)
    if labels.max(initial=0) >= 2**31 or (labels % 1).any():
        raise InputError("The labels hold fractions or huge numbers; give each class a number.")
    if len(np.unique(labels[labels > 0])) > MOST_CLASSES:
        raise InputError(f"The labels have over {MOST_CLASSES} classes; give a map of classes.")
    return labels.astype(np.int32)
