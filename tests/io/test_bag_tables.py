import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fewparts.core.errors import InputError
from fewparts.io import Bags, Layout, Samples, read_bags, read_data, read_samples

CLEAN = "bag,a,b,label\n007,1.5,2,cat\nm2,3,4,dog\n007,5,,cat\n"


@pytest.fixture
def read(tmp_path):
    def read(content, reader=read_data, **options):
        path = tmp_path / "table.csv"
        path.write_text(content)
        return reader(path, **options)

    return read


def leaky(n_bags=12, classes=("0", "1"), low=0):
    rows = [
        f"b{bag},{bag * 0.3 + i},{1 if bag % 2 and i else low},{classes[bag % 2]}\n"
        for bag in range(n_bags)
        for i in range(2)
    ]
    return "bag,a,hit,label\n" + "".join(rows)


def test_rows_of_a_bag_need_not_be_adjacent(read):
    bags = read(CLEAN)
    assert (bags.ids.tolist(), bags.y.tolist(), bags.groups) == (
        ["007", "m2"],
        ["cat", "dog"],
        None,
    )
    assert_array_equal(bags.X[0], [[1.5, 2], [5, np.nan]])
    assert bags.X[0].base is bags.X[1].base is not None
    assert [ids.tolist() for ids in bags.instance_ids] == [["row 2", "row 4"], ["row 3"]]
    assert "2 bags, 3 instances (1 to 2 a bag), 2 features, 2 classes" in bags.summary


@pytest.mark.parametrize("name", ["BAG", "bag_id", "Bag ID"])
@pytest.mark.parametrize("id_is_given", [False, True])
def test_a_column_named_bag_makes_bags(read, name, id_is_given):
    bags = read(CLEAN.replace("bag", name), id=name if id_is_given else None)
    assert (len(bags.X), bags.layout.feature_names) == (2, ("a", "b"))
    assert bags.instance_ids[1].tolist() == ["row 3"]


def test_plain_samples_on_request(read):
    dropped, grouped = read(CLEAN, drop="bag"), read(CLEAN, group="bag")
    assert isinstance(dropped, Samples)
    assert dropped.groups is None
    assert (
        grouped.groups.tolist() == read(CLEAN, read_samples).groups.tolist() == ["007", "m2", "007"]
    )
    assert isinstance(read(CLEAN, like=dropped.layout), Samples)


def test_ids_and_patients_are_no_features(read):
    bags = read("patient_id,slide_id,instance,a,label\n8,1,1,.5,0\n8,1,2,.6,0\n9,2,1,.7,1\n", bag=2)
    assert bags.layout.feature_names == ("a",)
    assert bags.groups.tolist() == [8, 9]
    assert bags.instance_ids[0].tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("bag,a,label\nm,1,0\nm,2,1\n", {}, "bag 'm' .*row 2 .*row 3.* add positive_if_any=True"),
        ("bag,a,label\nm,1,1\nm,2,2\n", {"positive_if_any": True}, "names do not tell"),
        ("bag,a,label\nm,1,0\nm,2,1\nn,2,2\n", {"positive_if_any": True}, "needs two classes"),
        ("bag,patient,a,label\nm,p,1,0\nm,q,2,0\n", {}, "bag 'm' has the group 'p'"),
        ("bag,a,b,label\nm,1,2,0\nn,,,1\n", {}, "bag 'n' is empty"),
        ("bag,a,label\nm,1,0\n,2,1\n", {}, "row 3 has no bag"),
        ("a,label\n1,0\n2,1\n", {"reader": read_bags}, "give bag= one of 'a'"),
        ("a,label\n1,0\n2,1\n", {"positive_if_any": True}, "positive_if_any= does not apply"),
        (CLEAN, {"size": (2, 2)}, "size= does not apply"),
        (CLEAN, {"keep": "label"}, "is no feature"),
        (CLEAN, {"bag": "bag", "like": Layout(2)}, "bag= does not apply"),
    ],
)
def test_mistakes(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (-1, 1), ("False", "True"), ("no", "YES")])
def test_positive_if_any_is_remembered(read, no, yes):
    content = f"bag,a,label\nm,1,{no}\nm,2,{yes}\nn,3,{no}\n"
    bags = read(content, positive_if_any=True)
    assert bags.y.tolist() == read(content, like=bags.layout).y.tolist() == [yes, no]


@pytest.mark.parametrize("classes", [("0", "1"), ("-1", "1"), ("tumour", "normal")])
def test_a_column_of_instance_labels_stops_reading(read, classes):
    content = leaky(classes=classes)
    with pytest.raises(InputError, match=r"column 'hit' .* drop='hit', or keep='hit'"):
        read(content)
    kept, dropped = read(content, keep="hit"), read(content, drop="hit")
    assert read(content, like=kept.layout).X[0].shape == (2, 2)
    assert read(content, like=dropped.layout).X[0].shape == (2, 1)


@pytest.mark.parametrize(
    "content", [leaky(4), leaky(classes=("1", "0")), leaky().replace("b0,0.0,0", "b0,0.0,-1")]
)
def test_chance_and_other_columns_raise_no_alarm(read, content):
    assert read(content).layout.feature_names == ("a", "hit")


def test_new_data_is_matched_by_name(read):
    layout = read(CLEAN.replace("bag", "mol"), bag="mol").layout
    like = Layout.from_dict(json.loads(json.dumps(layout.to_dict())))
    new = read("b,extra,MOL,a\n2,0,x,1\n4,0,z,3\n", like=like, labels="optional")
    assert (new.ids.tolist(), new.y, new.X[1].tolist()) == (["x", "z"], None, [[3, 4]])


def test_new_data_without_a_header_is_matched_by_position(read):
    like = read("0,7,1.5,9,2\n1,8,3.5,9,4\n", label=1, bag=2, drop=4).layout
    assert read("1,5,6.5,9,7\n", like=like).X[0].tolist() == [[6.5, 7]]
    assert read("5,6.5,7\n", like=like, bag=1, labels="optional").ids.tolist() == ["5"]


def test_a_file_without_a_bag_column_is_one_bag_unless_that_was_renamed(read):
    options = {"like": read(CLEAN).layout, "labels": "optional"}
    one = read("b,a\n2,1\n4,3\n", **options)
    assert isinstance(one, Bags)
    assert (one.ids.tolist(), one.X[0].tolist()) == (["table"], [[1, 2], [3, 4]])
    with pytest.raises(InputError, match="new column 'mol'; name that with bag="):
        read("mol,a,b\nx,1,2\nz,3,4\n", **options)


def test_a_layout_saved_without_the_fields_of_bags_is_of_samples():
    assert not Layout.from_dict({"n_features": 2, "other_columns": []}).is_bags


def test_both_ways_to_store_an_accent_are_one_bag(tmp_path):
    path = tmp_path / "bags.csv"
    path.write_text("bag,a,label\nZo\u00eb,1,x\nZoe\u0308,2,x\nAl,5,y\n", "utf-8")
    bags = read_bags(path)
    assert (bags.ids.tolist(), len(bags.X[0])) == (["Zo\u00eb", "Al"], 2)
