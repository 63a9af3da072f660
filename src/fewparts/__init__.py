"""Explain data with a few parts.

Names load on first use: importing scikit-learn and Numba takes longer than many a command.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewparts.bags import BagClassifier, BagDissimilarity
    from fewparts.classify import Explanation, SparseClassifier, SparseClassifierCV
    from fewparts.classify.features import Features, WithFeatures
    from fewparts.classify.learned import DictionaryClassifier, DictionaryEnsemble
    from fewparts.core.errors import InputError
    from fewparts.maps import Alignment, PCAMap, align, filter_variants
    from fewparts.multiway.compression import Compressed, compress
    from fewparts.multiway.products import (
        EMPRDecomposition,
        RMADDecomposition,
        SmallScaleDecomposition,
        empr,
        hdmr,
        rmad,
        small_scale_empr,
    )
    from fewparts.multiway.tridiagonal import TridiagonalDecomposition, tmempr
    from fewparts.multiway.tridiagonal.transformer import TMEMPR
    from fewparts.retrieval import ImageIndex
    from fewparts.sparse import sparse_code
    from fewparts.sparse.fixed import fixed_dictionary, measure, recover
    from fewparts.sparse.learning import DictionaryLearner
    from fewparts.store import load, save

__version__ = "0.1.0"
__all__ = [
    "TMEMPR",
    "Alignment",
    "BagClassifier",
    "BagDissimilarity",
    "Compressed",
    "DictionaryClassifier",
    "DictionaryEnsemble",
    "DictionaryLearner",
    "EMPRDecomposition",
    "Explanation",
    "Features",
    "ImageIndex",
    "InputError",
    "PCAMap",
    "RMADDecomposition",
    "SmallScaleDecomposition",
    "SparseClassifier",
    "SparseClassifierCV",
    "TridiagonalDecomposition",
    "WithFeatures",
    "align",
    "compress",
    "empr",
    "filter_variants",
    "fixed_dictionary",
    "hdmr",
    "load",
    "measure",
    "recover",
    "rmad",
    "save",
    "small_scale_empr",
    "sparse_code",
    "tmempr",
]

_HOMES = {
    "Alignment": "maps",
    "PCAMap": "maps",
    "align": "maps",
    "filter_variants": "maps",
    "BagClassifier": "bags",
    "BagDissimilarity": "bags",
    "DictionaryClassifier": "classify.learned",
    "DictionaryEnsemble": "classify.learned",
    "DictionaryLearner": "sparse.learning",
    "Features": "classify.features",
    "WithFeatures": "classify.features",
    "fixed_dictionary": "sparse.fixed",
    "measure": "sparse.fixed",
    "recover": "sparse.fixed",
    "Explanation": "classify",
    "InputError": "core.errors",
    "SparseClassifier": "classify",
    "SparseClassifierCV": "classify",
    "load": "store",
    "save": "store",
    "sparse_code": "sparse",
    "ImageIndex": "retrieval",
    "TMEMPR": "multiway.tridiagonal.transformer",
    "Compressed": "multiway.compression",
    "compress": "multiway.compression",
    "EMPRDecomposition": "multiway.products",
    "RMADDecomposition": "multiway.products",
    "SmallScaleDecomposition": "multiway.products",
    "empr": "multiway.products",
    "hdmr": "multiway.products",
    "rmad": "multiway.products",
    "small_scale_empr": "multiway.products",
    "TridiagonalDecomposition": "multiway.tridiagonal",
    "tmempr": "multiway.tridiagonal",
}


def __getattr__(name: str) -> Any:
    if name == "io":
        return import_module("fewparts.io")
    if name not in _HOMES:
        raise AttributeError(f"module 'fewparts' has no attribute {name!r}")
    return getattr(import_module(f"fewparts.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__", "io"]
