"""fit and predict on amounts and on one class, with rivals, groups, shapes and importances."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from sklearn.metrics import root_mean_squared_error

from fewparts import InputError, jobs
from fewparts.io import Layout, read_samples
from fewparts.jobs import _predict
from fewparts.jobs._choice import Choice
from fewparts.models.answers import AmountAnswer

AXIS = np.arange(1700, 900, -20)


def mixtures(seed, n_specimens=20):
    """Spectra in threes, in which the band at 1300 grows with the fat."""
    random = np.random.default_rng(seed)
    specimens = np.repeat(np.arange(n_specimens), 3)
    fat, other = random.uniform(-1, 3, (2, n_specimens))[:, specimens]
    bands = np.exp(-(((AXIS - np.array([[1300], [1550], [1050]])) / 50.0) ** 2))
    X = np.c_[fat, other, 0 * fat + 5] @ bands + 0.05 * random.normal(size=(len(fat), len(AXIS)))
    return pd.DataFrame(X, columns=AXIS).assign(fat=fat, specimen=specimens)


@pytest.fixture(scope="module")
def amounts():
    return jobs.fit(mixtures(0), label="fat", jobs=1)


@pytest.fixture(scope="module")
def genuine():
    return jobs.fit(mixtures(0).drop(columns="fat"), jobs=1)


def test_amounts_are_answered_as_the_regressor_does_and_tallied(amounts):
    new = mixtures(1)
    X, regressor = new[AXIS].to_numpy(), amounts.model.for_answering().estimator
    new.loc[:4, "fat"] = np.nan
    result = jobs.predict(amounts, new, coverage=0.6, output="out.csv")
    found, written, facts = result.to_frame(), pd.read_csv("out.csv"), result.to_dict()
    assert list(written) == ["id", "prediction", "low", "high", "known", "explanation"]
    assert_allclose(found.prediction, regressor.predict(X))
    assert_allclose(found[["low", "high"]], regressor.predict_interval(X, coverage=0.6))
    assert_allclose(written.prediction, found.prediction, atol=1e-3)
    found, fat = found[5:], new.fat[5:]
    assert facts["rmse"] == pytest.approx(root_mean_squared_error(fat, found.prediction))
    assert facts["bias"] == pytest.approx((found.prediction - fat).mean())
    assert facts["coverage"] == pytest.approx(fat.between(found.low, found.high).mean())
    assert "against 55 measured, RMSE" in result.page().answer


def test_an_amount_is_written_as_finely_as_its_interval_needs():
    assert AmountAnswer("a", True, [], 1e6 + 0.25, 1e6, 1e6 + 1).as_written()[1] == "1000000.250"
    endless = AmountAnswer("a", True, [], 2e-12, -np.inf, np.inf)
    assert endless.as_written()[1:4] == ["2e-12", "-inf", "inf"]
    assert json.loads(json.dumps(endless.to_dict(), allow_nan=False))["low"] is None


def test_data_without_labels_gives_a_model_of_one_class_and_says_so(genuine):
    assert "no labels, so this is a model of one class" in genuine.notes[-1]
    assert "label=" in repr(genuine)
    new = mixtures(1).drop(columns="fat").assign(label=np.repeat(["pure", "cut"], 30))
    new.loc[30:, [1440, 1420, 1400]] += 3
    result = jobs.predict(genuine, new)
    assert list(result.to_frame()) == ["id", "known", "p_value", "explanation"]
    known = genuine.model.for_answering().estimator.is_known(new[AXIS].to_numpy())
    assert_array_equal(result.to_frame().known, known)
    assert f"pure {known[:30].sum()} of 30, cut 0 of 30" in str(result.tally)


@pytest.mark.parametrize(
    ("column", "options", "problem"),
    [
        ({"kind": ["a", "b", "c"] * 15}, {}, "column 'kind' holds 'a'.* label="),
        ({"sex": [0, 1, 1] * 15}, {}, "column 'sex' looks like one"),
        ({"fat": np.linspace(1, 2, 45)}, {}, "column 'fat' looks like one"),
        ({"sex": [0, 1, 1] * 15}, {"label": "sx"}, "no column 'sx'"),
        ({"label": [""] * 45}, {}, "no sample has a label"),
        ({"class": ["a", "b", "a"] * 15, "y": [0, 1, 1] * 15}, {}, "several columns"),
        ({}, {"task": "classes"}, "no column is named label"),
        ({}, {"method": "src"}, "for telling classes apart"),
        ({}, {"features": "pca:3"}, "could hide"),
        ({}, {"importance": "i.csv"}, "needs classes or amounts"),
        ({"label": np.linspace(1, 2, 45)}, {"balanced": True}, "the data are amounts"),
        ({"label": [0, 1, 1] * 15}, {"importance": "i.csv", "method": "src"}, "default method"),
        ({"label": [0, 1, 1] * 15}, {"shape": "4x4", "method": "src"}, "no effect"),
        ({"label": [0, 1, 1] * 15}, {"shape": "4x5"}, "20 pixels, but the rows have 16"),
        ({"label": [0, 1, 1] * 15}, {"shape": "round"}, "takes spectrum, table"),
    ],
)
def test_what_cannot_be_meant_is_refused(spectra, column, options, problem):
    with pytest.raises(InputError, match=problem):
        jobs.fit(spectra.drop(columns="label").assign(**column), output="m", **options)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("values", [["a", "b", "c"] * 15, np.linspace(1, 2, 45)])
def test_a_word_among_wavelengths_may_be_the_label(spectra, values):
    table = spectra.iloc[:, :16].set_axis([str(900 + 2 * j) for j in range(16)], axis=1)
    with pytest.raises(InputError, match="column 'octane' looks like one"):
        jobs.fit(table.assign(octane=values))
    assert jobs.fit(table.assign(octane=values), drop="octane").model.task == "one class"


def test_a_column_of_codes_in_bare_rows_is_a_feature_only_on_request(spectra):
    X = np.c_[np.arange(45) % 3, spectra.iloc[:, :16]]
    with pytest.raises(InputError, match="column 1 looks like one"):
        jobs.fit(X)
    assert jobs.fit(X, keep=1).model.layout.n_features == 17


def test_labels_that_a_reader_gave_up_on_are_not_taken_for_none(spectra):
    read = read_samples(spectra.assign(label=["a", "b", ""] * 15), labels="optional")
    with pytest.raises(InputError, match="read without labels"):
        jobs.fit(read)


def test_loose_images_are_one_class_but_not_beside_folders(faces):
    assert jobs.fit(f"{faces}/p0").model.task == "one class"
    Path(faces, "p0", "0.png").rename(Path(faces, "0.png"))
    with pytest.raises(InputError, match="not directly inside"):
        jobs.fit(faces)


@pytest.fixture
def noisy(spectra):
    bands = spectra.iloc[:, :16] + 0.4 * np.random.default_rng(1).normal(size=(45, 16))
    return spectra.assign(**bands)


def test_the_rival_is_the_second_likeliest_class(spectra, noisy):
    trained = jobs.fit(spectra, jobs=1)
    odds = trained.model.fitted.predict_proba(noisy.iloc[:, :16])
    result = jobs.predict(trained, noisy)
    rivals = pd.DataFrame([each["rival"] for each in result.to_dict()["predictions"]])
    assert_array_equal(rivals.label, trained.model.fitted.classes_[odds.argsort()[:, 1]])
    assert_allclose(rivals.probability, np.sort(odds)[:, 1])
    named = rivals.dropna()
    assert_array_equal(spectra.label[named.id], named.label)
    label, odds, name = named.iloc[0]
    assert result.to_frame().rival.iloc[named.index[0]] == f"{label} {odds:.4f} ({name})"


def test_a_group_has_the_mean_probabilities_of_its_rows_in_any_batches(spectra, noisy, monkeypatch):
    trained = jobs.fit(spectra, method="src", jobs=1)
    odds = trained.model.fitted.predict_proba(noisy.iloc[:, :16])
    means = pd.DataFrame(odds, columns=trained.model.classes).groupby(noisy.patient.values).mean()
    known = jobs.predict(trained, noisy).to_frame().known.groupby(noisy.patient).sum()
    monkeypatch.setattr(_predict, "_SAMPLES_AT_ONCE", 7)
    result = jobs.predict(trained, noisy, by_group=True)
    found = result.to_frame()
    assert found.id.tolist() == list(map(str, range(15)))
    assert_array_equal(found.prediction, means.idxmax(axis=1))
    assert_allclose(found.probability, means.max(axis=1))
    assert_allclose([x.rival.probability for x in result], np.sort(means)[:, 1])
    assert_array_equal(found.known, known >= 2)
    assert result.tally.n_right == (found.prediction == noisy.label[:15].to_numpy()).sum()
    assert "15 groups" in result.page().answer
    with pytest.raises(InputError, match="needs a group for every sample"):
        jobs.predict(trained, noisy.drop(columns="patient"), by_group=True)


def test_a_group_has_the_mean_amounts_or_the_middle_p_value(amounts, genuine):
    new = mixtures(2)
    for model, columns, pool in [
        (amounts, ["prediction", "low", "high"], "mean"),
        (genuine, ["p_value"], "median"),
    ]:
        rows = jobs.predict(model, new).to_frame().groupby(new.specimen)
        found = jobs.predict(model, new, by_group=True).to_frame()
        assert_allclose(found[columns], rows[columns].agg(pool))
        assert_array_equal(found.known, rows.known.sum() >= 2)


def test_coverage_is_for_amounts(genuine):
    with pytest.raises(InputError, match="for a model of amounts"):
        jobs.predict(genuine, mixtures(1), coverage=0.5)


def test_importances_are_written_by_wavelength_and_drawn_against_it():
    trained = jobs.fit(mixtures(0), label="fat", importance="i.csv", jobs=1)
    found = pd.read_csv("i.csv")
    assert_array_equal(found.wavelength, AXIS)
    assert_allclose(found.importance, trained.model.estimator.feature_importances_)
    assert abs(found.wavelength[found.importance.idxmax()] - 1300) <= 60
    (chart,) = trained.page().sections["Which features matter"]
    assert_array_equal(chart.figure.axes[0].lines[0].get_xdata(), AXIS)


@pytest.mark.parametrize("is_matlab", [False, True])
def test_the_pixel_that_matters_is_found_in_either_order(is_matlab):
    images, y = np.random.default_rng(0).normal(size=(40, 6, 8)), np.arange(40) % 2
    images[:, 1, 5] += 6 * y
    X = images.reshape(40, -1, order="F" if is_matlab else "C")
    savemat("d.mat", {"X": X, "y": y})
    np.savez("d.npz", X=X, y=y)
    trained = jobs.fit("d.mat" if is_matlab else "d.npz", shape="6x8", jobs=1)
    top = trained.importance.to_frame().sort_values("importance").iloc[-1]
    assert (top.row, top.column) == (2, 6)
    (chart,) = trained.page().sections["Which features matter"]
    drawn = chart.figure.axes[0].images[1].get_array()
    assert np.unravel_index(drawn.argmax(), drawn.shape) == (1, 5)


def test_a_shape_comes_from_the_option_or_the_reader_and_does_not_survive_a_step():
    images, spectra = Layout(48, image_shape=(4, 4, 3)), Layout(3, axis=(1.0, 2.0, 3.0))
    assert Choice().shape_of(images) == Choice(shape="4x4").shape_of(images) == (4, 4, 3)
    assert Choice(shape=(4, 4, 3)).shape_of(Layout(48)) == (4, 4, 3)
    assert Choice().shape_of(spectra) == "spectrum"
    assert Choice(shape="table").shape_of(spectra) == "table"
    assert Choice().shape_of(images, reduced=True) == Choice().shape_of(Layout(48)) == "auto"


def test_a_spectrum_is_drawn_with_its_difference_from_its_class():
    table = mixtures(0).assign(label=lambda x: x.fat > 1)
    (answer,) = result = jobs.predict(jobs.fit(table, jobs=1), new := mixtures(1)[:1])
    figure = result.page().lead.figure
    rows = np.r_[new[AXIS], table[AXIS][table.label == answer.prediction]]
    rows = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
    x, difference = figure.axes[1].lines[0].get_data()
    assert_array_equal(x, AXIS)
    assert_allclose(difference, rows[0] - rows[1:].mean(axis=0), atol=1e-5)
    assert figure.axes[0].get_legend().get_texts()[-1].get_text().startswith("Rival")
