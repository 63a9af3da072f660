"""Peak memory and start-up time, each in a process of its own."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Rows, data_path, race

# Linux hands ru_maxrss down from the parent process, so the peak is read from /proc.
_LARGE_FIT = f"""
import re, time
import numpy as np
from fewparts import SparseClassifier

random = np.random.default_rng(0)
X, y = random.normal(size=(110_000, 256)), np.arange(110_000) % 10
for label, centre in enumerate(random.normal(size=(10, 256))):
    X[label::10] += centre
start = time.perf_counter()
model = SparseClassifier(n_jobs={THREADS}).fit(X[:100_000], y[:100_000])
assert model.score(X[100_000:], y[100_000:]) > 0.99
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(peak, time.perf_counter() - start)
"""


def memory() -> Rows:
    kibibytes, seconds = subprocess.check_output([sys.executable, "-c", _LARGE_FIT]).split()
    yield (
        "Peak memory, 100,000 × 256 training rows, 10,000 queries",
        f"{int(kibibytes) * 1024 / 1e9:.2f} GB",
        f"0.23 GB of it is the input; {float(seconds):.0f} s",
    )


def help_time() -> Rows:
    commands = [
        [str(Path(sys.executable).with_name("fewparts")), "--help"],
        [sys.executable, "-c", "import sklearn.base"],
    ]
    ours, theirs = (partial(subprocess.check_output, command) for command in commands)
    ours(), theirs()
    yield "`fewparts --help` against `import sklearn.base`", *race(ours, theirs, rounds=7).cells()


def first_fit() -> Rows:
    """An empty cache stands for a new install."""
    command = Path(sys.executable).with_name("fewparts")
    for name in ("spectra/beef.npz", "omics/alon_colon.npz", "faces/orl"):
        with tempfile.TemporaryDirectory() as folder:
            words = [command, "fit", data_path(name), "-o", Path(folder, "model"), "--quiet"]

            def fit(cache: str = "", words: list = words, folder: str = folder) -> None:
                cache = cache or tempfile.mkdtemp(dir=folder)
                subprocess.check_output(words, env=os.environ | {"NUMBA_CACHE_DIR": cache})

            fit(folder)
            timed = race(partial(fit, folder), fit, rounds=3)
        yield f"A later `fewparts fit` against the first, {Path(name).stem}", *timed.cells()


def one_prediction() -> Rows:
    command, faces = Path(sys.executable).with_name("fewparts"), data_path("faces/orl")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "faces.fewparts")
        subprocess.check_output([command, "fit", faces, "-o", model, "--quiet"])
        commands = [
            [command, "predict", model, next(faces.glob("s1/*")), "--quiet"],
            [sys.executable, "-c", "import sklearn.svm, numba"],
        ]
        ours, theirs = (partial(subprocess.check_output, each) for each in commands)
        ours(), theirs()
        timed = race(ours, theirs, rounds=7)
    work = "`fewparts predict` on one ORL image, over the time of `import sklearn.svm, numba`"
    yield work, f"{1 / timed.ratio:.2f}×", timed.cells()[1]
