"""The job `scene`, and what `predict` does with its model."""

from typing import TYPE_CHECKING, Any

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.jobs._run import Run
from fewparts.jobs.job import Given, Output, job

if TYPE_CHECKING:
    from fewparts.jobs.results.scenes import SceneMap


@job
def scene(
    cube: Given,
    /,
    *,
    labels: Given,
    output: Output = None,
    test: Given | None = None,
    model: str | None = None,
    probabilities: bool = False,
    reject_rate: float = 0.05,
    buffer: float = 3,
    no_score: bool = False,
    variable: str | None = None,
    band_axis: int | None = None,
    run: Run = Run(),
) -> "SceneMap":
    """Give every pixel of a hyperspectral cube a class, and score that on new ground.

    Example: fewparts scene cube.hdr --labels fields.tif -o map.tif

    Parameters
    ----------
    cube
        An ENVI, TIFF, netCDF, HDF5, .mat, .npy or other array file, of rows, columns and bands.
    labels
        A raster of the classes' numbers with 0 for none, a variable of the cube's file, or a table
        of row, column and class that counts from 0, or of x, y and class.
    output
        The map: a .tif, ENVI .hdr or .nc file, which keeps the cube's place; or a .png or .npy.
    test
        Other labels, in any of those forms, to score the map against.
    model
        Save the model, which fewparts predict applies to other cubes.
    probabilities
        Beside the map, also write each class's probability, and where the ground is known.
    reject_rate
        The share of new ground of the labelled classes that may be called unknown.
    buffer
        No pixel within this many of a trained one is tested for the score on new ground.
    no_score
        Only make the map, which takes a fraction of the time.
    variable
        Which array of a file that holds several.
    band_axis
        The cube's axis of bands, from 0, if neither its file nor the labels' shape tells.
    """
    from fewparts.core.checks import check_number
    from fewparts.jobs._inputs import blaming
    from fewparts.jobs._scene_input import output_files, read_cube, read_scene, read_test
    from fewparts.jobs._scene_map import make_map
    from fewparts.jobs.results.scenes import SceneScores
    from fewparts.scenes import SceneClassifier
    from fewparts.store import save

    check_number(reject_rate, option("reject_rate"), above=0, below=1)
    check_number(buffer, option("buffer"), least=0)
    files = output_files(output, probabilities)
    run.will_write(model, *files, role="scene", inputs=[cube, labels, test])
    run.note((source := read_cube(cube, variable)).summary)
    found = read_scene(source, labels, band_axis)
    run.note(found.labels.summary)
    truth = None if test is None else read_test(test, found)
    others = [*found.labels.files, *(truth.files if truth else ())]
    run.will_write(model, *files, role="scene", inputs=[source, *map(str, others)])
    with run.working():
        fitted = SceneClassifier(random_state=run.seed)
        with blaming(source):
            pixels = fitted.fit_pixels(
                found.cube,
                found.labels.values,
                wavelengths=found.wavelengths,
                names=found.labels.names,
            )
        for note in found.left_out(fitted):
            run.note(note)
        scores = SceneScores(buffer) if no_score else SceneScores.of(fitted, pixels, buffer)
        result = make_map(
            fitted, found, output, probabilities, reject_rate if probabilities else None
        )
        result.scores = scores.against(truth, result) if truth else scores
        if model is not None:
            save(fitted, model)
    return result


def predict_scene(
    model: Any,
    data: tuple[Any, ...],
    output: str | None,
    probabilities: bool,
    reject_rate: float,
    variable: str | None,
    run: Run,
) -> "SceneMap":
    from fewparts.core.options import is_command
    from fewparts.jobs._inputs import blaming
    from fewparts.jobs._scene_input import Scene, output_files, read_cube
    from fewparts.jobs._scene_map import make_map
    from fewparts.scenes import Cube

    if len(data) > 1 or (output is None and is_command()):
        raise InputError(
            f"a model of a scene maps one cube; give that, and {option('output')} its map's name."
        )
    files = output_files(output, probabilities)
    run.note((source := read_cube(data[0], variable)).summary)
    run.will_write(*files, inputs=[source])
    with run.working():
        with blaming(source):
            found = Scene(source, Cube.with_bands(source.values, model.n_features_in_))
            model.check_wavelengths(found.wavelengths)
        result = make_map(model, found, output, probabilities, reject_rate)
    if result.known_share is not None and result.known_share < 0.5:
        run.warn(
            f"Only {result.known_share:.0%} of the pixels are like the labelled ground. If the "
            "cube has other units, light or season, the map is not to be trusted."
        )
    return result
