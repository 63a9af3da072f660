"""``fewparts compress``."""

from typing import Annotated, Literal

from cyclopts import Parameter

from fewparts.cli._output import say, say_json
from fewparts.cli._run import Run
from fewparts.cli._saved_arrays import describe_saved
from fewparts.core.errors import InputError


def compress(
    array: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    error: float | None = None,
    ratio: float | None = None,
    method: Literal["blocks", "hdmr", "empr", "r-empr", "rmad", "small-scale", "tmempr"] = "blocks",
    variable: str | None = None,
    run: Run = Run(),
) -> None:
    """Compress an array to a guaranteed error or a guaranteed size.

    Example: fewparts compress cube.npy --error 0.03 -o cube.fewparts

    Parameters
    ----------
    array
        A .npy, .npz, .mat, HDF5, netCDF or ENVI file, a Zarr folder, a TIFF or another image.
    output
        The compressed file, which fewparts restore reads.
    error
        The most that the restored array may differ, as a share of its norm: 0.03 is 3%.
    ratio
        How many times smaller the file must be than the array, in the type that it is stored in.
    method
        blocks gives the smallest files. The others are the plain decompositions.
    variable
        Which array of a file that holds several.
    """
    from fewparts.io import read_array
    from fewparts.multiway import compression
    from fewparts.store import save

    _check_goal(error, ratio)
    run.check_outputs(output, inputs=[array])
    source = read_array(array, variable=variable, most_bytes=2**26)
    run.check_outputs(output, inputs=source.files)  # an ENVI cube is two files
    run.note(source.summary)
    try:
        with run.working():
            result = compression.compress(
                source.values, error=error, ratio=ratio, method=method, attributes=source.attributes
            )
    except InputError as problem:
        raise InputError(f"{array}: {problem}") from problem
    save(result, output)
    facts, lines = describe_saved(result, output)
    if error is not None and facts["notes"]:
        run.note(" ".join(facts["notes"]))
    if run.json:
        say_json(facts | {"output": output})
    else:
        say(*lines)
    if run.report:
        from fewparts.cli.pages.arrays import saved_array_page

        run.publish(saved_array_page(array, result, facts, source.values))
    run.note_saved(output)


def _check_goal(error: float | None, ratio: float | None) -> None:
    if (error is None) == (ratio is None):
        raise InputError("give either --error, such as 0.03 for 3%, or --ratio, such as 20.")
    if error is not None and not 0 <= error < 1:
        raise InputError(f"--error is a share from 0 to below 1, as 0.03 is 3%, not {error:g}.")
    if ratio is not None and not 1 <= ratio < float("inf"):
        raise InputError(f"--ratio is how many times smaller to get, from 1 up, not {ratio:g}.")
