"""Writing a figure to a file."""

import io
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from fewparts.core.errors import InputError
from fewparts.io import atomic_write, check_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_image(path: str | os.PathLike[str], *, inputs: Iterable[str] = ()) -> None:
    """Refuse, before the work starts, a picture that could not be written."""
    check_output(path, inputs=inputs)
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: end the picture's name with .png, .svg, .pdf or .jpg.")


def save_figure(figure: "Figure", path: str | os.PathLike[str], *, dpi: int = 150) -> None:
    """Write `figure` in the format that the name ends with."""
    check_image(path)
    picture = io.BytesIO()  # Pillow, writing to a file itself, overlooks a disk that fills
    with warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, which says as much as the warning.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(picture, format=Path(path).suffix[1:].lower(), dpi=dpi)
    with atomic_write(path) as file:
        file.write(picture.getbuffer())
