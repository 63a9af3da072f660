"""Images as grey stacks, and their thumbnails."""

from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.core.threads import split
from fewparts.multiway import as_array

_LUMA = np.array([0.299, 0.587, 0.114])
_THUMBNAIL_SIDE = 64
_CACHED_PIXELS = 2**16  # shrinking copies them several times


def grey_stack(images: Any, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Floats shaped (images, height, width), or (images, pixels) for flat rows.

    With the `shape` of an indexed image, a single image and flat rows are recognised too.
    """
    stack = as_array(images, "images")
    if shape is not None and stack.shape in (shape, (*shape, 3), *_lone_forms(shape)):
        stack = stack[np.newaxis]
    if stack.ndim == 4 and stack.shape[3] in (1, 3):
        stack = stack @ _LUMA if stack.shape[3] == 3 else stack[..., 0]
    if stack.ndim not in (2, 3):
        raise InputError(
            f"images has shape {stack.shape}, but must be (images, height, width), with three "
            "colours last if any, or one flat row for each image."
        )
    if shape is not None and stack.shape[1:] != shape:
        if stack[0].size != np.prod(shape) or stack.ndim == len(shape) + 1:
            raise InputError(
                f"images has shape {stack.shape}, but an indexed image has {shape}; "
                "resize them to that."
            )
        stack = stack.reshape(-1, *shape)
    stack = stack if stack.dtype == np.float32 else stack.astype(np.float64, copy=False)
    if (is_blank := np.isnan(stack).reshape(len(stack), -1).all(axis=1)).any():
        raise InputError(f"images[{is_blank.argmax()}] holds nothing but NaN; leave it out.")
    return stack


def _lone_forms(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """One image as a flat row or with one channel, unless a stack of images has that shape."""
    forms = [(int(np.prod(shape)),), (*shape, 1)]
    return [form for form in forms if form[1:] != shape]


def thumbnails(stack: np.ndarray) -> np.ndarray:
    """Means over squares of pixels, each image stretched over the range of a byte."""
    blocks = split(len(stack), _CACHED_PIXELS // stack[0].size, 1)
    return np.concatenate([_shrunk(stack[block]) for block in blocks])


def _shrunk(stack: np.ndarray) -> np.ndarray:
    factor = -(-max(stack.shape[1:]) // _THUMBNAIL_SIDE)
    small = np.nan_to_num(stack) if np.isnan(stack).any() else stack
    for axis in (1, 2):
        starts = np.arange(0, stack.shape[axis], factor)
        counts = np.diff(starts, append=stack.shape[axis])
        small = np.add.reduceat(small, starts, axis) / (counts[:, None] if axis == 1 else counts)
    small -= small.min(axis=(1, 2), keepdims=True)
    peaks = small.max(axis=(1, 2), keepdims=True)
    return np.rint(small / np.where(peaks > 0, peaks, 1) * 255).astype(np.uint8)
