"""Learned dictionaries in saved files."""

import numpy as np
import pandas as pd
import pytest

from fewparts import DictionaryClassifier, DictionaryLearner, InputError, load, save
from fewparts.io import Layout
from fewparts.models.source import Source
from fewparts.store import _archive


@pytest.fixture(scope="module")
def models(digits):
    return {
        "learner": DictionaryLearner(n_atoms=8, n_iter=2).fit(digits[0]),
        "classifier": DictionaryClassifier(n_atoms=4, n_iter=1, scaling="center").fit(*digits[:2]),
    }


def test_a_loaded_learner_goes_on_as_if_it_had_never_stopped(digits, tmp_path):
    X, _, T, _ = digits
    model = DictionaryLearner(n_atoms=20, batch_size=50).partial_fit(X)
    save(model, tmp_path / "atoms")
    loaded = load(tmp_path / "atoms")
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.transform(T), model.transform(T))
    np.testing.assert_array_equal(*(each.partial_fit(T).components_ for each in (loaded, model)))


@pytest.mark.parametrize("scaling", ["none", "shift-sqrt", "standard"])
def test_a_loaded_classifier_answers_alike(digits, tmp_path, scaling):
    X, T = (pd.DataFrame(rows).add_prefix("p") for rows in digits[::2])
    y = digits[1].astype(str).astype(object)
    model = DictionaryClassifier(n_atoms=8, n_iter=1, scaling=scaling).fit(X, y)
    model.source_ = Source(Layout(64, tuple(X.columns)), np.arange(len(X)).astype(str))
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    for answer in ("predict", "predict_proba", "residuals", "score_samples", "is_known"):
        np.testing.assert_array_equal(getattr(loaded, answer)(T), getattr(model, answer)(T))
    for name in ("class_counts_", "atom_labels_", "held_out_accuracy_", "feature_names_in_"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))
    assert loaded.source_.layout == model.source_.layout


def test_a_classifier_without_atoms_is_saved(tmp_path):
    save(DictionaryClassifier().fit(np.zeros((4, 3)), [0, 0, 1, 1]), tmp_path / "model")
    assert not load(tmp_path / "model").is_known(np.eye(3)).any()


@pytest.mark.parametrize(
    ("kind", "name", "damage"),
    [
        ("learner", "atoms", lambda array: array[:, 1:]),
        ("learner", "atoms", lambda array: 2 * array),
        ("learner", "energies", lambda array: array[1:]),
        ("learner", "energies", np.negative),
        ("classifier", "atoms", lambda array: array[1:]),
        ("classifier", "atoms", lambda array: array * np.nan),
        ("classifier", "class_sizes", lambda array: array + 1),
        ("classifier", "class_sizes", lambda array: array + np.tile([9, -9], 5)),
        ("classifier", "class_counts", lambda array: array[1:]),
        ("classifier", "offset", lambda array: array[1:]),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(models, tmp_path, kind, name, damage):
    path = tmp_path / "model"
    save(models[kind], path)
    contents = _archive.read(path)
    contents.arrays[name] = damage(contents.arrays[name])
    _archive.write(contents, path)
    with pytest.raises(InputError, match="damaged"):
        load(path)
