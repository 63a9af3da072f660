"""From values to coefficients, and from those to a model at a given step."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fewparts.multiway.compression._format.axes import cosines, to_wavelets
from fewparts.multiway.compression._format.levels import Levels
from fewparts.multiway.compression._format.planes import Shape, along_axes
from fewparts.multiway.compression._format.transformed import Basis, Plan, TransformModel

#: A stream learns its chances anew, which pays only if it has this many coefficients to code.
_STREAM_VALUES, _MOST_STREAMS = 2**15, 4


def project(values: np.ndarray, rows: Mapping[int, np.ndarray]) -> np.ndarray:
    return along_axes(values, {axis: each.astype(values.dtype) for axis, each in rows.items()})


def analysis(projected: np.ndarray, plan: Plan) -> np.ndarray:
    """The coefficients of what is left after the supports, with the axes in the order of coding."""
    waves = {axis: cosines(plan.core[axis]) for axis in plan.axes_with(Basis.COSINES)}
    coefficients = project(projected, waves).transpose(plan.order).copy()
    for group in plan.wavelet_groups:
        coefficients = to_wavelets(coefficients, group)
    return coefficients


@dataclass(frozen=True)
class Coefficients:
    """Calling it with a step quantises and codes them."""

    shape: Shape
    block: int
    plan: Plan
    supports: Mapping[int, TransformModel]
    mean: float
    values: np.ndarray

    def __call__(self, step: float) -> TransformModel:
        levels = Levels.of(
            self.values, step, self.plan.kinship, n_streams(self.values, step), on_trellis=True
        )
        return TransformModel(
            self.shape, self.block, self.plan, self.supports, self.mean, step, levels
        )


def n_streams(coefficients: np.ndarray, step: float) -> int:
    """A power of two, so that threads finish together."""
    stride = 2 * (coefficients.size // 2**13) + 1
    n_coded = stride * np.count_nonzero(np.abs(coefficients.ravel()[::stride]) > step / 2)
    return min(2 ** math.ceil(math.log(max(n_coded / _STREAM_VALUES, 1), 16)), _MOST_STREAMS)
