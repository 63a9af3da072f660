"""``fewparts evaluate``."""

import re
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fewparts.cli._bags import bag_contenders, mean_weights
from fewparts.cli._features import parse_features, shape_hint
from fewparts.cli._options import Method, Reading, Run
from fewparts.cli._output import say, say_json, say_table, settings_text
from fewparts.cli._sweep import Condition, Sweep, contenders, plot_sweep, say_sweep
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
    run: Run = Run(),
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
    if plot is not None:
        from fewparts.report import check_image

        check_image(
            plot, inputs=filter(None, [data, test, *reading.files(), *test_reading.files()])
        )
    evaluation = measure(
        data, test, test_reading, folds, reading, method, run, features=features, sweep=sweep
    )
    if run.json:
        say_json(evaluation)
    else:
        say_evaluation(evaluation)
    if plot is not None:
        plot_sweep(evaluation, f"{Path(data).name or data}: {_setting(evaluation)}", plot)
        run.note(f"Saved {plot}")


def measure(
    data: str,
    test: str | None,
    test_reading: Reading,
    folds: int | None,
    reading: Reading,
    method: Method,
    run: Run,
    *,
    features: str | None = None,
    sweep: Sweep | None = None,
) -> dict[str, Any]:
    has_test = any(each is not None for each in (test, test_reading.variable, test_reading.sheet))
    if test_reading.label is not None and not has_test:
        raise InputError("--test-label needs a test set; add --test.")
    if folds is not None and (has_test or folds < 2):
        raise InputError("--folds must be 2 or more, and does not go with a test set.")
    samples = reading.read(data, quiet=run.quiet)
    labels, is_bags = training_labels(samples, data), samples.layout.is_bags
    if is_bags:
        refuse_for_bags(data, vary=sweep, features=features)
        model: Any = method.build_for_bags(run)
    else:
        model = method.build(run) if sweep is None else sweep.build(method, run)
    step = None if features is None else parse_features(features, samples.layout, run.seed)
    if step is not None and (hint := shape_hint(step, samples.layout)):
        run.note(hint)

    from fewparts.evaluation import compare, plan_folds, plan_test

    if has_test:
        test = data if test is None else test
        same_file = Path(test).exists() and Path(test).samefile(data)
        variable = test_reading.variable or (None if same_file else reading.variable)
        is_same_part = variable in (None, reading.variable)
        if same_file and is_same_part and test_reading.sheet in (None, reading.sheet):
            raise InputError(
                f"{test}: this is the training data; give other data, --test-variable or "
                "--test-sheet."
            )
        if (
            test_reading.label is None
            and not is_bags
            and reading.label
            and Path(reading.label).is_file()
        ):
            raise InputError(f"{test}: give its labels with --test-label, as --label names a file.")
        alike = replace(test_reading, variable=variable)
        if (
            is_bags and Path(test).is_dir() and alike.label is None
        ):  # one table may label both folders
            alike = replace(alike, label=reading.label)
        try:
            new = alike.read(test, quiet=run.quiet, like=samples.layout)
        except InputError as error:
            renamed = re.sub("--(sheet|variable)", r"--test-\1", str(error))
            raise InputError(renamed) from error
    try:
        if has_test:
            assert new.y is not None
            plan = plan_test(samples.X, labels, samples.groups, new.X, new.y, new.groups)
        else:
            plan = plan_folds(samples.X, labels, samples.groups, folds or 5, run.seed)
    except InputError as error:
        raise InputError(f"{test or data}: {error}") from None
    with run.working():
        if sweep is None:
            methods = bag_contenders(model) if is_bags else contenders(model, step, run)
            results = compare(methods, plan)
            found: dict[str, Any] = {"results": [asdict(result) for result in results]}
        else:
            found = sweep.run(model, step, plan, run)
    return {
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


def say_evaluation(evaluation: dict[str, Any]) -> None:
    results = evaluation["results"]
    has_folds = len(results[0]["fold_accuracies"]) > 1
    say(f"{_setting(evaluation)}; ± is the standard {'deviation' if has_folds else 'error'}")
    if "vary" in evaluation:
        say_sweep(evaluation)
        return
    is_bags = "n_instances" in evaluation
    rows = [
        (
            each["method"],
            f"{each['accuracy']:.1%} ± {100 * each['spread']:.1f}",
            f"{each['balanced_accuracy']:.1%}",
            *(["-" if each["auc"] is None else f"{each['auc']:.3f}"] if is_bags else []),
            f"{each['seconds']:.1f} s",
        )
        for each in results
    ]
    header = ("method", "accuracy", "balanced", *(["AUC"] if is_bags else []), "time")
    say_table(header, rows, numeric=range(1, len(header)))
    usual = mean_weights if is_bags else _usual_choice
    for each in results:
        if any(each["chosen"]):
            say(f"{each['method']} chose {usual(each['chosen'])}")
    for note in evaluation["notes"]:
        say(note)


def _setting(evaluation: dict[str, Any]) -> str:
    features = evaluation.get("features")
    return evaluation["split"] + (f", on {features} features" if features else "")


def _usual_choice(chosen: list[dict[str, Any]]) -> str:
    brief = ({k: v for k, v in settings.items() if k != "gamma"} for settings in chosen)
    text, count = Counter(map(settings_text, brief)).most_common(1)[0]
    return text if count == len(chosen) else f"{text} ({count} of {len(chosen)})"
