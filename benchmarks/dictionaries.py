"""Dictionary learning against SPAMS and a planted answer, and the classifier built on it."""

import time
from functools import partial
from typing import Any

import numpy as np
from PIL import Image
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.preprocessing import normalize

from benchmarks.harness import SEEDS, THREADS, Rows, data_path, load_spams, race
from fewparts import DictionaryClassifier, DictionaryLearner, SparseClassifier, sparse_code
from fewparts.io import read_samples


def patches(seed: int) -> np.ndarray:
    """40,000 centred 8×8 patches of length one. Flat ones have no direction and are left out."""
    with Image.open(data_path("images/astronaut.png")) as image:
        grey = np.asarray(image.convert("L"), np.float64)
    X = extract_patches_2d(grey, (8, 8), max_patches=60_000, random_state=seed).reshape(-1, 64)
    X = X[np.ptp(X, axis=1) > 0][:40_000]
    return normalize(X - X.mean(axis=1, keepdims=True))


def patch_error(X: np.ndarray, atoms: np.ndarray) -> float:
    """The relative error of five atoms a patch, chosen by OMP."""
    codes = sparse_code(X, atoms, n_nonzero=5)
    return float(np.linalg.norm(X - codes @ atoms) / np.linalg.norm(X))


def learning_against_spams() -> Rows:
    X = patches(SEEDS[0])
    options = {"K": 256, "lambda1": 0.15, "iter": 200, "batchsize": 512, "verbose": False}
    theirs = partial(load_spams().trainDL, X.T, numThreads=THREADS, **options)
    target = patch_error(X, theirs().T)
    model = DictionaryLearner(n_atoms=256, n_nonzero=5, random_state=SEEDS[0], n_jobs=THREADS)
    for n_iter in range(20, 1001, 20):
        error = patch_error(X, model.set_params(n_iter=n_iter).fit(X).components_)
        if error <= target:
            break
    assert error <= target, "the learner must reach the error of SPAMS"
    ratio, times = race(partial(model.fit, X), theirs, rounds=5).cells()
    detail = f"{times}; error {error:.4f} after {n_iter} batches against {target:.4f}"
    yield "Learning 256 atoms to the error of SPAMS `trainDL`", ratio, detail


def planted_problem(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """1,500 signals of 3 from 50 atoms in 20 dimensions, with noise at 20 dB, and the atoms."""
    random = np.random.default_rng(seed)
    atoms = normalize(random.normal(size=(50, 20)))
    chosen = random.random((1500, 50)).argsort(axis=1)[:, :3]
    X = np.einsum("ik,ikj->ij", random.normal(size=chosen.shape), atoms[chosen])
    return X + 0.1 * X.std() * random.normal(size=X.shape), atoms


def planted_atoms() -> Rows:
    for method in ("online", "ksvd"):
        model = DictionaryLearner(n_atoms=50, n_nonzero=3, method=method, n_jobs=THREADS)
        shares = []
        for seed in range(SEEDS[0], SEEDS[0] + 20):
            X, atoms = planted_problem(seed)
            learned = model.set_params(random_state=seed).fit(X).components_
            shares.append(np.mean(np.abs(atoms @ learned.T).max(axis=1) > 0.99))
        detail = f"cosine over 0.99; the worst of {len(shares)} draws {min(shares):.0%}"
        yield f"Planted atoms found, `{method}`", f"{np.mean(shares):.1%}", detail


def classifier_on_digits() -> Rows:
    train, test = (
        read_samples(data_path("digits/usps.h5"), variable=part) for part in ("train", "test")
    )

    def run(model: Any) -> tuple[str, str]:
        model.fit(train.X[:1000], train.y[:1000]).predict(test.X[:10])
        start = time.perf_counter()
        model.fit(train.X, train.y)
        fitted = time.perf_counter()
        accuracy = model.score(test.X, test.y)
        seconds = f"fit {fitted - start:.2g} s, predict {time.perf_counter() - fitted:.2g} s"
        return f"{accuracy:.2%}", f"{len(getattr(model, 'components_', train.X))} atoms; {seconds}"

    for method in (DictionaryClassifier, SparseClassifier):
        yield f"`{method.__name__}`, USPS, official split", *run(method(n_jobs=THREADS))
