"""``fewparts evaluate``."""

from pathlib import Path
from typing import Any

from fewparts.cli._bags import bag_contenders
from fewparts.cli._evaluation import TestSet, make_plan, say_evaluation, setting_of
from fewparts.cli._features import parse_features
from fewparts.cli._options import Method, Reading
from fewparts.cli._output import say_json
from fewparts.cli._run import ClusterRun
from fewparts.cli._sweep import Condition, Sweep, contenders, sweep_curves
from fewparts.cli._training import refuse_for_bags, training_labels
from fewparts.core.errors import InputError


def evaluate(
    data: str,
    /,
    *,
    test: str | None = None,
    test_variable: str | None = None,
    test_sheet: str | None = None,
    test_label: str | None = None,
    folds: int | None = None,
    features: str | None = None,
    vary: Condition | None = None,
    values: str | None = None,
    plot: str | None = None,
    reading: Reading = Reading(),
    method: Method = Method(),
    run: ClusterRun = ClusterRun(),
) -> None:
    """Measure held-out accuracy beside a tuned SVM and nearest neighbours.

    Every method is tuned on each split's training samples alone. Bags are never divided, and
    their baseline is DRS.

    Example: fewparts evaluate spectra.csv --label grade --group patient

    Parameters
    ----------
    data
        A table, a .mat, .npy, .npz or HDF5 file, or a folder with a folder of images per class.
        Bags may also be ARFF, C4.5, svmlight, or a folder with a file for each and their labels.
    test
        Train on all of DATA and test on this, instead of using folds.
    test_variable
        The variable with the test samples, in --test or else in DATA.
    test_sheet
        The same for a workbook.
    test_label
        The test set's labels, if they are in a file of their own or under another name.
    folds
        The number of stratified folds; 5 by default.
    features
        Reduce in each fold first: downsample, random, pca, tmempr, dct, wavelet or curvelet.
        Add a number, as in pca:50, and for flat images a height and width, as in dct:50@32x32.
    vary
        Measure accuracy at several steps of this condition.
    values
        The steps of --vary, such as 0,20%,50% or 5,10,30.
    plot
        Draw the curves of --vary in this .png, .svg, .pdf or .jpg file.
    """
    for option, given in (("--values", values), ("--plot", plot)):
        if given is not None and vary is None:
            raise InputError(f"{option} needs --vary noise, features, train-size or sparsity.")
    sweep = None if vary is None else Sweep.parse(vary, values)
    if vary == "features":
        features = "pca" if features is None else features
        if ":" in features:
            raise InputError(
                "--vary features sets their number; move it from --features to --values."
            )
    test_reading = Reading(
        variable=test_variable, sheet=test_sheet, label=test_label, encoding=reading.encoding
    )
    test_set = TestSet(test, test_reading)
    if folds is not None and (test_set.is_given or folds < 2):
        raise InputError("--folds must be 2 or more, and does not go with a test set.")
    run.check_outputs(pictures=[plot], inputs=[data, test, *reading.files(), *test_reading.files()])
    samples = reading.read(data, run)
    labels, is_bags = training_labels(samples, data), samples.layout.is_bags
    if is_bags:
        refuse_for_bags(data, vary=sweep, features=features)
        model: Any = method.build_for_bags(run)
    else:
        model = method.build(run) if sweep is None else sweep.build(method, run)
    step = None if features is None else parse_features(features, samples.layout, run)

    from fewparts.cli.pages.evaluation import evaluation_page, inspector, sweep_page
    from fewparts.evaluation import compare
    from fewparts.report import draw_curves, save_figure

    new = test_set.read(data, reading, samples.layout, run)
    plan = make_plan(samples, new, folds or 5, run.seed, test or data)
    with run.working():
        if sweep is None:
            methods = bag_contenders(model) if is_bags else contenders(model, step, run)
            inspect = inspector(next(iter(methods)), plan) if run.report else None
            results = compare(methods, plan, inspect)
            found: dict[str, Any] = {"results": [result.to_dict() for result in results]}
        else:
            found = sweep.run(model, step, plan, run)
    evaluation = {
        "n_samples": len(labels),
        **({"n_instances": sum(bag.shape[0] for bag in samples.X)} if is_bags else {}),
        "n_features": samples.layout.n_features,
        "n_classes": len(set(labels.tolist())),
        "n_tested": sum(len(split.test) for split in plan.splits),
        "split": plan.description,
        "notes": plan.notes,
        **({} if features is None else {"features": features}),
        **found,
    }
    if run.json:
        say_json(evaluation)
    else:
        say_evaluation(evaluation)
    if plot is not None:
        title = f"{Path(data).name or data}: {setting_of(evaluation)}"
        save_figure(draw_curves(sweep_curves(evaluation, title)), plot)
    if run.report and sweep:
        run.publish(sweep_page(data, evaluation))
    elif run.report:
        run.publish(evaluation_page(data, evaluation, results, plan, samples, new))
    run.note_saved(plot)
