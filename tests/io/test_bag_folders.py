import h5py
import numpy as np
import pytest
from PIL import Image

from fewparts.core.errors import InputError
from fewparts.io import Samples, read_data

BAGS = {"s2": [[1.5, 2], [3, 4]], "s10": [[5, 6]], "T.1": [[7, 8], [9, 1]]}
LABELS = "case_id,slide_id,label\np,s10,tumour\np,s2,normal\nq,T.1,tumour\n"
Y = ["normal", "tumour", "tumour"]


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    X = np.array(rows, dtype=np.float32)
    if path.suffix == ".npy":
        np.save(path, X)
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.update(features=X, coords=np.arange(2 * len(X)).reshape(-1, 2) * 256)
    else:
        np.savetxt(path, X, fmt="%g", delimiter=",", header="x,y", comments="")


@pytest.fixture
def make(tmp_path):
    def make(suffix=".npy", labels=LABELS, bags=BAGS):
        folder = tmp_path / "slides"
        for name, rows in bags.items():
            save(folder / f"{name}{suffix}", rows)
        if labels:
            (folder / "labels.csv").write_text(labels)
        return folder

    return make


@pytest.mark.parametrize("suffix", [".npy", ".h5", ".csv"])
def test_a_file_for_each_bag(make, suffix):
    folder = make(suffix)
    bags = read_data(folder)
    assert dict(zip(bags.ids, (bag.tolist() for bag in bags.X), strict=True)) == BAGS
    assert (bags.y.tolist(), bags.groups.tolist()) == (Y, ["p", "p", "q"])
    assert bags.X[0].dtype == (np.float64 if suffix == ".csv" else np.float32)

    options = {"like": read_data(folder, drop=1).layout, "labels": "optional"}
    (folder / "labels.csv").unlink()
    new, one = read_data(folder, **options), read_data(folder / f"s2{suffix}", **options)
    assert (new.y, one.ids.tolist()) == (None, ["s2"])
    assert new.X[0].tolist() == one.X[0].tolist() == [[2], [4]]


@pytest.mark.parametrize(
    "labels",
    [
        "s10,tumour\ns2,normal\nT.1,tumour\n",
        "Our slides\nfile;diagnosis\nS10.svs;tumour\nC:\\data\\s2.npy;normal\nT.1.npy;tumour\n",
        ",slide,label,age\n0,s10,tumour,3\n1,s2,normal,4\n2,T.1,tumour,5\n3,T.1,tumour,5\n",
    ],
)
def test_forms_of_the_label_table(make, labels):
    assert read_data(make(labels=labels)).y.tolist() == Y


def test_a_table_elsewhere_may_list_more_bags(make, tmp_path):
    table = tmp_path / "all.csv"
    table.write_text("slide,site,grade\ns2,a,1\ns10,a,2\nT.1,b,1\ns99,b,2\n")
    bags = read_data(make(labels=None), label=f"{table}:grade", group="site")
    assert (bags.y.tolist(), bags.groups.tolist()) == ([1, 2, 1], ["a", "a", "b"])
    assert "1 row for no sample" in bags.summary


def test_numbered_files_are_not_matched_with_row_numbers(make):
    bags = {"1": [[1, 2]], "2": [[3, 4]]}
    assert read_data(make(bags=bags, labels="n,slide,label\n1,2,a\n2,1,b\n")).y.tolist() == [
        "b",
        "a",
    ]
    with pytest.raises(InputError, match="'n', column 'm' could each hold the ids; give bag="):
        read_data(make(bags=bags, labels="n,m,label\n1,2,a\n2,1,b\n"))


def test_a_folder_for_each_class(make):
    bags = read_data(make(labels=None, bags={"a/1": [[1, 2]], "b/1": [[3, 4]]}))
    assert (bags.ids.tolist(), bags.y.tolist()) == (["a/1", "b/1"], ["a", "b"])


def test_images_with_a_table_beside_them_stay_samples(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        Image.new("L", (2, 2)).save(tmp_path / name / "1.png")
    (tmp_path / "labels.csv").write_text(LABELS)
    assert isinstance(read_data(tmp_path), Samples)


def test_coordinates_can_name_the_instances(make):
    folder = make(".h5")
    assert read_data(folder).instance_ids[0].tolist() == ["1", "2"]
    like = read_data(folder, id="coords").layout
    assert read_data(folder, like=like).instance_ids[0].tolist() == ["(0, 256)", "(512, 768)"]


def test_columns_of_tables_are_matched_by_name(make):
    folder = make(".csv")
    (folder / "s10.csv").write_text("y,x\n6,5\n")
    assert read_data(folder).X[1].tolist() == [[5, 6]]
    for content, message in [("x,z\n5,6\n", "'s10' differ"), ("x,y\n", "bag 's10' is empty")]:
        (folder / "s10.csv").write_text(content)
        with pytest.raises(InputError, match=message):
            read_data(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": None}, "it has no labels.csv"),
        ({"labels": LABELS + "p,s2,tumour\n"}, "rows 3, 5 have the same id but differ"),
        ({"labels": "slide,label\nx,1\n"}, "matches none of the samples"),
        ({"bags": BAGS | {"s2": np.zeros((0, 2))}}, "bag 's2' is empty"),
        ({"bags": BAGS | {"s2": [[1, 2, 3]]}}, "bag 's2' has 3 columns but bag 's10' has 2"),
        ({"bags": BAGS | {"s2": [[1, np.inf]]}}, "value 2 of bag 's2' is infinite"),
    ],
)
def test_mistakes(make, change, message):
    with pytest.raises(InputError, match=message):
        read_data(make(**change))


def test_files_without_a_row_or_a_label_are_counted_and_left_out(make):
    labels = LABELS.replace("normal", "") + "q,s4,normal\n"
    bags = read_data(make(labels=labels, bags=BAGS | {"s3": [[1, 2]]}))
    assert [bag.tolist() for bag in bags.X] == [BAGS["s10"], BAGS["T.1"]]
    for note in ("no row for 's3.npy'", "1 row for no sample", "left out 2 bags without a label"):
        assert note in bags.summary


def test_what_is_passed_over_in_one_table_is_reported(make):
    folder = make(".csv")
    (folder / "s10.csv").write_text("x,y\n5,6\nTotal,6\n")
    assert "skipped row 3 (titles, comments, units or totals) in 's10'" in read_data(folder).summary
    (folder / "s10.csv").write_text("bag,x,y\na,5,6\nb,5,6\n")
    with pytest.raises(InputError, match="names several bags"):
        read_data(folder)


def test_the_header_that_pandas_makes_up_is_no_instance(make):
    folder = make(".csv")
    for name in BAGS:
        (folder / f"{name}.csv").write_text("0,1,2\n4,0,7\n")
    assert [bag.tolist() for bag in read_data(folder).X] == [[[4, 0, 7]]] * 3


def test_a_table_names_files_however_their_accents_are_stored(make):
    folder = make(labels=None, bags={"cafe\u0301": [[1, 2]], "tea": [[3, 4]]})
    (folder / "labels.csv").write_text("file,label\ncaf\u00e9,a\ntea,b\n", "utf-8")
    assert read_data(folder).y.tolist() == ["a", "b"]
