"""Queries with missing values."""

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.sparse import LinearAtoms, Solver, pursue


def fill_gaps(rows: np.ndarray, atoms: LinearAtoms, n_threads: int) -> np.ndarray:
    """`rows` with each NaN replaced from a linear code of the observed features."""
    # The last few atoms of a near-exact fit would extrapolate wildly.
    solver = Solver("omp", n_nonzero=_modest_sparsity(atoms.max_rank), tol=0.02)
    scales = np.ones(atoms.n_atoms)
    blocks = pursue(
        atoms,
        solver,
        len(rows),
        lambda block: atoms.incomplete_queries(rows[block]),
        lambda codes: as_dense(codes.to_csr(scales) @ atoms.features),
        incomplete=True,
        n_threads=n_threads,
    )
    return np.where(np.isnan(rows), np.concatenate(list(blocks)), rows)


def residual_freedom(n_observed: np.ndarray, n_features: int) -> np.ndarray:
    """A code of k atoms leaves m features 1 - k/m of their misfit: that, over a complete row's."""
    n_atoms = _modest_sparsity(n_features)
    left = np.maximum(1 - n_atoms / np.maximum(n_observed, 1), 0)
    return left / max(1 - n_atoms / n_features, 0.5)


def _modest_sparsity(rank: int) -> int:
    return min(max(rank // 3, 1), 30)
