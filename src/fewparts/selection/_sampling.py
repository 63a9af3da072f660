"""Subsamples that bound the cost of tuning."""

import numpy as np

_LEAST_PER_CLASS = 10  # two for each of five folds


def subsample(class_of_row: np.ndarray, size: int, random: np.random.RandomState) -> np.ndarray:
    """About `size` rows, in order, with each class in proportion.

    Small classes are kept whole and, if they are many, some are left out: a sample without its
    classmates could not be classified when it is held out.
    """
    n_rows = len(class_of_row)
    if n_rows <= size:
        return np.arange(n_rows)
    counts = np.bincount(class_of_row)
    quotas = np.minimum(counts, np.maximum(counts * size // n_rows, _LEAST_PER_CLASS))
    turn = random.permutation(len(counts))
    quotas[turn[np.cumsum(quotas[turn]) > 1.5 * size]] = 0
    by_class = np.lexsort((random.random_sample(n_rows), class_of_row))
    rank = np.arange(n_rows) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(by_class[rank < np.repeat(quotas, counts)])
