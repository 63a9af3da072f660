"""Finding replicates that nothing marks as such: small sets of near-identical rows."""

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix, as_dense, reciprocal
from fewparts.core.rows import unit_rows
from fewparts.core.threads import serial_blas, split

#: Among fewer features, rows lie close together by chance.
MANY_FEATURES = 8
_LARGEST_SET = 10
_LEAST_SETS_IN_A_CLASS = 3  # a larger share of a class is the class's own shape
# How much further off the next row must be, and the share of rows that must then lie in sets.
# Images, spectra and omics without replicates reached 0.31 and 0.11.
_SIGNS = ((1.5, 0.5), (3.0, 0.15))
_N_PROBES = 64
_BLOCK_CELLS = 2**22


def replicate_sets(X: Matrix, class_of_row: np.ndarray) -> np.ndarray | None:
    """A number for each row's set, or None if the rows do not come in sets. `X` is complete."""
    n_rows = len(class_of_row)
    most = (np.bincount(class_of_row) // _LEAST_SETS_IN_A_CLASS)[class_of_row]
    if X.shape[1] < MANY_FEATURES or most.max() < 2:
        return None
    if sparse.issparse(X):  # distances need no centring, which only keeps their precision
        standard = sparse.csr_array(unit_rows(sparse.csr_array(X.T))[0].T)
    else:
        standard = X - X.mean(axis=0, dtype=np.float64)
        standard *= reciprocal(np.sqrt(np.einsum("ij,ij->j", standard, standard)))
    probes = np.random.default_rng(0).permutation(n_rows)[:_N_PROBES]
    distances = _nearest(standard, probes)[1]
    if all(np.mean(_sizes(distances, gap, most[probes]) > 1) < share / 2 for gap, share in _SIGNS):
        return None
    rows = np.arange(n_rows)
    neighbours, distances = _nearest(standard, rows)
    for gap, share in _SIGNS:
        sizes = _sizes(distances, gap, most)
        is_member = (np.arange(neighbours.shape[1]) < sizes[:, None]) & (sizes[:, None] > 1)
        members = np.where(is_member, neighbours, rows[:, None])
        first = members.min(axis=1)
        all_agree = ((first[members] == first[:, None]) & (sizes[members] == sizes[:, None])).all(1)
        if np.mean(all_agree & (sizes > 1)) > share:
            np.minimum.at(first, members, first[:, None].copy())  # one witness will do now
            return np.unique(first, return_inverse=True)[1]
    return None


def _nearest(X: Matrix, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's neighbours in order, itself among them, and their squared distances."""
    squares, n_kept = (X * X).sum(axis=1), min(_LARGEST_SET + 1, X.shape[0])
    neighbours, distances = [], []
    for block in split(len(rows), max(_BLOCK_CELLS // X.shape[0], 1), 1):
        with serial_blas():
            gaps = squares[rows[block], None] + squares - 2 * as_dense(X[rows[block]] @ X.T)
        nearest = np.argpartition(gaps, range(n_kept), axis=1)[:, :n_kept]
        neighbours.append(nearest.copy())
        distances.append(np.take_along_axis(gaps, nearest, axis=1))
    return np.vstack(neighbours), np.maximum(np.vstack(distances), 1e-12 * squares.mean())


def _sizes(distances: np.ndarray, gap: float, most: np.ndarray) -> np.ndarray:
    """How many neighbours lie before each row's last gap."""
    sizes = np.arange(1, distances.shape[1])
    is_gap = (distances[:, 1:] > gap**2 * distances[:, :-1]) & (sizes <= most[:, None])
    return np.where(is_gap, sizes, 1).max(axis=1)
