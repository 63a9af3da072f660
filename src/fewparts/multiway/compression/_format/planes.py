"""From blocks of cosine coefficients to planes, and from planes to an array."""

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


def from_planes(planes: np.ndarray, shape: Shape, shared: Shape) -> np.ndarray:
    order = [*shared, *(axis for axis in range(len(shape)) if axis not in shared)]
    return planes.reshape([shape[axis] for axis in order]).transpose(np.argsort(order))


def grid_shape(plane: Shape, block: Shape) -> tuple[int, int]:
    return -(-plane[0] // block[0]), -(-plane[1] // block[1])


def from_blocks(blocks: np.ndarray, plane: Shape) -> np.ndarray:
    """`blocks`, shaped (planes, down, across, *block), are overwritten. Overhang is dropped."""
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
    """In float64 and at length one. A row of zeros stays so."""
    rows = rows.astype(np.float64)
    lengths = np.sqrt(np.cumsum(rows * rows, axis=-1)[..., -1:])  # unlike a sum, it has one order
    return rows / np.where(lengths > 0, lengths, 1)


def support_vectors(codes: np.ndarray) -> np.ndarray:
    """The supports, as rows, whose cosine coefficients point where `codes` do."""
    return fft.idct(unit_rows(codes), norm="ortho")
