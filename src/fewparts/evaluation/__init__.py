"""Held-out accuracy beside fair baselines."""

from fewparts.evaluation._baselines import TunedNeighbours, TunedSVM, baselines
from fewparts.evaluation._compare import Result, compare
from fewparts.evaluation._plan import Plan, plan_folds, plan_test

__all__ = [
    "Plan",
    "Result",
    "TunedNeighbours",
    "TunedSVM",
    "baselines",
    "compare",
    "plan_folds",
    "plan_test",
]
