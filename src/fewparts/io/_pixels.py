"""An image file's pixels at their full depth, upright, and its pages if it has several."""

import re
import sys
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import BITSPERSAMPLE, PLANAR_CONFIGURATION, SAMPLEFORMAT

from fewparts.core.errors import InputError
from fewparts.io._images import _FORMATS
from fewparts.io._messages import count

_CHANNELS = {2: "grey and alpha", 3: "RGB", 4: "RGB and alpha"}
_DEEP_COLOUR = re.compile(r"(RGBA?;16)([BLN])")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def read_pixels(source: Path | IO[bytes], name: str) -> tuple[np.ndarray, list[str]]:
    """[pages ×] height × width [× channels], and a note that says which."""
    with Image.open(source, formats=_FORMATS) as file:
        # A camera's JPEG may carry a preview as a second frame.
        n_pages = 1 if file.format == "MPO" else getattr(file, "n_frames", 1)
        pages, has_palette = [], file.mode == "P" or file.format == "GIF"
        for number in range(n_pages):
            file.seek(number)
            is_deep = len(file.getbands()) > 1 and _bits(file) > 8
            pages.append(_deep_colour(source, number, name) if is_deep else _page(file))
    for number, page in enumerate(pages):
        if (page.shape, page.dtype) != (pages[0].shape, pages[0].dtype):
            raise InputError(
                f"{name}: page {number + 1} differs from the first in size, channels or depth; "
                "save pages that are alike."
            )
    if has_palette and all(map(_is_grey, pages)):
        pages = [page[..., 0].copy() for page in pages]
    note = "height × width" + (f" × {_CHANNELS[pages[0].shape[2]]}" if pages[0].ndim == 3 else "")
    if n_pages == 1:
        return pages[0], [f"image, {note}"]
    return np.stack(pages), [f"{count(n_pages, 'page')} × {note}"]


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


def _deep_colour(source: Path | IO[bytes], number: int, name: str) -> np.ndarray:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low."""
    with Image.open(source, formats=_FORMATS) as file:
        file.seek(number)
        high = _page(file)
    with Image.open(source, formats=_FORMATS) as file:
        file.seek(number)
        swapped = [tile._replace(args=_swap_order(tile.args)) for tile in file.tile]
        if swapped == file.tile or _tag(file, PLANAR_CONFIGURATION, 1) != 1:
            raise InputError(
                f"{name}: this kind of 16-bit image cannot be read at its full depth; save it as "
                "a grey or RGB PNG, or as .npy."
            )
        file.tile = swapped
        return high.astype(np.uint16) << 8 | _page(file)


def _swap_order(args: Any) -> Any:
    if isinstance(args, tuple):
        return (_swap_order(args[0]), *args[1:])
    return _DEEP_COLOUR.sub(lambda found: found[1] + _OTHER_ORDER[found[2]], args)
