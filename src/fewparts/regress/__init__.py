"""Predicting amounts."""

from fewparts.regress._regressor import AmountExplanation, AutoRegressor
