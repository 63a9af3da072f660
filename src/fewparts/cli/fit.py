"""``fewparts fit``."""

from typing import Annotated, Any

from cyclopts import Parameter

from fewparts.cli._features import parse_features
from fewparts.cli._options import Method, Reading
from fewparts.cli._output import say_json
from fewparts.cli._run import ClusterRun
from fewparts.cli._training import describe_model, refuse_for_bags, say_model, training_labels


def fit(
    data: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    features: str | None = None,
    reading: Reading = Reading(),
    method: Method = Method(),
    run: ClusterRun = ClusterRun(),
) -> None:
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
    import numpy as np

    from fewparts.classify.features import WithFeatures
    from fewparts.store import Source, save

    run.check_outputs(output, inputs=[data, *reading.files()])
    samples = reading.read(data, run)
    labels = training_labels(samples, data)
    model: Any = method.build_for_bags(run) if samples.layout.is_bags else method.build(run)
    if samples.layout.is_bags:
        refuse_for_bags(data, features=features)
    if features is not None:
        model = WithFeatures(parse_features(features, samples.layout, run), model)
    with run.working():
        model.fit(samples.X, labels, groups=samples.groups)
    model.source_ = Source(samples.layout, samples.ids)
    if samples.layout.feature_names is not None:  # so that Python checks a DataFrame's columns
        model.feature_names_in_ = np.array(samples.layout.feature_names, object)
    save(model, output)
    if run.json:
        say_json(describe_model(model) | {"output": output})
    else:
        say_model(model)
    if run.report:
        from fewparts.cli.pages.models import model_page

        run.publish(model_page(output, model))
    run.note_saved(output)
