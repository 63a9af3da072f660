"""``fewparts map``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from fewparts.cli._map_input import About, Filters, Known
from fewparts.cli._maps import (
    MapPlot,
    as_rows,
    describe_map,
    layout_of,
    loadings_figure,
    note_unplaced,
    place_columns,
    say_map,
    score_columns,
    write_scores,
)
from fewparts.cli._options import Reading
from fewparts.cli._output import say_json
from fewparts.cli._run import Run
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fewparts.maps import PCAMap

_PAPER_DPI = 300


def map(
    data: str,
    /,
    *,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    csv: str | None = None,
    components: float = 10,
    scaling: Literal["standard", "none", "genotype"] | None = None,
    kernel: Literal["linear", "rbf", "poly"] = "linear",
    gamma: float | None = None,
    degree: float | None = None,
    scree: str | None = None,
    loadings: str | None = None,
    about: About = About(),
    picture: MapPlot = MapPlot(),
    filters: Filters = Filters(),
    reading: Reading = Reading(),
    run: Run = Run(),
) -> None:
    """Map samples on their principal components, and turn the map to lie like the land.

    Example: fewparts map wolves.bed --samples wolves.csv --align longitude latitude --plot map.png

    Parameters
    ----------
    data
        A table, an array file, a folder of images, a PLINK .bed or a VCF.
    output
        Save the map, for fewparts project.
    csv
        Write each sample's scores to this file.
    components
        How many to keep; or, below 1, the share of the variance.
    scaling
        By default standard for tables, none for images, and genotype for genotypes. Choose none
        for columns in one unit, such as spectra.
    kernel
        For kernel PCA.
    gamma
        Of the rbf or poly kernel.
    degree
        Of the poly kernel; 3 by default.
    scree
        Draw each component's share of the variance to this file.
    loadings
        Draw what the components are made of: features, variants, or eigenfaces.
    """
    from fewparts.io import genotype_files
    from fewparts.report import save_figure

    settings = _settings(components, kernel, gamma, degree, loadings)
    picture.check_use(run)
    pictures = [picture.plot, scree, loadings]
    inputs = [*genotype_files(data), *reading.files(), about.samples]
    run.check_outputs(output, csv, pictures=pictures, inputs=inputs)
    if output and Path(output).suffix.lower() in (".csv", ".png", ".svg", ".pdf"):
        raise InputError(f"{output}: -o saves the map itself; give --csv or --plot this name.")
    found, known = about.read(data, reading, filters, run)
    with run.working():
        model, left_out = _fit(
            data, found, known, settings | {"scaling": scaling}, about, filters, run
        )
    note_unplaced(found.ids, model.scores_, run)
    # Everything is made before anything is written, so that a mistake changes no file.
    figures = _figures(model, Path(data).name, picture, scree, loadings)
    columns = _columns(model, known)
    if run.report:
        from fewparts.cli.pages.maps import map_page

        run.publish(map_page(data, model, picture))
    if output is not None:
        from fewparts.store import save

        save(model, output)
    if csv is not None:
        write_scores(columns, csv)
    for path, figure in figures.items():
        save_figure(figure, path, dpi=_PAPER_DPI)
    if run.json:
        samples = [dict(zip(columns, row, strict=True)) for row in as_rows(columns)]
        say_json(describe_map(model) | {"left_out": left_out, "samples": samples})
    else:
        say_map(model)
    run.note_saved(output, csv, *pictures)


def _settings(
    components: float, kernel: str, gamma: float | None, degree: float | None, loadings: str | None
) -> dict[str, Any]:
    from fewparts.core.checks import check_number

    if not (0 < components < 1 or (components >= 1 and components % 1 == 0)):
        raise InputError("--components is a whole number from 1 up, or a share such as 0.9.")
    if loadings and kernel != "linear":
        raise InputError("a kernel map has no loadings; leave out --loadings or --kernel.")
    settings = {"n_components": int(components) or components, "kernel": kernel}
    for name, value, kernels in (("gamma", gamma, ("rbf", "poly")), ("degree", degree, ("poly",))):
        if value is not None:
            if kernel not in kernels:
                raise InputError(
                    f"--{name} would have no effect; add --kernel {' or '.join(kernels)}."
                )
            check_number(value, f"--{name}", above=0)
            settings[name] = value
    return settings


def _fit(
    path: str,
    data: Any,
    known: Known,
    settings: dict[str, Any],
    about: About,
    filters: Filters,
    run: Run,
) -> tuple["PCAMap", dict[str, int] | None]:
    from fewparts.io import MapSource
    from fewparts.maps import PCAMap, align

    layout, left_out, alignment = layout_of(data), None, None
    usual = "genotype" if layout is None else "none" if layout.image_shape else "standard"
    settings["scaling"] = settings["scaling"] or usual
    model = PCAMap(**settings, n_jobs=run.jobs)
    if len(data.ids) < 2:
        raise InputError(f"{path}: it holds one sample, and a map needs at least two.")
    try:
        X, left_out = filters.apply(data, run) if layout is None else (data.X, None)
        model.fit(X)
        if known.coordinates is not None:
            if model.n_components_ < 2:
                raise InputError("--align needs two components, and the map has one.")
            alignment = align(
                model.scores_,
                known.coordinates,
                geographic=about.is_geographic,
                random_state=run.seed,
            )
    except InputError as problem:
        raise InputError(f"{path}: {problem}") from problem
    model.source_ = MapSource(
        layout, data.ids, known.groups, known.group_name, alignment, about.align or ()
    )
    return model, left_out


def _figures(
    model: "PCAMap", title: str, picture: MapPlot, scree: str | None, loadings: str | None
) -> dict[str, "Figure"]:
    from fewparts.report import draw_scree

    figures = {}
    if picture.plot is not None:
        figures[picture.plot] = picture.draw(model, title)
    if scree is not None:
        figures[scree] = draw_scree(model)
    if loadings is not None:
        figures[loadings] = loadings_figure(model)
    return figures


def _columns(model: "PCAMap", known: Known) -> dict[str, list[Any]]:
    source = model.source_
    more = {} if known.groups is None else {known.group_name: known.groups}
    if alignment := source.alignment:
        more |= place_columns(alignment, source.coordinate_names, alignment.places)
        more["error_km" if alignment.geographic else "error"] = alignment.errors
    return score_columns(source.ids, model.scores_, more)
