"""What the commands map and project share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from fewparts.cli._options import Reading
from fewparts.cli._output import TextTable, say, say_table
from fewparts.cli._run import Run
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure

    from fewparts.core.genotypes import Genotypes
    from fewparts.io import Layout, Samples
    from fewparts.maps import Alignment, PCAMap

_MOST_LISTED = 20
_ALIGNMENT_FACTS = (
    "similarity",
    "p_value",
    "angle",
    "reflected",
    "geographic",
    "n_located",
    "median_error",
)
_MOST_NUMBERED_GROUPS = 60
_SCALED = {
    "standard": "centred and standardised",
    "none": "centred, and not standardised",
    "genotype": "centred and scaled by allele frequency",
}


@Parameter(name="*", group=Group("Pictures: PNG, SVG or PDF", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class MapPlot:
    """The picture of a map.

    Parameters
    ----------
    plot
        Draw the map to this file.
    axes
        The two components to draw, if not 1 and 2. Such a picture is not aligned.
    ellipses
        Outline where 95% of each group would lie, if it were Gaussian.
    """

    plot: str | None = None
    axes: Annotated[tuple[int, int] | None, Parameter(show_default=False)] = None
    ellipses: bool = False

    def __post_init__(self) -> None:
        if self.axes and self.axes[0] == self.axes[1]:
            raise InputError("--axes takes two different components.")

    def check_use(self, run: Run) -> None:
        if self.plot is None and run.report is None and (self.axes or self.ellipses):
            raise InputError("--axes and --ellipses are for a picture; add --plot or --report.")

    @property
    def components(self) -> list[int]:
        """The two that are drawn, from 0."""
        return [k - 1 for k in self.axes or (1, 2)]

    def alignment_of(self, model: "PCAMap") -> "Alignment | None":
        """A picture of chosen axes is not aligned."""
        return model.source_.alignment if model.source_ and not self.axes else None

    def placed(self, model: "PCAMap", scores: "np.ndarray") -> "np.ndarray":
        """Where `draw` puts these scores."""
        if alignment := self.alignment_of(model):
            return alignment.transform(scores)
        return scores[:, self.components]

    def draw(
        self, model: "PCAMap", title: str, new: Any = None, names: Any = (), ax: Any = None
    ) -> "Figure":
        from fewparts.report import component_name, draw_map

        chosen, source = self.components, model.source_
        if not all(0 <= k < model.n_components_ for k in chosen):
            raise InputError(
                f"the picture needs components {chosen[0] + 1} and {chosen[1] + 1}, but the map "
                f"has {model.n_components_}; check --components and --axes."
            )
        alignment = self.alignment_of(model)
        axis_names = [component_name(model, k) for k in chosen]
        if alignment:
            axis_names = [] if alignment.geographic else source.coordinate_names
            title += f", aligned with similarity {alignment.similarity:.3f}" * bool(title)
        return draw_map(
            model.scores_[:, chosen],
            None if not source or source.groups is None else _as_colour(source.groups),
            alignment=alignment,
            axis_names=axis_names,
            color_name=source.group_name if source else "",
            title=title,
            ellipses=self.ellipses,
            new=None if new is None else new[:, chosen],
            new_names=names,
            ax=ax,
        )


def _as_colour(texts: "np.ndarray") -> "np.ndarray":
    """Measurements get a scale of colours; words and a few whole numbers are groups."""
    import numpy as np

    from fewparts.io import as_numbers

    try:
        numbers = as_numbers(texts, str)
    except InputError:
        return texts
    distinct = np.unique(numbers[~np.isnan(numbers)])
    is_whole = not (distinct % 1).any()
    if len(distinct) <= 8 or (
        is_whole and len(distinct) <= min(_MOST_NUMBERED_GROUPS, len(texts) / 5)
    ):
        return np.where(np.isnan(numbers), "", texts) if len(distinct) else texts
    return numbers


def read_genotype_file(
    path: str, reading: Reading, run: Run | None, skip_chromosomes: list[str] | None
) -> "Genotypes":
    from fewparts.io import read_genotypes

    for name, value in vars(reading).items():
        if value and name != "encoding":
            raise InputError(
                f"{path}: --{name.replace('_', '-')} does not apply to genotypes; "
                "--samples, --samples-id and --color say more about them."
            )
    genotypes = read_genotypes(path, skip_chromosomes=skip_chromosomes, encoding=reading.encoding)
    if run:
        run.note(genotypes.summary)
    return genotypes


def layout_of(data: "Genotypes | Samples") -> "Layout | None":
    return getattr(data, "layout", None)


def score_columns(
    ids: "np.ndarray", scores: "np.ndarray", more: dict[str, "np.ndarray"]
) -> dict[str, list[Any]]:
    """The columns of the CSV and the JSON, with None for what is unknown."""
    columns = {"id": ids, **{f"PC{k}": own for k, own in enumerate(scores.T, 1)}}
    for name, values in more.items():
        columns[name + "_" * (name in columns)] = values
    return {k: [None if x != x else x for x in values.tolist()] for k, values in columns.items()}


def place_columns(
    alignment: "Alignment", names: tuple[str, ...], places: "np.ndarray"
) -> dict[str, "np.ndarray"]:
    names = ("longitude", "latitude") if alignment.geographic else names
    return {f"predicted_{name}": own for name, own in zip(names, places.T, strict=True)}


def as_rows(columns: dict[str, list[Any]]) -> Iterator[tuple[Any, ...]]:
    return zip(*columns.values(), strict=True)


def write_scores(columns: dict[str, list[Any]], path: str) -> None:
    from fewparts.io import atomic_write, csv_text

    with atomic_write(path) as file:
        file.write(csv_text(list(columns), as_rows(columns)).encode(errors="backslashreplace"))


def note_unplaced(ids: "np.ndarray", scores: "np.ndarray", run: Run) -> None:
    if len(unplaced := ids[scores[:, 0] != scores[:, 0]]):
        run.note(f"No values, and so no place, for {len(unplaced)}: {', '.join(unplaced[:5])}")


def describe_map(model: "PCAMap") -> dict[str, Any]:
    n_samples, n_constant = len(model.scores_), len(model.constant_features_)
    eigenvalues = model.explained_variance_
    if model.scaling == "genotype" and model.kernel == "linear":  # on PLINK's scale
        eigenvalues = eigenvalues * (n_samples - 1) / (model.n_features_in_ - n_constant)
    facts = {
        "method": type(model).__name__,
        "n_samples": n_samples,
        "n_features": model.n_features_in_,
        "n_constant": n_constant,
        "n_components": model.n_components_,
        "n_clear": model.n_clear_,
        "scaling": model.scaling,
        "kernel": model.kernel,
        "eigenvalues": eigenvalues.tolist(),
        "explained_variance_ratio": model.explained_variance_ratio_.tolist(),
        "shrinkage": model.shrinkage_.tolist(),
        "alignment": None,
    }
    if alignment := model.source_ and model.source_.alignment:
        facts["alignment"] = {name: getattr(alignment, name) for name in _ALIGNMENT_FACTS}
    return facts


def say_map(model: "PCAMap") -> None:
    say(map_line(model))
    say_table(*components_table(model))
    for line in alignment_lines(model):
        say(line)


def map_line(model: "PCAMap") -> str:
    facts, noun = describe_map(model), "variant" if model.variants_ else "feature"
    n_constant = facts["n_constant"]
    n_used = facts["n_features"] - n_constant
    line = f"Map of {facts['n_samples']:,} samples and {n_used:,} {noun}{'s' * (n_used != 1)}"
    line += f", {_SCALED[model.scaling]}" + f", {model.kernel} kernel" * (model.kernel != "linear")
    verb = "does" if n_constant == 1 else "do"
    return line + f"; set aside {n_constant:,} that {verb} not vary" * bool(n_constant)


def components_table(model: "PCAMap") -> TextTable:
    from fewparts.report import can_show_noise

    facts, rows, total = describe_map(model), [], 0.0
    pairs = zip(facts["eigenvalues"], facts["explained_variance_ratio"], strict=True)
    for k, (value, share) in enumerate(pairs):
        total += share
        clear = "yes" if k < model.n_clear_ else "no"
        rows.append((f"PC{k + 1}", f"{value:.6g}", f"{share:.2%}", f"{total:.2%}", clear))
    if len(rows) > _MOST_LISTED:
        rows[_MOST_LISTED - 2 : -1] = [("...", "", "", "", "")]
    header = ("component", "eigenvalue", "variance", "in all", "clear of noise")
    width = len(header) - (not can_show_noise(model))
    return header[:width], [row[:width] for row in rows], range(1, 4)


def alignment_lines(model: "PCAMap") -> list[str]:
    if not (found := model.source_ and model.source_.alignment):
        return []
    n_without = len(model.scores_) - found.n_located
    turn = f"{abs(found.angle):.0f}° {'anti' * (found.angle >= 0)}clockwise"
    return [
        f"Similarity to {' and '.join(model.source_.coordinate_names)} "
        f"{found.similarity:.3f} (p = {found.p_value:.3f}), "
        f"{'reflected and ' * found.reflected}turned {turn}",
        f"Median held-out error {median_error(found)} for {found.n_located:,} samples"
        + f"; {n_without:,} without coordinates" * bool(n_without),
    ]


def median_error(alignment: "Alignment") -> str:
    error = alignment.median_error
    return f"{error:,.{0 if error > 10 else 2}f} km" if alignment.geographic else f"{error:.4g}"


def loadings_figure(model: "PCAMap") -> "Figure":
    """Of a linear map: its components as images, if its samples are."""
    from fewparts.report import draw_eigenimages, draw_loadings

    layout = model.source_ and model.source_.layout
    if layout and layout.image_shape and layout.image_shape[2:] in ((), (3,)):
        return draw_eigenimages(model, layout.image_shape)
    return draw_loadings(model, layout and layout.feature_names)


def scores_table(columns: dict[str, list[Any]]) -> TextTable:
    rows = [[i, *("" if x is None else f"{x:.4g}" for x in row)] for i, *row in as_rows(columns)]
    return list(columns), rows, range(1, len(columns))
