"""Reading images for an index, or for a search of one."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fewparts.cli._options import Reading
from fewparts.cli._run import Run
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from fewparts.io import Layout
    from fewparts.retrieval import ImageIndex

MOST_QUERIES_DRAWN, MOST_MATCHES_DRAWN = 8, 24
#: Pixels from 0 to 1, to 255 and to 65535 are each 255 times apart.
_OTHER_SCALE = 20


class Images(NamedTuple):
    stack: "np.ndarray"
    names: "np.ndarray"
    labels: "np.ndarray"  # as text, and empty where there is none
    layout: "Layout"


def read_images(path: str, reading: Reading, run: Run, index: "ImageIndex | None") -> Images:
    """In grey. With an `index`, image files are resized to its images' size."""
    import numpy as np

    from fewparts.core.checks import as_dense
    from fewparts.retrieval import grey_stack

    like = index and _layout(index)
    samples = reading.read_samples(path, run, labels="optional", like=like)
    rows, shape = as_dense(samples.X), samples.layout.image_shape
    try:
        stack = grey_stack(rows.reshape(len(rows), *shape or [-1]), index and index.image_shape_)
    except InputError as problem:
        raise InputError(f"{path}: {problem}") from problem
    if index and _is_on_another_scale(stack, index):
        run.note(
            f"{path}: the pixels are far darker or brighter than the index's, so matches mean "
            "little; check that both run over one range, such as 0 to 255."
        )
    if Path(path).is_dir():
        names = [Path(path, name).as_posix() for name in samples.ids]
    else:
        names = [path if name == path else f"{path}:{name}" for name in samples.ids]
    labels = np.full(len(rows), "") if samples.y is None else samples.y.astype(str)
    return Images(stack, np.array(names), labels, samples.layout)


def _is_on_another_scale(stack: "np.ndarray", index: "ImageIndex") -> bool:
    new, known = (abs(each).max(axis=1) for each in (index.transform(stack), index.features_))
    return bool(new.max() < known.min() / _OTHER_SCALE or new.min() / _OTHER_SCALE > known.max())


def _layout(index: "ImageIndex") -> "Layout":
    from fewparts.io import Layout

    layout = index.layout_
    if layout is None:  # saved from Python, where pixels may also run from 0 to 1
        shape = index.image_shape_ if len(index.image_shape_) > 1 else None
        is_bytes = bool(1 < index.mean_.max() <= 255)
        layout = Layout(len(index.mean_), image_shape=shape, byte_scale=is_bytes)
    return replace(layout, resized=layout.image_shape is not None)
