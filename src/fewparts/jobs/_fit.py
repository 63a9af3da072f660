"""The job `fit`."""

from typing import TYPE_CHECKING

from fewparts.jobs._choice import Choice
from fewparts.jobs._reading import Reading
from fewparts.jobs._run import ClusterRun
from fewparts.jobs.job import Given, Output, job

if TYPE_CHECKING:
    from fewparts.jobs.results.classifier import Training


@job
def fit(
    data: Given,
    /,
    *,
    output: Output = None,
    features: str | None = None,
    reading: Reading = Reading(),
    choice: Choice = Choice(),
    run: ClusterRun = ClusterRun(),
) -> "Training":
    """Train a classifier of samples or bags, and save it.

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
    """
    from fewparts.classify import WithFeatures
    from fewparts.jobs._features import parse_features
    from fewparts.jobs.results.classifier import Training
    from fewparts.models.model import Model
    from fewparts.store import save

    run.will_write(output, role="classifier", inputs=[data, *reading.files()])
    samples = reading.read_labelled(data, run)
    estimator = choice.build(samples, run)
    if features is not None:
        estimator = WithFeatures(parse_features(features, samples.layout, run), estimator)
    with run.working():
        model = Model.fit(estimator, samples)
        result = Training(output or "", model, model.estimator.held_out_, output)
    if output is not None:
        save(model, output)
    return result
