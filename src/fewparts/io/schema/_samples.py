"""Make samples of rows: choose them, and give them their labels, groups and features."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import count, fold, listing, quoted
from fewparts.io._blocks import Blocks
from fewparts.io._cells import row_numbers
from fewparts.io._data import Bags, Samples, taken
from fewparts.io._rows import bare_rows, matches
from fewparts.io._source import Request
from fewparts.io.schema._amounts import holds_amounts, lack_amounts, task_notes, to_targets
from fewparts.io.schema._columns import A_WORD, Columns
from fewparts.io.schema._features import count_missing, feature_values
from fewparts.io.schema._groups import find_groups
from fewparts.io.schema._labels import (
    factorize,
    is_amount,
    lack_labels,
    spelling_notes,
    with_classes,
)
from fewparts.io.schema._leaks import COUNTS_ROWS, find_counters, find_leaks
from fewparts.io.schema._matching import Matching, match_by_name


def choose_rows(columns: Columns, bags: np.ndarray | None = None) -> list[str]:
    """Leave the rows that meet the conditions and, if labels are needed, have one. Return notes.

    Rows that are the instances of `bags` are left out only if their whole bag has no label.
    """
    rows, request, notes = columns.rows, columns.request, []
    noun = "bag" if rows.unit == "bag" else "sample" if bags is None else "instance"
    is_kept = _meet_conditions(columns)
    if request.where:
        notes.append(
            f"kept {is_kept.sum()} of {count(len(rows), noun)} where {' and '.join(request.where)}"
        )
    if request.needs_labels and (texts := columns.text("label")) is not None:
        texts, lacks = texts if is_kept.all() else texts[is_kept], np.zeros(len(rows), bool)
        are_amounts = False
        if lack_amounts(factorize(texts)[0]).any():
            are_amounts = bags is None and holds_amounts(texts, columns.name_of("label"), request)
            lacks[is_kept] = lack_amounts(texts) if are_amounts else lack_labels(texts, request)
        if bags is not None:
            lacks &= ~np.isin(bags, bags[is_kept & ~lacks])
        what = "an amount" if are_amounts else "a label"
        if lacks.sum() == len(texts):
            raise request.error(f"no {noun} has {what}; check {option('label')}")
        if lacks.any():
            spelled = listing(map(quoted, set(texts[lacks[is_kept]].tolist()) - {""}), 4)
            hint = f" ({spelled}, which {option('exact_names', True)} makes a class)" * bool(
                spelled and not are_amounts
            )
            notes.append(f"left out {count(lacks.sum(), noun)} without {what}{hint}")
        is_kept &= ~lacks
    columns.rows = rows.taken(is_kept)
    return notes


def _meet_conditions(columns: Columns) -> np.ndarray:
    """Several values of one column are alternatives."""
    rows, request, allowed, barred = columns.rows, columns.request, dict[int, Any](), False
    for j, (_, is_equal, value) in zip(columns.tested, request.conditions, strict=True):
        spellings, codes = factorize(rows.text(j))
        names, fits = spellings.tolist(), np.zeros(len(spellings), bool)
        for wanted in [value] if matches(value, names) else map(str.strip, value.split(",")):
            found = [
                k
                for k, name in enumerate(names)
                if name == wanted or (not request.keeps_names and fold(name) == fold(wanted))
            ]
            if not found and wanted and not request.like:
                raise request.error(
                    f"no row has {quoted(wanted)} in {rows.heading(j)}; give {option('where')} one of "
                    f"{listing(map(quoted, names))}"
                )
            fits[found] = True
        if is_equal:
            allowed[j] = allowed.get(j, False) | fits[codes]
        else:
            barred |= fits[codes]
    is_kept = np.all([np.ones(len(rows), bool), *allowed.values()], axis=0) & np.logical_not(barred)
    if not is_kept.any():
        raise request.error(f"no row has {' and '.join(request.where)}; check {option('where')}")
    return is_kept


def to_samples(columns: Columns, table: Any = None) -> Iterator[Samples]:
    """One, or if the request is for batches, one for each block of values."""
    request, everyone = columns.request, columns.rows
    request.refuse_options(f"plain samples (name the bags with {option('bag')})", "positive_if_any")
    if "id" not in columns.roles and everyone.ids is None:
        columns.rows = replace(everyone, ids=row_numbers(len(everyone)))
    notes = choose_rows(columns)
    rows, labels = columns.rows, columns.text("label")
    y = to_targets(labels, request, rows.place, columns.name_of("label"), rows.decimal)
    groups, group_notes = find_groups(columns, y)
    notes += [*spelling_notes(labels, y), *task_notes(y, request), *group_notes]
    if (
        "id" not in columns.roles
        and columns.grouping
        and columns.grouping[0] < rows.width
        and "group" not in columns.roles
    ):
        columns.roles["id"] = columns.grouping[0]  # then the groups name the samples too
    X, value_notes = feature_values(columns)
    X = X if request.in_batches and X.sizes[1:] else Blocks.of(X.whole())
    if not (request.like or "image_shape" in rows.form):  # new data has the training features
        names = rows.names and [rows.names[j] for j in columns.features]
        leaks = find_leaks(X if X.sizes[1:] else X.read(0), y, names, columns.name_of("label"))
        if len(rows) < len(everyone):  # which may have left too few to show the count
            counters = find_counters(everyone.values.columns(columns.features))
            leaks |= dict.fromkeys(counters, COUNTS_ROWS)
        X = X.columns(columns.leave_out(leaks))
    layout, ids = with_classes(columns.layout(), y, request), columns.text("id")
    notes = [*columns.notes(), *notes, *value_notes]
    aside = {name: rows.text(j) for name, j in columns.aside.items()}
    words = tuple(rows.heading(j) for j, why in columns.reasons.items() if why == A_WORD)
    if table and len(rows) < len(everyone):
        table = table.taken(np.isin(everyone.numbers, rows.numbers))
    about = (layout, request.given, counted(X.shape, y), (), request.like, aside, words)
    everything, n_missing = Samples(None, y, rows.ids if ids is None else ids, groups, *about), 0
    for span, block in X:
        block = Blocks.of(block).whole()
        n_missing += count_missing(
            block,
            columns.features,
            lambda i, at=span.start: rows.place(at + i),
            rows.title,
            request,
        )  # type: ignore[misc]
        own = (*notes, *[count(n_missing, "missing value")] * bool(n_missing))
        yield replace(taken(everything, span), X=block, notes=own, table=table)


def counted(shape: tuple[int, ...], y: np.ndarray | None, sizes: Sequence[int] = ()) -> str:
    """Of samples or, with their `sizes`, of bags."""
    rows = count(shape[0], "sample")
    if sizes:
        span = f"{min(sizes)} to {max(sizes)}" if min(sizes) < max(sizes) else sizes[0]
        rows = f"{count(len(sizes), 'bag')}, {count(sum(sizes), 'instance')} ({span} a bag)"
    if y is not None and is_amount(y):
        labels = f"amounts from {np.nanmin(y):g} to {np.nanmax(y):g}"
    else:
        n_classes = 0 if y is None else len(factorize(y)[0])
        labels = {0: "no labels", 1: "1 class"}.get(n_classes, f"{n_classes} classes")
    return f"{rows}, {count(shape[1], 'feature')}, {labels}"


def matched(data: Samples | Bags, request: Request) -> Samples | Bags:
    """What a reader returned, in the place of a file."""
    kind, like, own = "bags" if isinstance(data, Bags) else "samples", request.like, data.layout
    if request.wants not in (kind, "either"):
        raise request.error(f"it holds {kind}, where {request.wants} are needed; give those")
    if request.needs_labels and data.y is None:
        has_none = own.label_name is None and own.label_column is None
        raise request.error(
            f"it was read without labels; read it with {option('label')}", lacks_labels=has_none
        )
    if request.needs_labels and own.has_amounts and (lacks := np.isnan(data.y)).any():  # type: ignore[arg-type]
        data, note = (
            taken(data, ~lacks),
            f"left out {count(lacks.sum(), 'sample')} without an amount",
        )
        data = replace(data, counts=counted(data.X.shape, data.y), notes=(*data.notes, note))
    if like is None or like in (own, data.like):
        return data
    parts = data.X if isinstance(data, Bags) else [data.X]
    rows, features = (
        bare_rows(request, parts[0], names=own.feature_names, axis=own.axis),
        list(range(own.n_features)),
    )
    found = match_by_name(rows, features, like, request) or Matching(features)
    forms = {
        "image_shape": "image shape",
        "byte_scale": "pixel scale",
        "nominals": "numbering of nominal values",
    }
    odd = [words for key, words in forms.items() if getattr(own, key) != getattr(like, key)]
    if odd := odd + ["number of features"] * (
        len(found.features) != like.n_features and not found.change
    ):
        raise request.error(f"its {odd[0]} is not the original data's; read it with like=")
    request = replace(request, exact_names=own.exact_names)
    y = to_targets(
        None if data.y is None else data.y.astype(str),
        request,
        lambda row: f"{kind[:-1]} {row + 1}",
    )
    parts = [Blocks.of(part).columns(found.features).whole() for part in parts]
    parts = list(map(found.change, parts)) if found.change else parts
    sizes = [part.shape[0] for part in parts] if isinstance(data, Bags) else []
    about: dict[str, Any] = {
        "counts": counted(parts[0].shape, y, sizes),
        "notes": (*data.notes, *found.notes),
    }
    return replace(
        data,
        X=parts if sizes else parts[0],
        y=y,
        layout=with_classes(like, y, request),
        like=like,
        **about,
    )
