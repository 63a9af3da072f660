"""The leading axes of scaled data, by whichever way is fastest without losing digits."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
from scipy import linalg

from fewparts.core.errors import InputError
from fewparts.core.threads import serial_blas
from fewparts.maps._krylov import BLOCK, block_lanczos
from fewparts.maps._scaled import Scaled, ScaledTable
from fewparts.maps._spectrum import Spectrum

#: The most rows of a samples-by-samples matrix: 3.2 GB.
MOST_IN_GRAM = 20_000
# By precision: the side from which products beat the Gram matrix, the residual that they may
# leave, and the eigenvalue, relative to the first, that is only rounding.
_ITERATE_FROM = {np.float32: 1500, np.float64: 2500}
_TOLERANCE = {np.float32: 1e-3, np.float64: 1e-12}
_ROUNDING = {np.float32: 1e-6, np.float64: 1e-13}
_SAFE_TO_SQUARE = 1e-4  # an eigenvalue over the first; squaring then errs by eps / 1e-4 of it


def leading_axes(
    Z: Scaled, n_components: float | None, total: float
) -> tuple[Spectrum, np.ndarray]:
    """The spectrum, and orthonormal rows. `total` is the sum of Z's squares."""
    n_samples, n_features = Z.shape
    if not isinstance(Z, ScaledTable) or _iterates(min(Z.shape), n_components, Z.precision):
        spectrum, vectors = leading_vectors(
            Z.gram, Z.gram_times, n_samples, n_components, total, Z.precision
        )
        return spectrum, _axes_of(Z, vectors)
    is_tall = n_samples > n_features
    values, vectors = _eigenpairs(Z.values.T @ Z.values if is_tall else Z.gram())
    spectrum = Spectrum.whole(values, n_samples)
    n = spectrum.n_wanted(n_components, total, -1)
    if values[n - 1] > _SAFE_TO_SQUARE * values[0]:
        return spectrum, vectors[:, :n].T if is_tall else _axes_of(Z, vectors[:, :n])
    factor = linalg.qr(Z.values, mode="r")[0][:n_features] if is_tall else Z.values
    _, singular, axes = linalg.svd(factor, full_matrices=False, check_finite=False)
    spectrum = Spectrum.whole(singular**2, n_samples)
    floor = (max(Z.shape) * np.finfo(np.float64).eps) ** 2
    return spectrum, axes[: spectrum.n_wanted(n_components, total, floor)]


def leading_vectors(
    gram: Callable[[], np.ndarray],
    gram_times: Callable[[np.ndarray], np.ndarray],
    n_samples: int,
    n_components: float | None,
    total: float,
    precision: type[np.floating],
) -> tuple[Spectrum, np.ndarray]:
    """The spectrum of a centred Gram matrix, and eigenvectors in columns."""
    if _iterates(n_samples, n_components, precision):
        count, tolerance = int(n_components or 0), _TOLERANCE[precision]
        spectrum, vectors = block_lanczos(gram_times, n_samples, count, precision, tolerance)
    elif n_samples > MOST_IN_GRAM:
        raise InputError(
            f"With {n_samples:,} samples, ask for a number of components, at most "
            f"{n_samples // 30:,}."
        )
    else:
        values, vectors = _eigenpairs(gram())
        spectrum = Spectrum.whole(values, n_samples)
    return spectrum, vectors[:, : spectrum.n_wanted(n_components, total, _ROUNDING[precision])]


def signs(rows: np.ndarray) -> np.ndarray:
    """What makes each row's largest entry positive; of equal ones, the first."""
    sizes = np.abs(rows)
    largest = np.argmax(sizes >= (1 - 1e-9) * sizes.max(axis=1, keepdims=True), axis=1)
    return np.where(rows[np.arange(len(rows)), largest] < 0, -1.0, 1.0)


def _iterates(side: int, n_components: float | None, precision: type[np.floating]) -> bool:
    return side >= _ITERATE_FROM[precision] and 1 <= (n_components or 0) <= side // 30


def _eigenpairs(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = linalg.eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
    return values[::-1], vectors[:, ::-1]


def _axes_of(Z: Scaled, vectors: np.ndarray) -> np.ndarray:
    """QR scales them, and takes out what an iteration has left of earlier ones."""
    unscaled = Z.transposed_times(vectors)
    with serial_blas() if vectors.shape[1] <= BLOCK else nullcontext():  # too thin to share
        return linalg.qr(unscaled, mode="economic", check_finite=False)[0].T
