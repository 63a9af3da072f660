"""The option `shape`: what kind of thing a row is."""

import math
import re
from typing import TYPE_CHECKING, Any

from fewparts.core.errors import InputError
from fewparts.core.options import option

if TYPE_CHECKING:
    from fewparts.io import Layout

_SIDES = re.compile(r"[1-9][0-9]{0,8}([x×][1-9][0-9]{0,8}){1,2}")
_LEAST_SIDE = 4  # of a stack that is taken for images unasked


def parse_shape(given: Any, layout: "Layout") -> Any:
    """As the estimators take it: what was given, or else what the reader found, or "auto"."""
    if given is None:
        sides = layout.image_shape or ()
        if len(sides) in (2, 3) and min(sides[:2]) >= _LEAST_SIDE:
            return sides
        return "spectrum" if layout.axis else "auto"
    text = "x".join(map(str, given)) if isinstance(given, tuple | list) else str(given).lower()
    if text in ("auto", "spectrum", "table"):
        return text
    if not _SIDES.fullmatch(text):
        raise InputError(
            f"{option('shape')} takes spectrum, table, or the images' height and width and "
            f"perhaps channels, as in 32x32 or 32x32x3, not {given!r}."
        )
    return image_shape(tuple(map(int, re.split("[x×]", text))), layout, option("shape", given))


def image_shape(sides: tuple[int, ...], layout: "Layout", asker: str) -> tuple[int, ...]:
    """That of the rows, read row by row, if the option `asker` says that images have these."""
    if layout.image_shape is not None:
        if layout.image_shape[: len(sides)] != sides:
            known = "x".join(map(str, layout.image_shape))
            raise InputError(f"{asker}: the images are {known}; leave out the shape.")
        return layout.image_shape
    if math.prod(sides) != layout.n_features:
        raise InputError(
            f"{asker}: {'x'.join(map(str, sides))} is {math.prod(sides)} pixels, but the rows "
            f"have {layout.n_features}; give the images' height and width."
        )
    if not layout.matlab_rows:
        return sides
    if math.prod(sides[2:]) > 1:
        raise InputError(f"{asker}: MATLAB's flat rows keep the channels apart; save a stack.")
    # MATLAB lists pixels down the columns, so its row is the transposed image, read row by row.
    return sides[1], sides[0]
