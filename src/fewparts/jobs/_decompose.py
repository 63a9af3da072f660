"""The job `decompose`."""

from typing import TYPE_CHECKING, Literal

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.jobs._run import Run
from fewparts.jobs.job import Given, job

if TYPE_CHECKING:
    from fewparts.jobs.results.breakdown import Parts

_Name = Literal["hdmr", "empr", "r-empr", "optimized", "small-scale", "tmempr", "refined"]
_MOST_BYTES = 2**30


@job
def decompose(
    array: Given,
    /,
    *,
    order: int = 2,
    method: list[_Name] | None = None,
    row_axis: list[int] | None = None,
    variable: str | None = None,
    plot: str | None = None,
    run: Run = Run(),
) -> "Parts":
    """Show which axes and interactions carry an array, and how few values describe it.

    Example: fewparts decompose cube.mat --plot cube.png

    Parameters
    ----------
    array
        A .npy, .npz, .mat, HDF5, netCDF, NIfTI or ENVI file, a Zarr folder, a TIFF or another
        image.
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
    import numpy as np

    from fewparts.core.checks import check_count
    from fewparts.io import read_array
    from fewparts.jobs._inputs import blaming
    from fewparts.jobs.results.breakdown import Parts
    from fewparts.multiway import check_axes, fill, has_gaps
    from fewparts.multiway.comparison import QUICK_METHODS, break_down, compare

    check_count(order, option("order"))
    run.will_write(pictures=[plot], inputs=[array])
    source = read_array(array, variable=variable, most_bytes=_MOST_BYTES)
    run.will_write(pictures=[plot], inputs=[source])  # an ENVI cube is two files
    run.note(source.summary)
    X = source.values
    with blaming(source), run.working():
        rows = check_axes(row_axis or X.shape.index(max(X.shape)), X.ndim, option("row_axis"))
        if len(rows) == X.ndim > 1:
            raise InputError(f"{option('row_axis')} names every axis; leave one for the columns.")
        if not isinstance(X, np.ndarray):  # it stays on disk
            method = method or ["hdmr", "empr"]
            if set(method) - {"hdmr", "empr", "r-empr", "optimized"}:
                raise InputError(
                    f"over 1 GiB, {option('method')} is hdmr, empr, r-empr or optimized."
                )
        filled = fill(X, random_state=run.seed) if has_gaps(X) else X
        breakdown, methods = break_down(filled, order=order), method or QUICK_METHODS
        with_svd = isinstance(X, np.ndarray)  # it would need the rest in memory
        trials = compare(filled, order=order, row_axes=rows, methods=methods, with_svd=with_svd)
    for note in breakdown.notes:
        run.note(note)
    result = Parts(source.name, X, min(order, X.ndim), rows, breakdown, trials, source.axes, filled)
    if plot is not None:
        run.draw(result.figure(), plot)
    return result
