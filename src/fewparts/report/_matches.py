"""Query images beside their nearest matches."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ACROSS = 6
_CELL_INCHES, _CAPTION_INCHES, _MOST_LETTERS = 1.6, 0.5, 22


class Picture(NamedTuple):
    pixels: np.ndarray  # grey
    name: str
    distance: float | None = None  # which a query lacks


def draw_matches(*results: Sequence[Picture]) -> "Figure":
    """Each result is a query, framed on the left, and then its matches in order."""
    from matplotlib.figure import Figure

    n_matches, (height, width) = max(map(len, results)) - 1, results[0][0].pixels.shape
    n_lines = -(-n_matches // _MOST_ACROSS)
    across, down = -(-n_matches // n_lines), n_lines * len(results)
    line_inches = _CELL_INCHES * np.clip(height / width, 0.25, 2) + _CAPTION_INCHES
    figure = Figure(figsize=(_CELL_INCHES * (across + 1), line_inches * down), layout="constrained")
    grid = figure.add_gridspec(down, across + 1)
    for number, result in enumerate(results):
        for rank, picture in enumerate(result):
            line, place = divmod(rank - 1, across) if rank else (0, -1)
            axes = figure.add_subplot(grid[number * n_lines + line, place + 1])
            axes.imshow(picture.pixels, cmap="gray", extent=(0, width, height, 0))
            role = f"{rank}. distance {picture.distance:.4g}" if rank else "Query"
            axes.set_title(role, fontsize="small", fontweight="normal" if rank else "bold")
            axes.set_xlabel(_tail(picture.name), fontsize="x-small", parse_math=False, usetex=False)
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set(visible=not rank, color="#D55E00", linewidth=3)
    return figure


def _tail(name: str) -> str:
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return name if len(name) <= _MOST_LETTERS else "…" + name[1 - _MOST_LETTERS :]
