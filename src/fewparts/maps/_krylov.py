"""The leading eigenvectors of Z Zᵀ from products with it alone: block Lanczos.

The same recurrence is a Gauss quadrature over all the eigenvalues (Golub and Meurant 2010), so
the bulk of noise is known too, at no further cost.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from fewparts.core.progress import stepper
from fewparts.core.threads import serial_blas
from fewparts.maps._spectrum import Spectrum

BLOCK = 16
_LEAST_STEPS = 10  # for the quadrature: each costs a pass, and resolves the noise more finely
_EXPECTED_STEPS = 40


def block_lanczos(
    gram_times: Callable[[np.ndarray], np.ndarray],
    n_samples: int,
    n_components: int,
    precision: type[np.floating],
    tolerance: float,
) -> tuple[Spectrum, np.ndarray]:
    """Go on until each wanted residual is under `tolerance` times its eigenvalue."""
    random = np.random.default_rng(0)  # the result depends on it only within the tolerance
    basis = np.empty((1 + _EXPECTED_STEPS * BLOCK, n_samples), precision)
    basis[0] = n_samples**-0.5  # centring makes this a null vector
    block = _extend(basis[:1], random.standard_normal((BLOCK, n_samples)), random)
    small, size, step = np.zeros((0, 0)), 0, stepper("Finding components", _EXPECTED_STEPS)
    next_check = max(_LEAST_STEPS * BLOCK, 2 * n_components)
    with serial_blas():
        while True:
            if size + BLOCK >= len(basis):
                basis = np.concatenate([basis, np.empty_like(basis[: size // 2])])
            basis[1 + size : 1 + size + BLOCK] = block
            size += BLOCK
            product = gram_times(block.T).T.astype(precision)
            small = np.pad(small, (0, BLOCK))
            # All blocks but the last two are orthogonal to the product.
            near = max(size - 2 * BLOCK, 0)
            small[-BLOCK:, near:] = product @ basis[1 + near : 1 + size].T
            is_full = size + BLOCK >= n_samples
            rest = product - small[-BLOCK:, near:].astype(precision) @ basis[1 + near : 1 + size]
            step(size <= _EXPECTED_STEPS * BLOCK - BLOCK)
            if size >= next_check or is_full:
                values, vectors = (each[..., ::-1] for each in linalg.eigh(small, driver="evd"))
                ends = vectors[-BLOCK:]
                squares = np.einsum("ik,ik->k", ends, (rest @ rest.T.astype(np.float64)) @ ends)
                allowed = tolerance * values + 10 * np.finfo(precision).eps * values[0]
                n_exact = int(np.argmin([*(squares <= allowed**2), False]))
                if n_exact >= n_components or is_full:
                    break
                next_check = size + size // 8
            block = _extend(basis[: 1 + size], rest, random)
        leading = vectors[:, :n_components].T.astype(precision) @ basis[1 : 1 + size]
    step(max(_EXPECTED_STEPS - size // BLOCK, 0) + (size >= _EXPECTED_STEPS * BLOCK))
    return _quadrature(values, vectors, max(n_exact, n_components), n_samples), leading.T


def _extend(basis: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Orthonormal rows that span what `rows` add to `basis`, and random ones if that is less."""
    rows = rows.astype(basis.dtype)
    while True:
        before = np.linalg.norm(rows)
        rows -= (rows @ basis.T) @ basis
        Q, R = linalg.qr(rows.T, mode="economic", check_finite=False)
        kept, rows = linalg.svdvals(R)[-1], np.ascontiguousarray(Q.T)
        if kept > 0.02 * before:  # then rounding has brought little of the basis back
            return rows
        lost = np.abs(R.diagonal()) <= np.finfo(R.dtype).eps * before
        rows[lost] = random.standard_normal((lost.sum(), rows.shape[1])) / np.sqrt(rows.shape[1])


def _quadrature(values: np.ndarray, vectors: np.ndarray, n_exact: int, n_samples: int) -> Spectrum:
    counts = np.square(vectors[:BLOCK]).sum(axis=0) + 1e-300
    counts[:n_exact] = 1
    if n_exact < len(counts):
        counts[n_exact:] *= (n_samples - 1 - n_exact) / counts[n_exact:].sum()
    return Spectrum(np.maximum(values, 0), counts, n_exact)
