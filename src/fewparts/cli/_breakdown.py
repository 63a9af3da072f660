"""What decompose says about an array."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fewparts.cli._output import TextTable

if TYPE_CHECKING:
    from fewparts.multiway.comparison import Breakdown, Trial

_MOST_LISTED = 15
_ROUNDING = 1e-13


def part_name(axes: Sequence[int]) -> str:
    if not axes:
        return "constant"
    return f"{'axis' if len(axes) == 1 else 'axes'} {' × '.join(map(str, axes))}"


def _listed(breakdown: "Breakdown") -> list[tuple[str, float, float]]:
    """Names and both shares: the constant, the largest parts, and sums of the others."""
    shown, rest = breakdown.parts[:_MOST_LISTED], breakdown.parts[_MOST_LISTED:]
    rows = [(part_name(part.axes), part.variance, part.energy) for part in shown]
    if rest:
        sums = sum(part.variance for part in rest), sum(part.energy for part in rest)
        rows.append((f"{len(rest)} smaller", *sums))
    if breakdown.has_higher_orders:
        rows.append(("higher orders", breakdown.other_variance, breakdown.other_energy))
    return rows


def shares_table(breakdown: "Breakdown") -> TextTable:
    rows = [
        (name, f"{variance:.2%}" if place else "", f"{energy:.2%}")
        for place, (name, variance, energy) in enumerate(_listed(breakdown))
    ]
    return ("part", "variance (HDMR)", "sum of squares (EMPR)"), rows, range(1, 3)


def trials_table(trials: Sequence["Trial"], size: int) -> TextTable:
    rows = [
        (
            trial.method,
            trial.setting,
            f"{trial.n_values:,}",
            f"{trial.n_values / size:.2%}",
            percent(trial.error),
            "" if trial.svd_error is None or trial.method == "svd" else percent(trial.svd_error),
        )
        for trial in trials
    ]
    header = ("method", "setting", "values", "of all", "error", "SVD's error")
    return header, rows, range(2, 6)


def percent(error: float) -> str:
    """Small errors keep two digits, so that they can be compared, unless they are rounding."""
    return f"{100 * error:#.2g}%" if _ROUNDING < error < 1e-3 else f"{error:.2%}"


def svd_note(trials: Sequence["Trial"], row_axes: Sequence[int]) -> str | None:
    if not any(trial.method == "svd" for trial in trials):
        return None
    return (
        f"SVD and TMEMPR take {part_name(row_axes)} for the rows. SVD's error is that of its "
        "highest rank that stores no more values."
    )


def variance_shares(breakdown: "Breakdown") -> dict[str, float]:
    return {name: variance for name, variance, _ in _listed(breakdown)[1:]}


def error_curves(trials: Sequence["Trial"]) -> dict[str, list[tuple[int, float]]]:
    """SVD's first."""
    curves: dict[str, list[tuple[int, float]]] = {}
    for trial in sorted(trials, key=lambda trial: trial.method != "svd"):
        if trial.n_values > 1 or len(trials) == 1:  # the mean alone would take half the axis
            curves.setdefault(trial.method, []).append((trial.n_values, trial.error))
    return curves
