"""Instances as the witnesses see them, and the scores of instances and bags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fewparts.bags._packed import Block, PackedBags
from fewparts.bags._prototypes import Prototypes, squared_lengths
from fewparts.bags._space import BagSpace
from fewparts.bags.views._witness import Witness, soft_maxima
from fewparts.core.checks import Matrix

KERNELS = ("linear", "rbf")
N_CENTRES = 400  # of the rbf witness, whose cost is in proportion
_RUN = 2**15  # instances whose scores are kept at once


@dataclass(frozen=True)
class InstanceMap:
    space: BagSpace

    @cached_property
    def centres(self) -> Prototypes:
        return Prototypes(self.space.prototypes.rows[:N_CENTRES])

    @cached_property
    def gamma(self) -> float:
        return 1 / self.centres.total_variance()

    @cached_property
    def _usual_length(self) -> float:
        return float(np.sqrt(self.centres.squares, dtype=np.float64).mean()) or 1.0

    def n_features(self, kernel: str) -> int:
        return len(self.centres) if kernel == "rbf" else len(self.space.scaling.factor) + 1

    def features(self, kernel: str, scaled: Matrix) -> Matrix:
        if kernel == "rbf":
            return self.centres.closeness(scaled, self.gamma)
        # In text, how much an instance says at all is often the best sign. Its tail is long.
        lengths = np.arcsinh(np.sqrt(squared_lengths(scaled)) / self._usual_length)[:, None]
        if sparse.issparse(scaled):
            return sparse.hstack([scaled, sparse.csr_array(lengths)], format="csr")
        return np.hstack([scaled, lengths])

    def instance_scores(self, witnesses: Sequence[Witness], scaled: Matrix) -> np.ndarray:
        """For each instance, witness and class, the score less the bias."""
        scores = np.empty((scaled.shape[0], len(witnesses), len(witnesses[0].bias)))
        for kernel in KERNELS:
            if places := [i for i, each in enumerate(witnesses) if each.kernel == kernel]:
                weights = np.hstack([witnesses[i].weights for i in places]).astype(scaled.dtype)
                fitted = self.features(kernel, scaled) @ weights
                scores[:, places] = fitted.reshape(len(scores), len(places), -1)
        return scores

    def scored_runs(
        self, witnesses: Sequence[Witness], bags: PackedBags, n_threads: int
    ) -> Iterator[tuple[PackedBags, np.ndarray]]:
        """Runs of whole bags, each with its `instance_scores`."""

        def work(block: Block) -> np.ndarray:
            return self.instance_scores(witnesses, self.space.scaling.apply(block.instances))

        cuts = np.flatnonzero(np.diff(bags.offsets[:-1] // _RUN)) + 1
        for run in map(bags.subset, np.split(np.arange(len(bags)), cuts)):
            yield run, np.concatenate(list(run.map(work, self.space.block_width(run), n_threads)))

    def bag_scores(
        self, witnesses: Sequence[Witness], bags: PackedBags, n_threads: int
    ) -> np.ndarray:
        """For each bag, witness and class."""
        pooled = []
        for run, scores in self.scored_runs(witnesses, bags, n_threads):
            log_shares = -np.log(np.repeat(run.sizes, run.sizes))
            pooled.append(soft_maxima(scores.reshape(len(scores), -1), run.offsets, log_shares)[0])
        biases = np.stack([each.bias for each in witnesses])
        return np.concatenate(pooled).reshape(len(bags), *biases.shape) + biases
