"""Scaled genotypes, which stay packed and are read once for each product."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from fewparts.core.checks import read_only
from fewparts.core.genotypes import COPIES, HETEROZYGOUS_CODE, MISSING_CODE, Genotypes, pack
from fewparts.core.progress import tracked
from fewparts.core.simd import empty_tiles
from fewparts.core.threads import map_blocks
from fewparts.maps._compiled.calls import count_codes, decode
from fewparts.maps._compiled.lookup import STEP, TABLE, WIDTH, multiply
from fewparts.maps._scaled import STACK_CELLS, Stack
from fewparts.preprocessing import Scaling

# Fixed, so that the order of the sums does not depend on the number of threads.
_BLOCK_VARIANTS = 4096
_DECODED_CELLS = 2**23
_NEXT_TO_NONE = 0.002  # of a sample's calls
_NOTHING = np.empty(0, np.float32)


def code_counts(
    genotypes: Genotypes, n_threads: int, panel: np.ndarray | None = None
) -> np.ndarray:
    """For each variant, the samples that have each of the four codes; of a mask, or of all."""
    genotypes.check()
    (n_samples, n_variants), calls = genotypes.shape, read_only(genotypes.calls)
    counts, rows = np.empty((n_variants, 4), np.int64), np.array(genotypes.rows, np.int64)
    panel = np.ones(n_samples, bool) if panel is None else panel
    used = pack(3 * panel[None])[0]

    def work(block: slice) -> None:
        count_codes(calls, rows[block], used, counts[block])

    list(map_blocks(work, _blocks(n_variants, _BLOCK_VARIANTS), n_threads))
    counts[:, 0] = panel.sum() - counts[:, 1:].sum(axis=1)
    return counts


def sample_counts(genotypes: Genotypes, code: int, n_threads: int) -> np.ndarray:
    """For each sample, the variants at which it has this code."""
    plain = Scaling("none", np.zeros(len(genotypes.rows)), np.ones(len(genotypes.rows)))
    return ScaledGenotypes(genotypes, plain, genotypes.rows, np.zeros(1, bool), n_threads).count(
        code
    )


class ScaledGenotypes:
    """`rows` gives each feature's row of calls, or -1 if there is none.

    `flipped` marks those in which the other allele is counted, and `panel` the samples, if not all.
    """

    precision: type[np.floating] = np.float32

    def __init__(
        self,
        genotypes: Genotypes,
        scaling: Scaling,
        rows: np.ndarray,
        flipped: np.ndarray,
        n_threads: int,
        panel: np.ndarray | None = None,
    ) -> None:
        genotypes.check()
        self._samples = np.arange(len(genotypes.ids)) if panel is None else np.flatnonzero(panel)
        self.shape, self._n_threads = (len(self._samples), len(rows)), n_threads
        self._calls = read_only(genotypes.calls)
        values = scaling.apply(np.where(flipped, 2 - COPIES[:, None], COPIES[:, None])).T
        observed = (rows >= 0)[:, None] & (np.arange(4) != MISSING_CODE)
        self._rows = _padded(np.maximum(rows, 0), np.int64)
        self._values = _padded(np.where(observed, values, 0), np.float32)
        self._observed = _padded(observed, np.float32)
        self._wanted = scaling.factor > 0

    def times(self, by_feature: np.ndarray) -> np.ndarray:
        return self._times(by_feature, self._values)

    def transposed_times(self, by_sample: np.ndarray) -> np.ndarray:
        parts = []
        for columns in _blocks(by_sample.shape[1], WIDTH):
            by_variant = _lines(np.empty((0, 0)), len(self._rows))
            self._pass(self._values, self._sample_lines(by_sample[:, columns]), by_variant, False)
            parts.append(by_variant[: self.shape[1]])
        return np.hstack(parts, dtype=np.float64)[:, : by_sample.shape[1]]

    def gram_times(self, by_sample: np.ndarray) -> np.ndarray:
        """Of at most `WIDTH` columns."""
        product = self._pass(self._values, self._sample_lines(by_sample), None, True)
        return product[:, : by_sample.shape[1]]

    def gram(self) -> np.ndarray:
        n_samples = self.shape[0]
        gram = np.zeros((n_samples, n_samples))
        blocks = _blocks(self.shape[1], max(_DECODED_CELLS // (4 * self._calls.shape[1]), 256))
        for block in tracked(blocks, "Comparing samples", len(blocks)):
            Z = self.columns(np.arange(block.start, block.stop))
            gram += Z @ Z.T
        return gram

    def columns(self, features: np.ndarray) -> np.ndarray:
        out = np.empty((len(features), 4 * self._calls.shape[1]), np.float32)
        decode(self._calls, self._rows[features], self._values[features], out)
        return out.take(self._samples, axis=1).T

    def count(self, code: int) -> np.ndarray:
        return self._sums(np.float32(np.arange(4) == code) * np.ones_like(self._values))

    @cached_property
    def inflation(self) -> np.ndarray:
        heterozygous = self._sums(self._observed * (np.arange(4) == HETEROZYGOUS_CODE))
        return 1 + (heterozygous <= _NEXT_TO_NONE * self._n_calls)

    def squares(self) -> np.ndarray:
        return self._sums(np.square(self._values))

    def n_values(self, varies: np.ndarray) -> np.ndarray:
        return self._n_calls

    @cached_property
    def _n_calls(self) -> np.ndarray:
        return self._times(self._wanted[:, None], self._observed)[:, 0].astype(int)

    def observed_products(self, axes: np.ndarray) -> Iterator[Stack]:
        if not len(incomplete := np.flatnonzero(self._n_calls < self._wanted.sum())):
            return
        left, right = np.triu_indices(len(axes))
        triangles = np.empty((len(incomplete), len(left)), np.float32)
        for pairs in _blocks(len(left), WIDTH):
            products = (axes[left[pairs]] * axes[right[pairs]]).T
            triangles[:, pairs] = self._times(products, self._observed)[incomplete]
        for block in _blocks(len(incomplete), max(STACK_CELLS // len(axes) ** 2, 1)):
            stack = np.empty((block.stop - block.start, len(axes), len(axes)))
            stack[:, left, right] = stack[:, right, left] = triangles[block]
            yield incomplete[block], stack

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return self._times(np.ones((self.shape[1], 1)), values)[:, 0]

    def _times(self, by_feature: np.ndarray, values: np.ndarray) -> np.ndarray:
        parts = [
            self._pass(values, _NOTHING, _lines(by_feature[:, columns], len(self._rows)), True)
            for columns in _blocks(by_feature.shape[1], WIDTH)
        ]
        return np.hstack(parts)[:, : by_feature.shape[1]]

    def _sample_lines(self, by_sample: np.ndarray) -> np.ndarray:
        lines = _lines(np.empty((0, 0)), 4 * self._calls.shape[1])
        lines[self._samples, : by_sample.shape[1]] = by_sample
        return lines

    def _pass(
        self, values: np.ndarray, given: np.ndarray, by_variant: np.ndarray | None, back: bool
    ) -> np.ndarray:
        """`multiply` on every block of variants; the sum by sample is zero unless `back`."""
        n_bytes = self._calls.shape[1]

        def work(block: slice) -> np.ndarray:
            rows, words = self._rows[block], np.empty((4, n_bytes), np.uint32)
            middle = (
                _lines(np.empty((0, 0)), len(rows)) if by_variant is None else by_variant[block]
            )
            by_sample = _lines(np.empty((0, 0)), 4 * n_bytes if back else 0)
            products = given.ravel(), middle.ravel(), by_sample.ravel()
            scratch = words, words.view(np.uint8), empty_tiles(1, 4 * TABLE, np.float32)[0]
            multiply(self._calls, rows, values[block], *products, *scratch)
            return by_sample

        total = np.zeros((4 * n_bytes if back else 0, WIDTH))
        for part in map_blocks(work, _blocks(len(self._rows), _BLOCK_VARIANTS), self._n_threads):
            total += part
        return total[self._samples] if back else total


def _blocks(n_items: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, n_items)) for start in range(0, n_items, size)]


def _padded(by_variant: np.ndarray, dtype: type) -> np.ndarray:
    out: np.ndarray = np.zeros((-(-len(by_variant) // STEP) * STEP, *by_variant.shape[1:]), dtype)
    out[: len(by_variant)] = by_variant
    return out


def _lines(matrix: np.ndarray, n_rows: int) -> np.ndarray:
    """`matrix` in the corner of zeros, each row of which is one cache line."""
    lines = empty_tiles(1, n_rows * WIDTH, np.float32)[0, : n_rows * WIDTH].reshape(n_rows, WIDTH)
    lines[:] = 0
    lines[: len(matrix), : matrix.shape[1]] = matrix
    return lines
