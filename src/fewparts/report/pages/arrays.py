"""The pages of decompose, compress and restore."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fewparts.core.text import dimensions, file_name, percent, printable
from fewparts.jobs.results.arrays import Compression, StoredArray, stored_array
from fewparts.jobs.results.breakdown import Parts, part_name
from fewparts.multiway.comparison import Trial, repeat
from fewparts.report import (
    Block,
    Chart,
    Page,
    Table,
    draw_component,
    draw_errors,
    draw_restored,
    draw_shares,
    window_of,
)

_NAMES = {
    "small-scale": "Small Scale EMPR",
    "optimized": "optimised EMPR",
    "refined": "refined TMEMPR",
}
_MOST_COMPONENTS = 6
_FEW_VALUES = 0.1  # of the array's


def parts_figure(found: Parts) -> Figure:
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    title = f"{file_name(found.name)}, {dimensions(found.array.shape)}"
    figure.suptitle(printable(title[-120:]), fontsize="medium", parse_math=False)
    left, right = figure.subplots(1, 2, width_ratios=(2, 3))
    draw_shares(_variance_shares(found), ax=left)
    return draw_errors(_error_curves(found.trials), ax=right)


def _variance_shares(found: Parts) -> dict[str, float]:
    return {name: variance for name, variance, _ in found.shares()[1:]}


def _error_curves(trials: Sequence[Trial]) -> dict[str, list[tuple[int, float]]]:
    """SVD's first."""
    curves: dict[str, list[tuple[int, float]]] = {}
    for trial in sorted(trials, key=lambda trial: trial.method != "svd"):
        if trial.n_values > 1 or len(trials) == 1:  # the mean alone would take half the axis
            curves.setdefault(trial.method, []).append((trial.n_values, trial.error))
    return curves


def decomposition_page(found: Parts) -> Page:
    X, breakdown, trials = found.array, found.breakdown, found.trials
    parts = [part for part in breakdown.parts[1:] if part.variance > 1e-9]
    own = [trial for trial in trials if trial.method != "svd"]
    small = [trial for trial in own if trial.n_values <= _FEW_VALUES * X.size]
    answer = "No axis or interaction up to this order carries any of the variance"
    if parts:
        name, share = part_name(parts[0].axes), parts[0].variance
        answer = f"The largest share of the variance, {share:.1%}, is that of {name}"
    restored = None
    if own:
        best = min(small, key=lambda x: x.error) if small else min(own, key=lambda x: x.n_values)
        how = f"{_NAMES.get(best.method, best.method.upper())} at {best.setting}"
        answer += (
            f"; {how} stores {best.n_values / X.size:.2%} as many values as the array, "
            f"with an error of {percent(best.error)}"
        )
        restored = _restored_chart(
            X, stored_array(how, repeat(best, X, found.row_axes)), f"By {how}."
        )
    drawn = [part for part in parts if len(part.axes) <= 2][:_MOST_COMPONENTS]
    components = [
        Chart(
            draw_component(breakdown.hdmr, x.axes),
            "",
            f"{part_name(x.axes).capitalize()}: {x.variance:.1%}",
        )
        for x in sorted(drawn, key=lambda part: len(part.axes))
    ]
    about = "A curve shows how far an axis moves the values from their mean, by HDMR."
    if any(len(part.axes) == 2 for part in drawn):
        about += " A picture shows what a pair adds to its two axes: red is more, and blue less."
    shares = Chart(draw_shares(_variance_shares(found)), "")
    sizes: list[Block] = []
    if curves := _error_curves(trials):
        sizes.append(Chart(draw_errors(curves), "Lower and further left is better.", is_wide=True))
    sizes += [*found.remarks(), found.trials_table()]
    sections: dict[str, Sequence[Block]] = {
        "Shares by axis and interaction": [shares, found.shares_table()],
        "Components": [about, *components] if components else [],
        "Original beside restored": [restored] if restored else [],
        "Error against size": sizes,
    }
    return Page(
        title=f"The parts of {file_name(found.name)}, {dimensions(X.shape)}",
        answer=f"{answer}.",
        sections=sections,
        lead=shares,
    )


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
    chart = _restored_chart(original, stored, "")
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


def _restored_chart(original: Any, stored: StoredArray, caption: str) -> Chart:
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
