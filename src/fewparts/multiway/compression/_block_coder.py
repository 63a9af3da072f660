"""The block model of a tile: a layout is chosen at about the right step, and then held fixed."""

import math
from dataclasses import dataclass

import numpy as np

from fewparts.multiway.compression._cutting import SIDES, block_shape, code
from fewparts.multiway.compression._format.blocks import BlockModel
from fewparts.multiway.compression._format.planes import (
    Shape,
    along_axes,
    support_vectors,
    to_blocks,
    to_planes,
)
from fewparts.multiway.compression._format.tiles import TileModel
from fewparts.multiway.compression._search import Limit, search
from fewparts.multiway.compression._sharing import TRIAL_SIDE, Sharer
from fewparts.multiway.compression._tile import Tile

#: By what factor the step may move before the shared axes are chosen again.
_AXES_HOLD = 2.0
_ROUGH_TOLERANCE = 0.2


@dataclass(frozen=True)
class BlockLayout:
    """A tile in blocks, which calling it with a step rounds."""

    shape: Shape
    supports: dict[int, np.ndarray]
    cut_of_plane: np.ndarray
    blocks: list[np.ndarray]

    def __call__(self, step: float) -> BlockModel:
        cuts = [code(blocks, step)[0] for blocks in self.blocks]
        return BlockModel(self.shape, step, self.supports, self.cut_of_plane, cuts)


class Drafter:
    """Called with a step, it gives a quick model: supports for that step, and one block size."""

    def __init__(self, values: np.ndarray) -> None:
        self._values, self._sharer = values, Sharer(values)
        self._shared: Shape = ()
        self._shared_at = math.inf

    def __call__(self, step: float) -> BlockModel:
        if 1 / _AXES_HOLD < step / self._shared_at < _AXES_HOLD:
            supports = self._sharer.trial(self._shared, step).supports
        else:
            supports = self._sharer.best(step).supports
            self._shared, self._shared_at = tuple(supports), step
        return _layout(self._values, supports, step, (TRIAL_SIDE,))(step)


def fit_blocks(tile: Tile, values: np.ndarray, limit: Limit, step: float) -> TileModel | None:
    """The best block model found within the limit. `values` is the tile, scaled and filled."""
    found = search(tile, Drafter(values), limit, step, _ROUGH_TOLERANCE)
    if found is None:
        return None
    draft, step = found
    final = search(tile, _layout(values, draft.supports, step, SIDES), limit, step)
    return draft if final is None else final[0]


def _layout(
    values: np.ndarray, supports: dict[int, np.ndarray], step: float, sides: Shape
) -> BlockLayout:
    """Each plane is cut to the size of block that costs it least."""
    # Rounded supports are not quite orthogonal, so the planes are fitted by least squares.
    duals = {axis: np.linalg.pinv(support_vectors(codes).T) for axis, codes in supports.items()}
    planes = to_planes(along_axes(values, duals), tuple(supports))
    shapes = list(dict.fromkeys(block_shape(planes.shape[1:], side) for side in sides))
    best = np.zeros(len(planes), int)
    if len(shapes) > 1:
        best = np.argmin([code(to_blocks(planes, shape), step)[1] for shape in shapes], axis=0)
    used, cut_of_plane = np.unique(best, return_inverse=True)
    blocks = [to_blocks(planes[best == number], shapes[number]) for number in used]
    return BlockLayout(values.shape, supports, cut_of_plane, blocks)
