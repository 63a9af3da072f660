"""The deciding instance, labels without meaning, speed and memory."""

import subprocess
import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy import special
from sklearn.decomposition import DictionaryLearning, SparseCoder
from sklearn.metrics import euclidean_distances, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.preprocessing import StandardScaler, normalize

from benchmarks.bags.__main__ import METHODS
from benchmarks.bags.data import load
from benchmarks.harness import SEEDS, THREADS, Rows, race
from fewparts import BagClassifier

_LARGE_FIT = f"""
import re, sys, time
import numpy as np
from fewparts import BagClassifier

def make(n_bags, size):
    bags = [random.standard_normal((size, 256), np.float32) for _ in range(n_bags)]
    for bag in bags[1::2]:
        bag[:20] += 0.5
    return bags, np.arange(n_bags) % 2

random = np.random.default_rng(0)
BagClassifier().fit(*make(10, 30))
bags, y = make(int(sys.argv[1]), 2000)
start = time.perf_counter()
model = BagClassifier(n_jobs={THREADS}).fit(bags, y)
seconds = time.perf_counter() - start
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(int(peak) * 1024 / 1e9, seconds, model.score(*make(50, 2000)))
"""


def deciding_instance() -> Rows:
    """Bags are held out in five folds."""
    for method in METHODS:
        first = []
        for seed in SEEDS[:3]:
            random = np.random.default_rng(seed)
            bags, y = random.normal(size=(200, 20, 10)), np.arange(200) % 2
            bags[1::2, 0] += 6 * normalize(random.normal(size=(1, 10)))[0]
            for train, test in StratifiedKFold(shuffle=True, random_state=seed).split(bags, y):
                model = BagClassifier(method, random_state=seed).fit(bags[train], y[train])
                scores = np.array(model.instance_scores(bags[test[y[test] == 1]]))
                first += list(scores[:, 0] > scores[:, 1:].max(axis=1))
        yield (
            f"One instance of 20 moved by 6 is ranked first, `{method}`",
            f"{np.mean(first):.1%}",
            f"of {len(first)} held-out positive bags",
        )


def shuffled_labels() -> Rows:
    bags, y = load("musk1")

    def auc(seed: int) -> float:
        labels = np.random.default_rng(seed).permutation(y)
        folds, model = StratifiedKFold(10, shuffle=True, random_state=seed), BagClassifier(n_jobs=1)
        scores = cross_val_predict(model, bags, labels, cv=folds, method="decision_function")
        return roc_auc_score(labels, scores)

    aucs = Parallel(THREADS)(map(delayed(auc), range(20)))
    yield (
        "AUC of `auto` on Musk1 with shuffled labels",
        f"{np.mean(aucs):.3f}",
        f"20 shuffles, standard deviation {np.std(aucs):.2f}",
    )


class TheirEnsemble:
    """The sizes of `subspace`, but one metric, no inner folds and no calibration."""

    def __init__(self, n_passes: int) -> None:
        self.n_passes = n_passes

    def fit(self, bags: list[np.ndarray], y: np.ndarray) -> "TheirEnsemble":
        random, instances = np.random.default_rng(0), np.vstack(bags)
        self.scaler = StandardScaler().fit(instances)
        self.prototypes = self.scaler.transform(random.choice(instances, 1000, replace=False))
        vectors = self._vectors(bags)
        self.mean = vectors.mean(axis=0)
        subspaces = [random.permutation(1000)[:200] for _ in range(20)]
        self.members = Parallel(THREADS)(
            delayed(self._member)(vectors - self.mean, y, columns) for columns in subspaces
        )
        return self

    def predict(self, bags: list[np.ndarray]) -> np.ndarray:
        vectors, posteriors = self._vectors(bags) - self.mean, []
        for columns, anchor, coders in self.members:
            rows = _anchored(vectors[:, columns], anchor)
            left = [rows - coder.transform(rows) @ coder.dictionary for coder in coders]
            posteriors.append(special.softmax(-np.log(np.square(left).sum(axis=2)), axis=0))
        return np.mean(posteriors, axis=0).argmax(axis=0)

    def _vectors(self, bags: list[np.ndarray]) -> np.ndarray:
        distances = euclidean_distances(self.scaler.transform(np.vstack(bags)), self.prototypes)
        ends = np.cumsum([len(bag) for bag in bags])
        return np.array([part.min(axis=0) for part in np.split(distances, ends[:-1])])

    def _member(self, vectors: np.ndarray, y: np.ndarray, columns: np.ndarray) -> tuple:
        anchor = np.sqrt(np.square(vectors[:, columns]).sum(axis=1).mean())
        rows, coders = _anchored(vectors[:, columns], anchor), []
        for label in (0, 1):
            # At this penalty a code has about ten atoms.
            learner = DictionaryLearning(32, alpha=0.02, max_iter=self.n_passes, random_state=0)
            with warnings.catch_warnings(action="ignore"):
                atoms = learner.fit(rows[y == label]).components_
            coders.append(SparseCoder(normalize(atoms), transform_n_nonzero_coefs=10))
        return columns, anchor, coders


def _anchored(rows: np.ndarray, anchor: float) -> np.ndarray:
    return normalize(np.column_stack([rows, np.full(len(rows), anchor)]))


def subspace_against_scikit_learn() -> Rows:
    bags, y = load("musk2")
    train, test, y_train, y_test = train_test_split(
        bags, y, test_size=0.1, stratify=y, random_state=SEEDS[0]
    )
    ours = BagClassifier("subspace", n_jobs=THREADS).fit(train, y_train)
    TheirEnsemble(1).fit(train, y_train)
    for n_passes, stop in (
        (1000, "run to its tolerance"),
        (10, "cut to 10 passes"),
        (2, "cut to 2 passes, as ours"),
    ):
        theirs = TheirEnsemble(n_passes)
        timed = race(
            lambda: ours.fit(train, y_train),
            lambda each=theirs: each.fit(train, y_train),
            1 if n_passes > 10 else 3,
        )
        right = [np.sum(each.predict(test) == y_test) for each in (ours, theirs)]
        ratio, times = timed.cells()
        yield (
            f"Fitting `subspace` on Musk2 against scikit-learn's `DictionaryLearning`, {stop}",
            ratio,
            f"{times}; {right[0]} and {right[1]} of {len(test)} held-out bags right",
        )


def memory_and_growth() -> Rows:
    (_, short, _), (peak, long, accuracy) = (
        map(float, subprocess.check_output([sys.executable, "-c", _LARGE_FIT, str(n_bags)]).split())
        for n_bags in (50, 500)
    )
    work = "`auto` on 500 bags of 2,000 × 256 float32"
    yield (
        f"Peak memory, {work}",
        f"{peak:.2f} GB",
        f"1.02 GB of it is the input; {accuracy:.0%} of new bags right",
    )
    yield (
        f"Time of {work}, against 50 bags",
        f"{long / short:.1f}×",
        f"{long:.0f} s against {short:.0f} s",
    )
