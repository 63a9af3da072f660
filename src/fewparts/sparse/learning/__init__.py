"""Learning a dictionary. `DictionaryLearner` is for users; classifiers and files use the rest."""

from fewparts.sparse.learning._learner import DictionaryLearner
from fewparts.sparse.learning._methods import METHODS, LearningState, learn
from fewparts.sparse.learning._renewal import distinct_directions
