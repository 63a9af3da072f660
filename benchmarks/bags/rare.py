"""Rare witnesses against attention pooling, and bags that suit pooled features."""

import re
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score

from benchmarks.bags.attention import Attention
from benchmarks.bags.simulated import Labelled, of_samples, tiles
from benchmarks.harness import SEEDS, THREADS, Rows, data_path
from fewparts import BagClassifier
from fewparts.io import read_bags, read_samples


def _against_attention(work: str, problems: Iterable[list[Labelled]]) -> tuple[str, str, str]:
    found = []
    for train, new in problems:
        for model in (BagClassifier(n_jobs=THREADS), Attention()):
            start = time.perf_counter()
            model.fit(*train)
            found.append((time.perf_counter() - start, 100 * model.score(*new)))
    ours, theirs = (
        f"{np.mean(x[:, 1]):.1f}; {np.min(x[:, 1]):.1f}; {np.median(x[:, 0]):.1f} s"
        for x in (np.array(found[::2]), np.array(found[1::2]))
    )
    return f"{work}: mean accuracy; worst; fit", ours, f"attention {theirs}"


def _usps(digit: int) -> list[Labelled]:
    parts = (read_samples(data_path("digits/usps.h5"), variable=x) for x in ("train", "test"))
    return of_samples(SEEDS[0] + digit, [(part.X, part.y == digit) for part in parts])


def _halves(X: np.ndarray, y: np.ndarray, labels: Iterable) -> Iterable[list[Labelled]]:
    halves = np.array_split(np.random.default_rng(SEEDS[0]).permutation(len(y)), 2)
    return (of_samples(SEEDS[0], [(X[x], y[x] == k) for x in halves]) for k in labels)


def rare_witnesses() -> Rows:
    simulated = (tiles(seed, share) for share in (0.01, 0.02) for seed in SEEDS)
    yield _against_attention("Simulated tiles, 1% and 2% witnesses", simulated)
    yield _against_attention("USPS, each digit in turn", map(_usps, range(10)))
    scene = np.load(data_path("arrays/indian_pines.npz"))
    X, y = scene["cube"][scene["labels"] > 0], scene["labels"][scene["labels"] > 0]
    largest = np.argsort(-np.bincount(y))[:6]
    yield _against_attention("Indian Pines, its six largest classes", _halves(X, y, largest))


def steadiness() -> Rows:
    for work, (train, new) in (("Tiles, 1%", tiles(SEEDS[0], 0.01)), ("USPS, 5s", _usps(5))):
        found = [100 * BagClassifier(random_state=x).fit(*train).score(*new) for x in range(5)]
        spread = ", ".join(f"{x:.1f}" for x in found)
        yield f"{work}: range over five values of `random_state`", f"{np.ptp(found):.1f}", spread


def _fit_slides(seed: int) -> None:
    def slides(*n_bags: int) -> list[Labelled]:
        return tiles(seed, 0.01, width=768, sizes=(2000, 4000), move=12, n_bags=n_bags)

    BagClassifier().fit(*tiles(seed, 0.01, n_bags=(10,))[0])
    train, start = slides(100)[0], time.perf_counter()
    model, seconds = BagClassifier(n_jobs=THREADS).fit(*train), time.perf_counter() - start
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    del train
    print(100 * model.score(*slides(100, 100)[1]), int(peak) * 1024 / 1e9, seconds)


def slides() -> Rows:
    command = [sys.executable, "-m", __name__]
    found = [subprocess.check_output([*command, str(seed)]).split() for seed in SEEDS[:3]]
    accuracies, peaks, seconds = np.array(found, float).T
    yield (
        "100 slides of 2,000 to 4,000 × 768, 1% witnesses: worst accuracy; peak memory",
        f"{accuracies.min():.0f}; {peaks.max():.2f} GB",
        f"0.92 GB of it is the input; {np.median(seconds):.0f} s",
    )


def _accuracy(model: object, X: object, y: np.ndarray, n_folds: int) -> float:
    def run(seed: int) -> float:
        folds = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
        return cross_val_score(model, X, y, cv=folds, error_score="raise").mean()

    return 100 * np.mean(Parallel(THREADS)(map(delayed(run), SEEDS[:4])))


def pooled() -> Rows:
    found = []
    for number in (1, 4, 7, 8):
        bags = read_bags(data_path(f"bags/web/web{number}.csv.gz"))
        maxima = np.sqrt([bag.max(axis=0) for bag in bags.X])
        logistic = GridSearchCV(LogisticRegression(solver="liblinear"), {"C": [1, 10, 100]})
        pairs = (BagClassifier(n_jobs=1), bags.X), (logistic, maxima)
        found.append([_accuracy(model, X, bags.y, 10) for model, X in pairs])
    ours, theirs = np.mean(found, axis=0)
    yield "Four web sets", f"{ours:.1f}", f"logistic regression on maxima of roots {theirs:.1f}"
    spectra = read_samples(data_path("spectra/mayonnaise.npz"))
    names, first = np.unique(spectra.groups, return_index=True)
    bags = [spectra.X[spectra.groups == name] for name in names]
    accuracy = _accuracy(BagClassifier(n_jobs=1), bags, spectra.y[first], 5)
    yield "Mayonnaise, as 54 bags of three spectra", f"{accuracy:.1f}", "five folds"


if __name__ == "__main__":
    _fit_slides(int(sys.argv[1]))
