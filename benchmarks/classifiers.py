"""The classifiers' speed, accuracy, calibration and sense of strangers on public data."""

import numpy as np
from sklearn import datasets
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler, normalize
from sklearn.svm import SVC

from benchmarks.harness import SEEDS, THREADS, Rows, data_path, race, yale_halves
from fewparts import AutoClassifier, SparseClassifier, SparseClassifierCV
from fewparts.evaluation import TunedNeighbours, TunedSVM
from fewparts.io import read_samples


def src_against_dictlearn() -> Rows:
    from dictlearn.classification import SRCClassifier

    X, T, y, t = yale_halves(SEEDS[0])
    X, T = normalize(X), normalize(T)

    def ours() -> np.ndarray:
        return SparseClassifier(solver="omp", n_nonzero=30, n_jobs=THREADS).fit(X, y).predict(T)

    def theirs() -> np.ndarray:
        return SRCClassifier(transform_algorithm="omp", n_nonzero_coefs=30).fit(X, y).predict(T)

    assert np.mean(ours() == theirs()) > 0.99
    assert np.mean(ours() == t) > 0.9
    yield (
        "Fit and predict against dictlearn, Yale B, `omp` 30",
        *race(ours, theirs, rounds=7).cells(),
    )


def accuracy_cells(splits: list[list[np.ndarray]]) -> tuple[str, str]:
    methods = (AutoClassifier, SparseClassifierCV, TunedSVM, TunedNeighbours)
    scores = [[method().fit(X, y).score(T, t) for X, T, y, t in splits] for method in methods]
    ours, plain, svm, neighbours = np.mean(scores, axis=1)
    spread = f" ± {100 * np.std(scores[0], ddof=1):.2f}" if len(splits) > 1 else ""
    return (
        f"{ours:.2%}{spread}",
        f"`src-cv` {plain:.2%}, tuned SVM {svm:.2%}, nearest neighbours {neighbours:.2%}",
    )


def face_accuracy() -> Rows:
    yield (
        "Accuracy, Yale B, five half splits",
        *accuracy_cells([yale_halves(seed) for seed in SEEDS]),
    )


def digit_accuracy() -> Rows:
    files = {
        "zip.*.gz": [
            read_samples(data_path(f"digits/zip.{part}.gz"), label=1) for part in ("train", "test")
        ],
        "usps.h5": [
            read_samples(data_path("digits/usps.h5"), variable=part) for part in ("train", "test")
        ],
    }
    for name, (train, test) in files.items():
        split = [train.X, test.X, train.y, test.y]
        yield f"Accuracy, USPS official split, `{name}`", *accuracy_cells([split])
    for model in (AutoClassifier(), SparseClassifierCV(), SparseClassifier()):
        probabilities = model.fit(train.X, train.y).predict_proba(test.X)
        top, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == test.y
        bins = np.minimum(top * 15, 14).astype(int)
        error = np.abs(np.bincount(bins, top - right)).sum() / len(top)
        yield (
            f"Calibration error on USPS, 15 bins, `{model}`",
            f"{error:.3f}",
            f"AUROC of right against wrong answers {roc_auc_score(right, top):.3f}",
        )


def tuning_against_grid_search() -> Rows:
    X, _, y, _ = yale_halves(SEEDS[0])
    grid = GridSearchCV(
        Pipeline([("scale", None), ("svm", SVC())]),
        {
            "scale": [Normalizer(), StandardScaler()],
            "svm__kernel": ["linear", "rbf"],
            "svm__C": [1, 10, 100],
        },
        cv=3,
        n_jobs=THREADS,
    )
    model = SparseClassifierCV(n_jobs=THREADS)
    for each in (grid, model):
        each.fit(X[y <= 3], y[y <= 3])
    result = race(lambda: model.fit(X, y), lambda: grid.fit(X, y), rounds=3)
    yield "`SparseClassifierCV` fit against an SVC grid, Yale B", *result.cells()


def strangers() -> Rows:
    for model in (AutoClassifier(), SparseClassifierCV(), SparseClassifier()):
        figures = []
        for seed in SEEDS:
            X, T, y, t = yale_halves(seed)
            enrolled = np.random.default_rng(seed).permutation(np.unique(y))[:19]
            known = np.isin(t, enrolled)
            model.fit(X[np.isin(y, enrolled)], y[np.isin(y, enrolled)])
            rejected = ~model.is_known(T, reject_rate=0.05)
            area = roc_auc_score(known, model.score_samples(T))
            figures.append([area, rejected[known].mean(), rejected[~known].mean()])
        area, known_rate, stranger_rate = np.array(figures).T
        yield (
            f"AUROC with half of Yale B never enrolled, `{model}`",
            f"{area.mean():.3f}",
            f"rejects {known_rate.mean():.1%} of known faces ({known_rate.min():.1%} to "
            f"{known_rate.max():.1%}) and {stranger_rate.mean():.1%} of strangers",
        )


def other_data() -> Rows:
    """Data that sparse representation is less known for, where it may lose."""
    orl = read_samples(data_path("faces/orl"))
    with np.load(data_path("arrays/indian_pines.npz")) as pines:
        spectra, crops = pines["cube"][pines["labels"] > 0], pines["labels"][pines["labels"] > 0]
    for name, (X, y), n_train in [
        ("ORL faces", (orl.X, orl.y), 200),
        ("Indian Pines spectra", (spectra.astype(float), crops), 1000),
        ("8×8 digits", datasets.load_digits(return_X_y=True), 100),
        ("breast cancer table", datasets.load_breast_cancer(return_X_y=True), 30),
        ("wine table", datasets.load_wine(return_X_y=True), 89),
    ]:
        splits = [
            train_test_split(X, y, train_size=n_train, stratify=y, random_state=seed)
            for seed in SEEDS
        ]
        yield f"Accuracy, {name}, {n_train} training samples", *accuracy_cells(splits)
