"""Many sets of class dictionaries, each learned from some of the features or of the samples."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fewparts.classify.learned._dictionaries import ClassDictionaries
from fewparts.classify.learned._training import Recipe
from fewparts.core.checks import Matrix
from fewparts.core.cluster import distributed_map
from fewparts.core.progress import silenced, tracked
from fewparts.core.threads import map_blocks, serial_blas
from fewparts.preprocessing import Scaling

SAMPLINGS = ("subspace", "bagging")
_ROUNDING = 1e-6  # squared residuals below this are all alike
_CELLS_FOR_THREADS = 2**17  # smaller members are mostly Python, and would queue for its lock


@dataclass(frozen=True)
class Member:
    features: np.ndarray
    dictionaries: ClassDictionaries


@dataclass(frozen=True)
class Ensemble:
    """A member's posterior for a class goes as its squared residual to minus `member_power`.

    A mean of posteriors that disagree is too timid, so it is raised to `pooled_power`.
    """

    members: tuple[Member, ...]
    member_power: float = 1.0
    pooled_power: float = 1.0

    def costs(self, X: Matrix, n_threads: int) -> np.ndarray:
        """The logarithm of each member's squared residual, for each row and class."""

        def work(member: Member) -> np.ndarray:
            with silenced():
                evidence = member.dictionaries.weigh(X[:, member.features], 1)
            return np.log(evidence.distances + _ROUNDING) * evidence.freedom[:, None]

        n_cells = X.shape[0] * len(self.members[0].features)
        with serial_blas():
            return np.stack(list(map_blocks(work, self.members, _threads(n_cells, n_threads))))

    def posteriors(self, X: Matrix, n_threads: int) -> np.ndarray:
        logits = pooled_logits(self.costs(X, n_threads), self.member_power)
        return special.softmax(self.pooled_power * logits, axis=1)


def pooled_logits(costs: np.ndarray, member_power: float) -> np.ndarray:
    """The logarithm of the sum of the members' posteriors."""
    return special.logsumexp(special.log_softmax(-member_power * costs, axis=2), axis=0)


def make_ensemble(
    X: Matrix,
    rows_of_class: list[np.ndarray],
    recipe: Recipe,
    *,
    scaling: str,
    n_members: int,
    n_features: int,
    resample: bool,
) -> Ensemble:
    """Each member sees `n_features` features and, to `resample`, a bootstrap of every class."""
    ends = np.cumsum([len(rows) for rows in rows_of_class])
    X, places = X[np.concatenate(rows_of_class)], np.split(np.arange(ends[-1]), ends[:-1])

    def work(seed: int) -> Member:
        random = np.random.default_rng(seed)
        features = np.sort(random.permutation(X.shape[1])[:n_features])
        seen = [random.choice(rows, len(rows)) for rows in places] if resample else places
        part, own = X[:, features], replace(recipe, seed=seed, n_threads=1)
        with silenced():
            return Member(features, own.make(part, Scaling.learn(scaling, part), seen))

    seeds = np.random.default_rng(recipe.seed).integers(2**31, size=n_members).tolist()
    with serial_blas():
        members = distributed_map(work, seeds, _threads(ends[-1] * n_features, recipe.n_threads))
        return Ensemble(tuple(tracked(members, "Learning members", n_members)))


def _threads(n_cells: int, n_threads: int) -> int:
    return n_threads if n_cells >= _CELLS_FOR_THREADS else 1
