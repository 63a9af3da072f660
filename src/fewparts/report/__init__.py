"""Figures. Matplotlib is imported only when one is drawn."""

from fewparts.report._curves import Curves, draw_curves
from fewparts.report._files import check_image, save_figure

__all__ = ["Curves", "check_image", "draw_curves", "save_figure"]
