"""Every method on every set, in ten folds repeated three times, as Markdown tables."""

import argparse
import time
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks.bags.data import CLASSIC, PUBLISHED, TEXT, load
from benchmarks.harness import SEEDS, THREADS
from fewparts import BagClassifier

METHODS = ("auto", "dictionary", "subspace", "bagging", "drs")
N_FOLDS = 10


def cross_validate(name: str, method: str, seed: int) -> dict[str, np.ndarray]:
    bags, y = load(name)
    probability, by_fold, start = np.empty(len(y)), [], time.process_time()
    for train, test in StratifiedKFold(N_FOLDS, shuffle=True, random_state=seed).split(y, y):
        model = BagClassifier(method, random_state=seed, n_jobs=1)
        model.fit([bags[i] for i in train], y[train])
        probability[test] = model.predict_proba([bags[i] for i in test])[:, 1]
        by_fold.append(np.mean((probability[test] > 0.5) == y[test]))
    return {
        "accuracy": 100 * np.mean((probability > 0.5) == y),
        "auc": 100 * roc_auc_score(y, probability),
        "brier": brier_score_loss(y, probability),
        "seconds": (time.process_time() - start) / N_FOLDS,
        "folds": 100 * np.array(by_fold),
    }


def corrected_p_value(differences: np.ndarray) -> float:
    """The paired t-test of Nadeau and Bengio (2003), for folds that share training bags."""
    variance = differences.var(ddof=1) * (1 / differences.size + 1 / (N_FOLDS - 1))
    if not variance:
        return 1.0
    return 2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), differences.size - 1)


def say_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print()


def report(sets: tuple[str, ...], methods: list[str], runs: dict) -> None:
    def measured(method: str, key: str) -> np.ndarray:
        """For each set and repeat."""
        return np.array([[run[key] for run in runs[name, method]] for name in sets])

    rows = []
    for method in methods:
        accuracy, auc = (measured(method, key).mean(axis=1) for key in ("accuracy", "auc"))
        pairs = zip([*accuracy, accuracy.mean()], [*auc, auc.mean()], strict=True)
        rest = (
            f"{measured(method, 'brier').mean():.3f}",
            f"{measured(method, 'seconds').mean():.1f} s",
        )
        rows.append([f"`{method}`", *(f"{a:.1f} / {b:.1f}" for a, b in pairs), *rest])
    rows += [[source, *cells, "", ""] for source, cells in PUBLISHED[sets].items()]
    say_table(["Accuracy / AUC", *sets, "Mean", "Brier score", "One fold"], rows)
    if "drs" not in methods:
        return
    rows = []
    for method in (each for each in methods if each != "drs"):
        gains = measured(method, "folds") - measured("drs", "folds")
        cells = (f"{each.mean():+.1f} ({corrected_p_value(each):.2f})" for each in gains)
        overall = stats.ttest_1samp(gains.mean(axis=(1, 2)), 0).pvalue
        rows.append([f"`{method}`", *cells, f"{gains.mean():+.1f} ({overall:.2f})"])
    say_table(["Points over `drs` (p)", *sets, "Mean"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", nargs="+", type=int, default=list(SEEDS[:3]))
    options = parser.parse_args()
    for sets in (CLASSIC, TEXT):
        tasks = list(product(sets, options.methods, options.seeds))
        runs: dict = {}
        results = Parallel(THREADS)(delayed(cross_validate)(*task) for task in tasks)
        for (name, method, _), result in zip(tasks, results, strict=True):
            runs.setdefault((name, method), []).append(result)
        report(sets, options.methods, runs)


if __name__ == "__main__":
    main()
