"""The jobs `compress` and `restore`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.jobs._run import Run
from fewparts.jobs.job import Given, Output, job

if TYPE_CHECKING:
    from fewparts.jobs.results.arrays import Compression, Restoration


@job
def compress(
    array: Given,
    /,
    *,
    output: Output = None,
    error: float | None = None,
    ratio: float | None = None,
    method: Literal["blocks", "hdmr", "empr", "r-empr", "rmad", "small-scale", "tmempr"] = "blocks",
    variable: str | None = None,
    run: Run = Run(),
) -> "Compression":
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
    from fewparts.jobs._inputs import blaming
    from fewparts.jobs.results.arrays import Compression, stored_bytes
    from fewparts.multiway import compression
    from fewparts.store import save

    _check_goal(error, ratio)
    run.will_write(output, role="compressed", inputs=[array])
    source = read_array(array, variable=variable, most_bytes=2**26)
    run.will_write(output, role="compressed", inputs=[source])  # an ENVI cube is two files
    run.note(source.summary)
    with blaming(source), run.working():
        small = compression.compress(
            source.values, error=error, ratio=ratio, method=method, attributes=source.attributes
        )
    if output is not None:
        save(small, output)
    result = Compression(source.name, small, stored_bytes(small, output), source.values, output)
    if error is not None and result.remarks:
        run.note(" ".join(result.remarks))
    return result


def _check_goal(error: float | None, ratio: float | None) -> None:
    by_error, by_ratio = option("error"), option("ratio")
    if (error is None) == (ratio is None):
        raise InputError(f"give either {by_error}, such as 0.03 for 3%, or {by_ratio}, such as 20.")
    if error is not None and not 0 <= error < 1:
        raise InputError(f"{by_error} is a share from 0 to below 1, as 0.03 is 3%, not {error:g}.")
    if ratio is not None and not 1 <= ratio < float("inf"):
        raise InputError(f"{by_ratio} is how many times smaller to get, from 1 up, not {ratio:g}.")


@job
def restore(file: Given, /, *, output: str, run: Run = Run()) -> "Restoration":
    """Turn a compressed file, or a saved decomposition, back into an array or an image.

    Example: fewparts restore cube.fewparts -o cube.npy

    Parameters
    ----------
    file
        A file from fewparts compress.
    output
        A .npy, .mat or .h5 file, a .zarr folder, or an image such as .png or .tif.
    """
    from fewparts.io import check_array_name, write_array_in_parts
    from fewparts.jobs._inputs import blaming, made_by, name_of
    from fewparts.jobs.results.arrays import Restoration, stored_array

    check_array_name(output)
    run.will_write(output, inputs=[file])
    stored = stored_array(name_of(file), made_by("compress", file, "compressed", "decomposition"))

    def parts() -> Iterator[Any]:
        with blaming(file):
            yield from stored.parts()

    with run.working():
        shape, (dtype, attributes) = stored.array.shape, stored.encoding
        dtype = write_array_in_parts(shape, dtype, parts(), output, attributes=attributes)
    return Restoration(stored, dtype, output)
