"""What a new map rests on: its samples in words, and its features and related pairs as tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fewparts.core.checks import check_choice
from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.core.text import listing
from fewparts.maps import NOT_CHOSEN, PCAMap, Screening

_MOST_NAMED = 6


def about_panel(
    model: PCAMap, ids: np.ndarray, reasons: np.ndarray, screening: Screening | None
) -> Iterator[str]:
    kinds, parts = np.array([reason.partition(" of ")[0] for reason in reasons]), []
    for kind in sorted(set(kinds.tolist()) - {""}):
        own, is_lack = ids[kinds == kind].tolist(), kind.endswith("calls")
        words = f"{len(own):,} {'with ' * is_lack}{kind}"
        if kind != NOT_CHOSEN:
            words += "s" * (len(own) > 1 and not is_lack) + f" ({listing(own, _MOST_NAMED)})"
        parts.append(words)
    if parts:
        yield f"Fitted on {model.fitted_.sum():,} samples, and projected {'; '.join(parts)}"
    if screening and screening.is_all_kin:
        yield "Too few samples are unrelated to leave relatives out, so the axes may show families"
    shares = np.square(model.scores_) / np.nansum(np.square(model.scores_[model.fitted_]), axis=0)
    held = [
        f"{ids[i]} ({shares[i].max():.0%} of PC{shares[i].argmax() + 1})" for i in model.outliers_
    ]
    if held:
        yield f"A few samples hold an axis: {listing(held)}; {option('fit_on')} can leave them out"


def further_table(
    which: str, model: PCAMap, ids: np.ndarray, screening: Screening | None
) -> dict[str, list[Any]]:
    variants = model.variants_
    check_choice(which, "which", ("samples", "loadings", *("variants", "pairs") * bool(variants)))
    columns: dict[str, Any]
    if which == "pairs":
        if not (pairs := screening and screening.pairs):
            raise InputError(f"Relatives were not looked for; give {option('pairs')}.")
        columns = {"id1": ids[pairs.first], "id2": ids[pairs.second], "kinship": pairs.kinship}
        columns |= {"degree": pairs.degrees, "n_calls": pairs.n_calls}
    elif variants:
        names = ("chromosome", "position", "counted_allele", "other_allele")
        columns = {"id": variants.names(), **{x: getattr(variants, f"{x}s") for x in names}}
        columns["frequency"] = model.mean_ / 2
    else:
        numbers = np.arange(1, model.n_features_in_ + 1)
        columns = {"feature": getattr(model, "feature_names_in_", numbers)}
    if which == "loadings":
        columns |= dict(zip(model.get_feature_names_out(), model.loadings_, strict=True))
    rows = model.scaling_.factor > 0 if which == "variants" else slice(None)
    return {name: np.asarray(own, object)[rows].tolist() for name, own in columns.items()}
