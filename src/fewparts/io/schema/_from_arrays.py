"""The samples of a file of arrays as `Rows`."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fewparts.core.checks import as_dense
from fewparts.core.limits import check_memory
from fewparts.core.text import dimensions
from fewparts.core.threads import split
from fewparts.io import _blocks
from fewparts.io._blocks import Blocks
from fewparts.io._rows import Rows, bare_rows
from fewparts.io._source import Request, Source, decoding
from fewparts.io.arrays._variable import Variable
from fewparts.io.schema._names import LABEL_NAMES, names_a_bag
from fewparts.io.schema._variables import (
    as_facts,
    choose_data,
    find_vectors,
    names_bags,
    read_vector,
    stem_of,
)

_AXIS = re.compile(r"(x[ _]?)?axis|wave(length|number)?s?|wl|wn|mz|ppm|raman[ _]?shifts?")
_NAMES = re.compile(r"(feature|var|gene|column)[ _]?names|genes|columns")


def array_rows(variables: list[Variable], request: Request, lengths: Sequence[int]) -> Rows:
    """`lengths` may be the number of samples, by what other files say of them."""
    request.refuse_options("arrays", "size", "header")
    data = choose_data(variables, request)
    if not data.size or not data.shape:
        raise request.error(f"{data} holds no samples; save it again with its rows")
    vectors, shape = find_vectors(data, variables, request), data.shape
    if data.has_bands:
        shape = (data.size // shape[-1], shape[-1])
    shape, is_turned = _oriented(
        shape, [*_telling_lengths(vectors, request), *lengths], data, request
    )
    n_samples, width, is_stack = shape[0], math.prod(shape[1:]), len(shape) > 2
    _check_pixel_order(shape[1:], data.is_matlab, request)

    def as_rows(array: Any) -> Any:
        array = (array.T if array.ndim == 2 else np.moveaxis(array, -1, 0)) if is_turned else array
        return as_floats(
            array if array.shape[1:] == (width,) else array.reshape(-1, width), request
        )

    step = max(_blocks.BLOCK_BYTES // (8 * width), 64)
    if (
        request.in_batches
        and data.on_disk
        and data.shape == shape
        and not is_turned
        and n_samples > step
    ):
        stored, spans = data.on_disk(), split(n_samples, step, 1)
        X = Blocks(lambda k: as_rows(stored[spans[k],]), [x.stop - x.start for x in spans], width)
    else:
        X = Blocks.of(as_rows(data.values(request)))
    form: dict[str, Any] = {
        "matlab_rows": data.is_matlab and not is_stack,
        "samples_in_columns": is_turned,
    }
    if is_stack:
        ends = np.array([(block.min(), block.max()) for _, block in X])
        form |= {
            "image_shape": shape[1:],
            "byte_scale": bool(ends.min() >= 0 and 1 < ends.max() <= 255),
        }
    along = [v for v in variables if v.is_vector and v.size == width and not is_stack]
    axes = [v for v in along if v.is_numeric and _AXIS.fullmatch(stem_of(v.name))]
    names = [
        v
        for v in along
        if v is data.names
        or (v.dtype == "text" and _NAMES.fullmatch(stem_of(v.name)) and not v.is_auxiliary)
    ]
    facts = as_facts(vectors, data, n_samples, request)
    of_bags = request.allows_bags and (request.bag or any(names_a_bag(x.stem) for x in facts))
    where = (
        f"along the {'last' if is_turned else 'first'} axis"
        if is_stack
        else f"in {'columns' if is_turned else 'rows'}"
    )
    return bare_rows(
        request,
        X,
        names=read_vector(names[0], request).tolist() if names else None,
        facts=facts,
        notes=[
            *data.notes,
            f"{'instances' if of_bags else 'samples'} {'in the pixels' if data.has_bands else where} of {data}",
        ],
        unit=("column" if is_turned else "row") if of_bags else "sample",
        title=str(data),
        are_features=True,
        axis=np.ravel(as_dense(axes[0].values(request))).tolist() if axes else data.axis,
        # The MATLAB files of the MI-SVM benchmarks, known by this name, label every instance.
        labels_instances=data.is_matlab and "bag_ids" in vectors,
        form=form,
    )


def as_floats(array: Any, source: Source) -> Any:
    is_small = array.dtype.itemsize <= (4 if array.dtype.kind == "f" else 2)
    dtype = np.float32 if is_small else np.float64
    with decoding(source.given, "file of arrays"):  # bytes that fitted may not fit as floats
        if not isinstance(array, np.ndarray):
            return csr_array(array).astype(dtype)
        check_memory(4 * array.size, source.given)
        return np.ascontiguousarray(array, dtype=dtype)


def _telling_lengths(vectors: dict[str, Variable], request: Request) -> list[int]:
    """Of the vectors that have a role by an option or by custom."""
    return [
        v.size
        for name, v in sorted(vectors.items(), key=lambda each: not names_bags(each[1]))
        if v.is_vector
        and (name in request.named or names_bags(v) or stem_of(name) in (*LABEL_NAMES, "id", "ids"))
    ]


def _oriented(
    shape: tuple[int, ...], lengths: list[int], data: Variable, request: Request
) -> tuple[tuple[int, ...], bool]:
    """The shape with samples on its first axis, and whether they were on its last."""
    like = request.like
    n_samples = next((n for n in lengths if n in (shape[0], shape[-1])), None)
    if like and shape == like.image_shape:
        return (1, *shape), False
    if len(shape) == 1:
        return (
            (1, *shape) if like and like.n_features > 1 and n_samples in (None, 1) else (*shape, 1)
        ), False
    first, last = shape[0] == n_samples, shape[-1] == n_samples
    if n_samples is None and like and (data.is_matlab or like.samples_in_columns):
        widths = (like.n_features, like.n_columns)
        first, last = math.prod(shape[1:]) in widths, math.prod(shape[:-1]) in widths
    if first and last:  # MATLAB stacks images along the last axis, but has no custom for matrices
        first = not (like.samples_in_columns if like else data.is_matlab and len(shape) > 2)
    is_turned = last and not first if request.transpose is None else request.transpose
    return ((shape[-1], *shape[:-1]), True) if is_turned and not data.has_bands else (shape, False)


def _check_pixel_order(shape: tuple[int, ...], is_matlab: bool, request: Request) -> None:
    like, is_stack = request.like, len(shape) > 1
    if like and is_stack and like.image_shape not in (None, shape):
        raise request.error(
            f"its samples are {dimensions(shape)} but the original samples were "
            f"{dimensions(like.image_shape or ())}; save them in that shape"
        )
    if like and (like.matlab_rows if is_stack else is_matlab and like.image_shape):
        raise request.error(
            "flat MATLAB samples may list their pixels by column or by row, so they cannot be "
            "matched with images; save the new samples in the same form as the original data"
        )
