"""Holding samples out, and learning from that: folds, scores, calibration and weights."""

from fewparts.selection._bootstrap import bootstrap_weights, leading
from fewparts.selection._calibration import (
    Link,
    Softmax,
    calibrate,
    fit_sharpness,
    softened_targets,
)
from fewparts.selection._folds import (
    N_FOLDS,
    Split,
    amount_strata,
    calibration_folds,
    deal,
    rows_by_class,
    stratified_folds,
)
from fewparts.selection._known import MOST_STRANGERS, REJECT_RATE, Thresholds, least_known
from fewparts.selection._labels import class_numbers, fit_in_groups, group_numbers, is_pipeline
from fewparts.selection._sampling import subsample
from fewparts.selection._score import COVERAGE, AmountScore, Score, binomial_interval
from fewparts.selection._self_scores import Scored, nested_score, scored_elsewhere
from fewparts.selection._stacking import HeldOut, Stacking
from fewparts.selection._units import (
    are_bags,
    as_rows,
    distinct_rows,
    find_units,
    first_duplicates,
    unmarked_replicates,
)
from fewparts.selection._weighing import class_weights
