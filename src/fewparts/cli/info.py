"""``fewparts info``."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fewparts.cli._maps import describe_map, read_genotype_file, say_map
from fewparts.cli._options import Reading
from fewparts.cli._output import plain, say, say_json, say_table
from fewparts.cli._run import Run
from fewparts.cli._saved_arrays import describe_saved, is_array_or_index
from fewparts.cli._training import core_of, describe_model, is_classifier, say_model
from fewparts.core.errors import InputError
from fewparts.core.text import dimensions

_MOST_LISTED = 12
#: Facts for JSON, lines for a reader, and any samples.
_Found = tuple[dict[str, Any], list[str], Any]


def info(file: str, /, *, reading: Reading = Reading(), run: Run = Run()) -> None:
    """Show what a data file or a saved model holds, as fewparts reads it.

    Example: fewparts info spectra.csv

    Parameters
    ----------
    file
        Data in any format that the other commands read, or a file that one of them saved.
    """
    from fewparts.io import genotype_files, holds_genotypes
    from fewparts.store import looks_saved

    run.check_outputs(inputs=[*genotype_files(file), *reading.files()])
    if looks_saved(file):
        _describe_saved(file, run)
        return
    facts, lines, samples = (_genotype_facts if holds_genotypes(file) else _data_facts)(
        file, reading
    )
    lines += _contents(facts)
    variables = [(v["name"], dimensions(v["shape"]), v["type"]) for v in facts.get("variables", ())]
    table = ("variable", "shape", "type"), variables, range(0)
    if run.json:
        say_json(facts)
    else:
        say(*lines)
        if variables:
            say_table(*table)
    if run.report:
        from fewparts.cli.pages.data import data_page

        run.publish(data_page(file, lines, table, samples))
    run.note_saved()


def _contents(facts: dict[str, Any]) -> list[str]:
    lines = []
    if facts.get("classes"):
        lines.append("Classes: " + _some(f"{x['label']} ({x['count']})" for x in facts["classes"]))
    if facts.get("feature_names"):
        lines.append("Features: " + _some(facts["feature_names"]))
    return lines


def _describe_saved(path: str, run: Run) -> None:
    from fewparts.store import load

    saved, lines = load(path), list[str]()
    if hasattr(saved, "project"):
        facts = describe_map(saved)
        if not run.json:
            say_map(saved)
    elif is_array_or_index(saved):
        facts, lines = describe_saved(saved, path)
    elif is_classifier(saved):
        names, counts = getattr(saved, "feature_names_in_", None), core_of(saved).class_counts_
        facts = describe_model(saved) | {
            "classes": _class_counts(zip(saved.classes_.tolist(), counts.tolist(), strict=True)),
            "feature_names": None if names is None else names.tolist(),
            "image_shape": saved.source_ and saved.source_.layout.image_shape,
        }
        lines = _contents(facts)
        if not run.json:
            say_model(saved)
    else:  # a dictionary, a feature step or an alignment, saved from Python
        n_features = getattr(saved, "n_features_in_", None)
        facts = {"method": type(saved).__name__, "n_features": n_features}
        lines = [repr(saved) + f" on {n_features} features" * bool(n_features)]
    if run.json:
        say_json(facts)
    elif lines:
        say(*lines)
    if run.report:
        from fewparts.cli.pages.data import saved_page

        run.publish(saved_page(path, saved, facts, lines))
    run.note_saved()


def _genotype_facts(path: str, reading: Reading) -> _Found:
    genotypes = read_genotype_file(path, reading, None, None)
    chromosomes = Counter(genotypes.variants.chromosomes.tolist())
    facts = {
        "summary": genotypes.summary,
        "n_samples": genotypes.shape[0],
        "n_features": genotypes.shape[1],
        "chromosomes": chromosomes,
    }
    lines = [
        genotypes.summary,
        "Samples: " + _some(genotypes.ids),
        "Chromosomes: " + _some(f"{name} ({n})" for name, n in chromosomes.items()),
    ]
    return facts, lines, None


def _data_facts(path: str, reading: Reading) -> _Found:
    from fewparts.io import describe_variables

    listed = describe_variables(path) or []
    variables = [dict(zip(("name", "shape", "type"), each, strict=True)) for each in listed]
    try:
        samples = reading.read(path, None, labels="optional")
    except InputError as error:
        if not variables and reading == Reading():
            with suppress(InputError):
                return _array_facts(path)
        if not variables or reading != Reading():
            raise
        # The list of variables is how a user finds what to ask for.
        return {"summary": str(error), "variables": variables}, [str(error)], None
    is_tiff = path.lower().endswith((".tif", ".tiff")) and Path(path).is_file()
    if is_tiff and reading == Reading():
        has_bands = (samples.layout.image_shape or ())[2:] not in ((), (3,))
        if has_bands or len(samples.ids) > 1:  # these are more often one array
            with suppress(InputError):
                return _array_facts(path)
    parts: list[Any] = samples.X if samples.layout.is_bags else [samples.X]
    missing, extremes, span = _values(parts)
    n_rows = sum(X.shape[0] for X in parts)
    classes = [] if samples.y is None else _class_counts(Counter(samples.y.tolist()).items())
    facts = {
        "summary": samples.summary,
        "n_samples": len(samples.ids),
        **({"n_instances": n_rows} if samples.layout.is_bags else {}),
        "n_features": samples.layout.n_features,
        "n_classes": len(classes),
        "n_missing": missing,
        "range": extremes,
        "classes": classes,
        "feature_names": samples.layout.feature_names,
        "image_shape": samples.layout.image_shape,
        "variables": variables,
    }
    return facts, [samples.summary, span], samples


def _values(parts: list[Any]) -> tuple[int, list[float] | None, str]:
    """How many are missing, the least and the greatest, and a line on those two."""
    import numpy as np

    missing, ends = 0, list[float]()
    for X in parts:
        missing += (n_gaps := int((X != X).sum()))
        if n_gaps < np.prod(X.shape):
            is_dense = isinstance(X, np.ndarray)
            ends += (np.nanmin(X), np.nanmax(X)) if is_dense else (X.nanmin(), X.nanmax())
    extremes = [float(min(ends)), float(max(ends))] if ends else None
    span = "from {:g} to {:g}".format(*extremes) if extremes else "all missing"
    return missing, extremes, f"Values: {span}"


def _array_facts(path: str) -> _Found:
    """For what may be one array, as an ENVI cube or a TIFF's pages are."""
    from fewparts.io import read_array

    array = read_array(path, most_bytes=2**26)
    facts = {
        "summary": array.summary,
        "shape": array.values.shape,
        "dtype": array.values.dtype.name,
    }
    if not hasattr(array.values, "strides"):  # it stays on disk
        return facts, [array.summary], None
    missing, extremes, span = _values([array.values])
    return facts | {"n_missing": missing, "range": extremes}, [array.summary, span], None


def _class_counts(counts: Iterable[tuple[Any, int]]) -> list[dict[str, Any]]:
    return [{"label": plain(label), "count": n} for label, n in counts]


def _some(items: Iterable[str]) -> str:
    shown = list(items)
    more = f", and {len(shown) - _MOST_LISTED} more" if len(shown) > _MOST_LISTED else ""
    return ", ".join(shown[:_MOST_LISTED]) + more
