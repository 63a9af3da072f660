"""How well held-out samples were answered, and how far that figure can be trusted."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

#: Of an amount's interval, by default.
COVERAGE = 0.9


@dataclass(frozen=True, kw_only=True)
class Score:
    """Shares from 0 to 1. Classes are named by their labels as text."""

    accuracy: float
    interval: tuple[float, float] | None = None  # of the accuracy, at 95%
    balanced_accuracy: float | None = None  # the mean of the recalls
    largest_class_share: float | None = None  # what always giving one answer would score
    recalls: dict[str, float] = field(default_factory=dict, repr=False)
    never_predicted: list[str] = field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls,
        truth: np.ndarray,
        predictions: np.ndarray,
        classes: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> "Score | None":
        """`truth` and `predictions` are places in `classes`. The interval counts `groups`.

        A prediction of -1 marks a sample that was not judged. If none was, there is no score.
        """
        if not (judged := predictions >= 0).any():
            return None
        truth, predictions = truth[judged], predictions[judged]
        right = predictions == truth
        tested, class_of_row, sizes = np.unique(truth, return_inverse=True, return_counts=True)
        recalls, names = np.bincount(class_of_row, right) / sizes, classes[tested].astype(str)
        n_trials = _effective_size(judged, groups)
        return cls(
            accuracy=float(right.mean()),
            interval=binomial_interval(right.mean() * n_trials, n_trials),
            balanced_accuracy=float(recalls.mean()),
            largest_class_share=float(sizes.max() / len(truth)),
            recalls=dict(zip(names.tolist(), recalls.tolist(), strict=True)),
            never_predicted=names[~np.isin(tested, predictions)].tolist(),
        )


@dataclass(frozen=True, kw_only=True)
class AmountScore:
    """In the amounts' own unit, but for `r2`."""

    rmse: float
    interval: tuple[float, float]  # of the RMSE, at 95%
    r2: float | None  # None if the amounts are all equal
    bias: float  # the mean of predicted less measured
    deviation_of_amounts: float  # the RMSE of always answering with their mean

    @classmethod
    def of(
        cls, truth: np.ndarray, predictions: np.ndarray, groups: np.ndarray | None = None
    ) -> "AmountScore | None":
        """A prediction of NaN marks a sample that was not judged. The interval counts `groups`.

        The mean square is taken for a chi-square's, with Satterthwaite's degrees of freedom,
        which are fewer if the errors have long tails.
        """
        if not (judged := ~np.isnan(predictions)).any():
            return None
        errors, deviation = (predictions - truth)[judged], float(truth[judged].std())
        rmse = float(np.sqrt(np.mean(errors**2)))
        spread = np.var(np.square(errors / rmse)) if rmse else 0
        freedom = max(_effective_size(judged, groups) * 2 / max(spread, 2), 1)
        low, high = rmse * np.sqrt(freedom / special.chdtri(freedom, [0.025, 0.975]))
        return cls(
            rmse=rmse,
            interval=(float(low), float(high)),
            r2=1 - (rmse / deviation) ** 2 if np.ptp(truth[judged]) else None,
            bias=float(errors.mean()),
            deviation_of_amounts=deviation,
        )


def _effective_size(judged: np.ndarray, groups: np.ndarray | None) -> float:
    """Kish's number of samples, as a group may be all right or all wrong."""
    if groups is None:
        return float(judged.sum())
    return float(judged.sum() ** 2 / np.square(np.unique_counts(groups[judged]).counts).sum())


def binomial_interval(n_right: float, n_trials: float) -> tuple[float, float]:
    """Clopper and Pearson's, at 95%. Unlike a standard error, it has a width at 100% too."""
    n_wrong = n_trials - n_right
    low = special.betaincinv(n_right, n_wrong + 1, 0.025) if n_right else 0
    high = special.betaincinv(n_right + 1, n_wrong, 0.975) if n_wrong else 1
    return float(low), float(high)
