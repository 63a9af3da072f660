import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fewparts.core.errors import InputError
from fewparts.io import Layout, read_samples


@pytest.mark.parametrize("suffix", ["mat", "npy", "npz", "h5", "png", "xlsx", "parquet", "arff"])
def test_missing_damaged_and_unsupported_files(tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    with pytest.raises(InputError, match="no such file"):
        read_samples(path)
    path.write_text("a,label\n1,2\n")
    with pytest.raises(InputError, match=rf"data\.{suffix}: .*(damaged|cannot be read)"):
        read_samples(path, labels="optional")


PIECES = [*',,;\t \n\n"#', "1", "2.5", "a", "label", "id", "NA", "Total", "SD", "é"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from([None, Layout(2)]))
def test_any_text_gives_samples_or_our_error(tmp_path, pieces, like):
    path = tmp_path / "table.csv"
    path.write_bytes("".join(pieces).encode())
    with suppress(InputError):
        samples = read_samples(path, labels="optional", like=like)
        assert len(samples.X) == len(samples.ids) > 0


def test_a_layout_survives_json():
    layout = Layout(2, ("a", "b"), label_name="y", label_column=2, other_columns=(2,))
    assert Layout.from_dict(json.loads(json.dumps(layout.to_dict()))) == layout


@pytest.mark.parametrize(
    "change",
    [
        {"n_features": 0},
        {"n_features": True},
        {"feature_names": ["a"]},
        {"feature_names": [1, 2]},
        {"image_shape": [-1, -2]},
        {"other_columns": [9]},
        {"label_column": 0},
        {"colour": True},
    ],
)
def test_a_nonsensical_layout_is_refused(change):
    with pytest.raises((TypeError, ValueError)):
        Layout.from_dict({"n_features": 2} | change)
