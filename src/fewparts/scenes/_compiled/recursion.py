"""One pass of the domain transform's recursive filter (Gastal and Oliveira 2011)."""

import numpy as np

from fewparts.core.jit import inlined, kernel


@inlined
def _draw(pixel: np.ndarray, neighbour: np.ndarray, weight: float) -> None:
    for k in range(len(pixel)):
        pixel[k] += weight * (neighbour[k] - pixel[k])


@kernel
def recurse(image: np.ndarray, down: np.ndarray, across: np.ndarray) -> None:
    """In place, both ways along the rows and then the columns, with each two pixels' weight."""
    height, width = image.shape[:2]
    for i in range(height):
        for j in range(width - 1):
            _draw(image[i, j + 1], image[i, j], across[i, j])
        for j in range(width - 2, -1, -1):
            _draw(image[i, j], image[i, j + 1], across[i, j])
    for i in range(height - 1):
        for j in range(width):
            _draw(image[i + 1, j], image[i, j], down[i, j])
    for i in range(height - 2, -1, -1):
        for j in range(width):
            _draw(image[i, j], image[i + 1, j], down[i, j])
