"""TMEMPR, compressed arrays and image indexes as plain values and arrays: the file format."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewparts.core.checks import check_choice, check_count, check_number
from fewparts.io import Layout
from fewparts.multiway.compression import Compressed
from fewparts.multiway.tridiagonal import TridiagonalDecomposition, as_row_axes, matrix_shape
from fewparts.multiway.tridiagonal.transformer import TMEMPR
from fewparts.retrieval import BASES, ImageIndex
from fewparts.store._archive import Contents, Kind
from fewparts.store._shared import pack_estimator, unpack_estimator

_DIAGONALS = ("diagonal", "lower", "upper")


def pack_decomposition(found: TridiagonalDecomposition, contents: Contents) -> None:
    contents.values |= {
        "shape": found.shape,
        "row_axes": found.row_axes,
        "relative_error": found.relative_error,
    }
    contents.put(**{name: getattr(found, name) for name in ("U", "V", *_DIAGONALS)})


def unpack_decomposition(kind: type[TridiagonalDecomposition], contents: Contents) -> Any:
    values, arrays = contents.values, contents.arrays
    shape = _shape(values["shape"])
    row_axes = as_row_axes(values["row_axes"], len(shape))
    check_number(values["relative_error"], "relative_error", least=0)
    U, V = (
        contents.floats(name, side, min(arrays[name].shape[1], side))
        for name, side in zip("UV", matrix_shape(shape, row_axes), strict=True)
    )
    height, width = U.shape[1], V.shape[1]
    room = min(height, width), min(height - 1, width), min(height, width - 1)
    diagonals = {
        name: contents.floats(name, min(len(arrays[name]), max(most, 0)))
        for name, most in zip(_DIAGONALS, room, strict=True)
    }
    error = values["relative_error"]
    return kind(U=U, V=V, **diagonals, shape=shape, row_axes=row_axes, relative_error=error)


def pack_transformer(model: TMEMPR, contents: Contents) -> None:
    pack_estimator(model, contents)
    contents.put(mean=model.mean_, components=model.components_)


def unpack_transformer(kind: type[TMEMPR], contents: Contents) -> Any:
    model = unpack_estimator(kind, contents)
    model.mean_ = contents.floats("mean", model.n_features_in_)
    model.components_ = contents.floats("components", None, model.n_features_in_)
    return model


def pack_compressed(array: Compressed, contents: Contents) -> None:
    # Anything more here would break the allowance that `compress` leaves for the container.
    contents.put(data=np.frombuffer(array.to_bytes(), np.uint8))


def unpack_compressed(kind: type[Compressed], contents: Contents) -> Any:
    return kind.from_bytes(contents.array("data", None).tobytes())


def pack_index(index: ImageIndex, contents: Contents) -> None:
    check_is_fitted(index)
    contents.values |= {
        "params": index.get_params(),
        "image_shape": index.image_shape_,
        "layout": index.layout_ and index.layout_.to_dict(),
    }
    contents.put(
        mean=index.mean_,
        components=index.components_,
        features=index.features_,
        names=index.names_,
        labels=index.labels_,
        thumbnails=index.thumbnails_,
    )


def unpack_index(kind: type[ImageIndex], contents: Contents) -> Any:
    index, layout = kind(**contents.values["params"]), contents.values["layout"]
    check_choice(index.basis, "basis", BASES)
    index.image_shape_ = shape = _shape(contents.values["image_shape"])
    index.mean_ = contents.floats("mean", int(np.prod(shape)))
    index.components_ = contents.floats("components", None, len(index.mean_))
    index.features_ = contents.floats("features", None, index.n_components_)
    n_images = len(index.features_)
    index.names_ = contents.array("names", n_images).astype(str)
    index.labels_ = contents.array("labels", n_images) if "labels" in contents.arrays else None
    index.thumbnails_ = None
    if len(shape) > 1:
        index.thumbnails_ = contents.array("thumbnails", n_images, None, None)
    index.layout_ = layout and Layout.from_dict(layout)
    return index


def _shape(sides: Any) -> tuple[int, ...]:
    check_count(len(sides), "the number of axes")
    for side in sides:
        check_count(side, "a side")
    return tuple(sides)


KINDS = {
    "tmempr": Kind(TridiagonalDecomposition, pack_decomposition, unpack_decomposition),
    "tmempr_transformer": Kind(TMEMPR, pack_transformer, unpack_transformer),
    "compressed": Kind(Compressed, pack_compressed, unpack_compressed),
    "image_index": Kind(ImageIndex, pack_index, unpack_index),
}
