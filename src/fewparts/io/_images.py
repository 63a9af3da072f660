"""Read samples from an image, or from a folder with one folder of images per class."""

import os
import re
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fewparts.core.errors import InputError
from fewparts.io._labels import is_text, to_labels
from fewparts.io._messages import count, decoding, listing, summarize
from fewparts.io._samples import Layout, Request, Samples

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")


def read_images(request: Request, suffixes: frozenset[str]) -> Samples:
    request.refuse_options("images", "label", "id", "group", "drop", "variable")
    if request.path.is_dir():
        with decoding(request.given, "folder"):
            files, strays = list_files(request.path, suffixes)
        if not files:
            raise request.error("the folder holds no images; give a data file or another folder")
        ids = [file.as_posix() for file in files]
        paths = [request.path / file for file in files]
    else:
        files, strays, ids, paths = [Path(request.path.name)], [], [request.given], [request.path]
    y = to_labels(_class_folders(files, request), request, ids.__getitem__)

    trained = _training_shape(request)
    size = request.size
    if size is None and trained and request.like and request.like.resized:
        size = (trained[1], trained[0])
    images = [_read_image(path, size) for path in paths]
    height, width = _common_size(images, ids, trained, request)
    is_colour = len(trained) == 3 if trained else any(image.ndim == 3 for image in images)
    shape = (height, width, 3) if is_colour else (height, width)
    stack = np.empty((len(images), *shape), dtype=np.float32)
    for target, image in zip(stack, images, strict=True):
        if image.ndim == len(shape):
            target[...] = image
        else:
            target[...] = image[..., np.newaxis] if is_colour else image @ _LUMA
    X = stack.reshape(len(images), -1)

    kind = "colour" if is_colour else "grey"
    notes = [f"{kind} images {'resized to' if size else 'of'} {width}x{height} pixels"]
    if y is not None:
        notes.append("label from the folder's name")
    if strays:
        notes.append(f"skipped {count(len(strays), 'stray file')} ({listing(strays, 4)})")
    layout = Layout(
        X.shape[1], image_shape=shape, resized=bool(size), byte_scale=True, text_labels=is_text(y)
    )
    summary = summarize(request, X.shape, y, int(np.isnan(X).sum()), notes)
    return Samples(X, y, np.array(ids), None, layout, summary)


def _natural_order(path: Path) -> list[tuple[list[str | int], str]]:
    """Put s2 before s10."""
    return [
        ([int(t) if t.isdecimal() else t for t in re.split(r"(\d+)", part.casefold())], part)
        for part in path.parts
    ]


def list_files(root: Path, suffixes: frozenset[str]) -> tuple[list[Path], list[str]]:
    """The images and the other files under a folder, relative to it."""

    def stop(error: OSError) -> None:
        raise error

    images: list[Path] = []
    strays: list[Path] = []
    for folder, subfolders, names in os.walk(root, onerror=stop, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
        for name in names:
            file = Path(folder, name).relative_to(root)
            is_image = file.suffix.lower() in suffixes and not name.startswith(".")
            (images if is_image else strays).append(file)
    return sorted(images, key=_natural_order), sorted(file.as_posix() for file in strays)


def _class_folders(files: list[Path], request: Request) -> np.ndarray | None:
    # Deeper folders are refused: in train/cat/1.png the class is not "train".
    misplaced = [file for file in files if len(file.parts) != 2]
    if not misplaced:
        return np.array([file.parts[0] for file in files])
    if request.needs_labels:
        raise request.error(
            f"{misplaced[0].as_posix()} is not directly inside a class's folder; "
            "give a folder that holds one folder of images for each class"
        )
    return None


def _training_shape(request: Request) -> tuple[int, ...] | None:
    like = request.like
    if like is None:
        return None
    if like.image_shape is None or like.image_shape[2:] not in ((), (3,)):
        problem = "were not images, so the order of their pixels is unknown"
    elif not like.byte_scale:
        problem = "did not run from 0 to 255 as the pixels of image files do"
    else:
        return like.image_shape
    raise request.error(f"the training samples {problem}; give new samples in the same form")


def _read_image(path: Path, size: tuple[int, int] | None) -> np.ndarray:
    """Upright pixels from 0 to 255, with a third axis only if the image is really coloured."""
    with decoding(path, "image"), Image.open(path, formats=_FORMATS) as file:
        # A camera's JPEG may carry a preview as a second frame.
        if getattr(file, "n_frames", 1) > 1 and file.format != "MPO":
            raise InputError(f"{path}: it holds several frames; save each as its own image.")
        pixels = _pixels(ImageOps.exif_transpose(file))
    if np.isinf(pixels).any():
        raise InputError(f"{path}: a pixel is infinite; correct it or remove the image.")
    if pixels.ndim == 3 and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., 0]
    if size is None:
        return pixels
    # Each plane is resized in floating point, which keeps the precision of 16-bit images.
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(np.float32)
    resized = [
        np.asarray(Image.fromarray(p).resize(size, Image.Resampling.BILINEAR)) for p in planes
    ]
    return np.dstack(resized) if pixels.ndim == 3 else resized[0]


def _pixels(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # Pillow's convert would clip 16 bits rather than scale them
        return np.asarray(image, dtype=np.float32) / 257
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode in ("L", "F") else image.convert("RGB"))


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
            f"{'the training' if trained else 'most'} images are {width}x{height} pixels but "
            f"{listing(odd, 5)}; give --size {width}x{height} to resize them all"
        )
    return height, width
