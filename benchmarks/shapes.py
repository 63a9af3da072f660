"""Every feature on simulated inputs that nothing was tuned to, at a size and at ten times that.

A row gives the seconds at both sizes in Python, beside the nearest peer's or the floor's, and then
those of the command, without and with a report. Each side runs in a process of its own.
`python -m benchmarks.shapes tall sparse` runs some.
"""

import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage, sparse
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import dump_svmlight_file
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR, OneClassSVM

import fewparts as fp
from benchmarks.harness import SEEDS, Rows
from benchmarks.scale import cost

N_QUERIES = 1000


class Case(NamedTuple):
    title: str
    make: Callable[[float], tuple[Any, Any]]  # at a share of the full size
    #: Each takes the data, does what is not to be timed, and gives what is.
    ours: Callable[[Any, Any], Callable[[], object]]
    peer_name: str
    peer: Callable[[Any, Any], Callable[[], object]]
    command: str = ""  # of DATA, and of MODEL, which is fitted on it


def blobs(n: float, width: float, n_classes: float, apart: float = 1) -> tuple[Any, Any]:
    """Each class has a centre, and all share ten directions of larger variance."""
    random, (n, width, n_classes) = np.random.default_rng(SEEDS[0]), map(int, (n, width, n_classes))
    y = random.permutation(n) % n_classes
    X = apart * random.normal(size=(n_classes, width))[y] + random.normal(size=(n, width))
    return X + random.normal(size=(n, 10)) @ random.normal(0, 0.3, (10, width)), y


def words(n: float, width: int) -> tuple[Any, Any]:
    """Counts of 55 words by Zipf's law, a fifth of which follow their class's own order."""
    random, y = np.random.default_rng(SEEDS[0]), np.arange(n := int(n)) % 5
    ranks = (width ** random.random((n, 55))).astype(int) - 1
    columns = (7919 * ranks + 101 * (y[:, None] + 1) * (random.random(ranks.shape) < 0.2)) % width
    places = np.repeat(np.arange(n, dtype="i4"), 55), columns.ravel().astype("i4")
    return sparse.csr_array((np.ones(columns.size), places), (n, width)), y


def with_gaps(X: Any, y: Any, share: float = 0.05) -> tuple[Any, Any]:
    return np.where(np.random.default_rng(SEEDS[1]).random(X.shape) < share, np.nan, X), y


def amounts(X: Any, _: Any) -> tuple[Any, Any]:
    return X, np.sin(X[:, 0] / 2) + X[:, 1:6].mean(axis=1)


def pictures(n: int, side: float) -> tuple[Any, Any]:
    X, y = blobs(n, int(side) ** 2, 10, 0.5)
    X = ndimage.gaussian_filter(X.reshape(n, int(side), -1), (0, side / 40, side / 40))
    return np.clip(128 + 40 * X / X.std(), 0, 255).round(), y


def bags(n_bags: float, size: float) -> tuple[Any, Any]:
    X = np.random.default_rng(SEEDS[0]).normal(size=(int(n_bags), int(size), 64))
    X[1::2, : int(size) // 20 + 1, :8] += 2
    return list(X), np.arange(len(X)) % 2


def volume(depth: float) -> tuple[Any, Any]:
    noise = np.random.default_rng(SEEDS[0]).normal(size=(int(depth), 150, 170))
    return ndimage.gaussian_filter(noise, 4) + 0.002 * noise, None


def _flat(X: Any) -> Any:
    if isinstance(X, list):
        return np.array([[*bag.mean(axis=0), *bag.max(axis=0)] for bag in X])
    return X if sparse.issparse(X) else np.nan_to_num(X.reshape(len(X), -1))


def fits(model: Any, flat: bool = False) -> Callable[[Any, Any], Callable[[], object]]:
    return lambda X, y: lambda: model.fit(_flat(X) if flat else X, y)


def answers(model: Any, n_rows: int, n_calls: int = 1) -> Callable[[Any, Any], Any]:
    def prepare(X: Any, y: Any) -> Callable[[], object]:
        model.fit(X[N_QUERIES:], y[N_QUERIES:]).predict(X[:n_rows])
        return lambda: [model.predict(X[k : k + n_rows]) for k in range(n_calls)]

    return prepare


def calls(function: Callable[..., object], **options: Any) -> Callable[[Any, Any], Any]:
    return lambda X, _: partial(function, X, **options)


def _sums(X: Any) -> object:
    return [X.sum() for _ in range(5)]


def _fit(title: str, make: Callable[[float], tuple[Any, Any]]) -> Case:
    return Case(
        f"`fit`, {title}", make, fits(fp.AutoClassifier(), True), "SVC", fits(SVC(), True), _FIT
    )


def _predict(title: str, make: Callable[[float], tuple[Any, Any]], *sizes: int) -> Case:
    ours, peer = answers(fp.AutoClassifier(), *sizes), answers(SVC(), *sizes)
    return Case(
        f"`predict`, {title}", make, ours, "SVC", peer, "predict MODEL NEW" * (sizes[0] > 1)
    )


def _bags(title: str, make: Callable[[float], tuple[Any, Any]]) -> Case:
    peer = fits(LogisticRegression(), True)
    return Case(
        f"`fit`, {title}",
        make,
        fits(fp.BagClassifier()),
        "pooled logistic",
        peer,
        f"{_FIT} --bag bag",
    )


def _array(command: str, ours: Any, make: Any = lambda s: volume(400 * s)) -> Case:
    title = f"`{command.split()[0]}`, 400 × 150 × 170"
    return Case(title, make, ours, "five sums", calls(_sums), command)


_FIT = "fit DATA -o OUT"
_FULL_PCA = fits(PCA(10, svd_solver="full"), True)
# fmt: off
CASES = {
    "classes": _fit("4,000 × 128 in 800 classes", lambda s: blobs(4000 * s, 128, 800 * s)),
    "tall": _fit("12,000 × 80 in 8 noisy classes", lambda s: blobs(12_000 * s, 80, 8, 0.2)),
    "wide": _fit("200 × 100,000", lambda s: blobs(200, 100_000 * s, 4, 0.05)),
    "sparse": _fit("sparse 2,000 × 30,000", lambda s: words(2000 * s, 30_000)),
    "hashed": _fit("hashed 2,000 × 2²⁰", lambda s: words(2000 * s, 2**20)),
    "gaps": _fit("5,000 × 200 with 5% NaN", lambda s: with_gaps(*blobs(5000 * s, 200, 6, 0.2))),
    "images": _fit("200 images of 256 × 256", lambda s: pictures(200, 256 * s**0.5)),
    "queries": _predict("1,000 rows by 12,000 × 80",
                        lambda s: blobs(N_QUERIES + 12_000 * s, 80, 8, 0.2), N_QUERIES),
    "one-row": _predict("100 single rows by 10,000 × 80",
                        lambda s: blobs(N_QUERIES + 10_000 * s, 80, 8, 0.2), 1, 100),
    "amounts": Case("`fit`, amounts of 12,000 × 80", lambda s: amounts(*blobs(12_000 * s, 80, 1)),
                    fits(fp.AutoRegressor()), "SVR", fits(SVR()), _FIT),
    "spectra": Case("`fit`, amounts of 300 × 20,000", lambda s: amounts(*blobs(300, 20_000 * s, 1)),
                    fits(fp.AutoRegressor()), "PLS", fits(PLSRegression(10)), _FIT),
    "one-class": Case("`fit`, one class of 12,000 × 80", lambda s: blobs(12_000 * s, 80, 1),
                      fits(fp.NoveltyDetector()), "one-class SVM", fits(OneClassSVM()), _FIT),
    "small-bags": _bags("5,000 bags of 5 × 64", lambda s: bags(5000 * s, 5)),
    "large-bags": _bags("30 bags of 10,000 × 64", lambda s: bags(30, 10_000 * s)),
    "map": Case("`map`, 150,000 × 60", lambda s: blobs(150_000 * s, 60, 5),
                fits(fp.PCAMap()), "full PCA", _FULL_PCA, "map DATA"),
    "map-gaps": Case("`map`, the same with 5% NaN", lambda s: with_gaps(*blobs(150_000 * s, 60, 5)),
                     fits(fp.PCAMap()), "full PCA without gaps", _FULL_PCA, "map DATA"),
    "index": Case("`index`, 5,000 images of 64 × 64", lambda s: pictures(int(5000 * s), 64),
                  fits(fp.ImageIndex()), "PCA", fits(PCA(40), True), "index DATA -o OUT"),
    "decompose": _array("decompose DATA", calls(fp.empr, order=2)),
    "compress": _array("compress DATA --error 0.03 -o OUT", calls(fp.compress, error=0.03)),
    "fill": _array("fill DATA -o OUT.npy", calls(fp.fill), lambda s: with_gaps(*volume(400 * s))),
}
# fmt: on


def _in_python(name: str, share: float, side: str) -> tuple[float, float]:
    """Seconds and peak gigabytes, after a tenth of the size has loaded what is compiled."""
    case = CASES[name]
    getattr(case, side)(*case.make(0.1))()
    work, seconds = getattr(case, side)(*case.make(share)), []
    while sum(seconds) < 2 and len(seconds) < 5:
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return float(np.median(seconds)), int(peak) * 1024 / 1e9


def _apart(*arguments: Any) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_in_python, *arguments).result()


def _write(stem: Path, X: Any, y: Any) -> Path:
    if sparse.issparse(X):
        dump_svmlight_file(X, y, str(path := stem.with_suffix(".svm")), zero_based=False)
    elif isinstance(X, list):
        of_row = np.repeat(np.arange(len(X)), len(X[0]))
        np.savez(path := stem.with_suffix(".npz"), X=np.vstack(X), y=y[of_row], bag=of_row)
    else:
        np.savez(path := stem.with_suffix(".npz"), X=X, **{} if y is None else {"y": y})
    return path


def _by_command(case: Case, share: float) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        (X, y), names = case.make(share), {"MODEL": Path(folder, "model")}
        skipped = N_QUERIES * ("NEW" in case.command)
        names["DATA"] = _write(Path(folder, "data"), X[skipped:], y if y is None else y[skipped:])
        if skipped:
            names["NEW"] = _write(Path(folder, "new"), X[:skipped], None)
            cost("fit", names["DATA"], "-o", names["MODEL"])
        words = [names.get(x, x.replace("OUT", f"{folder}/out")) for x in case.command.split()]
        return [cost(*words, *more).seconds for more in ([], ["--report", f"{folder}/page.html"])]


def timings(names: Any = CASES, by_command: bool = True) -> Rows:
    for name in names:
        case = CASES[name]
        (small, _), (large, peak), (theirs_small, _), (theirs, _) = (
            _apart(name, share, side) for side in ("ours", "peer") for share in (0.1, 1)
        )
        detail = f"{large / theirs:.1f}× {case.peer_name} ({small / theirs_small:.1f}× at a tenth)"
        detail += f"; growth {large / small:.1f}×; {peak:.2f} GB"
        if case.command and by_command:
            (a, b), (c, d) = (_by_command(case, share) for share in (0.1, 1))
            detail += f"; command {a:.1f} and {c:.1f} s, with a report {b:.1f} and {d:.1f} s"
        yield case.title, f"{small:.2f} and {large:.2f} s", detail


if __name__ == "__main__":
    chosen = [name for name in sys.argv[1:] if name != "--python"]
    for row in timings(chosen or CASES, "--python" not in sys.argv):
        print("|", " | ".join(row), "|", flush=True)
