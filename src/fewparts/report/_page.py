"""One self-contained HTML page of sentences, tables and figures. It has no scripts."""

import base64
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fewparts import __version__
from fewparts.core.text import Table, inert
from fewparts.io import atomic_write
from fewparts.report._files import figure_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fewparts.jobs._run import Record

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")
_PIXELS_PER_INCH = 110
_SIGNATURE = b'<meta name="generator" content="fewparts">'


@dataclass(frozen=True)
class Chart:
    """A figure. A pointer on one of `points`, in its first axes, shows that one of `names`."""

    figure: "Figure"
    caption: str
    title: str = ""
    is_wide: bool = False
    points: Any = ()
    names: Sequence[str] = ()


class Card(NamedTuple):
    """A way into another page."""

    address: str
    title: str
    answer: str
    arguments: Sequence[str]
    chart: Chart | None


Block = str | Table | Chart | Card


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    answer: str  # one sentence
    sections: Mapping[str, Sequence[Block]]  # by heading; an empty one is left out
    lead: Chart | None = None  # stands for the page on a card
    record: "Record | None" = None  # how to reproduce it

    def to_html(self) -> str:
        from jinja2 import Environment, FileSystemLoader, StrictUndefined

        environment = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=lambda value: value if hasattr(value, "__html__") else inert(value),
            trim_blocks=True,
            lstrip_blocks=True,
        )
        versions = {"fewparts": __version__, "Python": python_version()}
        text = environment.get_template("page.html").render(
            page=self,
            versions=versions | {name: version(name) for name in _LIBRARIES},
            kind=lambda block: type(block).__name__,
            embed=_embed,
            quote=shlex.quote,
        )
        return text.encode(errors="backslashreplace").decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        text = self.to_html()
        with atomic_write(path) as file:
            file.write(text.encode())


def is_saved_page(path: str | os.PathLike[str]) -> bool:
    """Whether `Page.save` wrote this file."""
    with suppress(OSError):
        if Path(path).is_file():  # a pipe must not be read
            with Path(path).open("rb") as file:
                return _SIGNATURE in file.read(256)
    return False


def _embed(chart: Chart, as_text: bool = True) -> dict[str, Any]:
    from matplotlib import rc_context

    figure, kind = chart.figure, "svg" if as_text else "png"
    # The reader's fonts then draw the letters, of which Matplotlib's lacks many.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fewparts"}):
        options = {"dpi": 150, "metadata": {"Date": None}} if as_text else {"dpi": 80}
        picture = figure_bytes(figure, kind, **options)
    marks = []
    if as_text and len(chart.names):  # only now is the layout final
        places = 100 * (figure.axes[0].transData - figure.transFigure).transform(chart.points)
        found = zip(places, chart.names, strict=True)
        marks = [(f"{x:.2f}", f"{y:.2f}", name) for (x, y), name in found if np.isfinite(x + y)]
    width, height = (round(_PIXELS_PER_INCH * inches) for inches in figure.get_size_inches())
    media = "image/svg+xml" if as_text else "image/png"
    source = f"data:{media};base64,{base64.b64encode(picture).decode()}"
    return {"source": source, "width": width, "height": height, "marks": marks}
