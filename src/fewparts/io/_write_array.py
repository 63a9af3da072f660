"""Write one array, in a format only if that format gives it back."""

import io
import math
import os
import struct
import zlib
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
from fewparts.io._on_disk import Parts, write_hdf5, write_npy
from fewparts.io._write import StrPath, atomic_write, is_stream
from fewparts.io._zarr import check_new_folder, write_zarr

_IMAGE_FORMATS = {
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".pgm": "PPM",
    ".ppm": "PPM",
}
#: A last axis of one of these lengths is taken for colour.
_CHANNELS = {"uint8": (2, 3, 4), "uint16": (3, 4)}
_MOST_MAT_BYTES = 2**31 - 2**10  # version 5 counts a variable's bytes, header included, in 31 bits


def write_array(values: Any, path: StrPath) -> None:
    """Write `values` as .npy, .mat, .h5, .zarr or an image, by the end of `path`'s name.

    A .mat or .h5 file has the one variable ``X``. An image is height × width, with up to four
    channels last; a TIFF may have pages first. A format that would change a value, a NaN or the
    dtype is refused, and a failure leaves `path` as it was.
    """
    name, suffix = os.fspath(path), _suffix(path)
    array = np.asarray(unmasked(values))
    if array.dtype.kind not in "biuf" or array.ndim == 0 or array.size == 0:
        raise InputError(f"{name}: the values are no array of real numbers; pass one, then a path.")
    check_array_name(path)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if suffix in (".h5", ".zarr"):
        whole = tuple(slice(0, side) for side in array.shape)
        write_array_in_parts(array.shape, array.dtype, [(whole, array)], path)
        return
    with atomic_write(path) as file:
        if suffix == ".npy":
            # Given the file itself, NumPy overlooks a disk that fills during its last bytes.
            writer: Any = SimpleNamespace(write=file.write)
            np.lib.format.write_array(writer, array, allow_pickle=False)
        elif suffix == ".mat":
            _write_mat(array, file, name)
        elif (encoded := _encode_image(array, _IMAGE_FORMATS[suffix])) is not None:
            file.write(encoded)
        else:
            raise _cannot_hold(array, name)


def write_array_in_parts(
    shape: tuple[int, ...], dtype: np.dtype, parts: Parts, path: StrPath
) -> None:
    """`parts` gives a slice for each axis, and the values there, until the array is full.

    A .npy, .h5 or .zarr file is written part by part, and other formats from the whole array.
    """
    check_array_name(path)
    n_bytes, folder = math.prod(shape) * dtype.itemsize, Path(os.path.realpath(path)).parent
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
    if (suffix := _suffix(path)) == ".zarr":
        write_zarr(shape, dtype, parts, Path(path))
    elif suffix in (".npy", ".h5"):
        with atomic_write(path) as file:
            (write_npy if suffix == ".npy" else write_hdf5)(shape, dtype, parts, file)
    else:
        check_memory(n_bytes, path)
        array = np.empty(shape, dtype)
        for where, values in parts:
            array[where] = values
        write_array(array, path)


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
    from fewparts.io._pixels import read_pixels

    if array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    is_colour = array.ndim == 3 and array.shape[2] in _CHANNELS.get(array.dtype.name, ())
    pages = array[np.newaxis] if array.ndim == 2 or is_colour else array
    if pages.ndim not in (3, 4) or (len(pages) > 1 and kind != "TIFF"):
        return None
    if len(pages) > MOST_PAGES or pages.shape[1] * pages.shape[2] > MOST_PIXELS:
        return None
    buffer = io.BytesIO()
    if is_colour and array.dtype == np.uint16 and kind in _DEEP_WRITERS:
        _DEEP_WRITERS[kind](array, buffer)
    elif not _saved_by_pillow(pages, kind, buffer):
        return None
    back, _ = read_pixels(buffer, kind)
    expected = pages if len(pages) > 1 else pages[0]
    is_same = back.dtype == array.dtype and np.array_equal(back, expected, equal_nan=True)
    return buffer.getvalue() if is_same else None


def _saved_by_pillow(pages: np.ndarray, kind: str, file: BinaryIO) -> bool:
    from PIL import Image

    try:
        first, *others = map(Image.fromarray, pages)
        if kind == "PNG" and first.mode == "I":
            return False
        first.save(file, kind, **({"save_all": True, "append_images": others} if others else {}))
    except (TypeError, ValueError, OSError):  # how Pillow refuses a type
        return False
    return True


def _write_deep_png(pixels: np.ndarray, file: BinaryIO) -> None:
    from PIL.PngImagePlugin import putchunk

    height, width, n_channels = pixels.shape
    colour_type = 2 if n_channels == 3 else 6
    unfiltered_rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    file.write(b"\x89PNG\r\n\x1a\n")
    putchunk(file, b"IHDR", struct.pack(">IIBB3x", width, height, 16, colour_type))
    putchunk(file, b"IDAT", zlib.compress(unfiltered_rows))
    putchunk(file, b"IEND")


def _write_deep_tiff(pixels: np.ndarray, file: BinaryIO) -> None:
    from PIL import TiffImagePlugin as tiff

    tags, n_channels = tiff.ImageFileDirectory_v2(), pixels.shape[2]
    tags[tiff.IMAGEWIDTH] = pixels.shape[1]
    tags[tiff.IMAGELENGTH] = tags[tiff.ROWSPERSTRIP] = len(pixels)
    tags[tiff.SAMPLESPERPIXEL], tags[tiff.BITSPERSAMPLE] = n_channels, (16,) * n_channels
    tags[tiff.COMPRESSION], tags[tiff.PHOTOMETRIC_INTERPRETATION] = 1, 2  # none, and RGB
    tags[tiff.STRIPOFFSETS], tags[tiff.STRIPBYTECOUNTS] = 0, pixels.nbytes  # after the tags
    if n_channels == 4:
        tags[tiff.EXTRASAMPLES] = 2  # alpha
    tags.save(file)
    file.write(pixels.astype("<u2").tobytes())


#: Pillow cannot write 16-bit colour.
_DEEP_WRITERS = {"PNG": _write_deep_png, "TIFF": _write_deep_tiff}
