"""Classifying with one learned dictionary per class.

The two estimators are for users; bags and saved files use the rest.
"""

from fewparts.classify.learned._classifier import DictionaryClassifier
from fewparts.classify.learned._dictionaries import ClassDictionaries
from fewparts.classify.learned._ensemble import DictionaryEnsemble
from fewparts.classify.learned._members import Ensemble, Member, make_ensemble
from fewparts.classify.learned._training import Recipe
