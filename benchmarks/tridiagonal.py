"""TMEMPR on the photographs, and retrieval on its basis."""

from functools import partial
from itertools import product

import numpy as np
from scipy.sparse.linalg import svds
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.extmath import randomized_svd

from benchmarks.harness import SEEDS, THREADS, Rows, data_path, race
from fewparts import ImageIndex, tmempr
from fewparts.io import read_array, read_samples

PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "kodim05")
RANKS = (5, 20, 50)
N_ROUNDS = 7
#: Errors count as equal within this share.
EQUAL = 1e-3


def photograph(name: str) -> np.ndarray:
    return read_array(data_path(f"images/{name}.png")).values


def unfolded_photographs() -> list[np.ndarray]:
    return [image.reshape(len(image), -1).astype(float) for image in map(photograph, PHOTOGRAPHS)]


def refined_against_svd() -> Rows:
    matrices = unfolded_photographs()
    for rank in RANKS:
        refined, plain, *speeds = np.transpose([_compare(A, rank) for A in matrices])
        name = f"Refined TMEMPR, rank {rank}, four photographs"
        detail = f"unrefined {plain.min():.2f} to {plain.max():.2f}"
        yield f"{name}: worst error over SVD's", f"{refined.max():.4f}", detail
        peers = ("PROPACK", "PROPACK loosened to equal error", "`randomized_svd` at equal error")
        for peer, ratios in zip(peers, speeds, strict=True):
            mean, spread = np.exp(np.log(ratios).mean()), f"{min(ratios):.1f} to {max(ratios):.1f}"
            yield f"{name}: speed against {peer}", f"{mean:.1f}×", spread


def _compare(A: np.ndarray, rank: int) -> list[float]:
    """Refined and plain errors over SVD's, and then the speed against each peer."""
    least = np.linalg.norm(np.linalg.svd(A, compute_uv=False)[rank:])
    ours = partial(tmempr, A, rank=rank, refine=True)
    errors = [np.linalg.norm(A - each.to_array()) for each in (ours(), tmempr(A, rank=rank))]

    def is_as_good(peer: partial) -> bool:
        U, lengths, V = peer()
        return np.linalg.norm(A - U * lengths @ V) <= errors[0] * (1 + EQUAL)

    propack = partial(svds, A, rank, solver="propack", rng=0)
    randomized = partial(randomized_svd, A, rank, random_state=0)
    choices = (
        [propack],
        [partial(propack, tol=tol) for tol in (1, 0.3, 0.1, 0.03, 0.01, 0)],
        [partial(randomized, n_iter=n_iter) for n_iter in range(20)],
    )
    peers = [next(filter(is_as_good, cheapest_first)) for cheapest_first in choices]
    # NumPy's and SciPy's threads get in each other's way in `randomized_svd`, many times over.
    threads = (THREADS, THREADS, 1)
    speeds = [race(ours, *each).ratio for each in zip(peers, [N_ROUNDS] * 3, threads, strict=True)]
    return [*np.divide(errors, least), *speeds]


def energy_on_the_diagonal() -> Rows:
    matrices, random = unfolded_photographs(), np.random.default_rng(SEEDS[0])
    for kind in ("random", "constant", "averaged", "rmad", "refined"):
        figures = []
        for A in matrices:
            vectors = [random.normal(size=side) for side in A.shape]
            supports = {"random": vectors, "refined": "averaged"}.get(kind, kind)
            found = tmempr(A, rank=20, supports=supports, refine=kind == "refined")
            shares = found.T**2 / np.sum(found.T**2)
            later = np.trace(shares[1:, 1:]) / (1 - shares[0, 0])
            figures.append([np.trace(shares), shares[0, 0], later, found.relative_error])
        diagonal, first, later, error = np.mean(figures, axis=0)
        detail = f"{first:.1%} in the first entry, {later:.0%} of the rest; error {error:.1%}"
        name = f"T's energy on its diagonal, rank 20, four photographs, {kind} supports"
        yield name, f"{diagonal:.1%}", detail


def face_retrieval() -> Rows:
    faces = read_samples(data_path("faces/orl"))
    splits = [
        train_test_split(faces.X, faces.y, train_size=0.5, stratify=faces.y, random_state=seed)
        for seed in SEEDS
    ]
    scores: dict[tuple[str, int], list[float]] = {}
    for (X, queries, y, truth), basis in product(splits, ("tmempr", "svd")):
        index = ImageIndex(40, basis=basis).fit(X, y)
        for k in (1, 5):
            scores.setdefault((basis, k), []).append(index.precision_at_k(queries, truth, k))
    for basis in ("tmempr", "svd"):
        first, five = scores[basis, 1], np.mean(scores[basis, 5])
        name = f"ORL retrieval, top 1, 40 `{basis}` components"
        yield name, f"{np.mean(first):.1%} ± {100 * np.std(first):.1f}", f"{five:.1%} at 5"
    pixels = [KNeighborsClassifier(1).fit(X, y).score(T, truth) for X, T, y, truth in splits]
    yield (
        "ORL retrieval, top 1, all pixels",
        f"{np.mean(pixels):.1%} ± {100 * np.std(pixels):.1f}",
        "",
    )
