"""The job `fit`."""

from typing import TYPE_CHECKING

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.jobs._choice import Choice
from fewparts.jobs._reading import Reading
from fewparts.jobs._run import ClusterRun
from fewparts.jobs.job import Given, Output, job

if TYPE_CHECKING:
    from fewparts.jobs.results.training import Training


@job
def fit(
    data: Given,
    /,
    *,
    output: Output = None,
    features: str | None = None,
    importance: str | None = None,
    reading: Reading = Reading(),
    choice: Choice = Choice(),
    run: ClusterRun = ClusterRun(),
) -> "Training":
    """Train a model of classes, amounts or bags, and save it.

    Samples of one class, or without labels, give a model that tells whether a new one is known.

    Example: fewparts fit faces/ -o faces.fewparts

    Parameters
    ----------
    data
        A table, a .mat, .npy, .npz or HDF5 file, or a folder with a folder of images per class.
        Bags may also be ARFF, C4.5, svmlight, or a folder with a file for each and their labels.
    output
        The model file. It holds training samples or instances, so share it as you would them.
    features
        Reduce first, by KIND[:N][@HxW]: downsample, random, pca, tmempr, dct, wavelet or curvelet.
    importance
        Write how much each feature matters to this CSV file.
    """
    from fewparts.classify import WithFeatures
    from fewparts.jobs._features import parse_features
    from fewparts.jobs.results.training import Training
    from fewparts.models.model import Model, task_for, weighs_features
    from fewparts.store import save

    run.will_write(output, importance, role="classifier", inputs=[data, *reading.files()])
    samples = reading.read_to_fit(data, run)
    if task_for(samples) == "one class":
        reason = "There are no labels" if samples.y is None else "All samples have one label"
        run.warn(f"{reason}, so this is a model of one class.")
        if features is not None:
            raise InputError(
                f"{option('features')} could hide what makes a sample strange; leave it out."
            )
    estimator = choice.build(samples, run, reduced=features is not None)
    if features is not None:
        step = parse_features(features, samples.layout, run, choice.shape_of(samples.layout))
        estimator = WithFeatures(step, estimator)
    elif choice.shape is not None and (
        estimator is choice.method or not hasattr(estimator, "shape")
    ):
        raise InputError(f"{option('shape')} would have no effect on this method; leave it out.")
    if importance is not None and not weighs_features(estimator):
        raise InputError(
            f"{option('importance')} needs classes or amounts, and the default method without "
            f"{option('features')}; leave it out."
        )
    with run.working():
        result = Training(output or "", Model.fit(estimator, samples), output)
    if output is not None:
        save(result.model, output)
    if importance is not None and result.importance:
        result.importance.to_csv(importance)
    return result
