"""What all figures share."""

from typing import TYPE_CHECKING, Any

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


def shortened(text: str, most: int) -> str:
    """Printable, and with its middle cut if it is long."""
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
