"""Image indexes as plain values and arrays. These names are the file format."""

import math
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewparts.core.checks import check_choice
from fewparts.retrieval import BASES, ImageIndex, thumbnails
from fewparts.store._archive import Contents, Kind
from fewparts.store._estimator import pack_source, unpack_source


def pack_index(index: ImageIndex, contents: Contents) -> None:
    check_is_fitted(index)
    contents.values |= {"params": index.get_params(), "image_shape": index.image_shape_}
    pack_source(index, contents)
    contents.put(
        mean=index.mean_,
        components=index.components_,
        features=index.features_,
        names=index.names_,
        labels=index.labels_,
        thumbnails=index.thumbnails_,
    )


def unpack_index(kind: type[ImageIndex], contents: Contents) -> Any:
    index = kind(**contents.values["params"])
    check_choice(index.basis, "basis", BASES)
    index.image_shape_ = shape = contents.shape("image_shape")
    if len(shape) > 2:
        raise ValueError("the images are neither grey nor flat")
    index.mean_ = contents.floats("mean", math.prod(shape))
    index.components_ = contents.floats("components", None, len(index.mean_))
    index.features_ = contents.floats("features", None, index.n_components_)
    n_images = len(index.features_)
    index.names_ = contents.labels("names", n_images).astype(str)
    index.labels_ = contents.labels("labels", n_images) if "labels" in contents.arrays else None
    if index.labels_ is not None and index.labels_.dtype.kind in "Mm":
        raise TypeError("the labels are times, which an index keeps as numbers or refuses")
    index.thumbnails_ = None
    if len(shape) > 1:
        sides = thumbnails(np.zeros((1, *shape))).shape[1:]  # which `add` will append
        index.thumbnails_ = contents.array("thumbnails", n_images, *sides)
        if index.thumbnails_.dtype != np.uint8:
            raise TypeError("the thumbnails are no bytes")
    if source := unpack_source(contents):
        source.attach_to(index)
    return index


KINDS = {"image_index": Kind(ImageIndex, pack_index, unpack_index)}
