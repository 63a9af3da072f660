"""The views that are worth trying on each kind of data."""

from fewparts.core.checks import Matrix
from fewparts.preprocessing import Shape, are_counts, distinct_scalings, stays_sparse

_SCREENED = (3, 10, 30, 100, 1000)


def plain_views(X: Matrix) -> list[str]:
    """Those that treat each feature alone, and so can be coded with gaps and repaired."""
    return ["none", "sqrt"] if stays_sparse(X) else list(distinct_scalings(X))


def views_for(X: Matrix, shape: Shape) -> list[str]:
    if stays_sparse(X):
        return plain_views(X)
    if isinstance(shape, tuple):
        root = "shift-sqrt" if X.min() < 0 else "sqrt"
        return ["gradients:4", "upright:5", "gradients:8", root, "center"]
    logs = ["log center", "clr center", "log standard", "clr standard"] * are_counts(X)
    if shape == "table":
        return ["standard", "center", "sqrt", *logs]
    narrow, middle, wide = (_window(X, share) for share in (0, 1 / 60, 1 / 20))
    derivatives = [
        f"snv slope:{narrow} standard",
        f"snv slope:{middle} center",
        f"snv slope:{wide} standard",
        f"slope:{wide} standard",
        f"snv curvature:{middle} center",
        f"snv curvature:{wide} standard",
        f"curvature:{wide} standard",
    ]
    return ["center", "standard", "sqrt", "snv center", *dict.fromkeys(derivatives), *logs[:1]]


def screened_views(X: Matrix, shape: Shape) -> list[tuple[str, int]]:
    """Views, each with how many of its features to keep. Neighbours would all be kept together."""
    if shape != "table" or stays_sparse(X):
        return []
    views = ["standard", *["clr standard"] * are_counts(X)]
    sizes = sorted({min(size, X.shape[1]) for size in _SCREENED})
    return [(view, size) for view in views for size in sizes if X.shape[1] > _SCREENED[0]]


def novelty_views(X: Matrix, shape: Shape, ignores_length: bool) -> list[str]:
    """A stranger may differ in any way, so these are few and unlike."""
    if stays_sparse(X) or (shape == "table" and _is_like_text(X)):
        return ["sqrt"]
    if isinstance(shape, tuple):
        return [f"{'snv ' * ignores_length}{view}" for view in ("center", "gradients:8 center")]
    views = ["standard"]
    if ignores_length:
        views = ["unit standard" if shape == "table" else "unit center"]
    if shape == "spectrum":
        return [*views, "snv center", f"snv slope:{_window(X, 1 / 40)} center"]
    return views + ["log standard", "clr center"] * (are_counts(X) and not ignores_length)


def _is_like_text(X: Matrix) -> bool:
    """Centred, a row that merely lacks the usual words would seem the most typical of all."""
    return bool(X.shape[1] >= 500 and 10 * (X != 0).sum() < X.shape[0] * X.shape[1])


def _window(X: Matrix, share: float) -> int:
    return max(5, int(share * X.shape[1]) | 1)
