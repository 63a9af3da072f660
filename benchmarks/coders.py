"""`sparse_code` against SPAMS and scikit-learn, timed from the atoms to the codes."""

from functools import partial
from itertools import product
from unittest import mock

import numpy as np
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import normalize

from benchmarks.harness import SEEDS, THREADS, Rows, data_path, load_spams, race, yale_halves
from fewparts import SparseClassifier, sparse_code
from fewparts.io import read_samples

#: Features, atoms, samples and non-zeros.
SHAPES = [(64, 256, 50_000, 8), (504, 1207, 1207, 30), (256, 3500, 3500, 5)]


def gaussian_problem(shape: tuple[int, ...], dtype: str) -> tuple[np.ndarray, np.ndarray]:
    n_features, n_atoms, n_samples, _ = shape
    random = np.random.default_rng(0)
    atoms = normalize(random.normal(size=(n_atoms, n_features)))
    return random.normal(size=(n_samples, n_features)).astype(dtype), atoms.astype(dtype)


def greedy_against_spams() -> Rows:
    spams = load_spams()
    ratios = {"omp": [], "ols": []}
    for shape, dtype in product(SHAPES, ("float64", "float32")):
        X, atoms = gaussian_problem(shape, dtype)
        theirs = partial(spams.omp, X.T, atoms.T, L=shape[3], eps=0.0, numThreads=THREADS)
        ours = partial(sparse_code, X, atoms, n_nonzero=shape[3], n_jobs=THREADS)
        differing = abs(ours(solver="ols") - theirs().T).sum(axis=1) > 1e-2
        assert differing.mean() < 0.01, "what SPAMS calls omp must equal ols"
        floor = _floor(X, atoms)
        for solver in ("omp", "ols"):
            ours(solver=solver)
            result = race(partial(ours, solver=solver), theirs, rounds=9)
            ratios[solver].append(result.ratio)
            ratio, times = result.cells()
            yield (
                f"`{solver}` against SPAMS, {shape}, {dtype}",
                ratio,
                f"{times}; floor {floor:.2g} s",
            )
    for solver, found in ratios.items():
        yield (
            f"`{solver}` against SPAMS, geometric mean",
            f"{np.exp(np.log(found).mean()):.1f}×",
            "",
        )


def _floor(X: np.ndarray, atoms: np.ndarray) -> float:
    """The time of the correlations and the Gram matrix alone, into memory that is at hand."""
    X, atoms = X.astype(np.float32), atoms.astype(np.float32)  # the search needs no more
    blocks = np.array_split(X, -(-len(X) // 4000))
    out, gram = (np.ones((n, len(atoms)), X.dtype) for n in (len(blocks[0]), len(atoms)))

    def products() -> None:
        np.matmul(atoms, atoms.T, out=gram)
        for block in blocks:
            np.matmul(block, atoms.T, out=out[: len(block)])

    return race(products, lambda: None, rounds=3).ours


def shortcut_against_the_engine() -> Rows:
    def by_engine(ours: partial) -> None:
        with mock.patch("fewparts.sparse._code.screened_codes", return_value=None):
            ours()

    problems = [
        (f"{shape}, {dtype}", *gaussian_problem(shape, dtype), shape[3])
        for shape, dtype in product(SHAPES, ("float64", "float32"))
    ]
    digits = read_samples(data_path("digits/zip.train.gz"), label=1).X.astype(np.float64)
    problems.append(("Yale B", *yale_halves(SEEDS[0])[1::-1], 30))
    problems.append(("USPS", digits[3500:7000], digits[:3500], 30))
    for name, X, atoms, n_nonzero in problems:
        ours = partial(sparse_code, X, atoms, n_nonzero=n_nonzero, n_jobs=THREADS)
        ours(), by_engine(ours)
        timed = race(ours, partial(by_engine, ours), rounds=7)
        yield f"`omp` against the engine alone, {name}", *timed.cells()


def two_threads() -> Rows:
    X, atoms = gaussian_problem(SHAPES[0], "float64")
    one, two = (partial(sparse_code, X, atoms, n_nonzero=8, n_jobs=n) for n in (1, 2))
    one(), two()
    yield f"`omp` on two threads against one, {SHAPES[0]}", *race(two, one, rounds=15).cells()


def predict_against_its_product() -> Rows:
    X, queries, y, _ = yale_halves(SEEDS[0])
    model = SparseClassifier(n_nonzero=5, n_jobs=THREADS).fit(X, y)
    model.predict(queries)
    timed = race(partial(model.predict, queries), lambda: queries @ X.T, rounds=15)
    work = "`predict` at 5 non-zeros on Yale B, over the time of its one matrix product"
    yield work, f"{1 / timed.ratio:.2f}×", timed.cells()[1]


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
