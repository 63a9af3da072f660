"""The commands on bags."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewparts import BagClassifier, load, save


def table(n_bags, seed, shift=7):
    """Shuffled rows. In each active bag, the instance whose id ends in 2 is moved."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(4 * n_bags, 3)).round(3), columns=list("xvz"))
    bag, place = np.divmod(np.arange(4 * n_bags), 4)
    rows.loc[(bag % 2 == 1) & (place == 2), :] += shift
    rows["bag"], rows["label"] = [f"m{i}" for i in bag], np.where(bag % 2, "active", "inactive")
    rows["instance"] = rows["bag"] + [f"-{i}" for i in place]
    return rows.sample(frac=1, random_state=seed)


def test_fit_predict_and_info_name_the_views_and_the_deciding_instance(run):
    table(30, 0).to_csv("train.csv", index=False)
    table(8, 1).drop(columns="label").iloc[:, ::-1].to_csv("new.csv", index=False)
    fitted = run("fit train.csv -o model")
    assert "BagClassifier (auto): 30 bags, 3 features, 2 classes" in fitted.out
    assert "linear witness of active" in fitted.out
    assert json.loads(run("info model --json").out)["weights"] == load("model").weights_
    facts = json.loads(run("info train.csv --json").out)
    assert (facts["n_samples"], facts["n_instances"], facts["n_features"]) == (30, 120, 3)

    found = pd.read_csv(io.StringIO(run("predict model new.csv").out), index_col="id").sort_index()
    assert list(found) == ["prediction", "probability", "known", "instance", "explanation"]
    assert found["prediction"].tolist() == ["inactive", "active"] * 4
    assert found["instance"].tolist()[1::2] == ["m1-2", "m3-2", "m5-2", "m7-2"]
    answer = json.loads(run("predict model new.csv --json --parts 2").out)["predictions"][0]
    assert [part["id"] for part in answer["explanation"]][:1] == [answer["instance"]]
    assert len(answer["explanation"]) == 2


def test_evaluate_splits_by_bag_and_shows_drs_and_auc(run):
    rows = table(60, 0, shift=0)
    rows[list("xvz")] = rows.groupby("bag")[list("xvz")].transform("first")  # rows give bags away
    rows.to_csv("noise.csv", index=False)
    found = json.loads(run("evaluate noise.csv --folds 2 --method dictionary --json").out)
    assert (found["n_samples"], found["n_tested"]) == (60, 60)
    assert [each["method"] for each in found["results"]] == [
        "BagClassifier (dictionary)",
        "DRS",
        "pooled logistic regression",
        "the largest class",
    ]
    assert all(each["accuracy"] < 0.7 and each["auc"] < 0.7 for each in found["results"])

    table(30, 0).to_csv("train.csv", index=False)
    pd.concat([table(10, 1), table(30, 0).query("bag == 'm20'")]).to_csv("test.csv", index=False)
    out = run("evaluate train.csv --test test.csv --method drs").out
    assert "30 training and 11 test bags" in out
    assert out.partition("time\n")[2].split()[:7] == [
        "DRS",
        "100.0%",
        "72",
        "to",
        "100%",
        "100.0%",
        "1.000",
    ]
    assert "Test bags that are also training bags, which flatters: 1." in out


def test_evaluate_names_a_witness_after_its_class(run):
    table(40, 0).to_csv("train.csv", index=False)
    assert "linear witness of active" in run("evaluate train.csv --folds 2").out


def test_a_folder_of_slides_is_split_by_patient_and_its_labels_are_safe(run):
    Path("slides").mkdir()
    random, lines = np.random.default_rng(0), ["slide,patient,label"]
    for patient in range(30):
        tiles = random.normal(size=(3, 8)).astype(np.float32)
        for slide in range(3):
            np.save(f"slides/p{patient}s{slide}.npy", tiles + slide / 100)
            lines.append(f"p{patient}s{slide},p{patient},{patient % 2}")
    Path("slides/labels.csv").write_text("\n".join(lines))
    found = json.loads(run("evaluate slides --folds 2 --method drs --json").out)
    assert found["split"] == "2 stratified folds of whole groups"
    assert found["results"][0]["accuracy"] < 0.75
    assert run("fit slides --method drs -o model").status == 0
    assert len(run("predict model slides/p3s1.npy").out.splitlines()) == 2
    assert "may be data" in run("predict model slides -o slides/labels.csv").err
    assert Path("slides/labels.csv").read_text() == "\n".join(lines)


def test_a_model_saved_from_python_predicts_a_table(run):
    groups = [rows for _, rows in table(20, 0).groupby("bag")]
    bags, y = [rows[list("xvz")] for rows in groups], [rows["label"].iloc[0] for rows in groups]
    save(BagClassifier("drs").fit(bags, y), "model")
    table(6, 1).to_csv("new.csv", index=False)
    assert "6 (100.0%) match their label" in run("predict model new.csv").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method src", "--method src is not for bags"),
        ("--kernel rbf", "on bags takes no --kernel"),
        ("--method drs --n-atoms 3", "on bags takes no --n-atoms"),
        ("--scaling center", "--scaling for bags is one of"),
        ("--features pca:2", "--features does not apply"),
        ("--vary noise", "--vary does not apply"),
        ("--group bag --method drs", "--method drs is for bags"),
        ("--group bag --metric inner", "--metric inner is for bags"),
    ],
)
def test_options_of_the_other_kind_of_data_are_refused(run, options, message):
    table(6, 0).drop(columns="instance").to_csv("bags.csv", index=False)
    outcome = run(f"evaluate bags.csv {options}")
    assert outcome.status == 2
    assert message in outcome.err


def test_a_column_of_instance_labels_stops_the_command(run, real_data):
    path = real_data / "bags" / "formats" / "musk1_cells.mat"
    outcome = run("fit -o model", path)
    assert outcome.status == 2
    assert "--drop 167" in outcome.err
    assert "--keep 167" in outcome.err
    assert "92 bags, 166 features" in run("fit -o model --method drs --drop 167", path).out
    assert run("predict model", path).status == 0
