"""``fewparts decompose``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from fewparts.cli._breakdown import (
    error_curves,
    shares_table,
    svd_note,
    trials_table,
    variance_shares,
)
from fewparts.cli._output import say, say_json, say_table
from fewparts.cli._run import Run
from fewparts.core.errors import InputError
from fewparts.core.text import dimensions, printable

if TYPE_CHECKING:
    from fewparts.multiway.comparison import Breakdown, Trial

MethodName = Literal["hdmr", "empr", "r-empr", "optimized", "small-scale", "tmempr", "refined"]
_MOST_BYTES = 2**30


def decompose(
    array: str,
    /,
    *,
    order: int = 2,
    method: Annotated[list[MethodName] | None, Parameter(consume_multiple=False)] = None,
    row_axis: Annotated[list[int] | None, Parameter(consume_multiple=False)] = None,
    variable: str | None = None,
    plot: str | None = None,
    run: Run = Run(),
) -> None:
    """Show which axes and interactions carry an array, and how few values describe it.

    Example: fewparts decompose cube.mat --plot cube.png

    Parameters
    ----------
    array
        A .npy, .npz, .mat, HDF5, netCDF or ENVI file, a Zarr folder, a TIFF or another image.
    order
        The most axes in one interaction.
    method
        A method to compare with SVD; may be repeated. By default all but optimized, which is slow.
    row_axis
        An axis, counted from 0, that indexes the rows for SVD and TMEMPR; may be repeated. By
        default the longest.
    variable
        Which array of a file that holds several.
    plot
        Draw the result in this .png, .svg or .pdf file.
    """
    from fewparts.core.checks import check_count
    from fewparts.io import read_array
    from fewparts.multiway.comparison import QUICK_METHODS, break_down, compare

    check_count(order, "--order")
    run.check_outputs(pictures=[plot], inputs=[array])
    source = read_array(array, variable=variable, most_bytes=_MOST_BYTES)
    run.check_outputs(pictures=[plot], inputs=source.files)  # an ENVI cube is two files
    X = source.values
    run.note(source.summary)
    try:
        rows = _row_axes(row_axis, X.shape)
        if not hasattr(X, "strides"):  # it stays on disk
            method = method or ["hdmr", "empr"]
            if set(method) - {"hdmr", "empr", "r-empr", "optimized"}:
                raise InputError("over 1 GiB, --method is hdmr, empr, r-empr or optimized.")
        with run.working():
            breakdown = break_down(X, order=order)
            trials = compare(X, order=order, row_axes=rows, methods=method or QUICK_METHODS)
    except InputError as problem:
        raise InputError(f"{array}: {problem}") from problem
    for note in breakdown.notes:
        run.note(note)
    if plot is not None:
        _draw(f"{Path(array).name}, {dimensions(X.shape)}", breakdown, trials, plot)
    if run.json:
        higher = {"variance": breakdown.other_variance, "energy": breakdown.other_energy}
        say_json(
            {
                "shape": X.shape,
                "order": min(order, X.ndim),
                "row_axes": rows,
                "shares": [part._asdict() for part in breakdown.parts],
                "higher_orders": higher,
                "results": [trial._asdict() for trial in trials],
                "notes": breakdown.notes,
            }
        )
    else:
        say_table(*shares_table(breakdown))
        say()
        say_table(*trials_table(trials, X.size))
        if remark := svd_note(trials, rows):
            say(remark)
    if run.report:
        from fewparts.cli.pages.arrays import decomposition_page

        run.publish(decomposition_page(array, X, breakdown, trials, rows))
    run.note_saved(plot)


def _row_axes(given: list[int] | None, shape: tuple[int, ...]) -> tuple[int, ...]:
    from fewparts.multiway import check_axes

    rows = check_axes(given or shape.index(max(shape)), len(shape), "--row-axis")
    if len(rows) == len(shape) > 1:
        raise InputError("--row-axis names every axis; leave one for the columns.")
    return rows


def _draw(title: str, breakdown: "Breakdown", trials: Sequence["Trial"], path: str) -> None:
    from matplotlib.figure import Figure

    from fewparts.report import draw_errors, draw_shares, save_figure

    figure = Figure(figsize=(11, 4.4), layout="constrained")
    figure.suptitle(printable(title[-120:]), fontsize="medium", parse_math=False)
    left, right = figure.subplots(1, 2, width_ratios=(2, 3))
    draw_shares(variance_shares(breakdown), ax=left)
    save_figure(draw_errors(error_curves(trials), ax=right), path)
