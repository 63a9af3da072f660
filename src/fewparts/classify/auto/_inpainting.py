"""Mending a noisy image from the training images that agree with most of its pixels.

The linear repair suits images that are sums of others, as faces under varied light are. Characters
are not: their sums are blurred, and fit the noise.
"""

import numpy as np
from scipy import special

from fewparts.classify._compiled.agreement import agreements, trust_in
from fewparts.core.checks import Matrix, as_dense
from fewparts.core.threads import map_blocks, split

_MOST_ATOMS, _N_NEIGHBOURS = 2000, 10
_SHARPNESS, _BOLDNESS = 6.0, 1.3
_BLOCK_CELLS = 2**16


def inpainted(X: np.ndarray, training: Matrix, n_threads: int) -> np.ndarray:
    """Each pixel of `X` moves to the neighbours' as far as they distrust it."""
    some = np.random.default_rng(0).permutation(training.shape[0])[:_MOST_ATOMS]
    atoms = as_dense(training[some]).astype(np.float64)
    low, span = atoms.min(), np.ptp(atoms) or 1
    atoms = (atoms - low) / span

    def work(rows: slice) -> np.ndarray:
        queries = np.ascontiguousarray(np.clip((X[rows] - low) / span, -1, 2))
        agreements(queries, atoms, likelihoods := np.empty((len(queries), len(atoms))))
        nearest = np.argsort(-likelihoods, axis=1)[:, :_N_NEIGHBOURS]
        leads = np.take_along_axis(likelihoods, nearest, axis=1) / np.sqrt(X.shape[1])
        weights, neighbours = special.softmax(_SHARPNESS * leads, axis=1)[:, None], atoms[nearest]
        trust = np.minimum(_BOLDNESS * weights @ trust_in(neighbours - queries[:, None]), 1)[:, 0]
        return low + span * (trust * queries + (1 - trust) * (weights @ neighbours)[:, 0])

    blocks = split(len(X), _BLOCK_CELLS // X.shape[1], n_threads)
    return np.concatenate(list(map_blocks(work, blocks, n_threads)))
