"""Classifying with one learned dictionary per class. Saved files use `ClassDictionaries`."""

from fewparts.classify.learned._classifier import DictionaryClassifier
from fewparts.classify.learned._dictionaries import ClassDictionaries

__all__ = ["ClassDictionaries", "DictionaryClassifier"]
