"""What all views of a bag start from. None of it depends on a label."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fewparts.bags._compiled.pooling import extremes_and_sums
from fewparts.bags._packed import Block, PackedBags
from fewparts.bags._prototypes import METRICS, Prototypes, draw_instances
from fewparts.bags._scaling import InstanceScaling
from fewparts.core.checks import MAX_DENSE_CELLS, Matrix, as_dense, check_choice
from fewparts.core.errors import InputError
from fewparts.core.progress import stepper

#: Bags as rows: their dissimilarities by each metric, their ``"summary"``, and their ``"mean"``.
Vectors = dict[str, Matrix]
SOURCES = (*METRICS, "summary")
_MOST_SUMMARISED = 1024  # of sparse features


@dataclass(frozen=True)
class BagSpace:
    """A bag's summary is each feature's minimum, then each maximum, then each mean."""

    scaling: InstanceScaling
    prototypes: Prototypes

    @classmethod
    def learn(
        cls,
        bags: PackedBags,
        scaling: InstanceScaling,
        n_prototypes: int,
        random: np.random.RandomState,
    ) -> tuple["BagSpace", np.ndarray]:
        """The space, and which instance each prototype is. Any first few are a random few."""
        drawn = draw_instances(bags, n_prototypes, random)
        n_cells = len(drawn) * bags.n_features
        if bags.is_sparse and scaling.fills_in and n_cells > MAX_DENSE_CELLS:
            raise InputError(
                f"scaling={scaling.name!r} would fill in {len(drawn):,} × {bags.n_features:,} "
                f"sparse values, and the limit is {MAX_DENSE_CELLS:,}; use 'none' or 'sqrt'."
            )
        rows = bags.take(np.sort(drawn))[np.argsort(np.argsort(drawn))]
        return cls(scaling, Prototypes(scaling.apply(rows))), drawn

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.prototypes.rows))

    @property
    def n_summarised(self) -> int:
        n_features = len(self.scaling.factor)
        return min(n_features, _MOST_SUMMARISED) if self.is_sparse else n_features

    def width(self, source: str) -> int:
        """Of the vectors."""
        check_choice(source, "source", SOURCES)
        return 3 * self.n_summarised if source == "summary" else len(self.prototypes)

    def block_width(self, bags: PackedBags) -> int:
        """About how many values are made of each instance."""
        stays_sparse = self.is_sparse and all(map(sparse.issparse, bags.parts))
        return max(len(self.prototypes), _MOST_SUMMARISED if stays_sparse else bags.n_features)

    def describe(self, bags: PackedBags, sources: Collection[str], n_threads: int) -> Vectors:
        """The vectors of whole bags, in one pass over their instances."""

        def work(block: Block) -> tuple[Block, Vectors]:
            scaled = self.scaling.apply(block.instances)
            return block._replace(instances=None), self.pool(scaled, block.starts, sources)

        vectors: Vectors = {}
        if "mean" in sources:
            means = list(map(self._mean, bags.parts))
            vectors["mean"] = sparse.vstack(means, "csr") if self.is_sparse else np.vstack(means)
        if len(vectors) == len(sources):
            return vectors
        step = stepper("Describing bags", int(bags.offsets[-1]))
        for block, pooled in bags.map(work, self.block_width(bags), n_threads):
            for source, part in pooled.items():
                whole = vectors.get(source)
                if whole is None:
                    whole = vectors[source] = np.empty((len(bags), part.shape[1]), part.dtype)
                if block.continues:
                    part[0] = joined(source, whole[block.bags.start], part[0])
                whole[block.bags] = part
            step(int(block.starts[-1]))
        if "summary" in vectors:
            vectors["summary"][:, -self.n_summarised :] /= bags.sizes[:, None]
        return vectors

    def pool(self, scaled: Matrix, starts: np.ndarray, sources: Collection[str]) -> Vectors:
        """The vectors of the bags that begin at `starts`, with sums in the place of means."""
        vectors: Vectors = {}
        if any(metric in sources for metric in METRICS):
            least = zip(METRICS, self.prototypes.least(scaled, starts), strict=True)
            vectors |= {metric: values for metric, values in least if metric in sources}
        if "summary" in sources:
            out = np.empty((3, len(starts) - 1, self.n_summarised), scaled.dtype)
            extremes_and_sums(self.summarised(scaled), starts, out)
            vectors["summary"] = np.hstack(list(out))
        return vectors

    def as_samples(self, instances: Matrix) -> Matrix:
        """Dense ones keep their units, which the views of a spectrum need."""
        return self.scaling.apply(instances) if self.is_sparse else as_dense(instances)

    def _mean(self, bag: Matrix) -> Matrix:
        rows = self.as_samples(bag)
        if self.is_sparse:
            return sparse.csr_array(
                np.full((1, rows.shape[0]), 1 / rows.shape[0])
            ) @ sparse.csr_array(rows)
        mean = rows.mean(axis=0, dtype=np.float64, keepdims=True)
        if np.isnan(mean).any():
            with np.errstate(invalid="ignore"):  # a feature may be missing throughout
                mean = np.nansum(rows, 0, np.float64, keepdims=True) / (rows == rows).sum(axis=0)
        return mean

    def summarised(self, scaled: Matrix) -> np.ndarray:
        """The training bags settle the columns, however new ones are stored."""
        return np.ascontiguousarray(
            as_dense(scaled[:, self._most_used] if self.is_sparse else scaled)
        )

    @cached_property
    def _most_used(self) -> np.ndarray:
        """Of many sparse features, those that the prototypes use most."""
        mass = abs(self.prototypes.rows).sum(axis=0)
        return np.argsort(-mass, kind="stable")[: self.n_summarised]


def joined(source: str, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The pooled vector of two sets of instances together."""
    if source != "summary":
        return np.minimum(first, second)
    (low, high, total), (lows, highs, totals) = np.split(first, 3, -1), np.split(second, 3, -1)
    return np.concatenate([np.minimum(low, lows), np.maximum(high, highs), total + totals], -1)
