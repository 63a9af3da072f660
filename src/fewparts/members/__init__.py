"""Committees of members on views of the training rows, for classes and for amounts alike."""

from fewparts.members._candidates import Candidate, Problem
from fewparts.members._committee import Committee, Member, Recipe, Scorer
from fewparts.members._familiar import FamiliarRows
from fewparts.members._importance import feature_importances
from fewparts.members._ridge_scorer import RidgeScorer
from fewparts.members._space import Space
from fewparts.members._subspaces import Subspaces
from fewparts.members._trials import Trials, Verdict
from fewparts.members._view_lists import plain_views, screened_views, views_for
