"""What a cell holds: a number, nothing, or a word."""

import datetime
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from numbers import Real

import numpy as np

#: As the clinical tables of TCGA and the GDC have them.
UNRECORDED = ("[Not Available]", "[Not Evaluated]", "[Not Applicable]", "[Unknown]", "'--")
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "<na>", "#n/a", "#na", "missing"]
) | frozenset(["?", ".", "..", "-", "--", "\u2013", "\u2014", *map(str.lower, UNRECORDED)])
TRUTHS = {"true": 1.0, "false": 0.0}
THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")  # or else three decimals
NUMBER = re.compile(r"(?i)[+\-−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+\-−]?\d+)?|inf|infinity)")
#: What a laboratory writes where it has no number: <0.01, <LOD, n.d., trace.
CENSORED = re.compile(
    r"(?i)([<>≤≥])=? ?(?:(-?[\d.,]+(?:e[+-]?\d+)?)|[a-z]{2,4})"
    r"|n[./]?[dq]\.?|b[dq]l|bl[dq]|b?l?lo[dq]|trace"
)
#: In any language, such as #DIV/0!, #NAME? and #WERT!, and as LibreOffice numbers them.
FORMULA_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]+[!?]|(?i:#n/[abd]|#n[av]|#yok|#н/д)|Err:\d{3}")


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_number(cell)


def as_float(number: str) -> float:
    return float(number.replace(",", ".").replace("−", "-"))


def as_number(cell: object, decimal: str = ".") -> float:
    """NaN for a missing value, and infinity for whatever is no finite number."""
    try:
        if not isinstance(cell, str):
            return float(cell) if isinstance(cell, float | Real | Decimal | np.bool_) else math.inf
        return float(cell) if decimal == "." and "_" not in cell else _spelled(cell, decimal)
    except (ValueError, OverflowError):
        return _spelled(str(cell), decimal)


@lru_cache(maxsize=4096)
def _spelled(cell: str, decimal: str) -> float:
    text = cell.strip().lower()
    if is_number(text) and (decimal in text or not THOUSANDS.fullmatch(text)):
        return as_float(text)
    return math.nan if text in MISSING else TRUTHS.get(text, math.inf)


def cell_text(value: object) -> str:
    """A typed cell as the clean CSV would have it: numbers keep every digit, and 7.0 is 7."""
    if isinstance(value, float | np.floating):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    text = "" if value is None else str(value)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").strip()


def as_text(values: np.ndarray) -> np.ndarray:
    """Text without padding; 6.0 becomes "6" and NaN an empty text."""
    if values.dtype.kind == "f":
        whole = (np.abs(values) < np.float64(2**53)) & (values == np.trunc(values))
        integers = np.where(whole, values, 0).astype(np.int64).astype(str)
        values = np.where(whole, integers, np.where(np.isnan(values), "", values.astype(str)))
    return np.array(list(map(cell_text, values.tolist())), dtype=str)


def text_array(cells: Sequence[str]) -> np.ndarray:
    """Of one width, which is faster, unless a long cell would make all as long."""
    longest = max(map(len, cells), default=1)
    return np.array(cells, np.dtypes.StringDType() if longest > 64 else f"U{longest or 1}")


def row_numbers(n_rows: int, start: int = 1) -> np.ndarray:
    return np.arange(start, n_rows + start).astype(f"U{len(str(n_rows))}")


def is_monotonic(values: Sequence[float] | np.ndarray) -> bool:
    """Whether they rise or fall throughout; a few that were rounded may repeat."""
    with np.errstate(all="ignore"):
        steps = np.diff(values)
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    return bool(is_sorted and np.count_nonzero(steps) > 0.7 * len(steps))
