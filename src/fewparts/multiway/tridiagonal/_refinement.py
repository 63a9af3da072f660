"""Refined TMEMPR: T's leading singular triplets, after enough extra steps for them to settle."""

import math

import numpy as np
from scipy import sparse

from fewparts.core.checks import Matrix
from fewparts.multiway.tridiagonal._recurrence import Recurrence
from fewparts.multiway.tridiagonal._supports import Pair, starting_pair
from fewparts.multiway.tridiagonal._truncation import Factors, by_terms

#: The steps stop when further ones take less than this share off the squared error.
_SETTLED = 0.005  # less comes closer to the SVD, for more steps
#: A matrix with this many entries is read from slow memory in every step.
_LARGE = 2**17
#: The rank from which the steps take longer than a copy and a last product.
_COPY_PAYS = 16
#: Steps in float32 find good supports as long as the relative error is above this.
_FLOAT32_SUFFICES = 3e-3


def refined(A: Matrix, norm: float, supports: str | Pair, rank: int) -> Factors:
    """A large matrix is stepped through in float32, which halves the time. Only the span of U is
    taken from those steps, and the factors are then computed from A itself."""
    is_long = _COPY_PAYS <= rank <= min(A.shape) / 2
    if not sparse.issparse(A) and A.size >= _LARGE and norm > 0 and is_long:
        single = np.multiply(A, 1 / norm, out=np.empty_like(A, np.float32))
        rough = _triplets(single, 1.0, supports, rank)
        if rough.energy() < 1 - _FLOAT32_SUFFICES**2:
            span = _orthonormal(rough.left.astype(np.float64))[1]
            triangle, right = _orthonormal(span @ A)
            P, lengths, W = np.linalg.svd(triangle)
            return _signed(P.T @ span, lengths, W @ right)
    return _triplets(A, norm, supports, rank)


def _triplets(A: Matrix, norm: float, supports: str | Pair, rank: int) -> Factors:
    steps = Recurrence(A, norm, starting_pair(A, norm, supports))
    n_steps, stride = math.ceil(1.25 * rank) + 5, 2 + rank // 8
    while True:
        found = by_terms(steps, n_steps)
        T = found.kernel()
        if steps.finished:
            break
        T = T[:, :-1]  # the last diagonal entry is not known yet
        kept, earlier = _leading_energy(T, rank), _leading_energy(T[:-stride, :-stride], rank)
        if kept - earlier <= _SETTLED * max(norm**2 - kept, np.finfo(A.dtype).eps * norm**2):
            break
        n_steps += stride
    P, lengths, W = np.linalg.svd(T, full_matrices=False)
    P, W = P.T[:rank].astype(A.dtype), W[:rank].astype(A.dtype)
    return _signed(P @ found.left, lengths[:rank], W @ found.right[: T.shape[1]])


def _orthonormal(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """L and Q of rows = L Q. For rows that are nearly orthogonal, Cholesky loses no digits."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    rows = rows / lengths
    triangle = np.linalg.cholesky(rows @ rows.T)
    return lengths * triangle, np.linalg.inv(triangle) @ rows


def _leading_energy(T: np.ndarray, rank: int) -> float:
    return float(np.linalg.eigvalsh(T.T @ T)[-rank:].sum())


def _signed(left: np.ndarray, lengths: np.ndarray, right: np.ndarray) -> Factors:
    """With the largest entry of each right support positive, so that runs can be compared."""
    signs = np.sign(np.take_along_axis(right, np.abs(right).argmax(axis=1, keepdims=True), axis=1))
    return Factors(left * signs, right * signs, lengths, np.empty(0), np.empty(0))
