"""`PCAMap`: a few axes along which samples differ most."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from fewparts.core.checks import (
    as_dense,
    as_matrix,
    check_choice,
    check_number,
    forget_fit,
    may_be_dense,
    unmasked,
)
from fewparts.core.errors import InputError
from fewparts.core.genotypes import COPIES, Genotypes, as_genotypes
from fewparts.core.threads import thread_count
from fewparts.maps._absent import on_variants
from fewparts.maps._columns import in_order
from fewparts.maps._filling import fill_missing
from fewparts.maps._kernel import KERNELS, Kernel, KernelAxes
from fewparts.maps._linear import Axes, Placed
from fewparts.maps._matching import Matching
from fewparts.maps._noise import MANY_VALUES, is_noise
from fewparts.maps._panel import as_panel, holders
from fewparts.maps._scaled import Scaled, ScaledTable
from fewparts.maps._scaling import SCALINGS, check_copies, genotype_scaling, table_scaling
from fewparts.maps._sketch import Sketch
from fewparts.maps._solvers import leading_axes, signs
from fewparts.maps._spectrum import Spectrum
from fewparts.preprocessing import Scaling

_LEEWAY = 1.5  # times the way from the median distance to the 99th percentile
_TELLING = 200  # values; with fewer, a stranger from another continent would pass
_SAMPLING = 1.5  # over the root of the values: how far, at most, a few of them misjudge a distance


class Projection(NamedTuple):
    """For each sample."""

    scores: np.ndarray
    #: The variance that each score has beyond a complete training sample's.
    blur: np.ndarray
    n_values: np.ndarray  # that were used
    #: What the components leave of it, as if it were complete. NaN on a kernel map.
    distance_from: np.ndarray


class PCAMap(TransformerMixin, BaseEstimator):
    """Principal component analysis of a table, images or genotypes, which new samples can join.

    Parameters
    ----------
    n_components : int, float or None
        The most components; or, below 1, the share of the variance to keep; or all.
    scaling : {"standard", "none", "genotype"}
        Columns are centred, and divided by their standard deviation, by nothing, or by
        ``sqrt(2f(1 - f))`` for the allele frequency f. Use ``"none"`` for pixels and spectra.
    kernel : {"linear", "rbf", "poly", "precomputed"}
    gamma : float, optional
        Of the rbf or poly kernel; by default one over the scaled samples' total variance.
    degree, coef0 : float
        Of the poly kernel.
    n_jobs : int, optional
        Threads for genotypes. It does not change the map.

    Attributes
    ----------
    scores_ : array of shape (n_samples, n_components_)
        Of all the samples that `fit` was given; NaN for one that has no values.
    fitted_ : array of shape (n_samples,)
        A mask of those that drew the axes. The others were projected.
    outliers_ : array
        The places of any handful of those that hold a clear component, alone or by twos or threes.
    distance_from_ : array of shape (n_samples,) or None
        On a linear map, the length of what the components leave of each scaled sample.
    components_ : array of shape (n_components_, n_features)
        The axes: orthonormal, each with its largest entry positive. A kernel map has none.
    loadings_ : array of shape (n_components_, n_features)
        The axes times their standard deviations. For standardised columns these are the
        correlations between component and column.
    explained_variance_, explained_variance_ratio_ : arrays of shape (n_components_,)
    n_clear_ : int
        How many components stand clear of the noise, whether kept or not.
    shrinkage_ : array of shape (n_components_,)
        What `project` divides by.
    mean_, constant_features_ : arrays
        The centre, and the columns that were set aside as they do not vary.
    variants_ : Variants or None
        Of the `Genotypes` that the map was made from.

    Examples
    --------
    >>> model = PCAMap(1, scaling="none").fit([[0, 0], [3, 4], [6, 8]])
    >>> model.components_.round(3).tolist(), model.explained_variance_.round(3).tolist()
    ([[0.6, 0.8]], [25.0])
    >>> model.project([[9, np.nan]]).round(3).tolist()
    [[10.0]]
    """

    def __init__(
        self,
        n_components: float | None = 10,
        *,
        scaling: str = "standard",
        kernel: str = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.scaling = scaling
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, fit_on: Any = None, relatedness: Any = 0) -> Self:
        """`X` is rows of numbers with NaN for a missing one, or `Genotypes`.

        `fit_on` is a mask of the samples that draw the axes; the others are projected. Each one's
        `relatedness` to those, from 0 to 1, spares it that share of the correction of `project`.
        """
        forget_fit(self)
        self._check_parameters()
        self.variants_ = X.variants if isinstance(X, Genotypes) else None
        self.distance_from_: np.ndarray | None = None
        if not (self.variants_ and self.kernel == "linear"):
            X = self._table(X.to_array() if self.variants_ else X, reset=True)
        self.fitted_ = panel = as_panel(fit_on, X.shape[0])
        if isinstance(X, Genotypes):
            self._fit_genotypes(X)
        else:
            fit = self._fit_table if self.kernel == "linear" else self._fit_kernel
            fit(X if panel.all() else X[panel])
        if not panel.all():
            is_packed = isinstance(X, Genotypes)
            Z = (
                self._packed(X, ~panel)
                if is_packed
                else ScaledTable(self.scaling_.apply(X[~panel]))
            )
            rest = self._projection(Z, np.broadcast_to(relatedness, len(panel))[~panel])
            order = np.argsort(np.argsort(~panel, kind="stable"))
            self.scores_: np.ndarray = np.vstack([self.scores_, rest.scores])[order]
            if self.distance_from_ is not None:
                self.distance_from_ = np.append(self.distance_from_, rest.distance_from)[order]
        return self

    def fit_transform(self, X: Any, y: Any = None, *, fit_on: Any = None) -> np.ndarray:
        return np.nan_to_num(self.fit(X, fit_on=fit_on).scores_)

    def transform(self, X: Any) -> np.ndarray:
        """Scores, by least squares where values are missing. A row with none gets zeros."""
        return np.nan_to_num(self._placed(self._scaled(X)).scores)

    def project(self, X: Any, *, absent: str | None = None) -> np.ndarray:
        """Scores of unseen samples, on the scale of the training samples'.

        With many features, `transform` puts them too near the origin; this divides by
        `shrinkage_`. A training sample is recognised, even with some values changed or missing,
        and gets its own score. A row with no values gets NaN.

        Parameters
        ----------
        X : array, data frame or Genotypes
            A frame's columns are matched by name, and variants as in `match`.
        absent : {"ref", "missing"}, optional
            What the map's variants are where `Genotypes` do not list them: 0/0, or unknown. By
            default unknown, and an error if sites seem to be left out for being 0/0. "missing"
            then gives biased scores, which `match` reports as ``is_biased``.
        """
        Z = self._scaled(X, absent)
        return self._placed(Z).scores * self._correction(Z)

    def locate(self, X: Any, *, absent: str | None = None) -> Projection:
        """The `scores` of `project`, with their `blur`, `n_values` and `distance_from` the map."""
        return self._projection(self._scaled(X, absent))

    def is_near(self, found: Projection) -> np.ndarray:
        """Whether samples are seen to lie about as near to the map as its own do."""
        n, k = int(self.fitted_.sum()), self.n_components_
        if self.distance_from_ is None or n <= k + 1 or not self.distance_from_[self.fitted_].any():
            return np.ones(len(found.scores), bool)
        middle, high = np.nanquantile(self.distance_from_[self.fitted_], [0.5, 0.99])
        n_varying = np.count_nonzero(self.scaling_.factor)
        lacking = 1 / np.maximum(found.n_values, 1) - 1 / n_varying
        leeway = np.hypot(_LEEWAY * (high - middle), _SAMPLING * middle * np.sqrt(np.abs(lacking)))
        # The axes have taken some of their own samples' noise, and take none of a new one's.
        is_near = found.distance_from <= (middle + leeway) * np.sqrt((n + 1) / (n - k - 1))
        return is_near & (found.n_values >= min(_TELLING, n_varying / 2))

    def distance_within(self, scores: np.ndarray) -> np.ndarray:
        """From the map's centre, in standard deviations: the root of Hotelling's T²."""
        return np.sqrt(np.square(scores) @ (1 / self.explained_variance_))

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Samples rebuilt from their scores on the first components, or on all."""
        axes, scores = self.components_, as_dense(as_matrix(X, "X"))
        if scores.shape[1] > len(axes):
            raise InputError(
                f"X has {scores.shape[1]} columns, but the map {len(axes)} components."
            )
        return self.scaling_.undo(scores @ axes[: scores.shape[1]])

    def match(self, genotypes: Genotypes, *, absent: str | None = None) -> Matching:
        """How the variants of new genotypes are matched with the map's; see `project`."""
        return self._on_variants(genotypes, absent)[1]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"PC{k + 1}" for k in range(self.n_components_)], object)

    @property
    def n_components_(self) -> int:
        return self.scores_.shape[1]

    @property
    def components_(self) -> np.ndarray:
        check_is_fitted(self)
        if not isinstance(self.axes_, Axes):
            raise AttributeError("A kernel map has no loadings, and cannot rebuild samples.")
        return self.axes_.rows

    @property
    def loadings_(self) -> np.ndarray:
        n = self.fitted_.sum()
        return self.components_ * np.sqrt(self.explained_variance_ * (n - 1) / n)[:, None]

    @property
    def outliers_(self) -> np.ndarray:
        lengths = np.sqrt(self.explained_variance_ * (self.fitted_.sum() - 1))
        return holders((self.scores_ / lengths)[:, : self.n_clear_], self.fitted_)

    @property
    def mean_(self) -> np.ndarray:
        return self.scaling_.offset

    @property
    def constant_features_(self) -> np.ndarray:
        return np.flatnonzero(self.scaling_.factor == 0)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scores_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.allow_nan = self.kernel != "precomputed"
        tags.input_tags.sparse = True
        return tags

    def _fit_table(self, X: np.ndarray) -> None:
        self.scaling_ = scaling = table_scaling(self.scaling, X)
        seen = filled = ScaledTable(scaling.apply(X))
        most_clear, total = min(X.shape), _usable(float(np.vdot(seen.values, seen.values)))
        # Like PLINK, leave a missing call at the mean: no few components could predict it.
        if self.scaling != "genotype" and seen.missing.any():
            shift, most_clear = fill_missing(filled, self.scaling)
            self.scaling_ = replace(scaling, offset=scaling.undo(shift))
            seen = ScaledTable(self.scaling_.apply(X))
            total = float(np.vdot(filled.values, filled.values))
        elif X.size < MANY_VALUES and is_noise(seen, self.scaling):
            most_clear = 0
        self._fit_linear(filled, seen, total, most_clear)

    def _fit_genotypes(self, genotypes: Genotypes) -> None:
        from fewparts.maps._scaled_genotypes import code_counts

        self.n_features_in_ = genotypes.shape[1]
        counts = code_counts(genotypes, thread_count(self.n_jobs), self.fitted_)
        self.scaling_ = scaling = genotype_scaling(self.scaling, counts)
        Z = self._packed(genotypes, self.fitted_)
        total = float(np.nansum(counts.T * scaling.apply(COPIES[:, None]) ** 2))
        self._fit_linear(Z, Z, total, min(Z.shape))

    def _packed(self, genotypes: Genotypes, panel: np.ndarray) -> Scaled:
        from fewparts.maps._scaled_genotypes import ScaledGenotypes

        flipped, n_threads = np.zeros(1, bool), thread_count(self.n_jobs)
        return ScaledGenotypes(genotypes, self.scaling_, genotypes.rows, flipped, n_threads, panel)

    def _fit_linear(self, filled: Scaled, seen: Scaled, total: float, most_clear: int) -> None:
        spectrum, rows = leading_axes(filled, self.n_components, _usable(total))
        # Values with a large offset were rounded before they were centred.
        blur = np.square(np.finfo(np.float64).eps * self.mean_ * self.scaling_.factor)
        rounding = seen.shape[0] * np.einsum("kj,kj,j->k", rows, rows, blur)
        rows = rows[: np.flatnonzero(spectrum.values[: len(rows)] > rounding).max(initial=0) + 1]
        rows = np.ascontiguousarray(rows * signs(rows)[:, None] * (self.scaling_.factor > 0))
        n_varying = int(np.count_nonzero(self.scaling_.factor))
        self._describe(spectrum.values[: len(rows)], total, seen.shape[0])
        left = max(total / (seen.shape[0] - 1) - self.explained_variance_.sum(), 0)
        noise = left / max(n_varying - len(rows), 1)
        self.axes_: Axes | KernelAxes = Axes(rows, self.explained_variance_, noise)
        self._place(seen, spectrum.largest(n_varying), n_varying, most_clear)

    def _fit_kernel(self, X: np.ndarray) -> None:
        if self.kernel == "precomputed":
            if X.shape[0] != X.shape[1] or np.abs(X - X.T).max() > 1e-5 * np.abs(X).max():
                raise InputError("A precomputed kernel must be square and symmetric.")
            self.scaling_, rows, gamma = (
                Scaling("none", np.zeros(len(X)), np.ones(len(X))),
                None,
                1.0,
            )
        else:
            self.scaling_ = table_scaling(self.scaling, X)
            filled = ScaledTable(self.scaling_.apply(X))
            if filled.missing.any():
                _usable(float(np.vdot(filled.values, filled.values)))
                filled.values += fill_missing(filled, self.scaling)[0]
            rows = filled.values
            gamma = self.gamma or len(X) / _usable(float(np.vdot(rows, rows)))
        kernel = Kernel(self.kernel, gamma, self.degree, self.coef0, rows)
        Z = ScaledTable(self.scaling_.apply(X))
        axes, spectrum, total = KernelAxes.learn(
            kernel, Z.values if rows is None else rows, self.n_components
        )
        self._describe(spectrum.values[: axes.weights.shape[1]], total, len(X))
        self.axes_ = axes
        self._place(Z, spectrum, X.shape[1], len(X))

    def _describe(self, values: np.ndarray, total: float, n_samples: int) -> None:
        self.explained_variance_ = values / (n_samples - 1)
        self.explained_variance_ratio_ = values / total

    def _place(self, Z: Scaled, spectrum: Spectrum, n_varying: int, most_clear: int) -> None:
        """Score the training samples, and learn how new ones will differ from them."""
        scores = (placed := self._placed(Z)).scores
        if isinstance(self.axes_, Axes):
            self.distance_from_ = self._distance_from(Z, placed)[0]
        n_samples, n_components = scores.shape
        # Repeated and empty samples add eigenvalues of zero, which would pass for the noise.
        if 1 < (n_distinct := _n_distinct(scores)) < min(n_samples, n_varying + 1):
            n_samples, spectrum = n_distinct, spectrum.largest(n_distinct - 1)
        rounding = max(10 * float(np.finfo(Z.precision).eps), 1e-12)
        self.n_clear_ = min(spectrum.n_clear(max(n_samples, n_varying), rounding), most_clear)
        self.shrinkage_ = spectrum.shrinkage(n_components, self.n_clear_, (n_samples, n_varying))
        self.sketch_ = None
        if self.shrinkage_.min() < 1:
            self.sketch_ = Sketch.learn(Z.columns, np.flatnonzero(self.scaling_.factor))
        self.scores_ = scores

    def _placed(self, Z: Scaled) -> Placed:
        if isinstance(self.axes_, Axes):
            return self.axes_.place(Z, thread_count(self.n_jobs))
        assert isinstance(Z, ScaledTable)
        scores = self.axes_.scores(np.where(Z.missing, np.nan, Z.values))
        return Placed(scores, np.full(len(scores), np.nan), np.zeros(scores.shape))

    def _correction(self, Z: Scaled, relatedness: Any = 0) -> np.ndarray:
        """A relative shares that much of the noise which the axes have fitted."""
        if self.sketch_ is None:
            return np.ones(1)
        shared = np.maximum(self.sketch_.is_training(Z.columns), relatedness)[:, None]
        return 1 / (self.shrinkage_ + shared * (1 - self.shrinkage_))

    def _distance_from(self, Z: Scaled, placed: Placed) -> tuple[np.ndarray, np.ndarray]:
        """And the number of values that it rests on."""
        squares, n_values = Z.squares(), Z.n_values(varies := self.scaling_.factor > 0)
        left = (left := squares - placed.explained) * ~(left < 1e-13 * squares)
        return np.sqrt(
            np.abs(left) * varies.sum() / np.maximum(n_values, 1) / Z.inflation
        ), n_values

    def _projection(self, Z: Scaled, relatedness: Any = 0) -> Projection:
        placed, factors = self._placed(Z), self._correction(Z, relatedness)
        (distances, n_values), blur = self._distance_from(Z, placed), placed.variances
        if isinstance(self.axes_, Axes):
            noise = self.axes_.noise
            if self.variants_ and noise:  # a pseudo-haploid call has twice the noise
                usual = noise * np.count_nonzero(self.scaling_.factor)
                own = np.nan_to_num(distances**2 * Z.inflation / usual)
                blur = blur * np.clip(own, 1, 2)[:, None]
            blur = np.maximum(blur - noise, 0) * factors**2
        return Projection(placed.scores * factors, blur, n_values, distances)

    def _scaled(self, X: Any, absent: str | None = None) -> Scaled:
        check_is_fitted(self)
        if not isinstance(X, Genotypes):
            if absent is not None:
                raise InputError("absent is for Genotypes; mark a table's missing values with NaN.")
            X = self._table(X, reset=False)
            if self.scaling == "genotype" and self.kernel != "precomputed":
                check_copies(X)
            return ScaledTable(self.scaling_.apply(X))
        from fewparts.maps._scaled_genotypes import ScaledGenotypes

        (X, matching), n_threads = self._on_variants(X, absent), thread_count(self.n_jobs)
        if isinstance(self.axes_, Axes):
            rows = np.where(matching.used, X.rows, -1)
            return ScaledGenotypes(X, self.scaling_, rows, matching.flipped, n_threads)
        copies = np.where(matching.used, X.to_array(), np.nan)
        return ScaledTable(self.scaling_.apply(np.where(matching.flipped, 2 - copies, copies)))

    def _on_variants(self, genotypes: Any, absent: str | None) -> tuple[Genotypes, Matching]:
        check_is_fitted(self)
        if self.variants_ is None:
            raise InputError(
                "The map was not made from a file of genotypes, and knows no variants."
            )
        return on_variants(self.variants_, self.mean_, as_genotypes(genotypes), absent)

    def _table(self, X: Any, *, reset: bool) -> np.ndarray:
        checks: dict[str, Any] = {
            "accept_sparse": "csr",
            "dtype": (np.float64, np.float32),
            "ensure_all_finite": True if self.kernel == "precomputed" else "allow-nan",
        }
        if reset:
            X = validate_data(self, unmasked(X), ensure_min_samples=2, **checks)
        else:
            if hasattr(X, "columns") and self.variants_:
                X = in_order(X, self.variants_.names())
            elif hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
                X = in_order(X, self.feature_names_in_.tolist())
            X = check_array(unmasked(X), input_name="X", **checks)
            if X.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {X.shape[1]} features, but PCAMap is expecting {self.n_features_in_} "
                    "features as input."
                )
        if not may_be_dense(X):
            raise InputError("X is too large to fill in, which centring does; use fewer columns.")
        return as_dense(X)

    def _check_parameters(self) -> None:
        wanted: Any = self.n_components
        is_count = (
            isinstance(wanted, Integral) and not isinstance(wanted, bool) and int(wanted) >= 1
        )
        if not (wanted is None or is_count or (isinstance(wanted, Real) and 0 < float(wanted) < 1)):
            raise InputError(
                "n_components must be a whole number from 1 up, a share between 0 and 1, or None, "
                f"not {wanted!r}."
            )
        check_choice(self.scaling, "scaling", SCALINGS)
        check_choice(self.kernel, "kernel", KERNELS)
        check_number(1 if self.gamma is None else self.gamma, "gamma", above=0)
        check_number(self.degree, "degree", above=0)
        check_number(self.coef0, "coef0")


def _usable(sum_of_squares: float) -> float:
    if not np.finfo(np.float64).tiny < sum_of_squares < np.inf:
        raise InputError("The values are too large or too small to square; rescale them.")
    return sum_of_squares


def _n_distinct(scores: np.ndarray) -> int:
    """Of the samples that have a place."""
    mixed = np.sort((scores @ np.sqrt(np.arange(2, 2 + scores.shape[1])))[~np.isnan(scores[:, 0])])
    return 1 + int(np.count_nonzero(np.diff(mixed) > 1e-12 * np.ptp(mixed)))
