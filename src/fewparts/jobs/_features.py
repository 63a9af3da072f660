"""The option `features`: ``KIND[:N][@HxW]``."""

import math
import re

from fewparts.classify.features import FEATURE_KINDS, Features
from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.io import Layout
from fewparts.jobs._run import Run
from fewparts.jobs._shape import image_shape

_FORM = re.compile(r"([a-z]+)(?::([0-9]{1,9}))?(?:@([0-9]{1,9})[x×]([0-9]{1,9}))?")
_BLIND_TO_SHAPE = ("random", "pca", "tmempr")


def parse_features(text: str, layout: Layout, run: Run, of_rows: object = None) -> Features:
    """The unfitted step that `text` asks for, on rows of this layout and this `Shape`."""
    if layout.is_bags:
        raise InputError(f"{option('features')} does not apply to bags; leave it out.")
    found = _FORM.fullmatch(text.strip().lower())
    if not found or found[1] not in FEATURE_KINDS:
        raise InputError(
            f"{option('features')} takes one of {', '.join(FEATURE_KINDS)}, with an optional "
            f"number and image shape as in pca:50 or dct:50@32x32, not {text!r}."
        )
    kind, count = found[1], None if found[2] is None else int(found[2])
    if count is not None and not 1 <= count <= layout.n_features:
        raise InputError(
            f"{option('features', text)}: ask for 1 to {layout.n_features} features, as the data "
            "has no more."
        )
    shape = of_rows if isinstance(of_rows, tuple) else layout.image_shape
    if found[3] is not None:
        shape = image_shape((int(found[3]), int(found[4])), layout, option("features", text))
    if kind == "curvelet" and shape is None:
        raise InputError(
            f"{option('features', text)} needs images; add their height and width, as in "
            f"{text}@{_square(layout.n_features) or '32x32'}."
        )
    if shape is None and kind not in _BLIND_TO_SHAPE and (square := _square(layout.n_features)):
        run.note(
            f"Each row is taken as a 1-D signal; if it is an image, add @{square} to "
            f"{option('features')}."
        )
    return Features(kind=kind, n_components=count, image_shape=shape, random_state=run.seed)


def _square(n_features: int) -> str | None:
    side = math.isqrt(n_features)
    return f"{side}x{side}" if side >= 8 and side**2 == n_features else None
