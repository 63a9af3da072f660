"""Training witnesses in bounded memory.

Where the instances are too many, a witness learns from a shortlist of each bag. Half of it is a
random few that stand for all the others. The other half is at first the oddest instances, and then
those that score highest so far, which make up most of a soft maximum.
"""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewparts.bags._packed import Block, PackedBags
from fewparts.bags._prototypes import Prototypes, squared_lengths
from fewparts.bags._space import BagSpace
from fewparts.bags.views._instances import N_CENTRES, InstanceMap
from fewparts.bags.views._witness import Problem, Witness
from fewparts.core.checks import Matrix, as_dense
from fewparts.core.progress import stepper
from fewparts.core.threads import map_blocks

_PENALTIES = {"linear": 0.05, "rbf": 0.02}  # set by hand on the benchmark's bags
_SHORTLIST_CELLS, _LEAST_QUOTA = 2**23, 8
_JITTER = 1e-3
_LEAST_DEVIATION = 0.03  # of the bags' longest instances, lest rounding count as length
_STEPS = (40, 15, 15)  # of L-BFGS, on each shortlist in turn


@dataclass(frozen=True)
class Task:
    kernel: str
    classes: np.ndarray  # those whose instances get a score
    bags: np.ndarray  # to learn from, in rising order
    prototypes: np.ndarray  # those that may be used


class Shortlist(NamedTuple):
    instances: np.ndarray  # in rising order
    log_shares: np.ndarray  # of its bag, that each stands for


def train_witnesses(
    tasks: Sequence[Task],
    instance_map: InstanceMap,
    bags: PackedBags,
    targets: np.ndarray,
    seed: int,
    n_threads: int,
) -> list[Witness]:
    """Train all together, since one pass over the instances then serves them all."""
    is_sparse = instance_map.space.is_sparse
    budget = _SHORTLIST_CELLS // max(N_CENTRES, 1 if is_sparse else bags.n_features)
    quota, random = _quota(bags.sizes, budget), np.random.default_rng(seed)
    first = _first_shortlist(instance_map.space, bags, quota, random, n_threads)
    trainer = _Trainer(instance_map, bags, targets, first, {task.kernel for task in tasks})
    attempts = [_Attempt(task, first) for task in tasks]
    rounds = _STEPS if quota < bags.sizes.max() else _STEPS[:1]
    step, witnesses = stepper("Scoring instances", len(rounds) * len(tasks)), list[Witness]()
    for n_steps in rounds:
        if witnesses:
            runs = instance_map.scored_runs(witnesses, bags, n_threads)
            _renew_shortlists(attempts, runs, bags, quota, random)
        witnesses = []
        for witness in map_blocks(partial(trainer.advance, n_steps=n_steps), attempts, n_threads):
            witnesses.append(witness)
            step()
    return witnesses


@dataclass
class _Attempt:
    task: Task
    shortlist: Shortlist
    basis: Matrix = None
    origin: np.ndarray | None = None
    parameters: np.ndarray | None = None


class _Trainer:
    def __init__(
        self,
        instance_map: InstanceMap,
        bags: PackedBags,
        targets: np.ndarray,
        first: Shortlist,
        kernels: set[str],
    ) -> None:
        self.map, self.bags, self.targets = instance_map, bags, targets
        self.first_features = {name: self._features(name, first.instances) for name in kernels}

    def advance(self, attempt: _Attempt, n_steps: int) -> Witness:
        task, (instances, log_shares) = attempt.task, attempt.shortlist
        owners = self.bags.owners(instances)
        rows = np.flatnonzero(np.isin(owners, task.bags))
        starts = np.searchsorted(owners[rows], [*task.bags, len(self.bags)])
        if attempt.origin is None or attempt.parameters is None:
            features = self.first_features[task.kernel][rows]
            attempt.basis = self._basis(task, features, starts)
            attempt.origin = features.mean(axis=0, dtype=np.float64)
            free = np.zeros((attempt.basis.shape[1], len(task.classes)))
            if task.kernel == "linear":  # from zero, one odd instance in hundreds has no pull
                free[-1] = 1
            attempt.parameters = np.append(free, np.zeros(self.targets.shape[1]))
        else:
            features = self._features(task.kernel, instances[rows])
        problem = Problem(
            features,
            attempt.basis,
            attempt.origin,
            starts,
            log_shares[rows],
            self.targets[task.bags],
            task.classes,
            _PENALTIES[task.kernel],
        )
        attempt.parameters = problem.solve(attempt.parameters, n_steps)
        return problem.witness(task.kernel, attempt.parameters)

    def _features(self, kernel: str, instances: np.ndarray) -> Matrix:
        scaled = self.map.space.scaling.apply(self.bags.take(instances))
        return self.map.features(kernel, scaled).astype(np.float32, copy=False)

    def _basis(self, task: Task, features: Matrix, starts: np.ndarray) -> Matrix:
        """Weights in this basis are penalised by their plain length."""
        if task.kernel == "rbf":
            used = task.prototypes[task.prototypes < len(self.map.centres)]
            basis = np.zeros((len(self.map.centres), len(used)))
            if len(used):
                basis[used] = Prototypes(self.map.centres.rows[used]).whitening(
                    self.map.gamma, _JITTER
                )
            return basis
        longest = np.maximum.reduceat(squared_lengths(features[:, :-1]), starts[:-1])
        scales = np.full(features.shape[1], 1 / (np.sqrt(longest.mean(dtype=np.float64)) or 1.0))
        lengths = np.maximum.reduceat(as_dense(features[:, -1:])[:, 0], starts[:-1])
        scales[-1] = 1 / max(lengths.std(dtype=np.float64), _LEAST_DEVIATION)
        return sparse.diags_array(scales, format="csr")


def _quota(sizes: np.ndarray, budget: int) -> int:
    """The most instances of a bag, such that all bags together keep within the budget."""
    quotas = range(_LEAST_QUOTA + 1, int(sizes.max()) + 1)
    return _LEAST_QUOTA + bisect(quotas, budget, key=lambda most: np.minimum(sizes, most).sum())


def _first_shortlist(
    space: BagSpace, bags: PackedBags, quota: int, random: np.random.Generator, n_threads: int
) -> Shortlist:
    def outlyingness(block: Block) -> np.ndarray:
        """Fourth powers, so that one outlying feature among many is noticed."""
        return squared_lengths(space.scaling.apply(block.instances).astype(np.float64) ** 2)

    merits = np.zeros(bags.offsets[-1])
    if quota < bags.sizes.max():
        merits = np.concatenate(list(bags.map(outlyingness, space.block_width(bags), n_threads)))
    lists = [_shortlist(own, quota, random) for own in np.split(merits, bags.offsets[1:-1])]
    return _joined(lists, bags)


def _renew_shortlists(
    attempts: list[_Attempt],
    runs: Iterable[tuple[PackedBags, np.ndarray]],
    bags: PackedBags,
    quota: int,
    random: np.random.Generator,
) -> None:
    lists: list[list[Shortlist]] = [[] for _ in attempts]
    for run, run_scores in runs:
        for scores in np.split(run_scores, run.offsets[1:-1]):
            for i, attempt in enumerate(attempts):
                own = scores[:, i, attempt.task.classes]
                merits = (own - own.max(axis=0)).max(axis=1)
                lists[i].append(_shortlist(merits, quota, random))
    for attempt, own_lists in zip(attempts, lists, strict=True):
        attempt.shortlist = _joined(own_lists, bags)


def _shortlist(merits: np.ndarray, quota: int, random: np.random.Generator) -> Shortlist:
    """Of one bag."""
    size, n_best = len(merits), quota // 2
    if size <= quota:
        return Shortlist(np.arange(size), np.full(size, -np.log(size)))
    best, rest = np.split(np.argpartition(-merits, n_best), [n_best])
    others = random.choice(np.sort(rest), quota - n_best, replace=False)
    instances = np.sort(np.concatenate([best, others]))
    counts = np.where(np.isin(instances, best), 1, len(rest) / len(others))
    return Shortlist(instances, np.log(counts / size))


def _joined(lists: list[Shortlist], bags: PackedBags) -> Shortlist:
    places = [each.instances + start for each, start in zip(lists, bags.offsets[:-1], strict=True)]
    return Shortlist(np.concatenate(places), np.concatenate([each.log_shares for each in lists]))
