"""The pages of fill, compress and restore."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fewparts.core.text import dimensions, file_name, percent, printable
from fewparts.io import Axis
from fewparts.jobs.results.arrays import Compression, Filling, Restoration, StoredArray, units_of
from fewparts.multiway import Where, tile_places
from fewparts.report import (
    Block,
    Chart,
    Page,
    Table,
    cut_axes,
    draw_restored,
    draw_slice_errors,
    plane_of,
    window_of,
)
from fewparts.report.pages import page


@page.register
def stored_array_page(stored: StoredArray) -> Page:
    saved, original = stored.array, stored.original if isinstance(stored, Compression) else None
    error, array = percent(saved.relative_error), f"The {dimensions(saved.shape)} array"
    rows = [("Method", stored.method), ("Error, over the array's norm", error)]
    verb = "takes" if original is not None else "comes back from"
    answer = f"{array} {verb} {saved.n_values:,} values at {error} error."
    if isinstance(stored, Compression):
        loss = (
            "without loss"
            if saved.is_lossless
            else f"at an error of {percent(saved.centred_error)} of its standard deviation"
        )
        answer = f"{array} {verb} {stored.n_bytes:,} bytes {loss}, a ratio of {stored.ratio:,.2f}."
        rows += [
            ("Error, over its standard deviation", percent(saved.centred_error)),
            ("Largest error of one entry", f"{saved.max_error:.4g}{units_of(saved.attributes)}"),
            ("Bytes of the array", f"{saved.array_bytes:,}"),
            ("Bytes in the file", f"{stored.n_bytes:,}"),
        ]
    chart = restored_chart(original, stored.window, stored.axes, "", shape=saved.shape)
    how = "Restored from" if original is None else "Compression of"
    return Page(
        title=f"{how} {file_name(stored.name)}",
        answer=answer,
        sections={
            "The restored array" if original is None else "Original beside restored": [chart],
            "Where the error lies": _error_charts(stored)
            if isinstance(stored, Compression)
            else [],
            "Size and error": [Table((), rows, range(1, 2))],
        },
        lead=chart,
    )


def restored_chart(
    original: Any,
    restored: Callable[[Where], np.ndarray],
    along: Sequence[Axis],
    caption: str,
    *,
    shape: tuple[int, ...] = (),
    window: Where = (),
    title: str = "Restored",
) -> Chart:
    shape = tuple(shape or original.shape)
    values = restored(window := window or window_of(shape, along))
    if values.shape != shape:
        sides = list(zip(window, values.shape, shape, along, strict=True))
        parts = (
            ":" if n == side else str(x.start) if n == 1 else f"{x.start}:{x.stop}"
            for x, n, side, _ in sides
        )
        named = [
            f"{printable(axis.name[:40])} {axis.place(x.start)}"
            for x, n, side, axis in sides
            if n == 1 < side and axis.values is not None
        ]
        at = f", at {', '.join(named)}" if named else ""
        caption += f" Only the slice [{','.join(parts)}] is drawn{at}."
    before = None if original is None else np.asarray(original[window])
    figure = draw_restored(before, values, along=cut_axes(along, window), title=title)
    return Chart(figure, caption.strip(), is_wide=True)


def _error_charts(stored: Compression) -> list[Block]:
    """The error of each slice along the longest axis that is not drawn, and the worst slice."""
    shape, along = stored.array.shape, stored.axes
    if stored.original is None or not stored.array.max_error or len(shape) == 1:
        return []
    plane = plane_of(shape, along)
    has_slices = math.prod(shape) > math.prod(shape[axis] for axis in plane)
    summed = tuple(plane if has_slices else plane[1:])
    squares, counts, largest = np.zeros(
        (3, *(1 if a in summed else n for a, n in enumerate(shape)))
    )
    for place, values in stored.parts():
        change = (
            np.abs(np.subtract(values, stored.original[place], dtype=float))
            / stored.array.max_error
        )
        own = tuple(slice(None) if axis in summed else part for axis, part in enumerate(place))
        counts[own] += (change == change).sum(summed, keepdims=True)
        squares[own] += np.nansum(change**2, summed, keepdims=True)
        largest[own] = np.fmax(largest[own], np.fmax.reduce(change, summed, keepdims=True))
    axis = int(np.argmax(squares.shape))
    others = tuple(each for each in range(len(shape)) if each != axis)
    curves = {
        "Root mean square": np.sqrt(squares.sum(others) / np.maximum(counts.sum(others), 1)),
        "Largest": largest.max(others),
    }
    figure = draw_slice_errors(
        {k: x * stored.array.max_error for k, x in curves.items()}, along[axis], axis
    )
    charts: list[Block] = [
        Chart(figure, "The error of each slice, in the array's units.", is_wide=True)
    ]
    if has_slices:
        window = _through(
            np.unravel_index(np.argmax(squares / np.maximum(counts, 1)), squares.shape),
            shape,
            along,
        )
        caption = "The slice with the most root mean square error."
        charts.append(restored_chart(stored.original, stored.window, along, caption, window=window))
    return charts


def _through(index: Sequence[Any], shape: tuple[int, ...], along: Sequence[Axis]) -> Where:
    """The window of the plane that holds this index."""
    plane, window = plane_of(shape, along), window_of(shape, along)
    return tuple(
        window[a] if a in plane else slice(int(at), int(at) + 1) for a, at in enumerate(index)
    )


@page.register
def filling_page(filling: Filling) -> Page:
    filled, along = filling.filled, filling.source.axes
    shape, plane = filled.shape, tuple(plane_of(filled.shape, along))
    n_gaps = np.zeros([1 if axis in plane else side for axis, side in enumerate(shape)])
    for place in tile_places(shape, filled.chunks):
        own = tuple(slice(None) if axis in plane else part for axis, part in enumerate(place))
        n_gaps[own] += filled.gaps(place).sum(plane, keepdims=True)
    window, caption = window_of(shape, along), "Gaps are white."
    if (
        math.prod(part.stop - part.start for axis, part in enumerate(window) if axis not in plane)
        == 1
        < n_gaps.size
    ):  # no colour image
        window = _through(np.unravel_index(n_gaps.argmax(), n_gaps.shape), shape, along)
        caption += " This slice has the most."
    chart = restored_chart(
        filling.source.values, filled.__getitem__, along, caption, window=window, title="Filled"
    )
    return Page(
        title=f"The gaps of {file_name(filling.source.name)}, {dimensions(shape)}",
        answer=filling.blocks()[0],
        sections={"Original beside filled": [chart]},
        lead=chart,
    )


@page.register
def restoration_page(restoration: Restoration) -> Page:
    return stored_array_page(restoration.stored)
