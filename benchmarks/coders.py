"""`sparse_code` against SPAMS and scikit-learn, timed from the atoms to the codes."""

from functools import partial
from itertools import product

import numpy as np
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import normalize

from benchmarks.harness import SEEDS, THREADS, Rows, load_spams, race, yale_halves
from fewparts import sparse_code

#: Features, atoms, samples and non-zeros.
SHAPES = [(64, 256, 50_000, 8), (504, 1207, 1207, 30), (256, 3500, 3500, 5)]


def gaussian_problem(shape: tuple[int, ...], dtype: str) -> tuple[np.ndarray, np.ndarray]:
    n_features, n_atoms, n_samples, _ = shape
    random = np.random.default_rng(0)
    atoms = normalize(random.normal(size=(n_atoms, n_features)))
    return random.normal(size=(n_samples, n_features)).astype(dtype), atoms.astype(dtype)


def greedy_against_spams() -> Rows:
    spams = load_spams()
    for shape, dtype in product(SHAPES, ("float64", "float32")):
        X, atoms = gaussian_problem(shape, dtype)
        theirs = partial(spams.omp, X.T, atoms.T, L=shape[3], eps=0.0, numThreads=THREADS)
        ours = partial(sparse_code, X, atoms, n_nonzero=shape[3], n_jobs=THREADS)
        differing = abs(ours(solver="ols") - theirs().T).sum(axis=1) > 1e-2
        assert differing.mean() < 0.01, "what SPAMS calls omp must equal ols"
        for solver in ("omp", "ols"):
            ours(solver=solver)
            result = race(partial(ours, solver=solver), theirs, rounds=15)
            yield f"`{solver}` against SPAMS, {shape}, {dtype}", *result.cells()


def omp_against_scikit_learn() -> Rows:
    for shape in SHAPES:
        X, atoms = gaussian_problem(shape, "float64")
        ours = partial(sparse_code, X, atoms, n_nonzero=shape[3], n_jobs=THREADS)
        # It copies the Gram matrix for each sample, so with many atoms it is faster without one.
        theirs = partial(
            orthogonal_mp, atoms.T, X.T, n_nonzero_coefs=shape[3], precompute=shape[1] < 2000
        )
        np.testing.assert_allclose(ours().toarray(), theirs().T, atol=1e-8)
        yield f"`omp` against scikit-learn, {shape}", *race(ours, theirs, rounds=3).cells()


def lasso_against_spams() -> Rows:
    atoms, X = map(normalize, yale_halves(SEEDS[0])[:2])
    alpha = 0.01
    theirs = partial(load_spams().lasso, X.T, D=atoms.T, lambda1=alpha, mode=2, numThreads=THREADS)
    ours = partial(sparse_code, X, atoms, solver="lasso", alpha=alpha, n_jobs=THREADS)
    objectives = [
        0.5 * np.square(X - codes @ atoms).sum() + alpha * abs(codes).sum()
        for codes in (ours(), theirs().T)
    ]
    np.testing.assert_allclose(*objectives, rtol=1e-8)
    yield "`lasso` against SPAMS, Yale B, equal objective", *race(ours, theirs, rounds=7).cells()
