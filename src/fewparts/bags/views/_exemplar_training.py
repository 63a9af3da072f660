"""Finding rare witnesses by trying instances, so that no start decides the outcome.

1. Many instances are candidates: some at random, and each bag's oddest.
2. The seeds are those whose closest matches best tell the class's bags from the others.
3. Of the instances most like a seed, those of the class that outrank the other bags' are taken for
   witnesses. Kernel ridge regression learns them against the highest of the other bags.
4. That is repeated on the new scores. No bag is ever scored by examples from itself or its group.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, stats

from fewparts.bags._packed import Block, PackedBags
from fewparts.bags._prototypes import draw_instances
from fewparts.bags._space import BagSpace
from fewparts.bags.views._exemplars import ExemplarWitness, Whitening, likeness
from fewparts.core.checks import Matrix, reciprocal
from fewparts.core.progress import tracked
from fewparts.core.threads import map_blocks

_N_WHITENED, _N_RANDOM, _N_ODD = 4096, 1536, 512  # instances
_PIECE, _MOST_PIECES = 200, 8  # a bag is matched whole, and piece by piece
_N_LEADING, _N_RUNNERS_UP, _MOST_KINDS, _LEAST_GAIN = 16, 64, 4, 0.03  # the last in AUC
_POOL_SHARE, _POOL_SIZE, _LEAST_POOL = 0.15, 6000, 16
_MOST_WITNESSES, _N_RIVALS, _N_ORDINARY = 192, 320, 128
_N_ROUNDS, _PENALTY, _REACH, _LARGEST_SHARE = 3, 0.2, 1.3, 0.005


class Search(NamedTuple):
    label: int
    bags: np.ndarray  # to learn from, in rising order


class _Seeds(NamedTuple):
    places: np.ndarray  # among the candidates
    middle: np.ndarray  # of their best matches in bags of other classes
    factor: np.ndarray


@dataclass(frozen=True)
class ExemplarTrainer:
    """What depends on no label is found once, and serves every search."""

    space: BagSpace
    bags: PackedBags
    truth: np.ndarray
    units: np.ndarray  # the same for bags that belong together
    seed: int
    n_threads: int

    def train(self, searches: Sequence[Search]) -> list[ExemplarWitness]:
        _ = self._whitening, self._matches  # before the threads ask for them
        seeds = list(map_blocks(self._seeds, searches, self.n_threads))
        tasks = list(zip(searches, self._pools(searches, seeds), strict=True))
        found = map_blocks(lambda task: self._refine(task[0], *task[1]), tasks, self.n_threads)
        return list(tracked(found, "Seeking witnesses", len(tasks)))

    @cached_property
    def _drawn(self) -> np.ndarray:
        return draw_instances(self.bags, _N_WHITENED, np.random.RandomState(self.seed))

    @cached_property
    def _whitening(self) -> Whitening:
        return Whitening.learn(self._features(self.bags.take(np.sort(self._drawn))))

    def _features(self, instances: Matrix) -> np.ndarray:
        return self.space.summarised(self.space.scaling.apply(instances))

    def _whitened(self, instances: Matrix) -> np.ndarray:
        return self._whitening.apply(self._features(instances))

    @cached_property
    def _candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Their rows, and their bags."""
        bags, instances = self.bags, np.sort(self._drawn[:_N_RANDOM])
        if bags.offsets[-1] > _N_RANDOM:
            width, n_odd = self.space.block_width(bags), -(-_N_ODD // len(bags))
            runs = bags.by_bag(lambda x: self._whitened(x.instances)[:, -1], width, self.n_threads)
            odd = [
                np.argsort(own)[:n_odd] + at for own, at in zip(runs, bags.offsets, strict=False)
            ]
            instances = np.union1d(instances, np.concatenate(odd))
        return self._whitened(bags.take(instances)), bags.owners(instances)

    @cached_property
    def _matches(self) -> np.ndarray:
        """For each bag and candidate: the best cosine, and the mean of the best in its pieces.

        The first tells one witness, and the second a handful of faint ones.
        """
        (rows, owners), found = self._candidates, []
        counts = np.clip(self.bags.sizes // _PIECE, 1, _MOST_PIECES)
        pieces = PackedBags(
            [part[k::n] for part, n in zip(self.bags.parts, counts, strict=True) for k in range(n)]
        )

        def work(block: Block) -> tuple[slice, list[np.ndarray]]:
            cosines = self._whitened(block.instances) @ rows.T
            return block.bags, [own.max(axis=0) for own in np.split(cosines, block.starts[1:-1])]

        best = np.full((len(pieces), len(rows)), -1, np.float32)
        width = max(len(rows), self.space.block_width(pieces))
        for span, part in pieces.map(work, width, self.n_threads):
            np.maximum(best[span], part, out=best[span])
        for own in np.split(best, counts.cumsum()[:-1]):
            found.append([own.max(axis=0), own.mean(axis=0)][: 1 + (counts.max() > 1)])
        matches = np.array(found)
        is_kin = (self.units[:, None] == self.units[owners])[:, None]
        return np.where(is_kin, np.median(matches, axis=0), matches)

    def _seeds(self, search: Search) -> _Seeds:
        is_marked, owners = self.truth[search.bags] == search.label, self._candidates[1]
        allowed = np.flatnonzero(np.isin(owners, search.bags[is_marked]))
        if is_marked.all() or not len(allowed):
            return _Seeds(*np.zeros((3, 0), int))
        matches = self._matches[search.bags][..., allowed]
        others = matches[~is_marked]
        middle, factor = others.mean(axis=0), reciprocal(others.std(axis=0))
        standard = (matches - middle) * factor
        merits = _lead(standard, is_marked)
        standard, merits = standard[:, way := merits.max(axis=1).argmax()], merits[way]
        order = np.argsort(-merits, kind="stable")[:_N_RUNNERS_UP]
        first, lead = order[:_N_LEADING], merits[order[0]]
        chosen, covered = first[merits[first] >= min(0.6 * lead, lead)], standard[:, order[:1]]
        for _ in range(_MOST_KINDS):  # the bags that the seeds miss may have another kind
            joint = _lead(np.maximum(covered, standard[:, order]), is_marked)
            if joint.max() < lead + _LEAST_GAIN:
                break
            added, lead = order[np.argsort(-joint, kind="stable")[:3]], joint.max()
            chosen, covered = np.union1d(chosen, added), np.maximum(covered, standard[:, added[:1]])
        return _Seeds(allowed[chosen], middle[0, chosen], factor[0, chosen])

    def _pools(
        self, searches: Sequence[Search], seeds: Sequence[_Seeds]
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each search, its bags' instances that are most like a seed, and how much so."""
        bags, (rows, owners) = self.bags, self._candidates
        used = np.unique(np.concatenate([each.places for each in seeds]))

        def work(block: Block) -> np.ndarray:
            cosines = rows[used] @ self._whitened(block.instances).T
            units = np.repeat(self.units[block.bags], np.diff(block.starts))
            cosines[self.units[owners[used], None] == units] = -1
            merits = (
                (cosines[np.searchsorted(used, places)].T - middle) * factor
                for places, middle, factor in seeds
            )
            return np.column_stack([own.max(axis=1, initial=-1e9) for own in merits])

        quotas = np.minimum(_POOL_SHARE * bags.sizes, _POOL_SIZE / len(bags))
        quotas = np.minimum(np.maximum(quotas, _LEAST_POOL), bags.sizes).astype(int)
        instances, scores = [], []
        for k, own in enumerate(bags.by_bag(work, self.space.block_width(bags), self.n_threads)):
            best = np.sort(np.argpartition(-own, quotas[k] - 1, axis=0)[: quotas[k]], axis=0)
            instances.append(best + bags.offsets[k])
            scores.append(np.take_along_axis(own, best, axis=0))

        def of_search(values: list[np.ndarray], i: int) -> np.ndarray:
            return np.concatenate([values[k][:, i] for k in searches[i].bags])

        return [(of_search(instances, i), of_search(scores, i)) for i in range(len(searches))]

    def _refine(self, search: Search, pool: np.ndarray, scores: np.ndarray) -> ExemplarWitness:
        bags, (candidates, homes) = self.bags, self._candidates
        random, own = np.random.default_rng(self.seed), self.truth[search.bags] == search.label
        ordinary = random.permutation(np.flatnonzero(np.isin(homes, search.bags[~own])))
        ordinary = ordinary[:_N_ORDINARY]
        rows = np.vstack([self._whitened(bags.take(pool)), candidates[ordinary]])
        owners = np.r_[bags.owners(pool), homes[ordinary]]
        is_marked, units = self.truth[owners] == search.label, self.units[owners]
        # Each instance of another bag that ranks as high stands for this many false witnesses.
        odds = bags.sizes[search.bags[own]].sum() / max(bags.sizes[search.bags[~own]].sum(), 1)
        for n_left in reversed(range(_N_ROUNDS)):
            order = np.argsort(-scores, kind="stable")
            marked, rivals = order[is_marked[order]], order[~is_marked[order]]
            gains = np.cumsum(np.where(is_marked[order], 1, -2 * odds))
            tops = marked[np.unique(owners[marked], return_index=True)[1]]
            witnesses = np.union1d(tops, np.intersect1d(marked, order[: gains.argmax() + 1]))
            chosen = random.permutation(witnesses)[:_MOST_WITNESSES]
            examples = np.r_[chosen, rivals[:_N_RIVALS], len(pool) : len(rows)]
            gamma = _REACH / max(_mean_gap(rows[chosen]), 0.1 * _mean_gap(rows[examples]), 1e-3)
            inverse = _inverse(likeness(rows[examples], rows[examples], gamma))
            weights = inverse @ is_marked[examples].astype(inverse.dtype)
            if n_left:
                kernel = likeness(rows[: len(pool)], rows[examples], gamma)
                scores = _held_out(kernel, units[: len(pool)], inverse, weights, units[examples])
        shares = (np.bincount(owners[witnesses], minlength=len(bags)) / bags.sizes)[
            search.bags[own]
        ]
        share = min(float(np.quantile(shares, 0.25)) if own.any() else 0, _LARGEST_SHARE)
        by_class = np.outer(weights, np.arange(self.truth.max() + 1) == search.label)
        return ExemplarWitness(self._whitening, rows[examples], gamma, by_class, share)


def _lead(values: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """The AUC of each column, less a half."""
    ranks = stats.rankdata(values, axis=0)
    return (ranks[is_marked].mean(axis=0) - ranks[~is_marked].mean(axis=0)) / len(ranks)


def _mean_gap(rows: np.ndarray) -> float:
    """Of 1 - cos, between rows of unit length."""
    return 1 - float(np.square(rows.sum(axis=0, dtype=np.float64) / max(len(rows), 1)).sum())


def _inverse(kernel: np.ndarray) -> np.ndarray:
    kernel[np.diag_indices_from(kernel)] += _PENALTY
    root = linalg.lapack.strtri(np.linalg.cholesky(kernel).T)[0]
    return root @ root.T


def _held_out(
    kernel: np.ndarray, units: np.ndarray, inverse: np.ndarray, weights: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Each row's score by ridge regression without the examples whose `own` unit is the row's."""
    scores = kernel @ weights
    for unit in np.intersect1d(own, units):
        rows, left_out = units == unit, np.flatnonzero(own == unit)
        part = inverse[:, left_out]
        scores[rows] -= kernel[rows] @ (part @ np.linalg.solve(part[left_out], weights[left_out]))
    return scores
