"""What all figures share."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from fewparts.core.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which the colour-blind can tell apart; the markers serve grey print.
COLOURS = ("#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "os^vDPX"
#: Matplotlib would read $x$ in a user's text as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def canvas(ax: "Axes | None", width: float, height: float) -> tuple["Figure", "Axes"]:
    """`ax` and its figure, or a new figure of this size in inches."""
    from matplotlib.figure import Figure

    ax = ax or Figure(figsize=(width, height), layout="constrained").subplots()
    ax.spines[["top", "right"]].set_visible(False)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def legend(holder: "Axes | Figure", marks: Mapping[str, Any], **options: Any) -> None:
    """A legend of `marks`, whose names are shown as typed."""
    drawn = holder.legend(marks.values(), list(marks), frameon=False, fontsize="small", **options)
    for text in drawn.get_texts():
        text.set(**LITERAL)


@contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """A letter that the font lacks is drawn as a box, which says as much as the warning."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def shortened(text: str, most: int) -> str:
    """Printable, and with its middle cut if it is long."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
