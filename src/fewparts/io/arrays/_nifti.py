"""Read and write NIfTI volumes through nibabel."""

import gzip
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import nibabel
import numpy as np

from fewparts.io._formats import unpacked
from fewparts.io._source import Source
from fewparts.io.arrays._encoding import Encoding
from fewparts.io.arrays._metadata import Metadata, axes_of, scale
from fewparts.io.arrays._variable import Variable, check_size

_IMAGES: dict[int, Any] = {348: nibabel.Nifti1Image, 540: nibabel.Nifti2Image}  # by header's bytes
_LABEL_INTENTS = (1002, 1003)
_LONGEST = 2**15 - 1  # side in NIfTI-1


def open_nifti(source: Source) -> list[Variable]:
    with unpacked(source.path) as file, _quietly():
        start, _ = file.read(4), file.seek(0)
        kind = _IMAGES[min(int.from_bytes(start, order) for order in ("little", "big"))]
        image = kind.from_stream(file)
        shape, dtype, proxy = image.shape, image.get_data_dtype(), image.dataobj
        if dtype.kind not in "iuf":
            raise source.error("its voxels are complex or coloured; save one real part of them")
        check_size(proxy.offset + int(np.prod(shape, dtype=object)) * dtype.itemsize, source.path)
        stored = np.array(proxy.get_unscaled(), order="C")
        file.read(1)  # and so to gzip's checksum
    encoding = Encoding(dtype.newbyteorder("="), (), float(proxy.slope), float(proxy.inter))
    values = encoding.decode(stored, source.given)
    names = [*"ijkt", "u", "v", "w"][: len(shape)]
    space, time = ("" if unit == "unknown" else unit for unit in _units(image.header))
    variables: dict[str, Any] = {}
    for name, side, zoom, units in zip(
        names, shape, image.header.get_zooms(), [space] * 3 + [time], strict=False
    ):
        variables |= scale(name, np.arange(side) * np.float32(zoom), units) if zoom > 0 else {}
    header = np.frombuffer(image.header.as_byteswapped("<").binaryblock, np.uint8)
    metadata: dict[str, Any] = {"dimensions": names, "variables": variables, "nifti": header}
    metadata["are_labels"] = int(image.header["intent_code"]) in _LABEL_INTENTS
    found = {"notes": ["NIfTI volume"], "encoding": lambda: encoding, "metadata": lambda: metadata}
    return [Variable("array", shape, values.dtype.name, lambda: values, **found)]  # type: ignore[arg-type]


def _units(header: Any) -> tuple[str, str]:
    try:
        return header.get_xyzt_units()
    except KeyError:
        return "", ""


def nifti_bytes(array: np.ndarray, metadata: Metadata, *, is_gzip: bool) -> bytes | None:
    """With the header that it was read with, or else its axes' spacing. None if NIfTI cannot."""
    if array.ndim > 7 or array.dtype.name in ("bool", "float16"):
        return None
    with _quietly():
        if "nifti" in metadata:
            kind = _IMAGES[len(metadata["nifti"])]
            header = kind.header_class(metadata["nifti"].tobytes(), "<")
            image = kind(array, None, header, dtype=array.dtype)
        else:
            affine = np.eye(4)
            for axis, values in enumerate(x.values for x in axes_of(metadata, array.shape)[:3]):
                if (
                    values is not None
                    and len(values) > 1
                    and np.allclose(np.diff(values), np.diff(values).mean(), rtol=0.01)
                ):
                    affine[axis, [axis, 3]] = np.diff(values).mean() or 1, values[0]
            image = _IMAGES[348 if max(array.shape) <= _LONGEST else 540](
                array, affine, dtype=array.dtype
            )
        data = image.to_bytes()
    return gzip.compress(data, 1, mtime=0) if is_gzip else data


@contextmanager
def _quietly() -> Iterator[None]:
    """nibabel prints the small faults of a header that it mends."""
    logger = logging.getLogger("nibabel.global")
    logger.disabled, before = True, logger.disabled
    try:
        yield
    finally:
        logger.disabled = before
