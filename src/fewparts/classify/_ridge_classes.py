"""What each class's part of a dense ridge code explains."""

import numpy as np

from fewparts.sparse import Atoms, Queries, Ridge


class RidgeClasses:
    """A ridge factorisation, and each class's features or its block of the Gram matrix."""

    def __init__(
        self, atoms: Atoms, alpha: float, class_of_atom: np.ndarray, n_threads: int
    ) -> None:
        self.ridge = Ridge(atoms, alpha, n_threads)
        ends = np.cumsum(np.bincount(class_of_atom))[:-1]
        self.members = np.split(np.argsort(class_of_atom, kind="stable"), ends)
        if self.ridge.features is None:
            gram = atoms.whole_gram(n_threads)
            self.blocks = [gram[np.ix_(each, each)] for each in self.members]

    def code(
        self, queries: Queries, barred: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The codes, each class's gain 2 w·c - w·G w, and the whole code's w·c."""
        ridge = self.ridge
        codes = ridge.codes(queries) if barred is None else ridge.codes_without(queries, barred)
        overlaps = codes * queries.correlations[:, : codes.shape[1]]
        gains = np.empty((len(codes), len(self.members)))
        for label, atoms in enumerate(self.members):
            weights = codes[:, atoms]
            if ridge.features is None:
                energy = (weights @ self.blocks[label] * weights).sum(axis=1)
            else:
                energy = np.square(weights @ ridge.features[atoms]).sum(axis=1)
            gains[:, label] = 2 * overlaps[:, atoms].sum(axis=1) - energy
        return codes, gains, overlaps.sum(axis=1)
