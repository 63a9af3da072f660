"""The pages of decompose, compress and restore."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewparts.cli._breakdown import (
    error_curves,
    part_name,
    percent,
    shares_table,
    svd_note,
    trials_table,
    variance_shares,
)
from fewparts.cli.pages._blocks import name_of
from fewparts.core.text import dimensions
from fewparts.multiway.comparison import Breakdown, Trial, repeat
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


def decomposition_page(
    path: str, X: Any, breakdown: Breakdown, trials: Sequence[Trial], row_axes: Sequence[int]
) -> Page:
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
        restored = _restored_chart(X, repeat(best, X, row_axes), f"By {how}.")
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
    shares = Chart(draw_shares(variance_shares(breakdown)), "")
    sizes: list[Block] = []
    if curves := error_curves(trials):
        sizes.append(Chart(draw_errors(curves), "Lower and further left is better.", is_wide=True))
    sizes += [*filter(None, [svd_note(trials, row_axes)]), Table(*trials_table(trials, X.size))]
    sections: dict[str, Sequence[Block]] = {
        "Shares by axis and interaction": [shares, Table(*shares_table(breakdown))],
        "Components": [about, *components] if components else [],
        "Original beside restored": [restored] if restored else [],
        "Error against size": sizes,
    }
    return Page(
        title=f"The parts of {name_of(path)}, {dimensions(X.shape)}",
        answer=f"{answer}.",
        sections=sections,
        lead=shares,
    )


def saved_array_page(path: str, saved: Any, facts: dict[str, Any], original: Any = None) -> Page:
    """Of a compressed array or a decomposition, with the `original` if that is at hand."""
    error, array = percent(facts["relative_error"]), f"The {dimensions(saved.shape)} array"
    rows = [("Method", facts["method"]), ("Error, over the array's norm", error)]
    verb = "takes" if original is not None else "comes back from"
    if "ratio" in facts:
        loss = "without loss" if facts["is_lossless"] else f"at {error} error"
        size = f"{facts['n_bytes']:,} bytes"
        answer = f"{array} {verb} {size} {loss}, a ratio of {facts['ratio']:,.2f}."
        rows += [
            ("Error, over the centred array's norm", percent(facts["centred_error"])),
            ("Largest error of one entry", f"{facts['max_error']:.4g}"),
            ("Bytes of the array", f"{facts['array_bytes']:,}"),
            ("Bytes in the file", f"{facts['n_bytes']:,}"),
        ]
    else:
        answer = f"{array} {verb} {facts['n_values']:,} values at {error} error."
    chart = _restored_chart(original, saved, "")
    return Page(
        title=f"Restored from {name_of(path)}"
        if original is None
        else f"Compression of {name_of(path)}",
        answer=answer,
        sections={
            "The restored array" if original is None else "Original beside restored": [chart],
            "Size and error": [Table((), rows, range(1, 2))],
        },
        lead=chart,
    )


def _restored_chart(original: Any, saved: Any, caption: str) -> Chart:
    window = window_of(saved.shape)
    restored = saved.slab(window) if hasattr(saved, "slab") else saved.to_array()[window]
    if restored.shape != tuple(saved.shape):
        parts = (
            ":" if n == side else str(x.start) if n == 1 else f"{x.start}:{x.stop}"
            for x, n, side in zip(window, restored.shape, saved.shape, strict=True)
        )
        caption += f" Only the slice [{','.join(parts)}] is drawn."
    figure = draw_restored(None if original is None else np.asarray(original[window]), restored)
    return Chart(figure, caption.strip(), is_wide=True)
