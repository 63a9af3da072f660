"""Tell the header of a table from its titles, its units and its first sample."""

import re
from collections.abc import Sequence
from itertools import pairwise

from fewparts.core.text import fold
from fewparts.io._columns import names_a_bag, names_an_id
from fewparts.io._labels import FORMULA_ERROR, LABEL_NAMES
from fewparts.io._samples import Request

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "<na>", "#n/a", "#na", "missing"]
) | frozenset(["?", ".", "-", "--", "\u2013", "\u2014"])
THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")  # or else three decimals
TRUTHS = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[+\-−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+\-−]?\d+)?|inf|infinity)", re.I)
# What a laboratory writes where it has no number: <0.01, <LOD, n.d., trace.
CENSORED = re.compile(
    r"(?i)[<>≤≥]=? ?(-?[\d.,]+(e[+-]?\d+)?|[a-z]{2,4})|n\.?[dq]\.?|b[dq]l|b?l?lo[dq]|trace"
)
_SURE_NAMES = ("label", "labels", "class", "id")

Cells = Sequence[str]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_number(cell)


def could_be_names(comment: Cells, width: int) -> bool:
    """Whether a comment could be the header, as numpy.savetxt writes one."""
    cells = [comment[0].lstrip("# "), *comment[1:]]
    if len(cells) != width:  # the sign itself may name a column of row numbers
        return len(cells) == width - 1 and not LABEL_NAMES.isdisjoint(map(fold, cells))
    values = _values(cells)
    has_axis = len(values) > 2 and _is_monotonic(values)
    return not values or has_axis or not LABEL_NAMES.isdisjoint(map(fold, cells))


def find_header(rows: list[Cells], width: int, request: Request) -> tuple[int | None, int]:
    """The positions, among a table's first rows, of its header and of its first sample."""
    numeric = _numeric_columns(rows[-8:], width)
    top = 0
    while not (is_sample := _is_flawed_sample(rows, top, numeric, width, request)):
        if top == len(rows) - 1 or not _is_preamble(rows[top], numeric, width):
            break
        top += 1
    # Rows of another width, such as "Operator,7", are details of the export if a header follows.
    wide = next((i for i in range(top, len(rows)) if len(rows[i]) >= width - 1), top)
    if wide > top and not any(map(is_number, rows[wide])):
        header, start = find_header(rows[wide:], width, request)
        return (None, 0) if header is None else (header + wide, start + wide)

    if is_sample:
        pass
    elif _is_header_with_numbers(rows[top], rows[top + 1 : top + 9], numeric, request):
        has_units = top + 2 < len(rows) and _is_units(rows[top + 1], numeric)
        is_sample = has_units and _is_flawed_sample(rows, top + 1, numeric, width, request)
        return top, top + 1 + (has_units and not is_sample)
    elif not any(map(is_number, rows[top])) and _is_preamble(rows[top], numeric, width):
        top += 1  # a table without samples
    candidates = [
        i for i in range(top) if len(rows[i]) >= width - 1 and not _is_title(rows[i], width)
    ]
    if not candidates:
        return None, top
    # Names differ from each other; units, and the titles of groups of columns, repeat or are few.
    header = max(candidates, key=lambda i: (not _is_comment(rows[i]), len(set(rows[i]) - {""})))
    start = header + 1
    while start < top and _is_units(rows[start], numeric) and _is_new(rows[start], rows[top:]):
        start += 1
    return header, start


def count_units(rows: list[Cells], width: int, request: Request) -> int:
    """How many of the rows below a known header, which is the first, are units: one or none."""
    numeric = _numeric_columns(rows[1:][-8:], width)
    if len(rows) < 3 or _is_flawed_sample(rows, 1, numeric, width, request):
        return 0
    return int(_is_units(rows[1], numeric) and _is_new(rows[1], rows[2:]))


def _is_flawed_sample(
    rows: list[Cells], at: int, numeric: set[int], width: int, request: Request
) -> bool:
    """Whether a row with words among the numbers is a sample, and neither names nor units."""
    row = rows[at]
    strays = [row[j] for j in numeric if is_word(row[j])] if len(row) == width else []
    if not strays or _has_known_name(row, request):
        return False
    if all(CENSORED.fullmatch(cell) or FORMULA_ERROR.fullmatch(cell) for cell in strays):
        return True
    above = [other for other in rows[:at] if len(other) >= width - 1 and all(other[1:width])]
    if not above:
        return False
    if any(map(is_number, row)) and any(_has_known_name(other, request) for other in above):
        return True
    below = [other for other in rows[at + 1 :] if other != row]
    texts = [j for j, cell in enumerate(row) if j not in numeric and is_word(cell)]
    return any(row[j] in other[j : j + 1] for j in texts for other in below)  # its class


def _has_known_name(row: Cells, request: Request) -> bool:
    names = [*_SURE_NAMES, *_option_names(request)]
    names += filter(is_word, request.like.feature_names or ()) if request.like else ()
    return not set(map(fold, row)).isdisjoint(map(fold, names))


def _option_names(request: Request) -> list[str]:
    options = [request.bag, request.label, request.id, request.group, *request.drop, *request.keep]
    return [name for name in (*options, *request.aside) if name and not is_number(name)]


def _is_new(row: Cells, below: list[Cells]) -> bool:
    """Whether none of a row's words is a label further down."""
    words = set(filter(is_word, row))
    return all(map(words.isdisjoint, below))


def _numeric_columns(rows: list[Cells], width: int) -> set[int]:
    return {j for j in range(width) if any(j < len(row) and is_number(row[j]) for row in rows)}


def _is_comment(row: Cells) -> bool:
    return row[0].startswith("# ")


def _is_title(row: Cells, width: int) -> bool:
    filled = [cell for cell in row if cell]
    is_lone_word = len(filled) == 1 and is_word(filled[0]) and fold(filled[0]) not in LABEL_NAMES
    return is_lone_word and (width > 2 or len(row) < width or filled[0] == "sep=")


def _is_preamble(row: Cells, numeric: set[int], width: int) -> bool:
    """Whether a row cannot be a sample: it has no number, and is not just missing its values."""
    if _is_title(row, width) or (_is_comment(row) and len(row) != width):
        return True
    if any(map(is_number, row)):
        return False
    if len(row) != width or not numeric:
        return True
    return any(is_word(row[j]) for j in numeric) or _is_units(row, numeric)


def _is_units(row: Cells, numeric: set[int]) -> bool:
    if any(map(is_number, row)):
        return False
    units = [cell for j, cell in enumerate(row) if j in numeric and cell]
    if any(is_word(cell) for j, cell in enumerate(row) if j not in numeric):
        return sum(map(is_word, units)) > 1  # one word beside a label is a stray cell
    return any(map(is_word, units)) or (set(units) == {"-"} and "" in row)


def _is_header_with_numbers(
    row: Cells, below: list[Cells], numeric: set[int], request: Request
) -> bool:
    """Whether a row holds names although some of them, wavelengths say, are numbers."""
    values = _values(row)
    if not values:
        return False
    if request.wants == "one bag" and len(row) > 2 and list(row) == list(map(str, range(len(row)))):
        return True  # pandas' names; were it an instance, the folder's other files would differ
    keys = set(map(fold, row))
    # Pixel values can match numeric names too, but they repeat.
    if request.like and request.like.feature_names and len(set(values)) > 0.9 * len(values):
        known = set(map(fold, request.like.feature_names))
        if known <= keys or (len(known & keys) > max(len(known) / 2, 3)):
            return True
    if not keys.isdisjoint(map(fold, _option_names(request))):
        return True
    if not keys.isdisjoint(_SURE_NAMES):  # joined files repeat their header
        below = [other for other in below if other != row]
    if not below:
        return False

    # A word that comes again in its column is a label, whatever it says.
    words = {
        j: cell
        for j, cell in enumerate(row)
        if is_word(cell) and not any(cell in other[j : j + 1] for other in below)
    }
    for j, word in words.items():
        is_customary = fold(word) in LABEL_NAMES or names_an_id(word) or names_a_bag(word)
        if is_customary and (j in numeric or fold(word) in _SURE_NAMES):
            return True  # the other customary names, such as "y", could also be a class
    n_above_numbers = len(numeric.intersection(words))
    if n_above_numbers > 1 and n_above_numbers >= len(values):
        return True
    if not _is_monotonic(values):
        return False
    has_corner = (
        n_above_numbers > 0
        or any(len(below) > 3 or fold(word) in LABEL_NAMES for word in words.values())
        or (not row[0] and all(other[0] for other in below))
    )
    return _is_axis(values, [_values(other) for other in below], has_corner)


def _values(row: Cells) -> list[float]:
    return [float(cell.replace(",", ".").replace("−", "-")) for cell in row if is_number(cell)]


def _is_monotonic(values: list[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _is_axis(values: list[float], below: list[list[float]], has_corner: bool) -> bool:
    """Whether ordered numbers are too unlike the rows below to be a sample.

    A corner is a cell of the same row that looks like the name of a label or id column.
    """
    is_long = len(values) >= 8  # a random row is in order once in 20,000 times
    if is_long and not any(_is_monotonic(row) for row in below if len(row) > 2):
        return True
    others = [abs(value) for row in below for value in row]
    if values == list(range(len(values))) and len(values) > 1:  # the names that pandas makes up
        return has_corner or (len(values) > 2 and any(value % 1 for value in others))
    steps = [abs(b - a) for a, b in pairwise(values)]
    is_even = len(steps) > 1 and max(steps) <= 1.05 * min(steps)
    is_far_above = min(values) > 2 * max(others, default=0)
    return is_far_above and len(values) > 1 and (is_long or is_even or has_corner)
