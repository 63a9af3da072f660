"""Evaluate on amounts."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from fewparts import InputError, jobs


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 6))
    y = 20 + 3 * X[:, 0] - X[:, 1] + random.normal(0, 0.3, 60)
    return pd.DataFrame(X).add_prefix("f").assign(label=y, id=[f"s{i}" for i in range(60)])


def test_its_figures_follow_from_its_answers(table):
    table.loc[7, "label"] += 9
    found = jobs.evaluate(table, folds=3, estimators=Ridge())
    results, rows = found.to_dict()["results"], found.to_frame()
    assert [x["method"] for x in results] == ["AutoRegressor", "PLS", "the mean", "Ridge"]
    assert [*rows] == ["id", "fold", "repeat", "label", "prediction", "low", "high"]
    ours, y, said = results[0], table["label"], rows["prediction"]
    assert ours["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, said))
    assert ours["r2"] == pytest.approx(metrics.r2_score(y, said))
    assert ours["coverage"] == pytest.approx(y.between(rows["low"], rows["high"]).mean())
    assert ours["interval"][0] < ours["rmse"] < ours["interval"][1]
    assert results[2]["lead_interval"][0] > 0
    ridge = cross_val_predict(Ridge(), table.iloc[:, :6], y, cv=found.setting.plan.splits)
    assert results[3]["bias"] == pytest.approx(np.mean(ridge - y))
    assert found.cases[0].answer.id == "s7"
    page = found.page()
    assert page.lead.title == "Predicted against measured"
    assert "s7, measured as" in str(page.sections["The worst errors"])
    assert "AutoRegressor chose shape table, and weighed " in repr(found)


def test_a_test_set_scores_its_specimens(table):
    twice = pd.concat([table[40:], table[40:].assign(f0=table["f0"][40:] + 0.2)])
    found = jobs.evaluate(table[:40], test=twice, features="pca:6")
    means = found.to_frame().groupby("id")[["label", "prediction"]].mean()
    assert found.setting.n_specimens == 20
    assert found.results[0].specimens.rmse == pytest.approx(
        metrics.root_mean_squared_error(*means.T.to_numpy())
    )
    assert found.results[0].r2 > 0.9


def test_shuffled_amounts_score_at_chance(table):
    found = jobs.evaluate(table.assign(label=table["label"].to_numpy()[::-1]), folds=3)
    assert all(each.r2 < 0.1 for each in found.results)
    assert any("the mean" in line for line in found.headline())


def test_too_few_groups_to_train_on_are_said_to_be_a_folds(table):
    with pytest.raises(InputError, match=r"trains on 30 of the 60 samples: .* just 1 group"):
        jobs.evaluate(table.assign(patient=np.arange(60) % 2))


def test_a_sweep_draws_the_error(table):
    found = jobs.evaluate(table, folds=2, vary="noise", values=[0, 0.8])
    clean, noisy = (x.rmse for x in found.curves["AutoRegressor"])
    assert noisy > 3 * clean
    assert found.figure().axes[0].lines[0].get_ydata().tolist() == [clean, noisy]
    assert "has an RMSE of" in found.page().answer


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"vary": "sparsity"}, "does not apply to amounts"),
        ({"estimators": SVC()}, "takes scikit-learn regressors"),
    ],
)
def test_what_is_for_classes_gets_one_sentence(table, options, problem):
    with pytest.raises(InputError, match=problem):
        jobs.evaluate(table, **options)
