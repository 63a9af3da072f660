"""The pages of compress and restore."""

from typing import Any

import numpy as np

from fewparts.core.text import dimensions, file_name, percent
from fewparts.jobs.results.arrays import Compression, Restoration, StoredArray
from fewparts.report import (
    Chart,
    Page,
    Table,
    draw_restored,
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
        loss = "without loss" if saved.is_lossless else f"at {error} error"
        answer = f"{array} {verb} {stored.n_bytes:,} bytes {loss}, a ratio of {stored.ratio:,.2f}."
        rows += [
            ("Error, over the centred array's norm", percent(saved.centred_error)),
            ("Largest error of one entry", f"{saved.max_error:.4g}"),
            ("Bytes of the array", f"{saved.array_bytes:,}"),
            ("Bytes in the file", f"{stored.n_bytes:,}"),
        ]
    chart = restored_chart(original, stored, "")
    how = "Restored from" if original is None else "Compression of"
    return Page(
        title=f"{how} {file_name(stored.name)}",
        answer=answer,
        sections={
            "The restored array" if original is None else "Original beside restored": [chart],
            "Size and error": [Table((), rows, range(1, 2))],
        },
        lead=chart,
    )


def restored_chart(original: Any, stored: StoredArray, caption: str) -> Chart:
    shape = tuple(stored.array.shape)
    restored = stored.window(window := window_of(shape))
    if restored.shape != shape:
        parts = (
            ":" if n == side else str(x.start) if n == 1 else f"{x.start}:{x.stop}"
            for x, n, side in zip(window, restored.shape, shape, strict=True)
        )
        caption += f" Only the slice [{','.join(parts)}] is drawn."
    figure = draw_restored(None if original is None else np.asarray(original[window]), restored)
    return Chart(figure, caption.strip(), is_wide=True)


@page.register
def restoration_page(restoration: Restoration) -> Page:
    return stored_array_page(restoration.stored)
