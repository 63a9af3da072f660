"""Figures. Matplotlib is imported only when one is drawn."""

from fewparts.report._curves import Curves, draw_curves
from fewparts.report._decomposition import draw_decomposition
from fewparts.report._files import check_image, save_figure
from fewparts.report._matches import Picture, draw_matches

__all__ = [
    "Curves",
    "Picture",
    "check_image",
    "draw_curves",
    "draw_decomposition",
    "draw_matches",
    "save_figure",
]
