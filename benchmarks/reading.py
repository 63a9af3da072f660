"""Reading a large CSV, against pandas."""

import csv
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Rows, race
from fewparts.io import read_samples

FORMS = {
    "tall": "20 features, an id and a label",
    "wide": "10,000 features and a label",
    "quoted": "20 features, with quoted row names and labels as R writes them",
}
_BYTES_PER_VALUE = 9.5


def write_table(path: Path, form: str, megabytes: float) -> np.ndarray:
    """Write about so many megabytes, and return the values."""
    random, width = np.random.default_rng(0), 10_000 if form == "wide" else 20
    n_rows = int(megabytes * 1e6 / (_BYTES_PER_VALUE * width + 12))
    X = random.normal(size=(n_rows, width)).round(6)
    table = pd.DataFrame(X).add_prefix("f")
    if form == "quoted":
        table["label"] = random.choice(["setosa", "versicolor", "virginica"], n_rows)
        table.index = (table.index + 1).astype(str)
        table.to_csv(path, quoting=csv.QUOTE_NONNUMERIC)
    else:
        table["label"] = random.integers(10, size=n_rows)
        table.index = "s" + table.index.astype(str)
        table.to_csv(path, index=form == "tall", index_label="id")
    return X


def against_pandas(megabytes: float = 200) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        ours, theirs = partial(read_samples, path), partial(pd.read_csv, path)
        for form, description in FORMS.items():
            races = []
            for size in (megabytes / 10, megabytes):
                X = write_table(path, form, size)
                np.testing.assert_array_equal(ours().X, X)
                np.testing.assert_allclose(theirs().filter(regex="^f"), X)
                races.append(race(ours, theirs, rounds=5))
            small, large = races
            tracemalloc.start()
            ours()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield (
                f"Reading {path.stat().st_size / 1e6:.0f} MB of CSV: {description}",
                f"{1 / large.ratio:.2f}× the time of pandas.read_csv",
                f"{large.cells()[1]}; {large.ours / small.ours:.1f}× the time for a tenth of the "
                f"rows; at most {peak / 1e6:.0f} MB allocated",
            )
