"""Shrinkage LDA, logistic regression and PLS, each along a path of settings.

Rows may be sparse, so none is ever centred in place.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import LinearOperator, cg

from fewparts.core.checks import Matrix, as_dense, may_be_dense

MAX_DECOMPOSED = 4096  # with more rows and more features than this, solvers only multiply
_MOST_STEPS = 300


@dataclass(frozen=True)
class Linear:
    coefficients: np.ndarray
    intercept: np.ndarray

    def __call__(self, rows: Matrix) -> np.ndarray:
        return rows @ self.coefficients + self.intercept


class Span(NamedTuple):
    """Rows with a mean square length of 1 about their mean; on their axes, unless too many."""

    coordinates: Matrix
    on_features: Callable[[Linear], Linear]  # the same function, of the rows as they came

    @classmethod
    def of(cls, rows: Matrix) -> "Span":
        rows = (as_dense(rows) if may_be_dense(rows) else rows).astype(np.float64)
        mean, (n_rows, n_features) = rows.mean(axis=0), rows.shape
        origin, left = (0 * mean, mean) if sparse.issparse(rows) else (mean, 0 * mean)
        if not sparse.issparse(rows):
            rows -= mean
        size = np.sqrt(max(_squares(rows).sum() / n_rows - left @ left, 0)) or 1.0
        rows /= size
        left = left / size

        def lifted(coefficients: np.ndarray, intercept: np.ndarray) -> Linear:
            return Linear(coefficients / size, intercept - origin @ coefficients / size)

        if min(rows.shape) > MAX_DECOMPOSED:
            return cls(rows, lambda model: lifted(model.coefficients, model.intercept))
        if n_features <= n_rows:
            _, axes = _axes(as_dense(rows.T @ rows) - n_rows * np.outer(left, left))
            coordinates = rows @ axes - left @ axes
        else:
            gram = as_dense(rows @ rows.T)
            gram -= gram.mean(axis=0)
            values, axes = _axes(gram - gram.mean(axis=1, keepdims=True))
            axes -= axes.mean(axis=0)
            coordinates, axes = axes * np.sqrt(values), axes / np.sqrt(values)

        def on_features(model: Linear) -> Linear:
            coefficients = axes @ model.coefficients
            if n_features > n_rows:  # then the axes are sums of rows
                coefficients = rows.T @ coefficients
            return lifted(coefficients, model.intercept - left @ coefficients)

        return cls(coordinates, on_features)


def discriminants(
    rows: Matrix, y: np.ndarray, class_weights: np.ndarray, shrinkages: Sequence[float]
) -> Iterator[Linear]:
    """The pooled covariance S becomes (1 − s) S + s m I, where m is its mean eigenvalue."""
    (n_rows, n_features), counts = rows.shape, np.bincount(y)
    means = as_dense(sparse.csr_array((1 / counts[y], (y, np.arange(n_rows)))) @ rows)
    if is_small := n_features <= MAX_DECOMPOSED and not sparse.issparse(rows):
        within = rows - means[y]
        values, axes = linalg.eigh(within.T @ within / n_rows, driver="evd")
        total, rotated = values.sum(), axes.T @ means.T
    else:
        total = (_squares(rows).sum() - counts @ np.square(means).sum(axis=1)) / n_rows
    level = max(total, 1e-12) / n_features  # classes of one row each have no spread

    def solved(shrinkage: float) -> np.ndarray:
        if is_small:
            spreads = (1 - shrinkage) * np.maximum(values, 0) + shrinkage * level
            return axes @ (rotated / spreads[:, None])

        def times(vector: np.ndarray) -> np.ndarray:
            spread = rows.T @ (rows @ vector - (means @ vector)[y]) / n_rows
            return (1 - shrinkage) * spread + shrinkage * level * vector

        covariance = LinearOperator((n_features, n_features), times, dtype=float)
        return np.column_stack([cg(covariance, mean, maxiter=_MOST_STEPS)[0] for mean in means])

    for coefficients in map(solved, shrinkages):
        priors = np.log(counts * class_weights)
        yield Linear(coefficients, priors - np.einsum("kj,jk->k", means, coefficients) / 2)


def logistic_regressions(
    rows: Matrix, y: np.ndarray, class_weights: np.ndarray, costs: Sequence[float]
) -> Iterator[Linear]:
    """Multinomial, with scikit-learn's C. Each starts from the last, so the `costs` should rise.

    L-BFGS runs in units that make the Hessian's diagonal 1, which on principal axes is most of it.
    """
    n_classes, weights, everyone = len(class_weights), class_weights[y], np.arange(len(y))
    squares = _squares(rows := rows.astype(np.float32))  # twice as fast, and precise enough
    found = np.zeros((n_classes, rows.shape[1] + 1))  # the last column is the intercept

    def odds_of(parameters: np.ndarray) -> tuple[np.ndarray, float]:
        """With the samples last, and their weighted loss."""
        logits = parameters[:, :-1].astype(np.float32) @ rows.T + parameters[:, -1:]
        logits -= logits.max(axis=0)
        totals = (odds := np.exp(logits)).sum(axis=0)
        return odds / totals, weights @ (np.log(totals) - logits[y, everyone])

    def objective(flat: np.ndarray, units: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        parameters = flat.reshape(found.shape) * units
        odds, loss = odds_of(parameters)
        odds[y, everyone] -= 1
        odds *= weights
        slopes = parameters[:, :-1]
        pulls = np.where(np.abs(odds) < 1e-20, 0, odds).astype(np.float32) @ rows  # no subnormals
        gradient = np.column_stack([pulls + penalty * slopes, odds.sum(axis=1)])
        return loss + penalty * np.vdot(slopes, slopes) / 2, (gradient * units).ravel()

    for cost in costs:
        penalty = (2 if n_classes == 2 else 1) / cost  # of two classes, each has half the vector
        odds, _ = odds_of(found)
        bends = odds * (1 - odds) * weights
        units = (
            np.column_stack(
                [(bends + 1e-9).astype(np.float32) @ squares + penalty, bends.sum(axis=1) + penalty]
            )
            ** -0.5
        )
        best = optimize.minimize(
            objective,
            (found / units).ravel(),
            (units, penalty),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": _MOST_STEPS, "ftol": 1e-5, "gtol": 0, "maxcor": 6},
        )
        found = best.x.reshape(found.shape) * units
        yield Linear(found[:, :-1].T, found[:, -1])


def partial_least_squares(rows: Matrix, y: np.ndarray, most: int) -> list[Linear]:
    """With 1 to `most` components. Once the rows have no more, the model stays as it is."""
    mean = rows.mean(axis=0, dtype=np.float64)
    centred = rows if sparse.issparse(rows) else rows - mean
    scores, directions = np.zeros((most, len(y))), np.zeros((most, rows.shape[1]))
    rounding = 1e-10 * np.sqrt(_squares(centred).sum())
    residual, coefficients, models = y - y.mean(), np.zeros(rows.shape[1]), []
    for k in range(most):
        direction = centred.T @ residual
        least, score = rounding * np.linalg.norm(direction), centred @ direction
        for _ in range(2):  # once leaves rounding, which later components would amplify
            overlaps = scores[:k] @ (score := score - score.mean())
            score, direction = score - overlaps @ scores[:k], direction - overlaps @ directions[:k]
        if (length := np.linalg.norm(score)) > least:
            scores[k], directions[k] = score / length, direction / length
            loading = scores[k] @ residual
            residual = residual - loading * scores[k]
            coefficients = coefficients + loading * directions[k]
        models.append(Linear(coefficients, y.mean() - mean @ coefficients))
    return models


def _squares(rows: Matrix) -> Matrix:
    return rows.power(2) if sparse.issparse(rows) else np.square(rows)


def _axes(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues that are more than rounding, with their vectors; one, if all are zero."""
    values, vectors = linalg.eigh(products, driver="evd")
    if values[-1] < 1e-12:
        return np.ones(1), np.zeros((len(values), 1))
    kept = values > values[-1] * len(values) * np.finfo(float).eps
    return values[kept], vectors[:, kept]
