"""The heat maps of a bag, for a page or for a folder."""

from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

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
    (coordinates, files), why = case.places, case.why
    ends, scores = ("the others", why.prediction), why.scores
    if len(case.classes) == 2:
        ends, scores = tuple(case.classes), why.class_scores[:, 1]
    names, sizes = zip(*(files or [("", len(scores))]), strict=True)
    spans = zip(names, starmap(slice, pairwise(accumulate(sizes, initial=0))), strict=True)
    return [
        HeatMap(name, coordinates[own], scores[own], ends, why.scores[own].max())
        for name, own in spans
        if coordinates is not None and np.isfinite(coordinates[own]).all(axis=1).any()
    ]
