"""The demo's data, which comes with scikit-learn."""

from fewparts.demo._digits import Digits, load

__all__ = ["Digits", "load"]
