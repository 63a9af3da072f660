"""What a reader of images finds in a file, whatever its format."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.limits import MOST_PAGES, MOST_PIXELS, most_pixels
from fewparts.io.arrays._encoding import Encoding


@dataclass(frozen=True)
class ImagePage:
    values: np.ndarray  # upright height × width [× channels], with NaN where there is no data
    depth: np.dtype  # their type, had they no gaps
    white: int = 255  # the value of full brightness; floats count as running to 255
    has_alpha: bool = False
    clear: Any = None  # the one colour that is transparent
    is_inverted: bool = False  # zero is white
    encoding: Encoding | None = None

    @property
    def has_bands(self) -> bool:
        """Whether its channels are other than grey or RGB, with or without alpha."""
        return self.values.ndim == 3 and self.values.shape[2] - self.has_alpha not in (1, 3)

    def brightness(self) -> np.ndarray:
        """Over white, and from 0 to 255 unless it is stored as floats."""
        values = self.values * np.uint8(255) if self.values.dtype == bool else self.values
        if self.white != 255:
            values = values.astype(np.float32) / (self.white / 255)
        if self.clear is not None:
            is_clear = np.atleast_3d(self.values == self.clear).all(axis=2)
            values = values.copy()
            values[is_clear] = 255
        if self.is_inverted:
            values = 255 - values
        if not self.has_alpha:
            return values
        values = values.astype(np.float32, copy=False)
        values = 255 - (255 - values[..., :-1]) * (values[..., -1:] / 255)
        values = values[..., 0] if values.shape[2] == 1 else values
        return np.rint(values).astype(np.uint8) if self.values.dtype == np.uint8 else values


@dataclass(frozen=True)
class ImagePages:
    """Known from the headers alone. Previews and masks are no pages."""

    sizes: list[int]  # in pixels
    read: Callable[[], Iterator[ImagePage]]
    n_channels: int
    has_palette: bool
    is_stack: bool = False  # rather than an animation
    axes: tuple[int, ...] = ()  # along which the pages lie, if the file says
    loses_depth: bool = False
    geotiff: Callable[[], dict[str, Any]] = dict


def check_pixels(sizes: Sequence[int], n_pages: int, name: object, n_stored: int) -> None:
    if n_pages > MOST_PAGES:
        raise InputError(f"{name}: it has over {MOST_PAGES:,} pages; save it as .npy.")
    if max(sizes) > MOST_PIXELS or sum(sizes) > most_pixels(n_stored):
        raise too_large(name)


def too_large(name: object) -> InputError:
    return InputError(
        f"{name}: it has over {MOST_PIXELS:,} pixels; save a smaller image, or save it as .npy."
    )


def upright(pixels: np.ndarray, orientation: Any) -> np.ndarray:
    """By the orientation of TIFF and EXIF, from 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    rows, columns = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return pixels[:: -1 if rows else 1, :: -1 if columns else 1]
