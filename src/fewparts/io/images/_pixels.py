"""An image file's pixels at their full depth, upright, and its pages if it has several."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps

from fewparts.core.errors import InputError
from fewparts.core.limits import MOST_PAGES, check_memory
from fewparts.core.text import count, dimensions
from fewparts.io._cells import as_float, is_number
from fewparts.io._source import Source
from fewparts.io.arrays._metadata import scale
from fewparts.io.arrays._variable import Variable
from fewparts.io.images._pages import ImagePage, ImagePages, check_pixels, too_large, upright

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "WEBP")
_CHANNELS = {2: "grey and alpha", 3: "RGB", 4: "RGB and alpha"}
_PNG_DEPTH = 24  # the place of that byte


class Pixels(NamedTuple):
    values: np.ndarray  # [pages ×] height × width [× channels]
    note: str  # which says which
    first: ImagePage
    metadata: dict[str, Any]


@contextmanager
def open_image(source: Path | IO[bytes], name: object) -> Iterator[ImagePages]:
    """Nothing is decoded yet, and a file past the limits is refused."""
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as stream:
        n_stored, _, start = stream.seek(0, 2), stream.seek(0), stream.read(1024)
        stream.seek(0)
        if start.startswith(TIFF_SIGNATURES):
            from fewparts.io.images._tiff import open_tiff

            with open_tiff(stream, name, n_stored) as pages:
                yield pages
            return
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # ours is the limit
            try:
                with Image.open(stream, formats=_FORMATS) as file:
                    pages = _pages(file, stream, start, name)
                    check_pixels(pages.sizes, len(pages.sizes), name, n_stored)
                    yield pages
            except Image.DecompressionBombError as error:
                raise too_large(name) from error


def _pages(file: Any, stream: IO[bytes], start: bytes, name: object) -> ImagePages:
    # A camera's JPEG may carry a preview as a second frame.
    n_frames = 1 if file.format == "MPO" else min(getattr(file, "n_frames", 1), MOST_PAGES + 1)
    area, n_channels = file.width * file.height, len(file.getbands())
    # Pillow keeps only the high byte of 16-bit colour.
    is_deep = n_channels > 1 and _bits(file.format, start) > 8
    is_deep_png = is_deep and file.format == "PNG" and n_frames == 1

    def read() -> Iterator[ImagePage]:
        for number in range(n_frames):
            if number:
                file.seek(number)
            if file.width * file.height > area:  # a GIF's frame may widen the canvas
                raise _differs(number, name)
            yield _deep_png(file, stream) if is_deep_png else _page(file)

    has_palette = file.mode == "P" or file.format == "GIF"
    return ImagePages(
        [area] * n_frames, read, n_channels, has_palette, loses_depth=is_deep and not is_deep_png
    )


def _bits(kind: str, start: bytes) -> int:
    if kind == "PPM":  # the kind, the width, the height and the greatest value
        fields = re.sub(rb"#[^\r\n]*", b"", start).split()
        return int(fields[3]).bit_length() if len(fields) > 4 else 8
    return start[_PNG_DEPTH] if kind == "PNG" else 8


def _page(file: Any) -> ImagePage:
    image: Any = ImageOps.exif_transpose(file)
    if image.mode.startswith("I"):
        values = np.asarray(image).astype(np.uint16)
        return ImagePage(values, values.dtype, white=65535, clear=image.info.get("transparency"))
    # A palette or printing inks; and a GIF, whose frames come in different modes.
    if image.mode not in ("1", "L", "F", "LA", "RGB", "RGBA") or file.format == "GIF":
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    values, has_alpha = np.array(image), image.mode.endswith("A")
    clear = None if has_alpha else image.info.get("transparency")
    return ImagePage(values, values.dtype, has_alpha=has_alpha, clear=clear)


def _deep_png(file: Any, stream: IO[bytes]) -> ImagePage:
    from imagecodecs import png_decode

    orientation = file.getexif().get(ExifTags.Base.Orientation)
    stream.seek(0)
    values = upright(png_decode(stream.read()), orientation)
    return ImagePage(values, values.dtype, white=65535, has_alpha=values.shape[2] != 3)


def read_pixels(source: Path | IO[bytes], name: str) -> Pixels:
    with open_image(source, name) as file:
        if file.loses_depth:
            raise InputError(
                f"{name}: this kind of 16-bit image cannot be read at its full depth; save it "
                "as a TIFF, a PNG of one frame, or .npy."
            )
        check_memory(sum(file.sizes) * file.n_channels, name)
        pages, geotiff = list(file.read()), file.geotiff()
    first, planes = pages[0], [page.values for page in pages]
    for number, page in enumerate(pages):
        if (page.values.shape, page.depth) != (first.values.shape, first.depth):
            raise _differs(number, name)
    if file.has_palette and all(map(is_grey, planes)):
        planes = [plane[..., 0] for plane in planes]
    note = "height × width"
    if planes[0].ndim == 3:
        note += f" × {'bands' if first.has_bands else _CHANNELS[planes[0].shape[2]]}"
    axes = (file.axes or (len(pages),)) * (len(pages) > 1)
    metadata = _metadata(geotiff, len(axes), planes[0].shape) if geotiff else {}
    if not axes:
        return Pixels(np.ascontiguousarray(planes[0]), f"image, {note}", first, metadata)
    lead = count(len(pages), "page") if len(axes) == 1 else f"{dimensions(axes)} pages"
    return Pixels(
        np.stack(planes).reshape(*axes, *planes[0].shape), f"{lead} × {note}", first, metadata
    )


def _metadata(geotiff: dict[str, Any], n_leading: int, plane: tuple[int, ...]) -> dict[str, Any]:
    def of_bands(name: str) -> list[str]:
        items = geotiff.get("items", ())
        return [text for said, text in items if said.get("name") == name and "sample" in said]

    wavelengths = [as_float(each) for each in of_bands("wavelength") if is_number(each)]
    band = "wavelength" if (len(wavelengths),) == plane[2:] else "band"
    found: dict[str, Any] = {"geotiff": geotiff, "are_labels": "colours" in geotiff}
    found["dimensions"] = [""] * n_leading + ["y", "x", band][: len(plane)]
    if band == "wavelength":
        found["variables"] = scale(band, wavelengths, *of_bands("wavelength_units")[:1])
    if len(units := set(of_bands("UNITTYPE"))) == 1:
        found["attributes"] = {"units": units.pop()}
    return found


def open_picture(source: Source) -> list[Variable]:
    values, note, page, metadata = read_pixels(source.path, source.given)
    # Without being told, `write_array` takes only the channels of an ordinary picture for such.
    is_ordinary = values.dtype in (np.uint8, np.uint16) and not page.has_bands
    has_bands = page.values.ndim == 3 and values.shape[-3:] == page.values.shape and not is_ordinary
    found = Variable("array", values.shape, values.dtype.name, lambda: values, notes=[note])
    return [
        replace(
            found, encoding=lambda: page.encoding, has_bands=has_bands, metadata=lambda: metadata
        )
    ]


def _differs(number: int, name: object) -> InputError:
    return InputError(
        f"{name}: page {number + 1} differs from the first in size, channels or depth; "
        "save pages that are alike."
    )


def is_grey(pixels: np.ndarray) -> bool:
    """Whether it is RGB, with the three alike."""
    if pixels.shape[2:] != (3,):
        return False
    is_float = pixels.dtype.kind == "f"
    return all(np.array_equal(pixels[..., 0], pixels[..., c], equal_nan=is_float) for c in (1, 2))
