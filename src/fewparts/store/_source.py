"""What the commands add to a classifier that they save."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from fewparts.io import Layout


@dataclass(frozen=True)
class Source:
    """How a model's training file was read, and what it called each sample."""

    layout: "Layout"
    ids: np.ndarray
