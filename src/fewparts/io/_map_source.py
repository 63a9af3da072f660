"""How a map's data was read, and what was known about its samples."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fewparts.io._samples import Layout

if TYPE_CHECKING:
    from fewparts.maps import Alignment


@dataclass(frozen=True)
class MapSource:
    """What ``fewparts map`` knew beside the numbers, to read and draw new samples the same way."""

    layout: Layout | None  # None for genotypes
    ids: np.ndarray
    groups: np.ndarray | None  # texts, empty where unknown
    group_name: str
    alignment: "Alignment | None"
    coordinate_names: tuple[str, ...]
