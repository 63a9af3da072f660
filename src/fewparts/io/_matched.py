"""Take samples or bags that a reader returned in the place of a file."""

from dataclasses import replace

from fewparts.core.options import option
from fewparts.io._amounts import to_targets
from fewparts.io._columns import ROLES, Columns
from fewparts.io._labels import with_classes
from fewparts.io._messages import counted
from fewparts.io._roles import take_columns
from fewparts.io._samples import Bags, Request, Samples

_OPTIONS = (
    *(*ROLES, "drop", "keep", "aside", "task", "exact_names", "positive_if_any"),
    *("variable", "sheet", "encoding", "size"),
)
#: What gives the features their meaning, whatever they are called.
_FORM = {
    "image_shape": "image shape",
    "byte_scale": "pixel scale",
    "nominals": "numbering of nominal values",
}


def matched(data: Samples | Bags, request: Request) -> Samples | Bags:
    request.refuse_options("what is already read", *_OPTIONS)
    kind = "bags" if isinstance(data, Bags) else "samples"
    if request.wants not in (kind, "either"):
        raise request.error(f"it holds {kind}, where {request.wants} are needed; give those")
    if request.needs_labels and data.y is None:
        problem = f"it was read without labels; read it with {option('label')}"
        has_none = data.layout.label_name is None and data.layout.label_column is None
        raise request.error(problem, lacks_labels=has_none)
    like, own = request.like, data.layout
    if like is None or like in (own, data.like):
        return data
    features = list(range(own.n_features))
    if own.feature_names and like.feature_names:
        columns = Columns(own.n_features, own.feature_names)
        columns.assign(replace(request, needs_labels=False))
        features = columns.features
    odd = [words for key, words in _FORM.items() if getattr(own, key) != getattr(like, key)]
    if odd := odd + ["number of features"] * (len(features) != like.n_features):
        raise request.error(f"its {odd[0]} is not the original data's; read it with like=")
    texts = None if data.y is None else data.y.astype(str)
    request = replace(request, exact_names=own.exact_names)
    y = to_targets(texts, request, lambda row: f"{kind[:-1]} {row + 1}")
    parts = data.X if isinstance(data, Bags) else [data.X]
    if features != list(range(own.n_features)):
        parts = [take_columns(part, features) for part in parts]
    sizes = [part.shape[0] for part in parts] if isinstance(data, Bags) else []
    return replace(
        data,
        X=parts if sizes else parts[0],
        y=y,
        layout=with_classes(like, y, request),
        counts=counted(parts[0].shape, y, sizes),
        like=like,
    )
