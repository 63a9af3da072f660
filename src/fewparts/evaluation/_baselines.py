"""The baselines that evaluate runs."""

from typing import Any

from fewparts.evaluation._kernel_baselines import TunedNeighbours, TunedSVM


def baselines(seed: int, n_jobs: int | None) -> dict[str, Any]:
    return {
        "SVM": TunedSVM(random_state=seed, n_jobs=n_jobs),
        "nearest neighbours": TunedNeighbours(random_state=seed, n_jobs=n_jobs),
    }
