"""An image file's pixels at their full depth, upright, and its pages if it has several."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import (
    BITSPERSAMPLE,
    PHOTOMETRIC_INTERPRETATION,
    PLANAR_CONFIGURATION,
    SAMPLEFORMAT,
)

from fewparts.core.errors import InputError
from fewparts.core.limits import MOST_PAGES, MOST_PIXELS, check_memory, most_pixels
from fewparts.core.text import count

_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
_SUBFILE_TYPE, _PREVIEW = 254, 1
_CHANNELS = {2: "grey and alpha", 3: "RGB", 4: "RGB and alpha"}
_DEEP_COLOUR = re.compile(r"(RGBA?;16)([BLN])")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


@contextmanager
def open_image(source: Path | IO[bytes], name: object) -> Iterator[Any]:
    # Given a path, Pillow maps a plain TIFF into memory, and scrambles one that is to be turned.
    stream = source.open("rb") if isinstance(source, Path) else nullcontext(source)
    with stream as opened, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # ours is the limit
        try:
            with Image.open(opened, formats=_FORMATS) as file:
                yield file
        except Image.DecompressionBombError as error:
            raise _too_large(name) from error


def find_pages(file: Any, name: object, n_stored: int) -> dict[int, int]:
    """The pixels of each page, by its number. Nothing is decoded, and previews are passed over."""
    if file.format == "TIFF":
        pages = dict(_tiff_pages(file))
    else:  # a camera's JPEG may carry a preview as a second frame
        n_frames = 1 if file.format == "MPO" else getattr(file, "n_frames", 1)
        pages = dict.fromkeys(range(min(n_frames, MOST_PAGES + 1)), file.width * file.height)
    if max(pages) >= MOST_PAGES:
        raise InputError(f"{name}: it has over {MOST_PAGES:,} pages; save it as .npy.")
    if max(pages.values()) > MOST_PIXELS or sum(pages.values()) > most_pixels(n_stored):
        raise _too_large(name)
    return pages


def _tiff_pages(file: Any) -> Iterator[tuple[int, int]]:
    for number in range(MOST_PAGES + 1):
        try:
            file.seek(number)
        except EOFError:
            return
        if number in (0, MOST_PAGES) or not _tag(file, _SUBFILE_TYPE, 0) & _PREVIEW:
            yield number, file.width * file.height


def _too_large(name: object) -> InputError:
    return InputError(
        f"{name}: it has over {MOST_PIXELS:,} pixels; save a smaller image, or save it as .npy."
    )


def read_pixels(source: Path | IO[bytes], name: str) -> tuple[np.ndarray, list[str]]:
    """[pages ×] height × width [× channels], and a note that says which."""
    n_stored = source.stat().st_size if isinstance(source, Path) else source.seek(0, 2)
    with open_image(source, name) as file:
        pages, has_palette = [], file.mode == "P" or file.format == "GIF"
        sizes = find_pages(file, name, n_stored)
        check_memory(sum(sizes.values()) * len(file.getbands()), name)
        for number in sizes:
            file.seek(number)
            if file.width * file.height > sizes[number]:  # a GIF's frame may widen the canvas
                raise _differs(number, name)
            page = _deep_colour(source, number) if _is_deep_colour(file) else _page(file)
            if page is None:
                raise InputError(
                    f"{name}: this kind of 16-bit image cannot be read at its full depth; save it "
                    "as a grey or RGB PNG, or as .npy."
                )
            pages.append(page)
    for number, page in enumerate(pages):
        if (page.shape, page.dtype) != (pages[0].shape, pages[0].dtype):
            raise _differs(number, name)
    if has_palette and all(map(_is_grey, pages)):
        pages = [page[..., 0].copy() for page in pages]
    note = "height × width" + (f" × {_CHANNELS[pages[0].shape[2]]}" if pages[0].ndim == 3 else "")
    if len(pages) == 1:
        return pages[0], [f"image, {note}"]
    return np.stack(pages), [f"{count(len(pages), 'page')} × {note}"]


def _differs(number: int, name: str) -> InputError:
    return InputError(
        f"{name}: page {number + 1} differs from the first in size, channels or depth; "
        "save pages that are alike."
    )


def brightness(file: Any, source: Path) -> np.ndarray:
    """The current page, upright and over white: grey or RGB from 0 to 255, or floats as stored."""
    if file.mode.startswith("I"):  # Pillow's convert would clip 16 bits rather than scale them
        step = 4095 / 255 if _tag(file, BITSPERSAMPLE, 16) == 12 else 257
        levels = _page(file)
        values = levels.astype(np.float32) / step
        if "transparency" in file.info:
            values[levels == file.info["transparency"]] = 255
        # Pillow turns only 8 bits round where white is zero.
        return 255 - values if _tag(file, PHOTOMETRIC_INTERPRETATION, 1) == 0 else values
    if _is_deep_colour(file) and (deep := _deep_colour(source, file.tell())) is not None:
        values = deep.astype(np.float32) / 257
        if values.shape[2] == 3:
            return values
        return 255 - (255 - values[..., :3]) * (values[..., 3:] / 255)
    if file.mode in ("L", "F") and file.format != "GIF" and not file.has_transparency_data:
        return _page(file)
    image = ImageOps.exif_transpose(file)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("L" if image.mode == "1" else "RGB"))


def _page(file: Any) -> np.ndarray:
    image = ImageOps.exif_transpose(file)
    if image.mode.startswith("I"):
        return np.asarray(image).astype(_integer_type(file))
    # A palette or printing inks; and a GIF, whose frames come in different modes.
    if image.mode not in ("1", "L", "F", "LA", "RGB", "RGBA") or file.format == "GIF":
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    is_signed = image.mode == "L" and _tag(file, SAMPLEFORMAT, 1) == 2
    return np.array(image).view(np.int8) if is_signed else np.array(image)


def _is_grey(page: np.ndarray) -> bool:
    return page.shape[2:] == (3,) and bool((page == page[..., :1]).all())


def _integer_type(file: Any) -> str:
    """Pillow widens several types to 32 signed bits."""
    sign = "int" if _tag(file, SAMPLEFORMAT, 1) == 2 else "uint"
    return f"{sign}{max(_tag(file, BITSPERSAMPLE, 16), 16)}"


def _tag(file: Any, tag: int, default: int) -> int:
    return int(np.max(getattr(file, "tag_v2", {}).get(tag, default)))


def _bits(file: Any) -> int:
    if file.format == "PNG":
        return 16 if ";16" in file.tile[0].args else 8
    if file.format == "PPM" and file.tile[0].codec_name != "raw":
        return int(file.tile[0].args[1]).bit_length()
    return _tag(file, BITSPERSAMPLE, 8)


def _is_deep_colour(file: Any) -> bool:
    return len(file.getbands()) > 1 and _bits(file) > 8


def _deep_colour(source: Path | IO[bytes], number: int) -> np.ndarray | None:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low."""
    with Image.open(source, formats=_FORMATS) as file:
        file.seek(number)
        swapped = [tile._replace(args=_swap_order(tile.args)) for tile in file.tile]
        if swapped == file.tile or _tag(file, PLANAR_CONFIGURATION, 1) != 1:
            return None
        file.tile = swapped
        low = _page(file)
    with Image.open(source, formats=_FORMATS) as file:
        file.seek(number)
        return _page(file).astype(np.uint16) << 8 | low


def _swap_order(args: Any) -> Any:
    if isinstance(args, tuple):
        return (_swap_order(args[0]), *args[1:])
    return _DEEP_COLOUR.sub(lambda found: found[1] + _OTHER_ORDER[found[2]], args)
