"""What a fitted classifier tells about itself."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Description:
    parts: Literal["samples", "atoms", "instances"]  # what its explanations are made of
    settings: dict[str, Any]  # those that matter, whether chosen or given
    is_tuned: bool = False
    candidates: list[dict[str, Any]] = field(default_factory=list)  # as in `cv_results_`
    weights: dict[str, float] = field(default_factory=dict)  # of the members that were kept
    accuracies: dict[str, float] = field(default_factory=dict)  # of each member alone
