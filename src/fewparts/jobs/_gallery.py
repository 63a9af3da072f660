"""Reading images for an index or a search, and keeping what an index holds."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.core.text import count
from fewparts.io import Layout, as_text
from fewparts.jobs._inputs import blaming
from fewparts.jobs._reading import Reading
from fewparts.jobs._run import Run
from fewparts.models.source import source_of
from fewparts.retrieval import ImageIndex, grey_stack
from fewparts.store import kind_of, load

#: Scoring takes time in the square of the number of images.
_MOST_SCORED = 10_000
#: Pixels from 0 to 1, to 255 and to 65535 are each 255 times apart.
_OTHER_SCALE = 20


class Images(NamedTuple):
    stack: np.ndarray
    names: np.ndarray
    labels: np.ndarray  # as text, and empty where there is none
    layout: Layout


def read_images(images: Any, reading: Reading, run: Run, index: ImageIndex | None) -> Images:
    """In grey. With an `index`, image files are resized to its images' size."""
    samples = reading.read_samples(images, run, like=index and _layout(index))
    path, rows, shape = samples.name, as_dense(samples.X), samples.layout.image_shape
    with blaming(samples):
        stack = grey_stack(rows.reshape(len(rows), *shape or [-1]), index and index.image_shape_)
    if index and _is_on_another_scale(stack, index):
        run.warn(
            f"{path}: the pixels are far darker or brighter than the index's, so matches mean "
            "little; check that both run over one range, such as 0 to 255."
        )
    if Path(path).is_dir():
        names = [Path(path, name).as_posix() for name in samples.ids]
    else:
        names = [path if name == path else f"{path}:{name}" for name in samples.ids]
    labels = np.full(len(rows), "") if samples.y is None else as_text(samples.y)
    return Images(stack, np.array(names), labels, samples.layout)


def _is_on_another_scale(stack: np.ndarray, index: ImageIndex) -> bool:
    new, known = (abs(each).max(axis=1) for each in (index.transform(stack), index.features_))
    return bool(new.max() < known.min() / _OTHER_SCALE or new.min() / _OTHER_SCALE > known.max())


def _layout(index: ImageIndex) -> Layout:
    layout = source.layout if (source := source_of(index)) else None
    if layout is None:  # fitted on bare arrays, whose pixels may also run from 0 to 1
        shape = index.image_shape_ if len(index.image_shape_) > 1 else None
        is_bytes = bool(1 < index.mean_.max() <= 255)
        layout = Layout(len(index.mean_), image_shape=shape, byte_scale=is_bytes)
    return replace(layout, resized=layout.image_shape is not None)


def check_none_lost(output: str, images: Any, reading: Reading, found: Images) -> None:
    """Refuse to write over an index that holds an image which is not among those `found`."""
    if kind_of(output) != "image_index":
        return
    try:
        old = load(output)
    except InputError as problem:
        raise InputError(
            f"{problem} To write over it, give {option('replace', True)}."
        ) from problem
    n_lost = n_held = len(old.names_)
    with suppress(InputError):  # arrays of another size are other images
        if found.stack.shape[1:] != old.image_shape_:
            unsized = replace(reading, size=None)
            found = read_images(images, unsized, Run(quiet=True), old)
        n_lost -= old.is_among(found.stack).sum()
    if n_lost:
        raise InputError(
            f"{output}: it indexes {count(n_held, 'image')}, and {n_lost:,} would be lost; give "
            f"{option('add', True)} to keep them, {option('replace', True)} to begin anew, or "
            "another name."
        )


def add_new(gallery: ImageIndex, found: Images) -> int:
    """Add all but those with a known name and the same features, and count those."""
    # A folder may be spelled in several ways.
    places = {os.path.realpath(name): place for place, name in enumerate(gallery.names_)}
    namesakes = np.array([places.get(os.path.realpath(name), -1) for name in found.names])
    known = gallery.features_[namesakes]
    changes = np.linalg.norm(gallery.transform(found.stack) - known, axis=1)
    is_new = (namesakes < 0) | (changes > 1e-6 * np.abs(known).max(axis=1))
    if is_new.any():
        labels = None if gallery.labels_ is None else found.labels[is_new]
        gallery.add(found.stack[is_new], labels, names=found.names[is_new])
    return int((~is_new).sum())


def precisions(gallery: ImageIndex) -> dict[int, float]:
    """Where every image has a label, at each k that most labels have enough images for."""
    if gallery.labels_ is None or len(gallery.labels_) > _MOST_SCORED:
        return {}
    labels, counts = np.unique(gallery.labels_.astype(str), return_counts=True)
    if len(labels) == 1 or "" in labels:
        return {}
    return {k: gallery.precision_at_k(k=k) for k in (1, 5) if k < np.median(counts)}
