"""Read samples from an image, a TIFF's pages, or a folder with a folder of images per class."""

import math
import os
import re
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from fewparts.core.errors import InputError
from fewparts.core.limits import MOST_PIXELS, check_memory, most_pixels
from fewparts.core.options import option
from fewparts.core.text import count
from fewparts.io._amounts import to_targets
from fewparts.io._labels import to_labels, with_classes
from fewparts.io._messages import counted, decoding, described, listing, spelling_notes, worded
from fewparts.io._pixels import TIFF_SIGNATURES, is_grey, open_image
from fewparts.io._samples import Layout, Request, Samples
from fewparts.io._walk import list_files, natural_order

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
_SIGNATURE = re.compile(
    rb"GIF8[79]a|\x89PNG\r\n|\xff\xd8\xff|RIFF....WEBP|BM....\0\0\0\0|P[456]\s+[#\d]", re.DOTALL
)
_SET_ASIDE = re.compile(r"(?i)(~|\.(bad|bak|old|orig|part|thm|thumb|tmp))$")
#: Images that `size` shrinks are held one at a time, so only the time to decode them counts.
_MORE_IF_RESIZED = 10
_PICTURES = ((), (3,))  # the channels of grey and of colour, either of which can become the other


def read_images(request: Request, suffixes: frozenset[str]) -> Samples:
    request.refuse_options("images", "label", "id", "group", "drop", "variable")
    if request.path.is_dir():
        with decoding(request.given, "folder"):
            files, strays = _list_images(request.path, suffixes)
        if not files:
            raise request.error("the folder holds no images; give a data file or another folder")
        ids = [file.as_posix() for file in files]
        paths = [request.path / file for file in files]
    else:
        files, strays, ids, paths = [Path(request.path.name)], [], [request.given], [request.path]
    convert = to_targets if request.task or request.like else to_labels  # however they are numbered
    y = convert(folders := _class_folders(files, request), request, ids.__getitem__)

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
    if y is not None:
        notes += ["label from the folder's name", *spelling_notes(folders, y)]
    if strays:
        notes.append(f"skipped {count(len(strays), 'stray file')} ({listing(strays, 4)})")
    layout = Layout(X.shape[1], image_shape=shape, resized=bool(size), byte_scale=True)
    about = described(request, counted(X.shape, y), notes, int(np.isnan(X).sum()))
    return Samples(X, y, np.array(ids), None, with_classes(layout, y, request), **about)


def _list_images(root: Path, suffixes: frozenset[str]) -> tuple[list[Path], list[str]]:
    """Also those that only their first bytes give away, such as Yale's subject01.happy."""
    files, others = list_files(root, suffixes)
    unmarked = {name for name in others if _is_unmarked_image(root / name, suffixes)}
    files = sorted([*files, *map(Path, unmarked)], key=natural_order) if unmarked else files
    return files, [name for name in others if name not in unmarked]


def _is_unmarked_image(path: Path, suffixes: frozenset[str]) -> bool:
    # A name such as 1.pgm.bad or 1.png.bak is how people take an image out of a set.
    is_set_aside = _SET_ASIDE.search(path.name) or suffixes & set(map(str.lower, path.suffixes))
    return not (is_set_aside or path.name.startswith(".")) and looks_like_image(path)


def looks_like_image(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        start = file.read(16)
    # A camera's raw files start as TIFFs do.
    return bool(_SIGNATURE.match(start)) or (start.startswith(TIFF_SIGNATURES) and not path.suffix)


def _class_folders(files: list[Path], request: Request) -> np.ndarray | None:
    # Deeper folders are refused: in train/cat/1.png the class is not "train".
    misplaced = [file for file in files if len(file.parts) != 2]
    if not misplaced:
        return np.array([file.parts[0] for file in files])
    if request.needs_labels:
        raise request.error(
            f"{misplaced[0].as_posix()} is not directly inside a class's folder; "
            "give a folder that holds one folder of images for each class",
            lacks_labels=all(len(file.parts) == 1 for file in files),
        )
    return None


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
