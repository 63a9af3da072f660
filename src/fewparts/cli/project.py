"""``fewparts project``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from fewparts.cli._maps import (
    MapPlot,
    as_rows,
    note_unplaced,
    place_columns,
    read_genotype_file,
    score_columns,
    scores_table,
    write_scores,
)
from fewparts.cli._options import Reading
from fewparts.cli._output import say_json, say_table
from fewparts.cli._run import Run
from fewparts.cli._saved_arrays import load_made_by
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from fewparts.maps import Matching


def project(
    model: str,
    data: str,
    /,
    *,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    absent: Literal["ref", "missing"] | None = None,
    picture: MapPlot = MapPlot(),
    reading: Reading = Reading(),
    run: Run = Run(),
) -> None:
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
    from fewparts.io import csv_text, genotype_files
    from fewparts.report import save_figure

    picture.check_use(run)
    inputs = [model, *genotype_files(data), *reading.files()]
    run.check_outputs(output, pictures=[picture.plot], inputs=inputs)
    saved = load_made_by("map", model, "project").set_params(n_jobs=run.jobs)
    ids, scores, matching = _place(saved, data, absent, reading, run)
    note_unplaced(ids, scores, run)
    if is_biased := bool(matching and matching.is_biased):
        run.note(
            "These places are biased, and may lie among the wrong people: the file seems to leave "
            "out sites for being 0/0. Call the samples at all of the map's sites."
        )
    more = {}
    if alignment := saved.source_ and saved.source_.alignment:
        more = place_columns(alignment, saved.source_.coordinate_names, alignment.predict(scores))
    columns = score_columns(ids, scores, more)
    if run.report:
        from fewparts.cli.pages.maps import projection_page

        run.publish(projection_page(data, saved, picture, scores, columns))
    if picture.plot is not None:
        title = f"{Path(data).name} on {Path(model).name}" + ", biased" * is_biased
        save_figure(picture.draw(saved, title, scores, ids.tolist()), picture.plot, dpi=300)
    if output is not None:
        write_scores(columns, output)
    if run.json:
        samples = [dict(zip(columns, row, strict=True)) for row in as_rows(columns)]
        matched = {"variants": matching and matching.counts, "biased": is_biased}
        say_json({"n_samples": len(ids), **matched, "samples": samples})
    elif output is None and sys.stdout.isatty():
        say_table(*scores_table(columns))
    elif output is None:
        sys.stdout.write(csv_text(list(columns), as_rows(columns)))
    run.note_saved(output, picture.plot)


def _place(
    model: Any, path: str, absent: str | None, reading: Reading, run: Run
) -> tuple["np.ndarray", "np.ndarray", "Matching | None"]:
    from fewparts.io import Layout, holds_genotypes

    if holds_genotypes(path) != (model.variants_ is not None) and Path(path).exists():
        kind = "a .bed or VCF file" if model.variants_ else "a table, an array or images"
        raise InputError(f"{path}: the map was made from {kind}; give new samples in that form.")
    X: Any
    if model.variants_:
        X = read_genotype_file(path, reading, run, [])
        ids = X.ids
    else:
        if absent:
            raise InputError(f"{path}: --absent is for genotypes only.")
        names = getattr(model, "feature_names_in_", None)
        plain = Layout(model.n_features_in_, None if names is None else tuple(names))
        like = model.source_.layout if model.source_ else plain
        samples = reading.read_samples(path, run, labels="optional", like=like)
        X, ids = samples.X, samples.ids
    try:
        with run.working():
            if matching := model.variants_ and model.match(X, absent=absent):
                run.note(str(matching))
            return ids, model.project(X, absent=absent), matching
    except InputError as problem:
        raise InputError(f"{path}: {problem}") from problem
