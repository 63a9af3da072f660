"""Read samples from an image, a TIFF's pages, or a folder with a folder of images per class."""

import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from fewparts.core.errors import InputError
from fewparts.core.limits import MOST_PIXELS, check_memory, most_pixels
from fewparts.core.options import option, worded
from fewparts.core.text import count, listing
from fewparts.io._rows import Rows, bare_rows
from fewparts.io._source import Request, decoding
from fewparts.io.folders._listing import Folder
from fewparts.io.images._pixels import is_grey, open_image

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
#: Images that `size` shrinks are held one at a time, so only the time to decode them counts.
_MORE_IF_RESIZED = 10
_PICTURES = ((), (3,))  # the channels of grey and of colour, either of which can become the other


def read_images(folder: Folder | None, request: Request) -> Rows:
    """Without a `folder`, the request is for one file."""
    if folder and not folder.images:
        example = "".join(f", such as {name}," for name in folder.visible[:1])
        raise request.error(
            f"the folder holds no images, and its files{example} are no spectra in two columns of "
            "an axis and its values; give a data file or another folder"
        )
    request.refuse_options("images", "id", "keep", "columns", "variable", "header", "transpose")
    ids = folder.images if folder else [request.given]
    paths = [request.path / name for name in ids] if folder else [request.path]
    trained = _training_shape(request)
    size = request.size
    if size is None and trained and request.like and request.like.resized:
        size = (trained[1], trained[0])
    _check_limits(paths, size, request)
    images = [image for path in paths for image in _read_file(path, size)]
    if len(images) > len(paths):
        ids = list(map(str, range(1, len(images) + 1)))
    height, width = _common_size(images, ids, trained, request)
    channels = _common_channels(images, ids, trained, request)
    shape = (height, width, *channels)
    check_memory(4 * len(images) * math.prod(shape), request.given)
    with decoding(request.given, "folder"):
        stack = np.empty((len(images), *shape), dtype=np.float32)
    for target, image in zip(stack, images, strict=True):
        if image.ndim == len(shape):
            target[...] = image
        else:
            target[...] = image[..., np.newaxis] if channels else image @ _LUMA
    X = stack.reshape(len(images), -1)

    kind = f"{channels[0]}-band" if channels not in _PICTURES else "colour" if channels else "grey"
    notes = [f"{kind} images {'resized to' if size else 'of'} {width}x{height} pixels"]
    if len(images) > len(paths):
        notes.append("a sample for each page")
    form = {"image_shape": shape, "resized": bool(size), "byte_scale": True}
    if folder:
        return replace(folder.rows(ids, request, X, *notes), form=form)
    return bare_rows(request, X, ids=np.array(ids), notes=notes, form=form, title="an image")


def _training_shape(request: Request) -> tuple[int, ...] | None:
    like = request.like
    if like is None:
        return None
    if like.image_shape is None or len(like.image_shape) > 3 or like.image_shape[2:] == (1,):
        problem = "were not images, so the order of their pixels is unknown"
    elif not like.byte_scale:
        problem = "did not run from 0 to 255 as the pixels of image files do"
    else:
        return like.image_shape
    raise request.error(
        f"the original samples {problem}; give new samples in the same form or, if they were "
        "images from read_samples, fit with fewparts.Model.fit or fewparts.jobs"
    )


def _size(width: int, height: int) -> object:
    return worded((width, height), f"{width}x{height}")


def _check_limits(paths: list[Path], size: tuple[int, int] | None, request: Request) -> None:
    """From the headers alone."""
    if size and size[0] * size[1] > MOST_PIXELS:
        raise request.error(
            f"{option('size', _size(*size))} is over {MOST_PIXELS:,} pixels; "
            f"give one such as {_size(32, 32)}"
        )
    sizes, n_stored, n_bands, takes_pages = [], 0, 1, not request.path.is_dir()
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path}: it is a broken link, or no ordinary file; remove it.")
        with decoding(path, "image"), open_image(path, path) as file:
            n_stored += path.stat().st_size
            sizes += file.sizes
            n_bands = max(n_bands, file.n_channels if file.n_channels > 4 else 1)
            if len(file.sizes) > 1 and not (takes_pages and file.is_stack):
                raise InputError(f"{path}: it holds several frames; save each as its own image.")
    n_decoded, most = sum(sizes), most_pixels(n_stored)
    n_held = len(sizes) * size[0] * size[1] if size else n_decoded
    if n_decoded > _MORE_IF_RESIZED * most:
        raise request.error(
            f"the images unpack to over {_MORE_IF_RESIZED * most:,} pixels; save smaller ones"
        )
    if n_held > most:
        raise request.error(
            f"the images would have over {most:,} pixels in all; give a "
            f"{'smaller ' * bool(size)}{option('size')}, such as {_size(32, 32)}"
        )
    check_memory(4 * n_held * n_bands, request.given)


def _read_file(path: Path, size: tuple[int, int] | None) -> list[np.ndarray]:
    with decoding(path, "image"), open_image(path, path) as file:
        return [_as_sample(page.brightness(), path, size) for page in file.read()]


def _as_sample(pixels: np.ndarray, path: Path, size: tuple[int, int] | None) -> np.ndarray:
    """Resized, and with a third axis only if the image is really coloured or has bands."""
    if pixels.dtype.kind == "f" and (np.abs(pixels) > np.finfo(np.float32).max).any():
        raise InputError(f"{path}: a pixel is infinite; correct it or remove the image.")
    if is_grey(pixels):
        pixels = pixels[..., 0]
    if size is None:
        return pixels
    # Each plane is resized in floating point, which keeps the precision of 16-bit images.
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(np.float32)
    resized = [
        np.asarray(Image.fromarray(p).resize(size, Image.Resampling.BILINEAR)) for p in planes
    ]
    return np.dstack(resized) if pixels.ndim == 3 else resized[0]


def _common_channels(
    images: list[np.ndarray], ids: list[str], trained: tuple[int, ...] | None, request: Request
) -> tuple[int, ...]:
    """The axis of colours or bands, or none."""
    found = Counter(image.shape[2:] for image in images)
    channels = trained[2:] if trained else found.most_common(1)[0][0]
    for name, image in zip(ids, images, strict=True):
        if (own := image.shape[2:]) != channels and not (
            own in _PICTURES and channels in _PICTURES
        ):
            raise request.error(
                f"{'the original' if trained else 'most'} images have "
                f"{count(math.prod(channels), 'band')} but {name} has {math.prod(own)}; "
                "save them all with the same bands"
            )
    return channels if trained else max(found)


def _common_size(
    images: list[np.ndarray], ids: list[str], trained: tuple[int, ...] | None, request: Request
) -> tuple[int, int]:
    sizes = [image.shape[:2] for image in images]
    height, width = trained[:2] if trained else Counter(sizes).most_common(1)[0][0]
    odd = [
        f"{name} is {w}x{h}"
        for name, (h, w) in zip(ids, sizes, strict=True)
        if (h, w) != (height, width)
    ]
    if odd:
        raise request.error(
            f"{'the original' if trained else 'most'} images are {width}x{height} pixels but "
            f"{listing(odd, 5)}; give {option('size', _size(width, height))} to resize them all"
        )
    return height, width
