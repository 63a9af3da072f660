"""Large bags with rare witnesses. Each function gives training bags and new ones, with labels."""

from collections.abc import Callable

import numpy as np

Labelled = tuple[list[np.ndarray], np.ndarray]


def _deal(bag: Callable[[np.ndarray], np.ndarray], n_bags, sizes, share, random) -> Labelled:
    """`bag` makes the instances for a mask of the witnesses. Every second bag has some."""
    y, bags = np.arange(n_bags) % 2, []
    for label, size in zip(y, random.integers(*sizes, n_bags), strict=True):
        is_witness = random.permutation(size) < label * max(round(share * size), 1)
        bags.append(bag(is_witness).astype(np.float32, copy=False))
    return bags, y


def tiles(
    seed: int,
    share: float,
    *,
    width: int = 256,
    sizes: tuple[int, int] = (300, 500),
    move: float = 8,
    n_bags: tuple[int, ...] = (100, 200),
) -> list[Labelled]:
    """Twelve tissues in shares that vary, with noise of low rank, a slide's offset and white noise.

    A witness is the first tissue, moved along one direction.
    """
    random = np.random.default_rng(seed)
    tissues, (shared, offsets) = (
        random.normal(0, 0.7, (12, width)),
        np.split(random.normal(0, 0.2, (20, width)), [16]),
    )
    direction = random.normal(size=width)

    def bag(is_witness: np.ndarray) -> np.ndarray:
        kinds = random.choice(12, size := len(is_witness), p=random.dirichlet(np.ones(12)))
        X = tissues[kinds * ~is_witness] + random.normal(size=(size, 16)) @ shared
        X += random.normal(size=4) @ offsets + random.standard_normal(X.shape, np.float32)
        X[is_witness] += move * direction / np.linalg.norm(direction)
        return X

    return [_deal(bag, n, sizes, share, random) for n in n_bags]


def of_samples(
    seed: int, pools: list[tuple[np.ndarray, np.ndarray]], sizes: tuple[int, int] = (300, 500)
) -> list[Labelled]:
    """Drawn from the rows of two `pools`, each with a mask of its witnesses, which make up 1.5%."""
    random = np.random.default_rng(seed)

    def from_pool(X: np.ndarray, marks: np.ndarray, n_bags: int) -> Labelled:
        def bag(is_witness: np.ndarray) -> np.ndarray:
            drawn = (random.choice(np.flatnonzero(x), len(is_witness)) for x in (marks, ~marks))
            return X[np.where(is_witness, *drawn)]

        return _deal(bag, n_bags, sizes, 0.015, random)

    return [from_pool(*pool, n_bags) for pool, n_bags in zip(pools, (100, 200), strict=True)]
