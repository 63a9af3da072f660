"""The job `evaluate`."""

from typing import TYPE_CHECKING, Literal

from fewparts.core.errors import InputError
from fewparts.core.options import option, renamed
from fewparts.jobs._choice import Choice
from fewparts.jobs._reading import Reading
from fewparts.jobs._run import ClusterRun
from fewparts.jobs.job import Given, job

if TYPE_CHECKING:
    from fewparts.jobs.results.evaluation import Evaluation
    from fewparts.jobs.results.sweep import Sweep


@job
def evaluate(
    data: Given,
    /,
    *,
    test: Given = None,
    test_variable: str | None = None,
    test_sheet: str | int | None = None,
    test_label: str | int | None = None,
    folds: int | None = None,
    fold: str | int | None = None,
    repeats: int | None = None,
    permutations: int | None = None,
    predictions: str | None = None,
    features: str | None = None,
    vary: Literal["noise", "features", "train-size", "sparsity"] | None = None,
    values: str | object = None,
    plot: str | None = None,
    estimators: object = None,
    reading: Reading = Reading(),
    choice: Choice = Choice(),
    run: ClusterRun = ClusterRun(),
) -> "Evaluation | Sweep":
    """Measure held-out accuracy, or error, beside tuned baselines.

    Every method is tuned on each split's training samples alone. The baselines are an SVM, nearest
    neighbours, shrinkage LDA and logistic regression; for amounts PLS; and for bags DRS, and
    logistic regression on pooled features.

    Example: fewparts evaluate spectra.csv --label grade --group patient

    Parameters
    ----------
    data
        A table, a .mat, .npy, .npz or HDF5 file, or a folder with a folder of images per class.
        Bags may also be ARFF, C4.5, svmlight, or a folder with a file for each and their labels.
    test
        Train on all of `data` and test on this, instead of using folds.
    test_variable
        The variable with the test samples, in `test` or else in `data`.
    test_sheet
        The same for a workbook.
    test_label
        The test set's labels, if they are in a file of their own or under another name.
    folds
        The number of stratified folds; 5 by default.
    fold
        The column or variable that gives each sample's fold, to use your own.
    repeats
        Deal the folds so many times, and average.
    permutations
        Repeat everything on so many shuffles of the labels, for a p-value.
    predictions
        Write our held-out answers to this CSV file.
    features
        Reduce in each fold first: downsample, random, pca, tmempr, dct, wavelet or curvelet.
        Add a number, as in pca:50, and for flat images a height and width, as in dct:50@32x32.
    vary
        Measure at several steps of this condition.
    values
        The steps of `vary`, such as 0,20%,50% or 5,10,30.
    plot
        Draw the curves of `vary` in this .png, .svg, .pdf or .jpg file.
    estimators
        Further scikit-learn classifiers, or for amounts regressors, for the same splits: one, a
        list, or a dict by name. Those that take groups get them.
    """
    from fewparts.jobs._comparison import (
        compared,
        contenders,
        given_folds,
        make_plan,
        read_test_set,
    )
    from fewparts.jobs._features import parse_features
    from fewparts.jobs._variation import Variation
    from fewparts.jobs.results.setting import Setting
    from fewparts.jobs.results.sweep import Sweep

    for name, given in (("values", values), ("plot", plot)):
        if given is not None and vary is None:
            raise InputError(
                f"{option(name)} needs {option('vary', 'noise')}, features, train-size or sparsity."
            )
    variation = None if vary is None else Variation.parse(vary, values)
    if vary == "features" and ":" in (features := "pca" if features is None else features):
        raise InputError(
            f"{option('vary', vary)} sets their number; move it from {option('features')} to "
            f"{option('values')}."
        )
    test_reading = Reading(variable=test_variable, sheet=test_sheet, label=test_label)
    has_test = any(each is not None for each in (test, test_variable, test_sheet))
    if test_label is not None and not has_test:
        raise InputError(f"{option('test_label')} needs a test set; add {option('test')}.")
    if folds is not None and (has_test or folds < 2):
        raise InputError(f"{option('folds')} must be 2 or more, and does not go with a test set.")
    for name, number in (("repeats", repeats), ("permutations", permutations)):
        if number is not None and number < 1:
            raise InputError(f"{option(name)} must be 1 or more, not {number}.")
    _refuse_together({"fold": fold, "test": has_test or None}, {"repeats": repeats})
    _refuse_together({"fold": fold}, {"folds": folds, "test": has_test or None})
    _refuse_together({"vary": vary}, {"permutations": permutations, "predictions": predictions})
    inputs = [data, test, *reading.files(), *test_reading.files()]
    run.will_write(predictions, pictures=[plot], inputs=inputs)
    with renamed(aside="fold"):
        samples = reading.read_labelled(data, run, aside=() if fold is None else fold)
    layout, reduced = samples.layout, features is not None
    if variation and layout.is_bags:
        raise InputError(f"{option('vary')} does not apply to bags; leave it out.")
    choice = variation.adapt(choice, layout.has_amounts) if variation else choice
    ours, new = choice.build(samples, run, reduced), None
    step = (
        None if features is None else parse_features(features, layout, run, choice.shape_of(layout))
    )
    if has_test:
        new = read_test_set(data, reading, test, test_reading, layout, run)
    dealing = (folds or 5) if fold is None else given_folds(samples, str(fold))
    plan, everything = make_plan(samples, new, dealing, repeats or 1, run.seed)
    methods = contenders(ours, estimators, step, plan, choice.shape_of(layout, reduced), run)
    setting = Setting(samples, plan, features)
    if variation is None:
        with run.working():
            evaluation = compared(methods, setting, everything, permutations or 0, run.seed)
        if predictions is not None:
            evaluation.to_csv(predictions)
        return evaluation
    with run.working():
        sweep = Sweep(setting, variation.vary, *variation.run(methods, step, plan, run.seed))
    if plot is not None:
        run.draw(sweep.figure(), plot)
    return sweep


def _refuse_together(*sides: dict[str, object]) -> None:
    given = [[name for name, value in side.items() if value is not None] for side in sides]
    if all(given):
        first, second = (option(names[0]) for names in given)
        raise InputError(f"{first} does not go with {second}; leave out one of them.")
