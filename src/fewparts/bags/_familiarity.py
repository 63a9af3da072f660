"""Whether a bag is like the training bags at all."""

import numpy as np

from fewparts.bags._packed import Block, PackedBags
from fewparts.bags._prototypes import squared_lengths
from fewparts.bags._space import BagSpace
from fewparts.bags.views import InstanceMap

_MOST_MEASURED = 1000  # training bags


def familiarity(
    space: BagSpace, bags: PackedBags, n_threads: int, barred: np.ndarray | None = None
) -> np.ndarray:
    """Minus the mean distance from a bag's instances to their nearest prototypes.

    The unit is the prototypes' spread. `barred` marks, for each bag, the prototypes to ignore.
    """
    centres = InstanceMap(space).centres

    def work(block: Block) -> np.ndarray:
        scaled = space.scaling.apply(block.instances)
        gaps = centres.squares - 2 * centres.products(scaled)
        if barred is not None:
            gaps[np.repeat(barred[block.bags], np.diff(block.starts), axis=0)] = np.inf
        return np.sqrt(np.maximum(gaps.min(axis=1) + squared_lengths(scaled), 0), dtype=np.float64)

    distances = np.concatenate(list(bags.map(work, space.block_width(bags), n_threads)))
    return -np.add.reduceat(distances, bags.offsets[:-1]) / bags.sizes / np.sqrt(centres.spread())


def held_out_familiarity(
    space: BagSpace,
    owners: np.ndarray,
    bags: PackedBags,
    groups: np.ndarray | None,
    random: np.random.RandomState,
    n_threads: int,
) -> np.ndarray:
    """Of training bags, sorted, each without the prototypes of its own group."""
    owners = owners[: len(InstanceMap(space).centres)]
    if groups is None or np.ptp(groups[owners]) == 0:
        groups = np.arange(len(bags))
    measured = np.sort(random.permutation(len(bags))[:_MOST_MEASURED])
    barred = groups[measured, None] == groups[owners]
    scores = familiarity(space, bags.subset(measured), n_threads, barred)
    return np.sort(scores[np.isfinite(scores)])
