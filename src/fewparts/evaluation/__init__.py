"""Held-out accuracy beside fair baselines, as it is or as one condition changes."""

from fewparts.evaluation._baselines import baselines
from fewparts.evaluation._compare import MethodScore, compare
from fewparts.evaluation._kernel_baselines import TunedNeighbours, TunedSVM
from fewparts.evaluation._linear_baselines import TunedLDA, TunedLogistic, TunedPLS
from fewparts.evaluation._noise import corrupted, value_range
from fewparts.evaluation._plan import Plan, plan_folds, plan_test
from fewparts.evaluation._sweep import stratified_part, sweep_noise, sweep_setting, sweep_train_size
