"""Writing a figure to a file."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewparts.core.errors import InputError
from fewparts.io import atomic_write
from fewparts.report._style import without_glyph_warnings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_image(path: str | os.PathLike[str]) -> None:
    """Refuse, before the work starts, a name that ends in no format of `save_figure`."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: end the picture's name with .png, .svg, .pdf or .jpg.")


def save_figure(figure: "Figure", path: str | os.PathLike[str], *, dpi: int = 150) -> None:
    """Write `figure` in the format that the name ends with."""
    check_image(path)
    picture = figure_bytes(figure, Path(path).suffix[1:].lower(), dpi=dpi)
    with atomic_write(path) as file:
        file.write(picture)


def figure_bytes(figure: "Figure", kind: str, **options: Any) -> bytes:
    picture = io.BytesIO()  # Pillow, writing to a file itself, overlooks a disk that fills
    with without_glyph_warnings():
        figure.savefig(picture, format=kind, **options)
    return picture.getvalue()
