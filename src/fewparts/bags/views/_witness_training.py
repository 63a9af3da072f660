"""Training linear and rbf witnesses in bounded memory.

Where the instances are too many, a witness learns from a shortlist of each bag. Half of it is the
oddest instances, and half a random few that stand for all the others.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewparts.bags._packed import Block, PackedBags
from fewparts.bags._prototypes import Prototypes, squared_lengths
from fewparts.bags._space import BagSpace
from fewparts.bags.views._instances import InstanceMap
from fewparts.bags.views._witness import Problem, Witness
from fewparts.core.checks import Matrix, as_dense
from fewparts.core.progress import tracked
from fewparts.core.threads import map_blocks

_JITTER = 1e-3
_PENALTIES = {"linear": 0.05, "rbf": 0.02}  # set by hand on the benchmark's bags
_SHORTLIST_CELLS, _LEAST_QUOTA = 2**22, 8
_LEAST_DEVIATION = 0.03  # of the bags' longest instances, lest rounding count as length
_N_STEPS = 40  # of L-BFGS


class Task(NamedTuple):
    kernel: str
    classes: np.ndarray  # those whose instances get a score
    bags: np.ndarray  # to learn from, in rising order
    prototypes: np.ndarray  # those that may be used


class Shortlist(NamedTuple):
    instance_map: InstanceMap
    scaled: Matrix
    owners: np.ndarray  # the bag of each, in rising order
    log_shares: np.ndarray  # of its bag, that each stands for

    @classmethod
    def of(cls, space: BagSpace, bags: PackedBags, seed: int, n_threads: int) -> "Shortlist":
        def outlyingness(block: Block) -> np.ndarray:
            """Fourth powers, so that one outlying feature among many is noticed."""
            return squared_lengths(space.scaling.apply(block.instances).astype(np.float64) ** 2)

        width = 128 if space.is_sparse else max(256, bags.n_features)
        quota, random = _quota(bags.sizes, _SHORTLIST_CELLS // width), np.random.default_rng(seed)
        merits: Iterator[np.ndarray] = map(np.zeros, bags.sizes)
        if quota < bags.sizes.max():
            merits = bags.by_bag(outlyingness, space.block_width(bags), n_threads)
        places, log_shares = zip(*(_shortlist(own, quota, random) for own in merits), strict=True)
        instances = np.concatenate([x + at for x, at in zip(places, bags.offsets, strict=False)])
        scaled = space.scaling.apply(bags.take(instances))
        return cls(InstanceMap(space), scaled, bags.owners(instances), np.concatenate(log_shares))

    def train(self, tasks: Sequence[Task], targets: np.ndarray, n_threads: int) -> list[Witness]:
        features = {
            kernel: self.instance_map.features(kernel, self.scaled).astype(np.float32, copy=False)
            for kernel in {task.kernel for task in tasks}
        }
        found = map_blocks(lambda x: self._train(x, features[x.kernel], targets), tasks, n_threads)
        return list(tracked(found, "Scoring instances", len(tasks)))

    def _train(self, task: Task, features: Matrix, targets: np.ndarray) -> Witness:
        rows = np.flatnonzero(np.isin(self.owners, task.bags))
        features, starts = features[rows], np.searchsorted(self.owners[rows], task.bags)
        problem = Problem(
            features,
            _linear_basis(features, starts) if task.kernel == "linear" else self._rbf_basis(task),
            features.mean(axis=0, dtype=np.float64),
            np.append(starts, len(rows)),
            self.log_shares[rows],
            targets[task.bags],
            task.classes,
            _PENALTIES[task.kernel],
        )
        free = np.zeros((problem.basis.shape[1], len(task.classes)))
        if task.kernel == "linear":  # from zero, one odd instance in hundreds has no pull
            free[-1] = 1
        start = np.append(free, np.zeros(targets.shape[1]))
        return problem.witness(task.kernel, problem.solve(start, _N_STEPS))

    def _rbf_basis(self, task: Task) -> np.ndarray:
        centres, gamma = self.instance_map.centres, self.instance_map.gamma
        used = task.prototypes[task.prototypes < len(centres)]
        basis = np.zeros((len(centres), len(used)))
        if len(used):
            basis[used] = Prototypes(centres.rows[used]).whitening(gamma, _JITTER)
        return basis


def _linear_basis(features: Matrix, starts: np.ndarray) -> Matrix:
    """Weights in this basis are penalised by their plain length."""
    longest = np.maximum.reduceat(squared_lengths(features[:, :-1]), starts)
    scales = np.full(features.shape[1], 1 / (np.sqrt(longest.mean(dtype=np.float64)) or 1.0))
    lengths = np.maximum.reduceat(as_dense(features[:, -1:])[:, 0], starts)
    scales[-1] = 1 / max(lengths.std(dtype=np.float64), _LEAST_DEVIATION)
    return sparse.diags_array(scales, format="csr")


def _quota(sizes: np.ndarray, budget: int) -> int:
    """The most instances of a bag, such that all bags together keep within the budget."""
    quotas = range(_LEAST_QUOTA + 1, int(sizes.max()) + 1)
    return _LEAST_QUOTA + bisect(quotas, budget, key=lambda most: np.minimum(sizes, most).sum())


def _shortlist(
    merits: np.ndarray, quota: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Of one bag: the instances, and the logarithms of their shares."""
    size, n_best = len(merits), quota // 2
    if size <= quota:
        return np.arange(size), np.full(size, -np.log(size))
    best, rest = np.split(np.argpartition(-merits, n_best), [n_best])
    others = random.choice(np.sort(rest), quota - n_best, replace=False)
    instances = np.sort(np.concatenate([best, others]))
    counts = np.where(np.isin(instances, best), 1, len(rest) / len(others))
    return instances, np.log(counts / size)
