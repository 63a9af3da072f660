"""Instances as the witnesses see them, and the scores of instances and bags."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fewparts.bags._packed import Block, PackedBags
from fewparts.bags._prototypes import Prototypes, squared_lengths
from fewparts.bags._space import BagSpace
from fewparts.bags.views._exemplars import ExemplarWitness
from fewparts.bags.views._witness import Witness
from fewparts.core.checks import Matrix

KERNELS = ("linear", "rbf")
_N_CENTRES = 400  # of the rbf witness, whose cost is in proportion

AnyWitness = Witness | ExemplarWitness


@dataclass(frozen=True)
class InstanceMap:
    space: BagSpace

    @cached_property
    def centres(self) -> Prototypes:
        return Prototypes(self.space.prototypes.rows[:_N_CENTRES])

    @cached_property
    def gamma(self) -> float:
        return 1 / self.centres.total_variance()

    @cached_property
    def _usual_length(self) -> float:
        return float(np.sqrt(self.centres.squares, dtype=np.float64).mean()) or 1.0

    def n_features(self, kernel: str) -> int:
        return len(self.centres) if kernel == "rbf" else len(self.space.scaling.factor) + 1

    def features(self, kernel: str, scaled: Matrix) -> Matrix:
        if kernel == "exemplar":
            return self.space.summarised(scaled)
        if kernel == "rbf":
            return self.centres.closeness(scaled, self.gamma)
        # In text, how much an instance says at all is often the best sign. Its tail is long.
        lengths = np.arcsinh(np.sqrt(squared_lengths(scaled)) / self._usual_length)[:, None]
        if sparse.issparse(scaled):
            return sparse.hstack([scaled, sparse.csr_array(lengths)], format="csr")
        return np.hstack([scaled, lengths])

    def instance_scores(self, witnesses: Sequence[AnyWitness], scaled: Matrix) -> np.ndarray:
        """For each instance, witness and class."""
        features = {x: self.features(x, scaled) for x in {each.kernel for each in witnesses}}
        return np.stack([x.scores(features[x.kernel]) for x in witnesses], axis=1, dtype=float)

    def bag_scores(
        self, witnesses: Sequence[AnyWitness], bags: PackedBags, n_threads: int
    ) -> np.ndarray:
        """For each bag, witness and class."""

        def work(block: Block) -> np.ndarray:
            return self.instance_scores(witnesses, self.space.scaling.apply(block.instances))

        pooled = []
        for run in bags.runs():
            scores = np.concatenate(list(run.map(work, self.space.block_width(run), n_threads)))
            pooled.append([x.pooled(scores[:, i], run.offsets) for i, x in enumerate(witnesses)])
        return np.concatenate(pooled, axis=1).swapaxes(0, 1)
