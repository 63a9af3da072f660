"""``fewparts decompose``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from fewparts.cli._output import progress_bars, say, say_json, say_table, tell
from fewparts.cli._saved_arrays import dimensions
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from fewparts.multiway.comparison import Breakdown, Trial

MethodName = Literal["hdmr", "empr", "r-empr", "optimized", "small-scale", "tmempr", "refined"]
_MOST_BYTES = 2**30
_MOST_LISTED = 15
_ROUNDING = 1e-13


def decompose(
    array: str,
    /,
    *,
    order: int = 2,
    method: Annotated[list[MethodName] | None, Parameter(consume_multiple=False)] = None,
    row_axis: Annotated[list[int] | None, Parameter(consume_multiple=False)] = None,
    variable: str | None = None,
    plot: str | None = None,
    json: bool = False,
    quiet: bool = False,
) -> None:
    """Show which axes and interactions carry an array, and how few values describe it.

    Example: fewparts decompose cube.mat --plot cube.png

    Parameters
    ----------
    array
        A .npy, .npz, .mat, HDF5 or ENVI file, an image, or a TIFF of several pages.
    order
        The most axes in one interaction.
    method
        A method to compare with SVD; may be repeated. By default all but optimized, which is slow.
    row_axis
        An axis, counted from 0, that indexes the rows for SVD and TMEMPR; may be repeated. By
        default the longest.
    variable
        Which array of a .mat, .npz or HDF5 file.
    plot
        Draw the result in this .png, .svg or .pdf file.
    json
        Print the result as JSON.
    quiet
        Print no progress or notes.
    """
    from fewparts.core.checks import check_count
    from fewparts.io import read_array
    from fewparts.multiway.comparison import QUICK_METHODS, break_down, compare
    from fewparts.report import check_image

    check_count(order, "--order")
    if plot is not None:
        check_image(plot, inputs=[array])
    source = read_array(array, variable=variable, most_bytes=_MOST_BYTES)
    if plot is not None:
        check_image(plot, inputs=map(str, source.files))  # an ENVI cube is two files
    X = source.values
    if not quiet:
        tell(source.summary)
    try:
        rows = _row_axes(row_axis, X.shape)
        if not hasattr(X, "strides"):  # it stays on disk
            method = method or ["hdmr", "empr"]
            if set(method) - {"hdmr", "empr", "r-empr", "optimized"}:
                raise InputError("over 1 GiB, --method is hdmr, empr, r-empr or optimized.")
        with progress_bars(quiet):
            breakdown = break_down(X, order=order)
            trials = compare(X, order=order, row_axes=rows, methods=method or QUICK_METHODS)
    except InputError as problem:
        raise InputError(f"{array}: {problem}") from problem
    for note in () if quiet else breakdown.notes:
        tell(note)
    has_higher = order < sum(length > 1 for length in X.shape)
    if plot is not None:
        _draw(f"{Path(array).name}, {dimensions(X.shape)}", breakdown, has_higher, trials, plot)
    if json:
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
        return
    _say_shares(breakdown, has_higher)
    say()
    _say_trials(trials, X.size)
    if any(trial.method == "svd" for trial in trials):
        say(f"SVD and TMEMPR take {_name(rows)} for the rows. SVD's error is at no more values.")


def _row_axes(given: list[int] | None, shape: tuple[int, ...]) -> tuple[int, ...]:
    from fewparts.multiway._checks import check_axes

    rows = check_axes(given or shape.index(max(shape)), len(shape), "--row-axis")
    if len(rows) == len(shape) > 1:
        raise InputError("--row-axis names every axis; leave one for the columns.")
    return rows


def _name(axes: Sequence[int]) -> str:
    if not axes:
        return "constant"
    return f"{'axis' if len(axes) == 1 else 'axes'} {' × '.join(map(str, axes))}"


def _listed(breakdown: "Breakdown", has_higher: bool) -> list[tuple[str, float, float]]:
    """Names and both shares: the constant, the largest parts, and sums of the others."""
    shown, rest = breakdown.parts[:_MOST_LISTED], breakdown.parts[_MOST_LISTED:]
    rows = [(_name(part.axes), part.variance, part.energy) for part in shown]
    if rest:
        sums = sum(part.variance for part in rest), sum(part.energy for part in rest)
        rows.append((f"{len(rest)} smaller", *sums))
    if has_higher:
        rows.append(("higher orders", breakdown.other_variance, breakdown.other_energy))
    return rows


def _say_shares(breakdown: "Breakdown", has_higher: bool) -> None:
    rows = [
        (name, f"{variance:.2%}" if place else "", f"{energy:.2%}")
        for place, (name, variance, energy) in enumerate(_listed(breakdown, has_higher))
    ]
    say_table(("part", "variance (HDMR)", "sum of squares (EMPR)"), rows, range(1, 3))


def _say_trials(trials: Sequence["Trial"], size: int) -> None:
    rows = [
        (
            trial.method,
            trial.setting,
            f"{trial.n_values:,}",
            f"{trial.n_values / size:.2%}",
            _percent(trial.error),
            "" if trial.svd_error is None or trial.method == "svd" else _percent(trial.svd_error),
        )
        for trial in trials
    ]
    header = ("method", "setting", "values", "of all", "error", "SVD's error")
    say_table(header, rows, range(2, 6))


def _percent(error: float) -> str:
    """Small errors keep two digits, so that they can be compared, unless they are rounding."""
    return f"{100 * error:#.2g}%" if _ROUNDING < error < 1e-3 else f"{error:.2%}"


def _draw(
    title: str, breakdown: "Breakdown", has_higher: bool, trials: Sequence["Trial"], path: str
) -> None:
    from fewparts.report import draw_decomposition, save_figure

    shares = {name: variance for name, variance, _ in _listed(breakdown, has_higher)[1:]}
    curves: dict[str, list[tuple[int, float]]] = {"svd": []}
    for trial in trials:
        curves.setdefault(trial.method, []).append((trial.n_values, trial.error))
    save_figure(draw_decomposition(title, shares, {k: v for k, v in curves.items() if v}), path)
