"""From an array to planes, and from planes to blocks of cosine coefficients, and back."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import fft

Shape = tuple[int, ...]


def along_axes(array: np.ndarray, matrices: Mapping[int, np.ndarray]) -> np.ndarray:
    """`array` with each matrix applied along its axis, those that shrink it most first."""
    for axis in sorted(matrices, key=lambda axis: len(matrices[axis]) / array.shape[axis]):
        before, length, after = array.shape[:axis], array.shape[axis], array.shape[axis + 1 :]
        if after:
            array = matrices[axis] @ array.reshape(math.prod(before), length, math.prod(after))
        else:
            array = array.reshape(-1, length) @ matrices[axis].T
        array = array.reshape(*before, len(matrices[axis]), *after)
    return array


def planes_shape(shape: Shape, shared: Shape) -> tuple[int, int, int]:
    """The number of planes, their height and their width. At most two axes are not `shared`."""
    height, width = [1, 1, *(side for axis, side in enumerate(shape) if axis not in shared)][-2:]
    return math.prod(shape[axis] for axis in shared), height, width


def to_planes(core: np.ndarray, shared: Shape) -> np.ndarray:
    moved = np.moveaxis(core, shared, range(len(shared)))
    return moved.reshape(planes_shape(core.shape, shared))


def from_planes(planes: np.ndarray, shape: Shape, shared: Shape) -> np.ndarray:
    order = [*shared, *(axis for axis in range(len(shape)) if axis not in shared)]
    return planes.reshape([shape[axis] for axis in order]).transpose(np.argsort(order))


def grid_shape(plane: Shape, block: Shape) -> tuple[int, int]:
    return -(-plane[0] // block[0]), -(-plane[1] // block[1])


def to_blocks(planes: np.ndarray, block: Shape) -> np.ndarray:
    """Shaped (planes, down, across, *block). Blocks that overhang are filled by reflection."""
    (_, height, width), (down, across) = planes.shape, grid_shape(planes.shape[1:], block)
    overhang = (0, 0), (0, down * block[0] - height), (0, across * block[1] - width)
    padded = np.pad(planes, overhang, mode="symmetric")
    blocks = padded.reshape(-1, down, block[0], across, block[1]).swapaxes(2, 3)
    return fft.dctn(np.ascontiguousarray(blocks), axes=(3, 4), norm="ortho", overwrite_x=True)


def from_blocks(blocks: np.ndarray, plane: Shape) -> np.ndarray:
    """Undo `to_blocks`, overwriting `blocks`."""
    n_planes, down, across, height, width = blocks.shape
    values = fft.idctn(blocks, axes=(3, 4), norm="ortho", overwrite_x=True).swapaxes(2, 3)
    return values.reshape(n_planes, down * height, across * width)[:, : plane[0], : plane[1]]


def remainder_order(block: Shape) -> np.ndarray:
    """The flat places of a block's coefficients, but for the constant, slowest waves first."""
    height, width = block
    frequencies = np.add.outer(np.arange(height) * width, np.arange(width) * height)
    return np.argsort(frequencies, axis=None, kind="stable")[1:]


def term_order(block: Shape) -> np.ndarray:
    """The places in a term's two vectors, laid end to end, slowest waves first."""
    height, width = block
    return np.argsort(np.r_[np.arange(height) * width, np.arange(width) * height], kind="stable")


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Rows of integers at length one. A row of zeros stays so."""
    rows = rows.astype(np.float64)
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1)


def support_vectors(codes: np.ndarray) -> np.ndarray:
    """The supports, as rows, whose cosine coefficients point where `codes` do."""
    return fft.idct(unit_rows(codes), norm="ortho")
