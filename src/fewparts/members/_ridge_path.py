"""Ridge with an intercept and the discriminant, at every penalty, from one eigendecomposition.

With U Λ U' the centred kernel matrix, ridge's hat matrix is H = 1/n + U Λ/(Λ + λ) U'. Left out,
the rows g have the errors R_gg⁻¹ r_g, where R = I - H and r = R Y are the ordinary residuals.

Discriminant analysis that adds λ to the within-class scatter is a function of ridge on class
indicators: class k scores -(y - e_k)' Q⁺ (y - e_k) / 2 + 1 / (2 n_k), where y is ridge's answer and
Q = Y' R Y. Without the rows g, Q loses r_g' R_gg⁻¹ r_g. So both are held out exactly.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

#: Times the mean eigenvalue.
PENALTIES = 10.0 ** np.arange(2, -7, -1)
#: The order of the largest eigenproblem that is given a thread of its own, and its memory.
SIDE_BY_SIDE = 1400
_JITTER = 1e-6  # of the landmarks' mean eigenvalue; their matrix may be singular


@dataclass(frozen=True)
class RidgePath:
    """A row's inputs are its kernel values or its features. Results have the penalty first."""

    values: np.ndarray  # Λ, without the zeros
    axes: np.ndarray  # of the centred inputs; of a kernel, they are U
    lengths: np.ndarray  # of the inputs along those, which they divide to give U
    mean_input: np.ndarray
    projections: np.ndarray  # U' Y
    targets: np.ndarray  # Y

    @classmethod
    def of_kernel(cls, kernel: np.ndarray, targets: np.ndarray) -> "RidgePath":
        """It overwrites the `kernel`."""
        mean, size = kernel.mean(axis=0), len(kernel) * np.diagonal(kernel).max()
        kernel -= mean
        kernel -= (mean - mean.mean())[:, None]
        values, basis = _leading(kernel, None, size)
        basis -= basis.mean(axis=0)
        return cls(values, basis, values, mean, basis.T @ targets, targets)

    @classmethod
    def of_inputs(
        cls, blocks: Iterable[np.ndarray], targets: np.ndarray, landmarks: np.ndarray | None = None
    ) -> "RidgePath":
        """From blocks of features, or of kernel values with rows whose matrix is `landmarks`."""
        centred, start = targets - targets.mean(axis=0), 0
        for block in blocks:
            if not start:  # about the first block's mean, the sums lose no digits
                origin, size = block.mean(axis=0), float(np.square(block[0]).sum())
                total, scatter = np.zeros(len(origin)), np.zeros((len(origin), len(origin)))
                cross = np.zeros((len(origin), targets.shape[1]))
            block = block - origin
            total += block.sum(axis=0)
            scatter += block.T @ block
            cross += block.T @ centred[start : (start := start + len(block))]
        scatter -= np.outer(total, total / len(targets))
        if landmarks is not None:
            landmarks.flat[:: len(landmarks) + 1] += (
                _JITTER * np.diagonal(landmarks).mean() + 1e-300
            )
        values, axes = _leading(scatter, landmarks, 1e-9 * size)
        lengths, mean = np.sqrt(values), origin + total / len(targets)
        return cls(values, axes, lengths, mean, axes.T @ cross / lengths[:, None], targets)

    def solution(self, kind: str, penalty: int) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients of the inputs, and the intercept."""
        weights = self._shrinkage[penalty] / self.lengths
        coefficients = self.axes @ (weights[:, None] * self.projections)
        intercept = self.targets.mean(axis=0) - self.mean_input @ coefficients
        if kind == "ridge":
            return coefficients, intercept
        precision = self._precisions[penalty]
        bias = 1 / np.maximum(self.targets.sum(axis=0), 1) - np.diagonal(precision)
        n = len(self.targets)
        return n * coefficients @ precision, n * (intercept @ precision + bias / 2)

    def answers(self, inputs: np.ndarray) -> np.ndarray:
        """Ridge's, for new rows."""
        return self._fitted(self.basis(inputs))

    def basis(self, inputs: np.ndarray) -> np.ndarray:
        """Their rows of U."""
        return (inputs - self.mean_input) @ self.axes / self.lengths

    def held_out(
        self, basis: np.ndarray, rows: np.ndarray, units: np.ndarray, kinds: Iterable[str]
    ) -> dict[str, np.ndarray]:
        """Of the training `rows`, which are whole `units`, each by a fit without its unit."""
        targets, n = self.targets[rows], len(self.targets)
        shrinkage, residuals = self._shrinkage, targets - self._fitted(basis)
        scores = {kind: np.empty_like(residuals) for kind in kinds}
        if "discriminant" in scores:
            precisions = self._precisions
            whitened, diagonals = residuals @ precisions, np.diagonal(precisions, axis1=1, axis2=2)
        for sets in _equal_sets(units):
            own, r = basis[sets], residuals[:, sets]
            if sets.shape[1] == 1:
                hats = (shrinkage @ np.square(own[:, 0]).T)[..., None, None]
            else:
                hats = np.stack([own * each @ own.mT for each in shrinkage])
            remainders = (1 + 1e-12) * np.eye(sets.shape[1]) - 1 / n - hats
            answers = targets[sets] - _solved(remainders, r)
            if "ridge" in scores:
                scores["ridge"][:, sets] = answers
            if "discriminant" in scores:  # by Woodbury's identity
                w = whitened[:, sets]
                gains = _solved((1 + 1e-9) * remainders - w @ r.mT, w)
                counts = self.targets.sum(axis=0) - targets[sets].sum(axis=1, keepdims=True)
                bias = 1 / np.maximum(counts, 1) - diagonals[:, None, None]
                bias -= (w * gains).sum(axis=2, keepdims=True)
                plain = (answers.reshape(len(r), sets.size, -1) @ precisions).reshape(r.shape)
                scores["discriminant"][:, sets] = n * (plain + (answers @ w.mT) @ gains + bias / 2)
        return scores

    @cached_property
    def _shrinkage(self) -> np.ndarray:
        penalties = PENALTIES * self.values.sum() / len(self.targets)
        return self.values / (self.values + penalties[:, None])

    def _fitted(self, basis: np.ndarray) -> np.ndarray:
        return basis @ (self._shrinkage[..., None] * self.projections) + self.targets.mean(axis=0)

    @cached_property
    def _precisions(self) -> np.ndarray:
        """Q⁺, but for a term that is the same for every class."""
        counts = self.targets.sum(axis=0)
        explained = self.projections.T @ (self._shrinkage[..., None] * self.projections)
        scatters = np.diag(counts) - np.outer(counts, counts / len(self.targets)) - explained
        sizes = np.abs(np.trace(scatters, axis1=1, axis2=2))[:, None, None] + 1e-12
        return np.linalg.inv(
            scatters + sizes * (1 / len(counts) ** 2 + 1e-13 * np.eye(len(counts)))
        )


def _leading(
    matrix: np.ndarray, metric: np.ndarray | None, size: float
) -> tuple[np.ndarray, np.ndarray]:
    """The eigenpairs that stand clear of the rounding of numbers of this `size`."""
    if metric is None and len(matrix) <= SIDE_BY_SIDE:  # NumPy's lets other threads run
        values, vectors = np.linalg.eigh(matrix)
    else:  # and SciPy's works in place
        driver, other = ("evd", None) if metric is None else ("gvd", metric.T)
        values, vectors = linalg.eigh(
            matrix.T, other, driver=driver, overwrite_a=True, overwrite_b=True, check_finite=False
        )
    least = max((1e-11 if metric is None else 1e-9) * values[-1], 1e-15 * size)
    first = np.searchsorted(values, least, "right")
    return values[first:], vectors[:, first:]


def _equal_sets(units: np.ndarray) -> Iterator[np.ndarray]:
    """The places of units of one size, a few hundred rows at a time: one unit in each row."""
    sizes = np.bincount(units)[units]
    order = np.argsort(units, kind="stable")
    for size in np.unique(sizes):
        sets = order[sizes[order] == size].reshape(-1, size)
        yield from np.array_split(sets, min(sets.size // 256 + 1, len(sets)))


def _solved(matrices: np.ndarray, right: np.ndarray) -> np.ndarray:
    if matrices.shape[-1] == 1:
        return right / np.maximum(matrices, 1e-75)
    return np.linalg.solve(matrices, right)
