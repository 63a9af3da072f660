"""HDMR, EMPR and their kin: an array as low-order components times one support for each axis."""

from fewparts.multiway.products._decomposition import EMPRDecomposition
from fewparts.multiway.products._empr import empr, hdmr
from fewparts.multiway.products._rmad import RMADDecomposition, rmad
from fewparts.multiway.products._small_scale import SmallScaleDecomposition, small_scale_empr
from fewparts.multiway.products._source import slabs
from fewparts.multiway.products._supports import SUPPORT_KINDS

__all__ = [
    "SUPPORT_KINDS",
    "EMPRDecomposition",
    "RMADDecomposition",
    "SmallScaleDecomposition",
    "empr",
    "hdmr",
    "rmad",
    "slabs",
    "small_scale_empr",
]
