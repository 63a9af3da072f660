"""Write one array, in a format only if that format gives it back."""

import io
import math
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from shutil import disk_usage
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np

from fewparts.core.checks import unmasked
from fewparts.core.errors import InputError
from fewparts.core.limits import FREELY_UNPACKED, MOST_PAGES, MOST_PIXELS, check_memory
from fewparts.core.text import dimensions
from fewparts.io._write import StrPath, atomic_write, is_stream
from fewparts.io.arrays._encoding import beside, fill_for, with_fill
from fewparts.io.arrays._on_disk import Parts, write_hdf5, write_npy
from fewparts.io.arrays._zarr import check_new_folder, write_zarr

_IMAGE_FORMATS = {
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".pgm": "PPM",
    ".ppm": "PPM",
}
_MOST_MAT_BYTES = 2**31 - 2**10  # version 5 counts a variable's bytes, header included, in 31 bits


def write_array(values: Any, path: StrPath, *, attributes: Mapping[str, Any] | None = None) -> None:
    """Write `values` as .npy, .mat, .h5, .zarr or an image, by the end of `path`'s name.

    A .mat or .h5 file has the one variable ``X``. An image is height × width, with up to four
    channels last; a TIFF may have pages first. A format that would change a value, a NaN or the
    dtype is refused, and a failure leaves `path` as it was.

    With the `attributes` of what `read_array` gave, HDF5, Zarr and TIFF have that file's fill
    value in place of NaN, and declare it; and its bands are a TIFF's bands. Integers that became
    floats only for their gaps are integers again there, and in a PNG, whose gaps are transparent.
    """
    name, suffix = os.fspath(path), _suffix(path)
    array = np.asarray(unmasked(values))
    if array.dtype.kind not in "biuf" or array.ndim == 0 or array.size == 0:
        raise InputError(f"{name}: the values are no array of real numbers; pass one, then a path.")
    check_array_name(path)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if suffix in (".h5", ".zarr"):
        whole = tuple(slice(0, side) for side in array.shape)
        fill = fill_for(array.dtype, attributes or {}, array)
        _check_room(array.nbytes, path)
        _write_dataset(array.shape, array.dtype, [(whole, array)], path, fill)
    else:
        _write_whole(array, path, attributes or {})


def _write_whole(array: np.ndarray, path: StrPath, attributes: Mapping[str, Any]) -> np.dtype:
    name, suffix = os.fspath(path), _suffix(path)
    with atomic_write(path) as file:
        if suffix == ".npy":
            # Given the file itself, NumPy overlooks a disk that fills during its last bytes.
            writer: Any = SimpleNamespace(write=file.write)
            np.lib.format.write_array(writer, array, allow_pickle=False)
        elif suffix == ".mat":
            _write_mat(array, file, name)
        elif image := _encode_image(array, kind := _IMAGE_FORMATS[suffix], attributes):
            file.write(image[0])
            return image[1]
        else:
            fits_tiff = kind != "TIFF" and _encode_image(array, "TIFF", attributes)
            raise _cannot_hold(array, name, ".tif or .npy" if fits_tiff else ".npy")
    return array.dtype


def write_array_in_parts(
    shape: tuple[int, ...],
    dtype: np.dtype,
    parts: Parts,
    path: StrPath,
    *,
    attributes: Mapping[str, Any] | None = None,
) -> np.dtype:
    """`parts` gives a slice for each axis, and the values there, until the array is full.

    A .npy, .h5 or .zarr file is written part by part, and other formats from the whole array.
    The `attributes` must be true of the values, as a compressed array's are. Returns the type
    that the file has.
    """
    check_array_name(path)
    _check_room(n_bytes := math.prod(shape) * dtype.itemsize, path)
    if (suffix := _suffix(path)) in (".h5", ".zarr"):
        return _write_dataset(shape, dtype, parts, path, fill_for(dtype, attributes or {}))
    if suffix == ".npy":
        with atomic_write(path) as file:
            write_npy(shape, dtype, parts, file)
        return dtype
    check_memory(n_bytes, path)
    array = np.empty(shape, dtype)
    for where, values in parts:
        array[where] = values
    return _write_whole(array, path, attributes or {})


def _write_dataset(
    shape: tuple[int, ...], dtype: np.dtype, parts: Parts, path: StrPath, fill: Any
) -> np.dtype:
    dtype = dtype if fill is None else fill.dtype
    if _suffix(path) == ".zarr":
        write_zarr(shape, dtype, parts, Path(path), fill)
    else:
        with atomic_write(path) as file:
            write_hdf5(shape, dtype, parts, file, fill)
    return dtype


def _check_room(n_bytes: int, path: StrPath) -> None:
    folder = Path(os.path.realpath(path)).parent
    if n_bytes > FREELY_UNPACKED and is_stream(Path(path)):  # which is held back until it is whole
        check_memory(n_bytes, path)
    elif (
        n_bytes > FREELY_UNPACKED
        and folder.is_dir()
        and n_bytes > (free := disk_usage(folder).free)
    ):
        raise InputError(
            f"{path}: it would take {n_bytes / 1e9:,.1f} GB, and its disk has {free / 1e9:,.1f} GB "
            "free; choose another place."
        )


def check_array_name(path: StrPath) -> None:
    """Refuse, before the work starts, a name that ends in no format of `write_array`."""
    if (suffix := _suffix(path)) not in (".npy", ".mat", ".h5", ".zarr", *_IMAGE_FORMATS):
        reason = "JPEG would change the values; " if suffix in (".jpg", ".jpeg") else ""
        raise InputError(
            f"{os.fspath(path)}: {reason}end the name with .npy, .mat, .h5, .zarr, .png or .tif."
        )
    if suffix == ".zarr":
        check_new_folder(Path(path))


def _suffix(path: StrPath) -> str:
    """A pipe or /dev/stdout has no name to choose by, and gets the format that holds anything."""
    with suppress(OSError):  # `check_output` says what is wrong with such a name
        if not Path(path).suffix and is_stream(Path(path)):
            return ".npy"
    return Path(path).suffix.lower()


def _cannot_hold(array: np.ndarray, name: str, ends: str = ".npy") -> InputError:
    return InputError(
        f"{name}: a {Path(name).suffix} file cannot hold {dimensions(array.shape)} "
        f"{array.dtype.name} values as they are; end the name with {ends}."
    )


def _write_mat(array: np.ndarray, file: BinaryIO, name: str) -> None:
    from scipy.io import savemat

    is_foreign = array.dtype.kind == "f" and array.dtype not in (np.float32, np.float64)
    if is_foreign or array.nbytes > _MOST_MAT_BYTES:
        raise _cannot_hold(array, name)
    savemat(file, {"X": array}, oned_as="column")


def _encode_image(
    array: np.ndarray, kind: str, attributes: Mapping[str, Any]
) -> tuple[bytes, np.dtype] | None:
    """The file's bytes and type, or None if reading them would not give `array` back."""
    from fewparts.io.images._pixels import read_pixels

    has_bands = bool(attributes.get("has_bands")) and array.ndim > 2 and array.shape[-1] > 1
    if array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    fill = fill_for(array.dtype, attributes, array)
    if kind != "TIFF" and not (kind == "PNG" and array.dtype.kind == "f"):
        fill = None
    dtype = array.dtype if fill is None else fill.dtype
    is_colour = array.ndim > 2 and array.shape[-1] <= 4 and dtype in (np.uint8, np.uint16)
    has_channels = is_colour or has_bands
    axes, sides = np.split(np.array(array.shape), [array.ndim - 2 - has_channels])
    n_pages = math.prod(axes)
    if array.ndim < 2 or n_pages > (MOST_PAGES if kind == "TIFF" else 1):
        return None
    if sides[0] * sides[1] > MOST_PIXELS:
        return None
    buffer = io.BytesIO()
    try:
        if kind == "TIFF":
            from fewparts.io.images._tiff import write_tiff

            has_alpha = is_colour and not has_bands and array.shape[-1] != 3
            write_tiff(array, buffer, fill, has_channels=has_channels, has_alpha=has_alpha)
            if fill is not None and dtype.kind == "f":
                array = np.where(array == fill, beside(fill), array)
        else:
            array = with_fill(array, fill)
            _write_picture(array.reshape(sides), buffer, kind, fill)
    except (TypeError, ValueError, KeyError, OSError):  # how the libraries refuse a type
        return None
    back = read_pixels(buffer, kind)
    is_same = np.array_equal(back.values.squeeze(), array.squeeze(), equal_nan=True)
    return (buffer.getvalue(), dtype) if is_same and back.first.depth == dtype else None


def _write_picture(pixels: np.ndarray, file: BinaryIO, kind: str, clear: Any) -> None:
    from PIL import Image

    if clear is not None:
        if (pixels.dtype.name, *pixels.shape[2:]) not in (("uint8",), ("uint16",), ("uint8", 3)):
            raise TypeError("no colour of it can be declared transparent")
        colour = (int(clear),) * 3 if pixels.ndim == 3 else int(clear)
        Image.fromarray(pixels).save(file, kind, transparency=colour)
    elif kind == "PNG" and pixels.ndim == 3 and pixels.dtype == np.uint16:  # Pillow has no such
        from imagecodecs import png_encode

        file.write(png_encode(np.ascontiguousarray(pixels)))
    elif (image := Image.fromarray(pixels)).mode == "I" and kind == "PNG":
        raise TypeError("PNG has no 32 bits")
    else:
        image.save(file, kind)
