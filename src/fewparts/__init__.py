"""Explain data with a few parts.

Names load on first use: importing scikit-learn and Numba takes longer than many a command.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewparts.bags import BagClassifier as BagClassifier
    from fewparts.bags import BagDissimilarity as BagDissimilarity
    from fewparts.bags import BagExplanation as BagExplanation
    from fewparts.classify import AutoClassifier as AutoClassifier
    from fewparts.classify import Explanation as Explanation
    from fewparts.classify import NoveltyDetector as NoveltyDetector
    from fewparts.classify import NoveltyExplanation as NoveltyExplanation
    from fewparts.classify import SparseClassifier as SparseClassifier
    from fewparts.classify import SparseClassifierCV as SparseClassifierCV
    from fewparts.classify import WithFeatures as WithFeatures
    from fewparts.classify.features import Features as Features
    from fewparts.classify.learned import DictionaryClassifier as DictionaryClassifier
    from fewparts.classify.learned import DictionaryEnsemble as DictionaryEnsemble
    from fewparts.core.errors import InputError as InputError
    from fewparts.maps import Alignment as Alignment
    from fewparts.maps import PCAMap as PCAMap
    from fewparts.maps import align as align
    from fewparts.maps import filter_variants as filter_variants
    from fewparts.maps import screen_samples as screen_samples
    from fewparts.models.model import Model as Model
    from fewparts.multiway import Filled as Filled
    from fewparts.multiway import fill as fill
    from fewparts.multiway.compression import Compressed as Compressed
    from fewparts.multiway.compression import compress as compress
    from fewparts.multiway.products import EMPRDecomposition as EMPRDecomposition
    from fewparts.multiway.products import RMADDecomposition as RMADDecomposition
    from fewparts.multiway.products import SmallScaleDecomposition as SmallScaleDecomposition
    from fewparts.multiway.products import empr as empr
    from fewparts.multiway.products import hdmr as hdmr
    from fewparts.multiway.products import rmad as rmad
    from fewparts.multiway.products import small_scale_empr as small_scale_empr
    from fewparts.multiway.tridiagonal import TridiagonalDecomposition as TridiagonalDecomposition
    from fewparts.multiway.tridiagonal import tmempr as tmempr
    from fewparts.multiway.tridiagonal.transformer import TMEMPR as TMEMPR
    from fewparts.preprocessing import FeatureScaler as FeatureScaler
    from fewparts.regress import AmountExplanation as AmountExplanation
    from fewparts.regress import AutoRegressor as AutoRegressor
    from fewparts.retrieval import ImageIndex as ImageIndex
    from fewparts.scenes import SceneClassifier as SceneClassifier
    from fewparts.sparse import sparse_code as sparse_code
    from fewparts.sparse.fixed import fixed_dictionary as fixed_dictionary
    from fewparts.sparse.fixed import measure as measure
    from fewparts.sparse.fixed import recover as recover
    from fewparts.sparse.learning import DictionaryLearner as DictionaryLearner
    from fewparts.store import load as load
    from fewparts.store import save as save

__version__ = "0.1.0"

_EXPORTS = {
    "bags": "BagClassifier BagDissimilarity BagExplanation",
    "classify": "AutoClassifier Explanation NoveltyDetector NoveltyExplanation SparseClassifier "
    "SparseClassifierCV WithFeatures",
    "classify.features": "Features",
    "classify.learned": "DictionaryClassifier DictionaryEnsemble",
    "core.errors": "InputError",
    "maps": "Alignment PCAMap align filter_variants screen_samples",
    "models.model": "Model",
    "multiway": "Filled fill",
    "multiway.compression": "Compressed compress",
    "multiway.products": "EMPRDecomposition RMADDecomposition SmallScaleDecomposition "
    "empr hdmr rmad small_scale_empr",
    "multiway.tridiagonal": "TridiagonalDecomposition tmempr",
    "multiway.tridiagonal.transformer": "TMEMPR",
    "preprocessing": "FeatureScaler",
    "regress": "AmountExplanation AutoRegressor",
    "retrieval": "ImageIndex",
    "scenes": "SceneClassifier",
    "sparse": "sparse_code",
    "sparse.fixed": "fixed_dictionary measure recover",
    "sparse.learning": "DictionaryLearner",
    "store": "load save",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
_PACKAGES = ("io", "jobs")
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"fewparts.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'fewparts' has no attribute {name!r}")
    return getattr(import_module(f"fewparts.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__", *_PACKAGES]
