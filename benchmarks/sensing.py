"""Compressed sensing, and classification on reduced features."""

from itertools import product

import numpy as np
from PIL import Image

from benchmarks.harness import SEEDS, THREADS, Rows, data_path, yale_halves
from fewparts import Features, SparseClassifier, WithFeatures, measure, recover
from fewparts.classify.features import FEATURE_KINDS
from fewparts.sparse.fixed import DICTIONARY_KINDS

LENGTH, N_NONZERO, N_MEASUREMENTS, N_TRIALS = 256, 10, 100, 100
N_FEATURES = 120


def exact_recovery() -> Rows:
    for solver in ("omp", "bp"):
        n_exact = 0
        for trial in range(N_TRIALS):
            random = np.random.default_rng([SEEDS[0], trial])
            signal = np.zeros(LENGTH)
            signal[random.choice(LENGTH, N_NONZERO, replace=False)] = random.normal(size=N_NONZERO)
            measured = measure(signal, N_MEASUREMENTS, random_state=random.integers(2**32))
            error = np.linalg.norm(recover(measured, None, solver=solver) - signal)
            n_exact += error < 1e-6 * np.linalg.norm(signal)
        problem = f"length {LENGTH}, {N_NONZERO} non-zeros, {N_MEASUREMENTS} Gaussian measurements"
        yield f"Exact recovery by `{solver}`: {problem}", f"{n_exact} of {N_TRIALS}", "within 1e-6"


def photograph_recovery() -> Rows:
    with Image.open(data_path("images/astronaut.png")) as image:
        photograph = np.asarray(image.convert("L"), float) / 255
    for kind, dictionary in product(("transform", "samples"), DICTIONARY_KINDS):
        measured = measure(photograph, 0.3, kind=kind, random_state=SEEDS[0])
        estimates = (recover(measured, dictionary, solver=solver) for solver in ("bp", "omp"))
        l1, greedy = (-10 * np.log10(np.mean((each - photograph) ** 2)) for each in estimates)
        name = f"Grey astronaut from 30% `{kind}` measurements, `{dictionary}`, PSNR by `bp`"
        yield name, f"{l1:.1f} dB", f"`omp` {greedy:.1f} dB"


def accuracy_by_features() -> Rows:
    splits = [yale_halves(seed) for seed in SEEDS]
    for kind in FEATURE_KINDS:
        features = Features(kind=kind, n_components=N_FEATURES, image_shape=(32, 32))
        model = WithFeatures(features, SparseClassifier(n_jobs=THREADS))
        scores = [model.fit(X, y).score(tests, truth) for X, tests, y, truth in splits]
        name = f"Yale B half split, `SparseClassifier` on {N_FEATURES} `{kind}` features"
        yield name, f"{np.mean(scores):.1%}", f"{min(scores):.1%} to {max(scores):.1%}"
