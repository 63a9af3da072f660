"""Find the features of data without labels that may well be its label."""

import re

import numpy as np

from fewparts.core.checks import as_dense
from fewparts.core.errors import InputError
from fewparts.core.options import option
from fewparts.core.text import quoted
from fewparts.io._data import Samples
from fewparts.io.schema._names import in_series, words_of

_LABEL_NAME = re.compile(
    r"(.+ )?(labels?|class|target|category|type|species|grade|diagnosis|status|outcome|variety"
    r"|cultivar|origin|quality|response)"
)
_MOST_CLASSES, _MOST_ODD, _PROBED_CELLS = 40, 3, 2**22


def refuse_likely_labels(samples: Samples) -> None:
    """Stop at a feature that is named like a label, or is one of a few unlike all the others."""
    layout, names = samples.layout, samples.layout.feature_names
    if layout.image_shape:
        return
    step = samples.X.shape[0] // max(_PROBED_CELLS // layout.n_features, 32) + 1
    rows = np.sort(as_dense(samples.X[::step]), axis=0)
    n_values = 1 + (rows[:-1] < rows[1:]).sum(axis=0)
    is_whole = ~(rows % 1 > 0).any(axis=0)
    is_coded = is_whole & (n_values > 1) & (n_values <= min(_MOST_CLASSES, len(rows) / 2))
    suspects = [j for j, name in enumerate(names or ()) if _LABEL_NAME.fullmatch(words_of(name))]
    for is_odd in (is_coded, ~np.array(in_series(names or ()), bool)):
        if is_odd.sum() <= min(_MOST_ODD, layout.n_features / 3):
            suspects += np.flatnonzero(is_odd).tolist()
    columns = np.delete(np.arange(layout.n_columns), layout.other_columns).tolist()
    titles = [
        f"column {quoted(names[j]) if names else columns[j] + 1}"
        for j in suspects
        if columns[j] not in layout.kept_columns
    ]
    for title in (*samples.words, *titles):
        raise InputError(
            f"{samples.name}: it has no label, but {title} looks like one; name it with "
            f"{option('label')} or, for a model of one class, with {option('drop')}"
            + f" or {option('keep')}" * (title in titles)
            + "."
        )
