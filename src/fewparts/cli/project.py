"""``fewparts project``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from fewparts.cli._maps import (
    Picture,
    as_rows,
    note_unplaced,
    place_columns,
    read_genotype_file,
    score_columns,
    write_scores,
)
from fewparts.cli._options import Reading, Run
from fewparts.cli._output import say_json, say_table
from fewparts.cli._saved_arrays import load_made_by
from fewparts.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np


def project(
    model: str,
    data: str,
    /,
    *,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    picture: Picture = Picture(),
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
    """
    from fewparts.io import check_outputs, csv_text, genotype_files
    from fewparts.report import check_image, save_figure

    check_outputs([output, picture.plot], inputs=[model, *genotype_files(data), *reading.files()])
    if picture.plot is not None:
        check_image(picture.plot)
    saved = load_made_by("map", model, "project").set_params(n_jobs=run.jobs)
    ids, scores, matched = _place(saved, data, reading, run)
    note_unplaced(ids, scores, run.quiet)
    more = {}
    if alignment := saved.source_ and saved.source_.alignment:
        more = place_columns(alignment, saved.source_.coordinate_names, alignment.predict(scores))
    columns = score_columns(ids, scores, more)
    if picture.plot is not None:
        title = f"{Path(data).name} on {Path(model).name}"
        save_figure(picture.draw(saved, title, scores, ids.tolist()), picture.plot, dpi=300)
    if output is not None:
        write_scores(columns, output)
    if run.json:
        samples = [dict(zip(columns, row, strict=True)) for row in as_rows(columns)]
        say_json({"n_samples": len(ids), "variants": matched, "samples": samples})
    elif output is None and sys.stdout.isatty():
        rows = [
            [i, *("" if x is None else f"{x:.4g}" for x in row)] for i, *row in as_rows(columns)
        ]
        say_table(list(columns), rows, range(1, len(columns)))
    elif output is None:
        sys.stdout.write(csv_text(list(columns), as_rows(columns)))
    if written := [path for path in (output, picture.plot) if path is not None]:
        run.note(f"Saved {', '.join(written)}")


def _place(
    model: Any, path: str, reading: Reading, run: Run
) -> tuple["np.ndarray", "np.ndarray", dict[str, int] | None]:
    from fewparts.io import Layout, holds_genotypes

    if holds_genotypes(path) != (model.variants_ is not None) and Path(path).exists():
        kind = "a .bed or VCF file" if model.variants_ else "a table, an array or images"
        raise InputError(f"{path}: the map was made from {kind}; give new samples in that form.")
    X: Any
    if model.variants_:
        X = read_genotype_file(path, reading, run.quiet, [])
        ids = X.ids
    else:
        names = vars(model).pop("feature_names_in_", None)  # the reader matches the columns
        plain = Layout(model.n_features_in_, None if names is None else tuple(names))
        like = model.source_.layout if model.source_ else plain
        samples = reading.read_samples(path, quiet=run.quiet, labels="optional", like=like)
        X, ids = samples.X, samples.ids
    try:
        with run.working(compiles=False):
            if matching := model.variants_ and model.match(X):
                run.note(str(matching))
            return ids, model.project(X), matching.counts if matching else None
    except InputError as problem:
        raise InputError(f"{path}: {problem}") from problem
