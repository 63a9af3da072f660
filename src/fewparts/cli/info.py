"""``fewparts info``."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fewparts.cli._maps import describe_map, read_genotype_file, say_map
from fewparts.cli._options import Reading
from fewparts.cli._output import plain, say, say_json, say_table
from fewparts.cli._saved_arrays import is_array_or_index, saved_facts
from fewparts.cli._training import core_of, describe_model, is_classifier, say_model
from fewparts.core.errors import InputError

_MOST_LISTED = 12


def info(
    file: str, /, *, json: bool = False, quiet: bool = False, reading: Reading = Reading()
) -> None:
    """Show what a data file or a saved model holds, as fewparts reads it.

    Example: fewparts info spectra.csv

    Parameters
    ----------
    file
        Data in any format that the other commands read, or a file that one of them saved.
    json
        Print the result as JSON.
    quiet
        Print no notes.
    """
    from fewparts.io import holds_genotypes
    from fewparts.store import looks_saved

    if looks_saved(file):
        facts = _model_facts(file, json)
    else:
        facts = (_genotype_facts if holds_genotypes(file) else _data_facts)(file, reading, json)
    if json:
        say_json(facts)
        return
    if facts.get("classes"):
        say("Classes: " + _some(f"{each['label']} ({each['count']})" for each in facts["classes"]))
    if facts.get("feature_names"):
        say("Features: " + _some(facts["feature_names"]))
    if facts.get("variables"):
        rows = [(v["name"], "×".join(map(str, v["shape"])), v["type"]) for v in facts["variables"]]
        say_table(("variable", "shape", "type"), rows)


def _model_facts(path: str, silent: bool) -> dict[str, Any]:
    from fewparts.store import load

    model = load(path)
    if hasattr(model, "project"):
        if not silent:
            say_map(model)
        return describe_map(model)
    if is_array_or_index(model):
        return saved_facts(model, path, silent)
    if not is_classifier(model):  # a dictionary, a feature step or an alignment, saved from Python
        n_features = getattr(model, "n_features_in_", None)
        if not silent:
            say(repr(model) + f" on {n_features} features" * bool(n_features))
        return {"method": type(model).__name__, "n_features": n_features}
    if not silent:
        say_model(model)
    names, counts = getattr(model, "feature_names_in_", None), core_of(model).class_counts_.tolist()
    return describe_model(model) | {
        "classes": _class_counts(zip(model.classes_.tolist(), counts, strict=True)),
        "feature_names": None if names is None else names.tolist(),
        "image_shape": model.source_ and model.source_.layout.image_shape,
    }


def _genotype_facts(path: str, reading: Reading, silent: bool) -> dict[str, Any]:
    genotypes = read_genotype_file(path, reading, True, None)
    chromosomes = Counter(genotypes.variants.chromosomes.tolist())
    if not silent:
        say(genotypes.summary)
        say("Samples: " + _some(genotypes.ids))
        say("Chromosomes: " + _some(f"{name} ({n})" for name, n in chromosomes.items()))
    return {
        "summary": genotypes.summary,
        "n_samples": genotypes.shape[0],
        "n_features": genotypes.shape[1],
        "chromosomes": chromosomes,
    }


def _data_facts(path: str, reading: Reading, silent: bool) -> dict[str, Any]:
    import numpy as np

    from fewparts.io import describe_variables

    listed = describe_variables(path) or []
    variables = [dict(zip(("name", "shape", "type"), each, strict=True)) for each in listed]
    try:
        samples = reading.read(path, quiet=True, labels="optional")
    except InputError as error:
        if not variables and reading == Reading():
            with suppress(InputError):
                return _array_facts(path, silent)
        if not variables or reading != Reading():
            raise
        if not silent:  # the list of variables is how a user finds what to ask for
            say(str(error))
        return {"summary": str(error), "variables": variables}
    is_tiff = path.lower().endswith((".tif", ".tiff")) and Path(path).is_file()
    if is_tiff and len(samples.ids) > 1 and reading == Reading():  # pages are more often one array
        with suppress(InputError):
            return _array_facts(path, silent)
    parts: list[Any] = samples.X if samples.layout.is_bags else [samples.X]
    missing, ends = 0, list[float]()
    for X in parts:
        missing += (n_gaps := int((X != X).sum()))
        if n_gaps < X.shape[0] * X.shape[1]:
            is_dense = isinstance(X, np.ndarray)
            ends += (np.nanmin(X), np.nanmax(X)) if is_dense else (X.nanmin(), X.nanmax())
    extremes = [float(min(ends)), float(max(ends))] if ends else None
    n_rows = sum(X.shape[0] for X in parts)
    if not silent:
        say(samples.summary)
        say("Values: " + ("from {:g} to {:g}".format(*extremes) if extremes else "all missing"))
    classes = [] if samples.y is None else _class_counts(Counter(samples.y.tolist()).items())
    return {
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


def _array_facts(path: str, silent: bool) -> dict[str, Any]:
    """For what may be one array, as an ENVI cube or a TIFF's pages are."""
    from fewparts.io import read_array

    array = read_array(path, most_bytes=2**26)
    if not silent:
        say(array.summary)
    return {"summary": array.summary, "shape": array.values.shape, "dtype": array.values.dtype.name}


def _class_counts(counts: Iterable[tuple[Any, int]]) -> list[dict[str, Any]]:
    return [{"label": plain(label), "count": n} for label, n in counts]


def _some(items: Iterable[str]) -> str:
    shown = list(items)
    more = f", and {len(shown) - _MOST_LISTED} more" if len(shown) > _MOST_LISTED else ""
    return ", ".join(shown[:_MOST_LISTED]) + more
