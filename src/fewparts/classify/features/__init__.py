"""Steps that reduce rows to a few features, and a classifier that takes such a step first."""

from fewparts.classify.features._behind import RawRows
from fewparts.classify.features._features import FEATURE_KINDS, Features
from fewparts.classify.features._with_features import WithFeatures
