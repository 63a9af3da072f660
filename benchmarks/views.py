"""The self-tuning estimators on spectra, omics, amounts and one class, beside tuned rivals."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.harness import SEEDS, THREADS, Rows, data_path, race, yale_halves
from fewparts import AutoClassifier, AutoRegressor, NoveltyDetector, SparseClassifierCV
from fewparts.evaluation import TunedLDA, TunedLogistic, TunedPLS
from fewparts.io import read_samples

N_SPLITS, MOST_TRAINED = 8, 300
RIVALS = {"LDA": TunedLDA, "logistic": TunedLogistic}


def data_sets(folder: str) -> Iterator[tuple[str, np.ndarray, np.ndarray, Any]]:
    for path in sorted(data_path(folder).glob("*.npz")):
        if "oneclass" not in path.name:
            with np.load(path) as arrays:
                yield path.stem, arrays["X"].astype(float), arrays["y"], arrays.get("groups")


def half_split(y: np.ndarray, groups: Any, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Half of each class's samples or groups train, but at most about 300 samples in all."""
    units = np.arange(len(y)) if groups is None else groups
    names, first = np.unique(units, return_index=True)
    random, share = np.random.default_rng(seed), min(0.5, MOST_TRAINED / len(y))
    by_class = (random.permutation(names[y[first] == label]) for label in np.unique(y))
    is_trained = np.isin(units, np.concatenate([x[: int(share * len(x) + 0.5)] for x in by_class]))
    return np.flatnonzero(is_trained), np.flatnonzero(~is_trained)


def against_linear_rivals() -> Rows:
    methods, seconds = [AutoClassifier, *RIVALS.values(), SparseClassifierCV], np.zeros(4)
    AutoClassifier().fit(np.eye(20), np.arange(20) % 2)
    for folder in ("spectra", "omics"):
        table = []
        for name, X, y, groups in data_sets(folder):
            scores = np.empty((N_SPLITS, len(methods)))
            for seed, place in np.ndindex(scores.shape):
                train, test = half_split(y, groups, seed)
                model, start = methods[place](n_jobs=THREADS), time.perf_counter()
                with threadpool_limits(THREADS):
                    model.fit(X[train], y[train], None if groups is None else groups[train])
                seconds[place] += time.perf_counter() - start
                scores[seed, place] = 100 * model.score(X[test], y[test])
            table.append(scores.mean(axis=0))
            yield f"Accuracy, {name}", *_cells(table[-1])
        ours, *rivals, _ = np.transpose(table)
        result, detail = _cells(np.mean(table, axis=0))
        lead = np.mean(ours - np.max(rivals, axis=0))
        yield f"Mean of the {folder}", result, f"{detail}; {lead:+.1f} over each set's better rival"
    yield (
        "Time to fit all of those, against both rivals' tuning",
        f"{seconds[1:3].sum() / seconds[0]:.1f}×",
        f"{seconds[0]:.1f} s against {seconds[1]:.1f} s and {seconds[2]:.1f} s",
    )


def _cells(scores: np.ndarray) -> tuple[str, str]:
    others = zip([*RIVALS, "`src-cv`"], scores[1:], strict=True)
    return f"{scores[0]:.1f}%", ", ".join(f"{name} {score:.1f}%" for name, score in others)


def few_images() -> Rows:
    usps, official = (
        read_samples(data_path(f"digits/zip.{x}.gz"), label=1) for x in ("train", "test")
    )
    orl, yale = (read_samples(data_path(f"faces/{x}")) for x in ("orl", "YaleB_32x32.mat"))
    for name, data, size in [("USPS", usps, 5), ("ORL", orl, 2), ("Yale B", yale, 5)]:
        scores = []
        for seed in range(N_SPLITS):
            random = np.random.default_rng(seed)
            by_class = (np.flatnonzero(data.y == label) for label in np.unique(data.y))
            train = np.concatenate([random.permutation(rows)[:size] for rows in by_class])
            test = np.delete(data.X, train, axis=0), np.delete(data.y, train)
            test = (official.X, official.y) if data is usps else test
            models = (
                x().fit(data.X[train], data.y[train]) for x in (AutoClassifier, SparseClassifierCV)
            )
            scores.append([model.score(*test) for model in models])
        ours, plain = np.mean(scores, axis=0)
        yield f"Accuracy, {name}, {size} of each class", f"{ours:.1%}", f"`src-cv` {plain:.1%}"


def time_on_images() -> Rows:
    usps = read_samples(data_path("digits/zip.train.gz"), label=1)
    for name, (X, y) in {"Yale B": yale_halves(SEEDS[0])[::2], "USPS": (usps.X, usps.y)}.items():
        ours, plain = AutoClassifier(n_jobs=THREADS), SparseClassifierCV(n_jobs=THREADS)
        ours.fit(X[::20], y[::20])
        found = race(lambda: ours.fit(X, y), lambda: plain.fit(X, y), rounds=3)  # noqa: B023
        yield (
            f"Time to fit {name}, over that of `src-cv`",
            f"{1 / found.ratio:.1f}×",
            found.cells()[1],
        )


def amounts() -> Rows:
    ratios, coverages = [], []
    for name, X, y, _ in data_sets("amounts"):
        figures = []
        for seed in range(5):
            size = min(len(y) // 2, 200)
            A, T, a, t = train_test_split(X, y, train_size=size, random_state=seed)
            ours, pls = AutoRegressor().fit(A, a), TunedPLS().fit(A, a)
            low, high = ours.predict_interval(T).T
            errors = (np.sqrt(np.mean((model.predict(T) - t) ** 2)) for model in (ours, pls))
            figures.append([*errors, np.mean((low <= t) & (t <= high))])
        rmse, rival, coverage = np.mean(figures, axis=0)
        ratios.append(rmse / rival)
        coverages.append(coverage)
        detail = f"{rmse:.3g} against {rival:.3g}; 90% intervals cover {coverage:.1%}"
        yield f"RMSE over tuned PLS's, {name}", f"{ratios[-1]:.2f}", detail
    yield "Median of those", f"{np.median(ratios):.2f}", f"mean coverage {np.mean(coverages):.1%}"


def one_class() -> Rows:
    with np.load(data_path("spectra/oregano_oneclass.npz")) as oregano:
        X, y, is_tested = oregano["X"], oregano["y"], oregano["test"].astype(bool)
    known = NoveltyDetector().fit(X[~is_tested]).is_known(X)
    others, genuine = (known[is_tested & (y == label)] for label in ("nontarget", "target"))
    yield (
        "Oregano, one class: others accepted",
        f"{others.sum()} of {len(others)}",
        f"and {genuine.sum()} of {len(genuine)} genuine samples",
    )


def planted_features() -> Rows:
    found = []
    for seed in SEEDS:
        X, y = np.random.default_rng(seed).normal(size=(100, 2000)), np.arange(100) % 2
        X[:, ::200] += y[:, None]
        top = np.argsort(-AutoClassifier().fit(X, y).feature_importances_)[:20]
        found.append(np.count_nonzero(top % 200 == 0))
    work = "Ten features shifted by one deviation among 2,000, 100 samples: in the top 20"
    yield work, f"{np.mean(found):.1f}", f"at least {min(found)} in five draws"
