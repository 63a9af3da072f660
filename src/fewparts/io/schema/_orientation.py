"""Tables whose samples are their columns. `further` are the full rows beside that of the names."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from fewparts.core.options import option
from fewparts.core.text import fold, listing, quoted
from fewparts.io._blocks import Blocks
from fewparts.io._cells import CENSORED, as_text, is_monotonic, is_word
from fewparts.io._rows import Rows, Words, bare_rows, fact
from fewparts.io._source import Request
from fewparts.io.schema._axes import axis_values, wavelengths
from fewparts.io.schema._choosing import selected
from fewparts.io.schema._ids import Ids
from fewparts.io.schema._names import LABEL_NAMES, Means, meaning, meanings
from fewparts.io.tables._totals import SUMMARY

_FEATURE_NAME = re.compile(r"(?i)gene|otu|asv|probe|feature|entrez|peak|compound|variable")
#: What tables of genes and of peaks say about each feature, in numbers.
_ANNOTATION = re.compile(
    r"(?i)((row|average|gene)[ ._]?)?(chr(om(osome)?)?|start|end|length|strand|mass|charge|npeaks"
    r"|(m[/.]?z|rt)(med|min|max)?|retention[ ._]time|base_?mean|entrez.*)( ?\(.*\))?"
)
_TELLING_ROWS = 2000

Further = list[list[str]]


def has_samples_in_columns(
    rows: Rows, further: Further, request: Request, listed: Collection[str]
) -> bool:
    """By the option, the cells `listed` in a sheet, the training data, a label row or an axis."""
    if request.transpose is not None:
        return request.transpose
    trained = set(map(fold, (request.like and request.like.feature_names) or ()))
    names, first, top = list(rows.names or ()), _first(rows), rows.head(_TELLING_ROWS)
    is_as_trained = 2 * len(trained.intersection(map(fold, names))) > len(trained)
    if rows.width < 2 or rows.declared or is_as_trained or request.wants in ("bags", "one bag"):
        return False
    cells = top.text(first).tolist() if listed or trained else []
    if 2 * len(trained.intersection(map(fold, cells))) > min(len(top), len(trained) or 1):
        return True
    # Numbers may fit both ways, but then they fit a greater share of the samples.
    across, down = (Ids(each).n_found(listed) if listed else 0 for each in (names, cells))
    if across > (rows.width > 3) and (across, -len(names)) > (down, -len(cells)):
        return True
    roles = [names[j] for j, x in meanings(names).items() if j and x & (Means.LABEL | Means.BAG)]
    wanted = filter(None, (request.label, request.id, request.bag))
    if set(roles) - {"y", "Y"} or any(rows.matches(x) or x.isdecimal() for x in wanted):
        return False
    labels = {*LABEL_NAMES, fold(request.label or "label")}
    return any(all(row) and fold(row[first]) in labels for row in further) or _is_axis(top, further)


def _first(rows: Rows) -> int:
    """The column that would name the features."""
    first = next((j for j in range(rows.width) if j not in rows.ignored), 0)
    return first if rows.index is None else rows.index


def _is_axis(rows: Rows, further: Further) -> bool:
    """By its name or, if it has none, by other columns that are smooth along it, as spectra are."""
    column = _first(rows)
    names = [row[column] for row in (rows.all_names, *further)]
    is_named = any(meaning(name) & Means.AXIS for name in names)
    if not (is_named or fold(names[0]) in ("", "x")):
        return False
    values = axis_values(rows.text(column).tolist())
    is_point = np.isfinite(values)  # a few rows may hold amounts
    if is_point.sum() < max(8, len(rows) - 9) or not is_monotonic(values[is_point]):
        return False
    X = rows.values[:, [j for j in range(min(rows.width, 50)) if j != column]][is_point]
    with np.errstate(all="ignore"):
        near, far = (np.nansum((X[lag:] - X[:-lag]) ** 2, axis=0) for lag in (1, len(X) // 3))
    is_smooth = 2 * np.sum(3 * near < far) >= len(near) > 0
    return bool(is_named or (is_smooth and wavelengths(as_text(values[is_point]).tolist())))


def turned(rows: Rows, further: Further, request: Request) -> Rows:
    """Rows of text become columns, and the columns that only describe the features go."""
    first, names, like = _first(rows), list(rows.all_names), request.like
    first = rows.width - 1 if meaning(names[rows.width - 1]) & Means.AXIS else first
    points = axis_values(cells := rows.text(first).tolist())
    is_axis = is_monotonic(points[np.isfinite(points)]) and len(rows) >= 8
    is_named = meaning(names[first]) & Means.USUAL or _FEATURE_NAME.search(names[first])
    has_names = is_named or is_axis or first == rows.index or is_word(cells[-1])
    # Options that name none of the features are about the columns as the file has them.
    features = bare_rows(request, np.empty((1, len(cells))), names=cells)
    asked = [x for x in (*request.drop, *request.columns) if not selected(x, features)]
    found = {wanted: own for wanted in asked if (own := selected(wanted, rows))}
    chosen = {j for wanted in request.columns for j in found.get(wanted, ())}
    dropped = {j for wanted in request.drop for j in found.get(wanted, ())}
    dropped.update(j for j, name in enumerate(names) if like and name in like.other_names)
    unwanted = {*dropped, *rows.ignored, *([first] if has_names else ())}
    free = sorted(set(chosen or range(rows.width)) - unwanted)
    kept = _samples_among(free, rows, names, points if is_axis else None)
    X, words = rows.as_numbers(kept)
    notes = [*rows.notes, "samples in columns"]
    if left := sorted(set(range(rows.width)).difference(kept, [first], rows.ignored)):
        notes.append(f"left out {listing(map(rows.heading, left), 5)}")
    facts = [fact("", np.take(names, kept), "the header", "id")] if rows.names else []
    facts += [fact(x[first], np.take(x, kept), f"row {quoted(x[first])}") for x in further]
    new = Rows(
        request,
        Blocks.of(np.ascontiguousarray(X.whole().T)),
        np.add(kept, 1),
        cells if has_names else None,
        words=Words(words.columns, words.rows, words.texts),
        facts=facts,
        notes=notes,
        unit="column",
        decimal=rows.decimal,
        ignored=[j for j, name in enumerate(cells) if name.startswith("__")],  # HTSeq's tallies
        are_features=True,
        settled=list(found),
        form={"samples_in_columns": True, "other_names": tuple(names[j] for j in sorted(dropped))},
    )
    # A gene may be called Y or ID, so only rows of text, or plain ones on top, can have a role.
    on_top = [j for j, x in enumerate(cells[:3]) if fold(x) in ("label", "class", "group", "batch")]
    worded = np.flatnonzero(2 * np.bincount(_text_in(words).rows) > len(kept)).tolist()
    texts = {j: new.text(j) for j in (*on_top, *worded)}
    words = new.words.where(~np.isin(new.words.columns, list(texts)))
    return replace(new, texts=texts, words=words, declared={"id": new.width} if rows.names else {})


def _text_in(words: Words) -> Words:
    return words.where(np.array([not CENSORED.fullmatch(x) for x in words.texts.tolist()], bool))


def _samples_among(columns: list[int], rows: Rows, names: list[str], axis: Any) -> list[int]:
    """An instrument may write the `axis` again before each sample, and put its name above that."""
    for form in (SUMMARY, _ANNOTATION):
        columns = [j for j in columns if not form.fullmatch(names[j])]
    values, words = rows.as_numbers(columns)
    X, kept, ordered = values.whole(), [], None if axis is None else np.sort(axis)
    n_words = np.bincount(_text_in(words).columns, minlength=len(columns))
    is_empty = np.isnan(X).all(axis=0) & ~np.isin(range(len(columns)), words.columns)
    for k, j in enumerate(columns):
        is_close = ordered is not None and np.allclose(np.sort(X[:, k]), ordered, 0.02, 0, True)
        if is_close and not np.array_equal(X[:, k], axis, equal_nan=True):
            problem = f"{rows.heading(j)} is an axis, but not that of the first column"
            raise rows.source.error(f"{problem}; save each spectrum in a file of its own")
        if not (is_close or is_empty[k] or n_words[k] > len(rows) / 2):
            names[j] = names[j] or names[j - 1]
            kept.append(j)
    if not kept:
        raise rows.source.error(f"no column holds a sample; check {option('transpose', True)}")
    return kept
