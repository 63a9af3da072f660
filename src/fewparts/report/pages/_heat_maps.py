"""The heat maps of a bag, for a page or for a folder."""

from typing import Any, NamedTuple

import numpy as np

from fewparts.evaluation import positive_class
from fewparts.models.answers import Case
from fewparts.report import draw_heat_map


class HeatMap(NamedTuple):
    name: str  # of its file, if the bag has several
    coordinates: np.ndarray
    scores: np.ndarray
    ends: tuple[Any, Any]  # what low and high scores speak for
    highest: float  # score for the class that was predicted

    def draw(self, *lines: str) -> Any:
        return draw_heat_map(
            self.coordinates, self.scores, self.ends, title="\n".join(lines) or self.name
        )


def heat_maps(case: Case) -> list[HeatMap]:
    """One for each of a bag's files that has coordinates. Two classes share one scale."""
    (coordinates, files), why, classes = case.places, case.why, case.classes
    if coordinates is None:
        return []
    ends, scores = ("the others", why.prediction), why.scores
    if len(classes) == 2:  # the high end is the class with the telling instances
        high = (
            positive_class(np.array(classes)) if why.marked is None else classes.index(why.marked)
        )
        ends, scores = (classes[not high], classes[high]), why.class_scores[:, high]
    files = np.full(len(scores), "") if files is None else files
    is_placed = np.isfinite(coordinates).all(axis=1)
    return [
        HeatMap(name, coordinates[own], scores[own], ends, why.scores[own].max())
        for name in dict.fromkeys(files[is_placed].tolist())
        if (own := is_placed & (files == name)).any()
    ]
