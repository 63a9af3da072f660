import h5py
import hdf5storage
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from fewparts.core.errors import InputError
from fewparts.io import Samples, read_bags, read_data, read_samples

VALUES = [[[1.5, 2], [3, 4]], [[5, 6]]]
ARFF = """% two molecules
@RELATION demo
@attribute name string
@Attribute 'the bag' RELATIONAL
  @attribute a numeric
  @attribute "b b" real % a comment
@end 'the bag'
@attribute activity {'is not',is}

@DATA
'it\\'s, 1',"1.5,2\\n3, 4",is,{2}
% between
m2 , '5,6' , 'is not' % after
"""
NAMES = "| classes\n0, 1.\nmol: m1,\n m2.\nconf: a,b,c.\na: continuous.\nb: continuous\n"
DATA = "m1,a,1.5,2,1.\nm2,c,5,6,0. | remark\nm1, b, 3, 4, 1\n"
SVM = "# head\n0:m1:-1 1:1.5 2:2\n1:m1:+1 1:3 2:4\n2:m2:-1 1:5 2:6\n"
QID = "0 qid:1 0:1.5 1:2 # remark\n1 qid:1 0:3 1:4\n0 qid:2 0:5 1:6\n"


@pytest.fixture
def read(tmp_path):
    def read(name, content, reader=read_data, **options):
        (tmp_path / "m.names").write_text(NAMES)
        path = tmp_path / name
        if isinstance(content, str):
            path.write_bytes(content.encode())
        elif path.suffix == ".npz":
            np.savez(path, **content)
        elif path.suffix == ".h5":
            with h5py.File(path, "w") as file:
                file.update(content)
        elif name == "v73.mat":
            hdf5storage.savemat(str(path), content, store_python_metadata=False)
        else:
            scipy.io.savemat(path, content)
        return reader(path, **options)

    return read


def values(bags):
    return [bag.tolist() for bag in bags.X]


def cells(*columns):
    table = np.empty((len(columns[0]), len(columns)), dtype=object)
    for i, j in np.ndindex(table.shape):
        table[i, j] = np.array(columns[j][i], dtype=float, ndmin=2)
    return table


ROWS = np.array([[1.5, 2], [5, 6], [3, 4]], dtype=np.float32)
ARRAYS = {"X": ROWS, "bag_ids": [1, 2, 1], "y": [1, 0, 1]}
FORMS = {
    "arff": ("m.arff", ARFF, ["is", "is not"]),
    "arff by content": ("m.txt", ARFF.replace("\n", "\r\n"), ["is", "is not"]),
    "c45": ("m.data", DATA, [1, 0]),
    "svm": ("m.svm", SVM, [1, -1]),
    "qid": ("m.txt", QID, [1, 0]),
    "npz": ("m.npz", ARRAYS, [1, 0]),
    "a label a bag": ("m.h5", ARRAYS | {"y": [1, 0]}, [1, 0]),
    "instance labels": ("m.mat", ARRAYS | {"X": ROWS.T, "y": [-1, -1, 1]}, [1, -1]),
    "cells": ("m.mat", {"data": cells(VALUES, [1, 0])}, [1, 0]),
    "cells in 7.3": ("v73.mat", {"data": cells([1, 0], VALUES).T}, [1, 0]),
    "cells and labels": ("m.mat", {"bags": cells(VALUES), "labels": [1, 0]}, [1, 0]),
}


@pytest.mark.parametrize(("name", "content", "y"), FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_bags_and_can_drop_a_column(read, name, content, y):
    bags = read(name, content)
    assert (values(bags), bags.y.tolist()) == (VALUES, y)
    assert [len(ids) for ids in bags.instance_ids] == [2, 1]
    like = read(name, content, drop="a" if bags.layout.feature_names else 1).layout
    assert values(read(name, content, like=like)) == [[[2], [4]], [[6]]]


def test_names_of_bags_and_instances(read, tmp_path):
    assert read("m.arff", ARFF).ids.tolist() == ["it's, 1", "m2"]
    assert read("m.arff", ARFF).instance_ids[0].tolist() == ["1", "2"]
    assert read("m.data", DATA).instance_ids[0].tolist() == ["a", "b"]
    assert read_bags(tmp_path / "m.names").ids.tolist() == ["m1", "m2"]
    assert read("m.svm", SVM).instance_ids[0].tolist() == ["0", "1"]


def test_a_question_mark_is_missing(read):
    bags = read("m.arff", ARFF.replace("'5,6' , 'is not'", "'?,6',?"), labels="optional")
    assert bags.y is None
    assert_array_equal(bags.X[1], [[np.nan, 6]])


def test_arrays_keep_single_precision_and_are_not_copied_for_each_bag(read):
    bags = read("m.npz", ARRAYS | {"patient": ["p", "q", "p"]})
    assert (bags.X[0].dtype, bags.groups.tolist()) == (np.float32, ["p", "q"])
    assert bags.X[0].base is bags.X[1].base is not None


@pytest.mark.parametrize(("name", "content"), [("m.npz", ARRAYS), ("m.data", DATA), ("m.svm", QID)])
def test_read_as_samples_a_bag_is_a_group(read, name, content):
    samples = read(name, content, read_samples)
    assert (samples.X.shape, len(set(samples.groups))) == ((3, 2), 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.arff", "@relation r\n@attribute a real\n@attribute k {0,1}\n@data\n1.5,0\n2,1\n"),
        ("m.svm", "0 1:1.5\n1 1:2\n"),
    ],
)
def test_files_that_name_no_bags_are_samples(read, name, content):
    samples = read(name, content)
    assert isinstance(samples, Samples)
    assert (samples.X.sum(), samples.y.tolist()) == (3.5, [0, 1])


def test_a_names_file_of_prose_leaves_a_plain_table(tmp_path):
    (tmp_path / "iris.names").write_text("1. Title: Iris plants\n\n2. Attributes: continuous\n")
    (tmp_path / "iris.data").write_text("1.5,2,a\n3,4,b\n")
    assert read_data(tmp_path / "iris.data", label=3).layout.feature_names is None


def test_wide_svmlight_stays_sparse_and_keeps_the_training_columns(read):
    bags = read("m.svm", "1 qid:1 0:1 99:2\n0 qid:2 5:3\n")
    assert isinstance(bags.X[0], csr_array)
    for content in ("1 qid:1 5:3\n", "1 qid:1 5:3 500:1\n"):
        assert_array_equal(
            read("m.svm", content, like=bags.layout).X[0].toarray(), bags.X[1].toarray()
        )


def test_a_sparse_column_of_instance_labels_stops_reading(read):
    content = "".join(f"{b % 2} qid:{b} {b + 1}:1 40:{b % 2}\n{b % 2} qid:{b}\n" for b in range(16))
    with pytest.raises(InputError, match="drop=40, or keep=40"):
        read("m.svm", content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.arff", ARFF.replace("'5,6'", "''"), "bag 'm2' is empty"),
        ("m.arff", ARFF.replace("'5,6'", "'5,6,7'"), "instance 1 of bag 'm2' in row 13 has 3"),
        ("m.arff", ARFF.replace("'5,6'", "'5,x'"), "row 13, column 'b b' holds 'x'"),
        ("m.arff", ARFF + "m2,'7,8',is\n", "rows 13 and 14 are both bag 'm2'"),
        ("m.arff", ARFF + "m3,'7,8,is\n", "row 14 opens a quotation"),
        ("m.arff", ARFF + "{0 m3}\n", "row 14 is sparse ARFF"),
        ("m.data", DATA + "m3,a,1,0.\n", r"row 4 \('m3'\) has 4 values"),
        ("m.svm", SVM + "3:m2:-1 1:x\n", "row 5 cannot be read"),
        ("m.svm", SVM + "-1 1:2\n", "row 5 does not begin"),
        ("m.npz", ARRAYS | {"y": [0, 0, 1]}, "bag '1' .* positive_if_any=True"),
        ("m.npz", ARRAYS | {"bag_ids": ["z", "a", "z"], "y": [0, 1]}, "order that cannot be known"),
        ("m.npz", ARRAYS | {"bag_ids": [1, 2, 1, 1]}, "'bag_ids' has 4 values"),
        ("m.mat", {"data": cells([VALUES[0], []], [1, 0])}, "bag '2' is empty"),
        ("m.mat", {"data": cells([*VALUES, [1, 2, 3]], [1, 0, 1])}, "bag '3' has 3 columns"),
        ("m.mat", {"data": cells(VALUES)}, "has no labels"),
    ],
)
def test_mistakes(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_renamed_bag_ids_are_not_taken_for_one_bag(read):
    options = {"like": read("m.npz", ARRAYS).layout, "labels": "optional"}
    assert len(read("m.npz", {"X": ROWS}, **options).X) == 1
    with pytest.raises(InputError, match=r"'mol' .* could name bags"):
        read("m.npz", {"X": ROWS, "mol": [1, 2, 1]}, **options)


MUSK = {
    "clean1.data": {},
    "clean1.names": {},
    "musk1.arff": {},
    "musk1_cells.mat": {"drop": 167},
    "musk1_no_header.csv": {"label": 1, "bag": 2},
    "musk1_prtools.mat": {},
    "musk1norm.svm": {},
    "musk1norm_matlab.mat": {},
}


@pytest.fixture(scope="module")
def musk(real_data):
    return read_bags(real_data / "bags/benchmark/musk1.csv.gz")


@pytest.mark.parametrize("name", MUSK)
def test_every_form_of_musk1_is_the_same(real_data, musk, name):
    bags = read_data(real_data / "bags/formats" / name, **MUSK[name])
    order = np.arange(92)
    if name == "musk1.arff":  # it lists the molecules in another order
        ids = bags.ids.tolist()
        order = [ids.index(i) for i in read_bags(real_data / "bags/formats/clean1.data").ids]
    assert [len(bags.X[i]) for i in order] == [len(bag) for bag in musk.X]
    assert_array_equal(np.isin(bags.y[order].astype(str), ["1", "positive"]), musk.y)
    found, expected = np.vstack([bags.X[i] for i in order]), np.vstack(musk.X)
    if "norm" in name:
        found, expected = ((X - X.mean(axis=0)) / X.std(axis=0) for X in (found, expected))
    assert (expected.shape, musk.y.sum()) == ((476, 166), 47)
    assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "message"),
    [("musk1_cells.mat", "drop=167, or keep=167"), ("musk1_opaque_object.mat", r"run save\(")],
)
def test_the_forms_of_musk1_that_need_the_user(real_data, name, message):
    with pytest.raises(InputError, match=message):
        read_data(real_data / "bags/formats" / name)


@pytest.mark.parametrize(("name", "content"), [("m.arff", ARFF), ("m.data", DATA)])
def test_a_format_of_bags_never_becomes_plain_samples(read, name, content):
    assert len(read(name, content, group=1).X) == 2
    with pytest.raises(InputError, match="names the bags"):
        read(name, content, drop=1)


def test_a_c45_pair_in_capitals(tmp_path):
    (tmp_path / "M.NAMES").write_text(NAMES)
    (tmp_path / "M.DATA").write_text(DATA)
    assert (
        values(read_data(tmp_path / "M.DATA")) == values(read_data(tmp_path / "M.NAMES")) == VALUES
    )


def test_bags_of_one_size_are_told_from_images_by_name(read):
    stack = np.arange(8.0).reshape(2, 2, 2)
    assert values(read("m.npz", {"bags": stack, "y": [0, 1]})) == stack.tolist()
    arrays = {"X": stack, "y": [0, 1]}
    assert isinstance(read("m.npz", arrays), Samples)
    assert (
        values(read("m.npz", arrays, like=read("m.npz", arrays, bag="X").layout)) == stack.tolist()
    )
    with pytest.raises(InputError, match="give bag='X' if they are bags"):
        read("m.mat", {"X": cells(stack), "y": [0, 1]})


def test_new_data_may_come_in_another_format(read):
    assert values(read("m.npz", ARRAYS, like=read("m.data", DATA).layout)) == VALUES
