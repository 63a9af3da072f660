"""Tell which spellings are one name, and which stand for no name at all."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fewparts.core.options import option
from fewparts.io._samples import Request

# Neither Na, which is sodium, nor null, which is a genotype.
_UNKNOWN = ("NA", "na", "N/A", "N/a", "n/a", "<NA>", "nan", "NaN", "NAN", "NULL", "?")
_SPACES = re.compile(r"\s(?:(?<!\d\s)\s*|\s*+(?!\d))")  # but "1 12" is not "11 2"
_POINT_ZERO = re.compile(r"(?<![^\0])(\d+)\.0+(?![^\0])")  # as pandas writes 7 beside a gap
# Letters, symbols such as Co and CO, and genotypes such as AaBb.
_CASE_MAY_MATTER = re.compile(r"(?!no$|ok$)[^\W\d]{1,2}|(?:([^\W\d])/?\1)+")
_REGION = re.compile(
    r"(?i)eur?|europe|asia|afr?|africa|oce?|oceania|apac|emea|latam|(south|latin) america"
)


def name_keys(names: Sequence[str], role: str = "group") -> list[str]:
    """Without case, spaces or an id's .0; all in one text, as there may be millions."""
    joined = "\0".join(name.replace("\0", "") for name in names)
    joined = _POINT_ZERO.sub(r"\1", joined) if role != "label" and ".0" in joined else joined
    return _SPACES.sub("", unicodedata.normalize("NFC", joined.casefold())).split("\0")


def respell(spellings: np.ndarray, counts: np.ndarray, role: str, request: Request) -> np.ndarray:
    """For each spelling, the trained or else the commonest one that differs by case or spaces.

    Joining groups can only make a score more careful, so there it is never in doubt.
    """
    like = request.like
    trained = dict.fromkeys(like.classes if like and role == "label" else ())
    names = [*trained, *spellings[np.argsort(-counts, kind="stable")].tolist()]
    if request.keeps_names or not names:
        return spellings
    variants = defaultdict[str, dict[str, None]](dict)
    for key, name in zip(name_keys(names, role), names, strict=True):
        variants[key][name] = None
    adopted: dict[str, str] = {}
    for key, (first, *others) in variants.items():
        if not (others := [name for name in others if name not in trained]):
            continue
        if role == "group" or not _CASE_MAY_MATTER.fullmatch(key):
            adopted |= dict.fromkeys(others, first)
        elif request.needs_labels or role == "bag":
            raise request.error(
                f"the {role}s {first!r} and {others[0]!r} differ only by case or spaces; spell "
                f"them alike, or give {option('exact_names', True)} if they are not the same"
            )
    return np.array([adopted.get(s, s) for s in spellings.tolist()], str) if adopted else spellings


def doubtful_unknowns(spellings: np.ndarray, counts: np.ndarray, request: Request) -> np.ndarray:
    """A mask of the labels such as NA that, among these words, could mean that there is none."""
    is_unknown = np.isin(spellings, _UNKNOWN)
    if request.keeps_names or not is_unknown.any():
        return np.zeros_like(is_unknown)
    if request.like and request.like.classes:
        return is_unknown & ~np.isin(spellings, request.like.classes)
    is_other = ~is_unknown & (spellings != "")
    others = set(spellings[is_other].tolist())
    if len(others) < 2 or not request.needs_labels:  # there would be nothing to tell apart
        return np.zeros_like(is_unknown)
    if all(len(name) == 1 for name in others) and len(others) > 9:  # characters
        is_unknown &= spellings != "?"
    is_code = (counts >= counts[is_other].min() / 2) & all(
        re.fullmatch("[A-Z]{2}", name) for name in others
    )
    return is_unknown & ~((spellings == "NA") & (is_code | any(map(_REGION.fullmatch, others))))
