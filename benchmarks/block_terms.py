"""Blocks of TMEMPR terms before quantising, against Tucker with as many stored values.

This is the model of `compress` without its remainders: shared supports along the last axis, a
block size for each plane, a constant in each block, and terms wherever they gain most.
"""

from typing import NamedTuple

import numpy as np
from tensorly import tucker_to_tensor
from tensorly.decomposition import tucker

from benchmarks.harness import Rows, data_path
from benchmarks.tridiagonal import PHOTOGRAPHS, photograph
from fewparts import tmempr
from fewparts.io import read_array
from fewparts.multiway.compression._cutting import SIDES, block_shape
from fewparts.multiway.compression._format.header import tile_places

SHARE = 0.1
N_TUCKER_TRIALS = 3


class Cut(NamedTuple):
    """A plane's blocks, the energy of each one's terms in order, and what those cost."""

    places: list[tuple[slice, ...]]
    energies: np.ndarray
    costs: np.ndarray

    @classmethod
    def of(cls, plane: np.ndarray, side: int) -> "Cut":
        shape = block_shape(plane.shape, side)
        places = list(tile_places(plane.shape, shape))
        centred = np.zeros((len(places), *shape))
        costs = np.empty((len(places), 1))
        for number, block in enumerate(plane[place] for place in places):
            centred[number, : len(block), : block.shape[1]] = block - block.mean()
            costs[number] = sum(block.shape) + 2  # two vectors, T's entry, and the block's number
        return cls(places, np.linalg.svd(centred, compute_uv=False) ** 2, costs)

    def ranks(self, price: float) -> np.ndarray:
        return (self.energies > price * self.costs).sum(axis=1)

    def n_values(self, price: float) -> float:
        return len(self.places) + self.ranks(price) @ self.costs[:, 0]

    def loss(self, price: float) -> float:
        return self.energies[self.energies <= price * self.costs].sum()


def against_tucker() -> Rows:
    arrays = {name: photograph(name) for name in PHOTOGRAPHS}
    arrays["Indian Pines"] = read_array(data_path("arrays/indian_pines.npz")).values
    ratios = []
    for name, array in arrays.items():
        X, budget = array.astype(float), int(SHARE * array.size)
        ours, (theirs, ranks) = block_error(X, budget), tucker_error(X, budget)
        ratios.append(ours / theirs)
        detail = f"{ours:.2%} against {theirs:.2%} at ranks {ranks}"
        yield f"Block TMEMPR's error over Tucker's, {name}", f"{ratios[-1]:.2f}", detail
    yield "The same, mean", f"{np.mean(ratios):.2f}", f"at {SHARE:.0%} of the values"


def block_error(X: np.ndarray, budget: int) -> float:
    """Measured on the array that the chosen terms rebuild."""
    supports = tmempr(X, row_axes=(0, 1), refine=True).V
    planes = np.moveaxis(X @ supports, 2, 0)
    cuts = [[Cut.of(plane, side) for side in SIDES] for plane in planes]
    energies = np.sum(planes**2, axis=(1, 2))

    def choose(price: float) -> dict[int, Cut]:
        def cost(cut: Cut) -> float:
            return cut.loss(price) + price * (cut.n_values(price) + len(supports) + 1)

        best = (min(options, key=cost) for options in cuts)
        return {number: cut for number, cut in enumerate(best) if cost(cut) < energies[number]}

    low, high = 1e-12 * energies[0], energies[0]
    for _ in range(20):  # the price of a stored value, in squared error
        price = np.sqrt(low * high)
        used = sum(cut.n_values(price) + len(supports) + 1 for cut in choose(price).values())
        low, high = (price, high) if used > budget else (low, price)

    rebuilt, n_values = np.zeros_like(planes), 0
    for number, cut in choose(high).items():
        n_values += len(supports) + 1 + len(cut.places)
        for place, rank in zip(cut.places, cut.ranks(high), strict=True):
            block = planes[number][place]
            rebuilt[number][place] = block.mean()
            if rank:
                terms = tmempr(block - block.mean(), rank=rank, refine=True)
                rebuilt[number][place] += terms.to_array()
                n_values += terms.n_values + rank
    assert n_values <= budget
    return np.linalg.norm(X - np.moveaxis(rebuilt, 0, 2) @ supports.T) / np.linalg.norm(X)


def tucker_error(X: np.ndarray, budget: int) -> tuple[float, tuple[int, ...]]:
    """Every triple of ranks is scored by truncated HOSVD, and TensorLy iterates on the best."""
    fibres = (np.moveaxis(X, axis, 0).reshape(side, -1) for axis, side in enumerate(X.shape))
    bases = [np.linalg.eigh(matrix @ matrix.T)[1][:, ::-1] for matrix in fibres]
    core = np.einsum("ijk,ia,jb,kc->abc", X, *bases, optimize=True)
    kept = (core**2).cumsum(axis=0).cumsum(axis=1).cumsum(axis=2)
    a, b, c = np.ix_(*(np.arange(1, side + 1) for side in X.shape))
    kept[a * b * c + a * X.shape[0] + b * X.shape[1] + c * X.shape[2] > budget] = 0
    trials = []
    for place in np.argsort(kept, axis=None)[-N_TUCKER_TRIALS:]:
        ranks = tuple(int(index) + 1 for index in np.unravel_index(place, X.shape))
        start = (
            core[tuple(map(slice, ranks))],
            [B[:, :r] for B, r in zip(bases, ranks, strict=True)],
        )
        fitted = tucker_to_tensor(tucker(X, list(ranks), init=start, n_iter_max=20, tol=1e-6))
        trials.append((np.linalg.norm(X - fitted) / np.linalg.norm(X), ranks))
    return min(trials)
