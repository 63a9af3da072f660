"""HDMR, EMPR and their kin: an array as low-order components times one support for each axis."""

from fewparts.multiway._checks import SUPPORT_KINDS
from fewparts.multiway.products._decomposition import EMPRDecomposition
from fewparts.multiway.products._empr import empr, hdmr
from fewparts.multiway.products._grid import check_block, gridded_shape
from fewparts.multiway.products._marginals import subsets
from fewparts.multiway.products._rmad import RMADDecomposition, rmad
from fewparts.multiway.products._small_scale import (
    SmallScaleDecomposition,
    constant_block_supports,
    small_scale_empr,
)
from fewparts.multiway.products._source import gap_errors_of, slabs
