"""Whether a bag is like the training bags at all."""

import numpy as np

from fewparts.bags._packed import Block, PackedBags
from fewparts.bags._prototypes import squared_lengths
from fewparts.bags._space import BagSpace
from fewparts.bags.views import InstanceMap
from fewparts.selection import REJECT_RATE, Thresholds

_MOST_MEASURED = 1000  # training bags


def familiarity(
    space: BagSpace, bags: PackedBags, n_threads: int, *barred: np.ndarray
) -> np.ndarray:
    """Minus the mean distance from a bag's instances to their nearest prototypes.

    The unit is the prototypes' standard deviation. There is a row for each mask of the prototypes
    that are `barred` to each bag, or else one.
    """
    centres = InstanceMap(space).centres
    penalties = [np.where(mask, np.inf, 0).astype(centres.squares.dtype) for mask in barred]

    def work(block: Block) -> np.ndarray:
        scaled, sizes = space.scaling.apply(block.instances), np.diff(block.starts)
        gaps = centres.squares - 2 * centres.products(scaled)
        least = [(gaps + np.repeat(x[block.bags], sizes, axis=0)).min(axis=1) for x in penalties]
        squares = np.array(least or [gaps.min(axis=1)]) + squared_lengths(scaled)
        return np.sqrt(np.maximum(squares, 0), dtype=np.float64)

    distances = np.hstack(list(bags.map(work, space.block_width(bags), n_threads)))
    means = np.add.reduceat(distances, bags.offsets[:-1], axis=1) / bags.sizes
    return -means / np.sqrt(centres.total_variance())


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

    tried = np.sort(order[:_MOST_MEASURED])
    barred = (sets[tried, None] == sets[owners] for sets in (groups, truth))
    genuine, strange = familiarity(space, bags.subset(tried), n_threads, *barred)
    rows, scores = tried[np.isfinite(genuine)], genuine[np.isfinite(genuine)]
    has_classmate = ((truth[rows, None] == truth) & (groups[rows, None] != groups)).any(axis=1)
    thresholds = Thresholds.learn(scores, truth[rows], has_classmate)
    rows, scores = tried[np.isfinite(strange)], strange[np.isfinite(strange)]
    others = 1 - np.eye(truth.max() + 1)[truth[rows]]  # a stranger might be taken for any of them
    passed = thresholds.accept(scores, REJECT_RATE, lambda: others)
    return thresholds.with_strangers(passed, truth[rows])
