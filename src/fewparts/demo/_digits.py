"""Handwritten digits of 8×8 pixels (Alpaydin and Kaynak 1998), as a user would have them."""

from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_digits

from fewparts.io import csv_text

_SIDE, _WHITE = 8, 16
_N_NEW = 200
_SHADES = " .:-=+*#@"


@dataclass(frozen=True)
class Digits:
    X: np.ndarray
    y: np.ndarray | None
    ids: list[str]

    def to_csv(self) -> str:
        header = ["id", *(f"pixel{i + 1}" for i in range(_SIDE**2))]
        rows = [
            [name, *(f"{v:g}" for v in row)] for name, row in zip(self.ids, self.X, strict=True)
        ]
        if self.y is None:
            return csv_text(header, rows)
        labelled = zip(rows, self.y.tolist(), strict=True)
        return csv_text([*header, "label"], ([*row, label] for row, label in labelled))

    def sketch(self, name: str) -> list[str]:
        """The image called `name` as lines of text."""
        image = np.nan_to_num(self.X[self.ids.index(name)], nan=-1).reshape(_SIDE, _SIDE)
        shades = np.array([*_SHADES, "?"])[
            np.floor(image * (len(_SHADES) - 1) / _WHITE).astype(int)
        ]
        return ["".join(row.repeat(2)) for row in shades]


def load(seed: int) -> tuple[Digits, Digits]:
    """Labelled digits, and new ones. Of those the second has gaps, and the third is noise."""
    X, y = load_digits(return_X_y=True)
    random = np.random.default_rng(seed)
    order = random.permutation(len(y))
    known, new = np.sort(order[_N_NEW:]), order[:_N_NEW]
    queries, names = X[new], [f"new-{i + 1}" for i in range(_N_NEW)]
    queries[1, random.choice(_SIDE**2, 20, replace=False)], names[1] = np.nan, "gappy"
    queries[2], names[2] = random.integers(_WHITE + 1, size=_SIDE**2), "noise"
    return Digits(X[known], y[known], [f"digit-{i + 1}" for i in known]), Digits(
        queries, None, names
    )
