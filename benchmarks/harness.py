"""Data, peers and timing that the benchmarks share."""

import os
import platform
import time
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_info, threadpool_limits

from fewparts.io import read_samples

THREADS = 2
#: No split with these seeds was looked at while the methods were developed.
SEEDS = range(5, 10)
Rows = Iterator[tuple[str, str, str]]


class NoData(Exception):
    pass


class Race(NamedTuple):
    ratio: float
    ours: float
    theirs: float

    def cells(self) -> tuple[str, str]:
        return f"{self.ratio:.1f}×", f"{self.ours:.3g} s against {self.theirs:.3g} s"


def data_path(name: str) -> Path:
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    path = Path(os.environ.get("FEWPARTS_DATA", default)) / name
    if not path.exists():
        raise NoData(f"{name} is not under FEWPARTS_DATA")
    return path


def yale_halves(seed: int) -> list[np.ndarray]:
    """Training rows, test rows, and the labels of each."""
    faces = read_samples(data_path("faces/YaleB_32x32.mat"))
    X = faces.X.astype(np.float64)
    return train_test_split(X, faces.y, train_size=0.5, stratify=faces.y, random_state=seed)


@cache
def load_spams() -> Any:
    """SPAMS, whose old OpenBLAS is told to use the vectors that NumPy's found."""
    found = next((each["architecture"] for each in threadpool_info() if "architecture" in each), "")
    same = {"Zen": "Haswell", "Cooperlake": "SkylakeX", "SapphireRapids": "SkylakeX"}
    before = dict(os.environ)
    os.environ["OPENBLAS_CORETYPE"] = same.get(found, found)
    import spams

    os.environ.clear()
    os.environ.update(before)
    return spams


def race(
    ours: Callable[[], object], theirs: Callable[[], object], rounds: int, threads: int = THREADS
) -> Race:
    """Median times over alternating runs. Both sides must have been warmed up."""
    times = np.empty((rounds, 2))
    with threadpool_limits(threads):
        for turn, side in np.ndindex(times.shape):
            time.sleep(0.25)  # the other side's idle threads spin for a while
            start = time.perf_counter()
            (ours, theirs)[side]()
            times[turn, side] = time.perf_counter() - start
    our_time, their_time = np.median(times, axis=0)
    return Race(their_time / our_time, our_time, their_time)


def describe_machine() -> str:
    packages = ("fewparts", "numpy", "numba", "scikit-learn", "spams-bin", "dictlearn")
    load_spams()
    kernels = {each["architecture"] for each in threadpool_info() if "architecture" in each}
    return (
        f"{platform.machine()}, {THREADS} threads, OpenBLAS kernels {', '.join(sorted(kernels))}; "
        + ", ".join(f"{name} {version(name)}" for name in packages)
    )
