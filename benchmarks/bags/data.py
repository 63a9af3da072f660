"""The benchmark sets, and what others have published on them."""

from functools import cache

import numpy as np

from benchmarks.harness import data_path
from fewparts.io import read_bags

CLASSIC = ("musk1", "musk2", "elephant", "fox", "tiger")
TEXT = (
    "alt_atheism",
    "comp_graphics",
    "rec_motorcycles",
    "rec_sport_hockey",
    "sci_crypt",
    "talk_politics_mideast",
)

#: Accuracy in % on each set, where it is known, and then the mean.
PUBLISHED = {
    CLASSIC: {
        "DRS (Carbonneau et al. 2016)": ["89.3", "85.5", "84.5", "64.5", "81.0", "81.0 / 87.8"],
        "mi-Graph (Zhou et al. 2009)": ["88.9", "90.3", "86.8", "61.6", "86.0", "82.7"],
    },
    TEXT: {
        "DRS (Carbonneau et al. 2016)": ["44.0", *[""] * 6],
        "mi-Graph (Zhou et al. 2009)": [*[""] * 6, "72.6"],
        "MI-Net (Pal et al. 2022)": [*[""] * 6, "83.8"],
    },
}


@cache
def load(name: str) -> tuple[list[np.ndarray], np.ndarray]:
    bags = read_bags(data_path(f"bags/benchmark/{name}.csv.gz"))
    return bags.X, np.unique(bags.y, return_inverse=True)[1]
