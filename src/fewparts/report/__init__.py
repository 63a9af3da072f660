"""Figures. Matplotlib is imported only when one is drawn."""

from fewparts.report._components import (
    can_show_noise,
    component_name,
    draw_eigenimages,
    draw_loadings,
    draw_scree,
)
from fewparts.report._curves import Curves, draw_curves
from fewparts.report._decomposition import draw_decomposition
from fewparts.report._files import check_image, save_figure
from fewparts.report._map import draw_map
from fewparts.report._matches import Picture, draw_matches

__all__ = [
    "Curves",
    "Picture",
    "can_show_noise",
    "check_image",
    "component_name",
    "draw_curves",
    "draw_decomposition",
    "draw_eigenimages",
    "draw_loadings",
    "draw_map",
    "draw_matches",
    "draw_scree",
    "save_figure",
]
