"""Write one array, in a format only if that format gives it back."""

import io
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fewparts.core.checks import unmasked
from fewparts.core.errors import InputError
from fewparts.io._messages import dimensions
from fewparts.io._write import StrPath, atomic_write

_IMAGE_FORMATS = {
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".pgm": "PPM",
    ".ppm": "PPM",
}
_MOST_MAT_BYTES = 2**31 - 2**10  # version 5 counts a variable's bytes, header included, in 31 bits


def write_array(values: Any, path: StrPath) -> None:
    """Write `values` as .npy, .mat, or an image, by the end of `path`'s name.

    A .mat file has the one variable ``X``. An image is height × width, with up to four channels
    last; a TIFF may have pages first. A format that would change a value, a NaN or the dtype is
    refused, and a failure leaves `path` as it was.
    """
    name, suffix = os.fspath(path), Path(path).suffix.lower()
    array = np.asarray(unmasked(values))
    if array.dtype.kind not in "biuf" or array.ndim == 0 or array.size == 0:
        raise InputError(f"{name}: the values are no array of real numbers; pass one, then a path.")
    if suffix not in (".npy", ".mat", *_IMAGE_FORMATS):
        reason = "JPEG would change the values; " if suffix in (".jpg", ".jpeg") else ""
        raise InputError(f"{name}: {reason}end the name with .npy, .mat, .png or .tif.")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    with atomic_write(path) as file:
        if suffix == ".npy":
            np.lib.format.write_array(file, array, allow_pickle=False)
        elif suffix == ".mat":
            _write_mat(array, file, name)
        elif (encoded := _encode_image(array, _IMAGE_FORMATS[suffix])) is not None:
            file.write(encoded)
        else:
            raise _cannot_hold(array, name)


def _cannot_hold(array: np.ndarray, name: str) -> InputError:
    return InputError(
        f"{name}: a {Path(name).suffix} file cannot hold {dimensions(array.shape)} "
        f"{array.dtype.name} values as they are; end the name with .npy."
    )


def _write_mat(array: np.ndarray, file: BinaryIO, name: str) -> None:
    from scipy.io import savemat

    is_foreign = array.dtype.kind == "f" and array.dtype not in (np.float32, np.float64)
    if is_foreign or array.nbytes > _MOST_MAT_BYTES:
        raise _cannot_hold(array, name)
    savemat(file, {"X": array}, oned_as="column")


def _encode_image(array: np.ndarray, kind: str) -> bytes | None:
    """The file's bytes, or None if reading them would not give `array` back."""
    from PIL import Image

    from fewparts.io._pixels import read_pixels

    if array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    is_colour = array.ndim == 3 and array.shape[2] <= 4 and array.dtype == np.uint8
    pages = array[np.newaxis] if array.ndim == 2 or is_colour else array
    if pages.ndim not in (3, 4) or (len(pages) > 1 and kind != "TIFF"):
        return None
    buffer = io.BytesIO()
    try:
        first, *others = map(Image.fromarray, pages)
        if kind == "PNG" and first.mode == "I":
            return None
        first.save(buffer, kind, **({"save_all": True, "append_images": others} if others else {}))
    except (TypeError, ValueError, OSError):  # how Pillow refuses a type
        return None
    back, _ = read_pixels(buffer, kind)
    expected = pages if others else pages[0]
    is_same = back.dtype == array.dtype and np.array_equal(back, expected, equal_nan=True)
    return buffer.getvalue() if is_same else None
