"""Tell which of two labels is the positive one."""

import numpy as np

_POSITIVE = frozenset(["1", "+1", "+", "true", "t", "yes", "y", "positive", "pos"])
_NEGATIVE = frozenset(["0", "-1", "−1", "-", "false", "f", "no", "n", "negative", "neg"])


def find_positive(classes: np.ndarray) -> int | None:
    """The position of the positive one of two classes; None unless both names are plain."""
    names = [str(name).casefold() for name in classes]
    if len(names) == 2:
        for position in (0, 1):
            if names[position] in _POSITIVE and names[1 - position] in _NEGATIVE:
                return position
    return None
