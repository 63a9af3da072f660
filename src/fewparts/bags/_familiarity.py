"""Whether a bag is like the training bags at all."""

import numpy as np

from fewparts.bags._packed import Block, PackedBags
from fewparts.bags._prototypes import squared_lengths
from fewparts.bags._space import BagSpace
from fewparts.bags.views import InstanceMap
from fewparts.selection import MOST_STRANGERS, REJECT_RATE, Thresholds

_MOST_MEASURED = 1000  # training bags


def familiarity(
    space: BagSpace, bags: PackedBags, n_threads: int, barred: np.ndarray | None = None
) -> np.ndarray:
    """Minus the mean distance from a bag's instances to their nearest prototypes.

    The unit is the prototypes' standard deviation. `barred` marks those that each bag ignores.
    """
    centres = InstanceMap(space).centres

    def work(block: Block) -> np.ndarray:
        scaled = space.scaling.apply(block.instances)
        gaps = centres.squares - 2 * centres.products(scaled)
        if barred is not None:
            gaps[np.repeat(barred[block.bags], np.diff(block.starts), axis=0)] = np.inf
        return np.sqrt(np.maximum(gaps.min(axis=1) + squared_lengths(scaled), 0), dtype=np.float64)

    distances = np.concatenate(list(bags.map(work, space.block_width(bags), n_threads)))
    return (
        -np.add.reduceat(distances, bags.offsets[:-1])
        / bags.sizes
        / np.sqrt(centres.total_variance())
    )


def learn_thresholds(
    space: BagSpace,
    owners: np.ndarray,
    bags: PackedBags,
    truth: np.ndarray,
    groups: np.ndarray | None,
    random: np.random.RandomState,
    n_threads: int,
) -> Thresholds:
    """From training bags without their own group's prototypes; as strangers, their class's."""
    owners, order = owners[: len(InstanceMap(space).centres)], random.permutation(len(bags))
    if groups is None or np.ptp(groups[owners]) == 0:
        groups = np.arange(len(bags))

    def held_out(n_bags: int, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.sort(order[:n_bags])
        scores = familiarity(space, bags.subset(rows), n_threads, sets[rows, None] == sets[owners])
        return rows[np.isfinite(scores)], scores[np.isfinite(scores)]

    rows, scores = held_out(_MOST_MEASURED, groups)
    has_classmate = ((truth[rows, None] == truth) & (groups[rows, None] != groups)).any(axis=1)
    thresholds = Thresholds.learn(scores, truth[rows], has_classmate)
    rows, scores = held_out(MOST_STRANGERS, truth)
    others = 1 - np.eye(truth.max() + 1)[truth[rows]]  # a stranger might be taken for any of them
    passed = thresholds.accept(scores, REJECT_RATE, lambda: others)
    return thresholds.with_strangers(passed, truth[rows])
