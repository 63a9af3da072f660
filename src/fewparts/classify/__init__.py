"""Classifiers that ask which class's training samples rebuild a query best.

The two estimators and `Explanation` are for users; bags, baselines and saved files use the rest.
"""

from fewparts.classify._base import (
    Explanation,
    GroupedClassifier,
    ResidualClassifier,
    class_numbers,
    group_numbers,
)
from fewparts.classify._calibration import Calibration, softened_targets
from fewparts.classify._classifier import SparseClassifier
from fewparts.classify._classifier_cv import MAX_SEARCHED, SparseClassifierCV
from fewparts.classify._coder import Coder
from fewparts.classify._dictionary import KERNELS, Dictionary, natural_gamma
from fewparts.classify._duplicates import first_duplicates
from fewparts.classify._folds import make_folds, rows_by_class
from fewparts.classify._known import MOST_STRANGERS, REJECT_RATE, Thresholds
from fewparts.classify._oddity import Spread
from fewparts.classify._repair import Repairer
from fewparts.classify._replicates import MANY_FEATURES, replicate_sets
from fewparts.classify._sample_classifier import SampleClassifier
from fewparts.classify._sampling import subsample
from fewparts.classify._scaling import SCALINGS, Scaling, distinct_scalings, feature_means, filled
from fewparts.classify._score import Score, Scored

__all__ = [
    "KERNELS",
    "MANY_FEATURES",
    "MAX_SEARCHED",
    "MOST_STRANGERS",
    "REJECT_RATE",
    "SCALINGS",
    "Calibration",
    "Coder",
    "Dictionary",
    "Explanation",
    "GroupedClassifier",
    "Repairer",
    "ResidualClassifier",
    "SampleClassifier",
    "Scaling",
    "Score",
    "Scored",
    "SparseClassifier",
    "SparseClassifierCV",
    "Spread",
    "Thresholds",
    "class_numbers",
    "distinct_scalings",
    "feature_means",
    "filled",
    "first_duplicates",
    "group_numbers",
    "make_folds",
    "natural_gamma",
    "replicate_sets",
    "rows_by_class",
    "softened_targets",
    "subsample",
]
