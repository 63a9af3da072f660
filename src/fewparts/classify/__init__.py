"""Classifiers that ask which class's training samples rebuild a query best.

The two estimators and `Explanation` are for users; bags, baselines and saved files use the rest.
"""

from fewparts.classify._base import Explanation, ResidualClassifier, class_numbers, group_numbers
from fewparts.classify._calibration import Calibration, least_known, softened_targets
from fewparts.classify._classifier import SparseClassifier
from fewparts.classify._classifier_cv import MAX_SEARCHED, SparseClassifierCV
from fewparts.classify._coder import Coder
from fewparts.classify._dictionary import KERNELS, Dictionary, natural_gamma
from fewparts.classify._duplicates import first_duplicates
from fewparts.classify._oddity import Spread
from fewparts.classify._repair import Repairer
from fewparts.classify._sample_classifier import SampleClassifier
from fewparts.classify._sampling import subsample
from fewparts.classify._scaling import SCALINGS, Scaling, distinct_scalings, feature_means, filled

__all__ = [
    "KERNELS",
    "MAX_SEARCHED",
    "SCALINGS",
    "Calibration",
    "Coder",
    "Dictionary",
    "Explanation",
    "Repairer",
    "ResidualClassifier",
    "SampleClassifier",
    "Scaling",
    "SparseClassifier",
    "SparseClassifierCV",
    "Spread",
    "class_numbers",
    "distinct_scalings",
    "feature_means",
    "filled",
    "first_duplicates",
    "group_numbers",
    "least_known",
    "natural_gamma",
    "softened_targets",
    "subsample",
]
