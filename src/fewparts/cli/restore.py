"""``fewparts restore``."""

from typing import Annotated

from cyclopts import Parameter

from fewparts.cli._output import progress_bars, say, say_json
from fewparts.cli._saved_arrays import dimensions, load_made_by
from fewparts.core.errors import InputError


def restore(
    file: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    json: bool = False,
    quiet: bool = False,
) -> None:
    """Turn a compressed file, or a saved decomposition, back into an array or an image.

    Example: fewparts restore cube.fewparts -o cube.npy

    Parameters
    ----------
    file
        A file from fewparts compress.
    output
        A .npy or .mat file, or an image such as .png or .tif.
    json
        Print the result as JSON.
    quiet
        Print no progress.
    """
    from fewparts.io import check_output, write_array

    check_output(output, inputs=[file])
    saved = load_made_by("compress", file, "to_array")
    try:
        with progress_bars(quiet):
            values = saved.to_array()
    except InputError as problem:
        raise InputError(f"{file}: {problem}") from problem
    write_array(values, output)
    if json:
        say_json({"shape": values.shape, "dtype": values.dtype.name, "output": output})
    else:
        say(f"Saved {output}: {dimensions(values.shape)} {values.dtype.name}")
