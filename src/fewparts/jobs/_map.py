"""The jobs `map` and `project`."""

from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.jobs._map_input import About, Filters, MapPlot
from fewparts.jobs._reading import Reading
from fewparts.jobs._run import Run
from fewparts.jobs.job import Given, job

if TYPE_CHECKING:
    from fewparts.jobs.results.maps import NewMap, Placement

_PAPER_DPI = 300


@job
def map(
    data: Given,
    /,
    *,
    output: str | None = None,
    csv: str | None = None,
    components: float = 10,
    scaling: Literal["standard", "none", "genotype"] | None = None,
    kernel: Literal["linear", "rbf", "poly"] = "linear",
    gamma: float | None = None,
    degree: float | None = None,
    scree: str | None = None,
    loadings: str | None = None,
    about: About = About(),
    reading: Reading = Reading(),
    picture: MapPlot = MapPlot(),
    filters: Filters = Filters(),
    run: Run = Run(),
) -> "NewMap":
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
    from fewparts.io import Genotypes
    from fewparts.jobs._inputs import blaming, name_of
    from fewparts.jobs.results.maps import NewMap
    from fewparts.maps import PCAMap, align
    from fewparts.models.source import MapSource
    from fewparts.store import save

    settings = _settings(components, kernel, gamma, degree, loadings)
    picture.check_use(run)
    pictures: dict[Any, str | None] = {"map": picture.plot, "scree": scree, "loadings": loadings}
    inputs = [data, *reading.files()]
    run.will_write(output, csv, role="map", pictures=[*pictures.values()], inputs=inputs)
    if output and Path(output).suffix.lower() in (".csv", ".png", ".svg", ".pdf"):
        raise InputError(
            f"{output}: {option('output')} saves the map itself; give {option('csv')} or "
            f"{option('plot')} this name."
        )
    found, known = about.read(data, reading, filters, run)
    with blaming(data), run.working():
        if len(found.ids) < 2:
            raise InputError("it holds one sample, and a map needs at least two.")
        if isinstance(found, Genotypes):
            (X, left_out), layout, suited = filters.apply(found, run), None, "genotype"
        else:
            X, left_out, layout = found.X, None, found.layout
            suited = "none" if layout.image_shape else "standard"
        model = PCAMap(**settings, scaling=scaling or suited, n_jobs=run.jobs).fit(X)
        alignment = None
        if (places := known.coordinates) is not None:
            if model.n_components_ < 2:
                raise InputError(f"{option('align')} needs two components, and the map has one.")
            alignment = align(
                model.scores_, places, geographic=about.is_geographic, random_state=run.seed
            )
    MapSource(layout, found.ids, *known[:2], alignment, about.align or ()).attach_to(model)
    _note_unplaced(found.ids, model.scores_, run)
    picture.check_components(model.n_components_)
    result = NewMap(name_of(data), model, picture, left_out)
    result.align_with(data)
    if output is not None:
        save(model, output)
    if csv is not None:
        result.to_csv(csv)
    for which, path in pictures.items():
        if path is not None:
            run.draw(result.figure(which), path, _PAPER_DPI)
    return result


def _settings(
    components: float, kernel: str, gamma: float | None, degree: float | None, loadings: str | None
) -> dict[str, Any]:
    from fewparts.core.checks import check_number

    if not (0 < components < 1 or (components >= 1 and components % 1 == 0)):
        raise InputError(
            f"{option('components')} is a whole number from 1 up, or a share such as 0.9."
        )
    if loadings and kernel != "linear":
        raise InputError(
            f"a kernel map has no loadings; leave out {option('loadings')} or {option('kernel')}."
        )
    settings = {"n_components": int(components) or components, "kernel": kernel}
    for name, value, kernels in (("gamma", gamma, ("rbf", "poly")), ("degree", degree, ("poly",))):
        if value is not None:
            if kernel not in kernels:
                raise InputError(
                    f"{option(name)} would have no effect; add {option('kernel', kernels[0])}"
                    + " or poly" * (len(kernels) > 1)
                    + "."
                )
            check_number(value, option(name), above=0)
            settings[name] = value
    return settings


@job
def project(
    model: Given,
    data: Given,
    /,
    *,
    output: str | None = None,
    absent: Literal["ref", "missing"] | None = None,
    reading: Reading = Reading(),
    picture: MapPlot = MapPlot(),
    run: Run = Run(),
) -> "Placement":
    """Place new samples on a saved map, on the scale of those that made it.

    Columns are matched by name, and variants by id or position and by alleles. Prints a table in
    a terminal, and CSV elsewhere.

    Example: fewparts project world.fewparts patients.bed -o scores.csv --plot patients.png

    Parameters
    ----------
    model
        A file from fewparts map.
    data
        New samples of the kind that the map was made from.
    output
        Write the scores to this CSV file.
    absent
        What the map's variants are where a VCF does not list them: ref for 0/0, as when one whole
        genome was called, or missing, which biases the place if they were left out for being 0/0.
    """
    from fewparts.jobs._inputs import blaming, holds_genotypes, made_by, name_of
    from fewparts.jobs.results.maps import Map, Placement
    from fewparts.models.source import map_source

    picture.check_use(run)
    run.will_write(output, pictures=[picture.plot], inputs=[model, data, *reading.files()])
    saved, name = copy(made_by("map", model, "map")).set_params(n_jobs=run.jobs), name_of(data)
    picture.check_components(saved.n_components_)
    is_there = not isinstance(data, str) or Path(data).exists()
    if is_there and holds_genotypes(data) != (saved.variants_ is not None):
        kind = "a .bed or VCF file" if saved.variants_ else "a table, an array or images"
        raise InputError(f"{name}: the map was made from {kind}; give new samples in that form.")
    X: Any
    if saved.variants_:
        ids = (X := reading.read_genotypes(data, run, [])).ids
    elif absent:
        raise InputError(f"{name}: {option('absent')} is for genotypes only.")
    else:
        samples = reading.read_samples(data, run, like=map_source(saved).layout)
        X, ids = samples.X, samples.ids
    with blaming(data), run.working():
        if matching := saved.variants_ and saved.match(X, absent=absent):
            run.note(str(matching))
        scores = saved.project(X, absent=absent)
    _note_unplaced(ids, scores, run)
    result = Placement(name, Map(name_of(model), saved, picture), ids, scores, matching, output)
    result.align_with(data)
    if result.is_biased:
        run.warn(
            "These places are biased, and may lie among the wrong people: the file seems to leave "
            "out sites for being 0/0. Call the samples at all of the map's sites."
        )
    if picture.plot is not None:
        run.draw(result.figure(), picture.plot, _PAPER_DPI)
    if output is not None:
        result.to_csv(output)
    return result


def _note_unplaced(ids: Any, scores: Any, run: Run) -> None:
    if len(unplaced := ids[scores[:, 0] != scores[:, 0]]):
        run.note(f"No values, and so no place, for {len(unplaced)}: {', '.join(unplaced[:5])}")
