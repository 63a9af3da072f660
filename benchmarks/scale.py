"""Data that is larger than the memory used, each command in a process of its own."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from benchmarks.harness import SEEDS, THREADS, Rows
from fewparts import load

SIDE = 800


class Cost(NamedTuple):
    seconds: float
    resident: float  # GB
    private: float  # the same, less all that is mapped from files


def cost(*arguments: object) -> Cost:
    """Memory is sampled every 5 ms."""
    start, peaks = time.perf_counter(), np.zeros(2)
    command = [sys.executable, "-m", "fewparts", *map(str, arguments), "--quiet"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            memory = child.memory_info()
            peaks = np.maximum(peaks, [memory.rss, memory.rss - memory.shared])
            time.sleep(0.005)
    assert not child.returncode
    return Cost(time.perf_counter() - start, *peaks / 1e9)


def array_on_disk() -> Rows:
    random, x = np.random.default_rng(SEEDS[0]), np.linspace(0, 1, SIDE)
    with tempfile.TemporaryDirectory() as folder:
        cube, small, back = (Path(folder, name) for name in ("x.npy", "x.fewparts", "back.npy"))
        X = np.lib.format.open_memmap(cube, "w+", np.float64, (SIDE,) * 3)
        for i in range(SIDE):
            noise = 0.01 * random.standard_normal((SIDE, SIDE))
            X[i] = 2 + np.sin(9 * x[i] * x[:, None] + 5 * x**2) + noise
        X.flush()
        costs = {
            "`decompose`: HDMR and EMPR up to order 2": cost("decompose", cube),
            "`compress --error 0.01`": cost("compress", cube, "--error", 0.01, "-o", small),
            "`restore`": cost("restore", small, "-o", back),
        }
        pairs = zip(X, np.load(back, "r"), strict=True)
        lost, mean, square = np.mean(
            [np.mean([(a - b) ** 2, a, a**2], (1, 2)) for a, b in pairs], 0
        )
        error, ratio = np.sqrt(lost / (square - mean**2)), load(small).ratio
    for name, each in costs.items():
        yield f"{name}, 800³ float64 (4.1 GB)", f"{each.resident:.2f} GB", f"{each.seconds:.0f} s"
    yield "The same: error of the restored array", f"{error:.4%}", f"a ratio of {ratio:,.0f}"


def long_prediction() -> Rows:
    random = np.random.default_rng(SEEDS[0])
    y = np.arange(1_000_500) % 5
    X = (random.normal(size=(5, 20))[y] + random.normal(size=(len(y), 20))).round(4)
    table = pd.DataFrame(X).add_prefix("f").assign(label=y)
    with tempfile.TemporaryDirectory() as folder:
        data, model, out = (Path(folder, name) for name in ("data.csv", "model", "out.csv"))
        table[-500:].to_csv(data, index_label="id")
        cost("fit", data, "--method", "src", "--n-nonzero", 5, "-o", model)
        costs = []
        for n_rows in (1000, 100_000, 1_000_000):  # the first warms up
            table[:n_rows].to_csv(data, index_label="id")
            costs.append(cost("predict", model, data, "-o", out, "--jobs", THREADS))
    _, short, long = costs
    work = "`predict` on 1,000,000 rows of CSV against 100,000"
    ratios = np.divide(long, short)
    yield (
        f"{work}: time",
        f"{ratios[0]:.1f}×",
        f"{long.seconds:.0f} s against {short.seconds:.1f} s",
    )
    yield (
        f"{work}: memory, less mapped files",
        f"{ratios[2]:.2f}×",
        f"{long.private:.2f} GB against {short.private:.2f} GB; with them, {long.resident:.2f} GB "
        f"against {short.resident:.2f} GB",
    )
