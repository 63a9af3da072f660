"""Learning a dictionary. `DictionaryLearner` is for users; classifiers and files use the rest."""

from fewparts.sparse.learning._learner import DictionaryLearner
from fewparts.sparse.learning._methods import METHODS, Training, learn
from fewparts.sparse.learning._renewal import distinct_directions

__all__ = ["METHODS", "DictionaryLearner", "Training", "distinct_directions", "learn"]
