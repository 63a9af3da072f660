import h5py
import hdf5storage
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal
from scipy.sparse import csc_array, csr_array

from fewparts.core.errors import InputError
from fewparts.io import describe_variables, read_samples

X = np.arange(12.0).reshape(3, 4)
Y = np.array([1, 2, 1])
STACK = np.arange(24, dtype=np.uint8).reshape(3, 2, 4)


@pytest.fixture(autouse=True)
def _work_in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_v73(name, variables):
    hdf5storage.savemat(name, variables, store_python_metadata=False, truncate_existing=True)


@pytest.fixture(params=[scipy.io.savemat, save_v73], ids=["v5", "v7.3"])
def mat(request):
    def mat(**variables):
        request.param("data.mat", variables)
        return "data.mat"

    return mat


@pytest.mark.parametrize("stored", [X, X.T])
def test_the_labels_length_decides_rows_or_columns(mat, stored):
    samples = read_samples(mat(fea=stored, gnd=Y.astype(float)))
    assert_array_equal(samples.X, X)
    assert samples.X.flags.c_contiguous
    assert (samples.y.dtype, samples.y.tolist()) == (np.int64, [1, 2, 1])
    assert ("fea", stored.shape, "float64") in describe_variables("data.mat")
    new = read_samples(mat(fea=X[:2].T), like=samples.layout, labels="optional")
    assert_array_equal(new.X, X[:2])


def test_labels_as_cells_of_text(mat):
    cells = np.array(["cat", "bär", "cat"], dtype=object)
    assert read_samples(mat(X=X, labels=cells)).y.tolist() == ["cat", "bär", "cat"]


def test_matlab_stacks_images_along_the_last_axis(mat):
    samples = read_samples(mat(images=np.moveaxis(STACK, 0, -1), y=Y))
    assert_array_equal(samples.X, STACK.reshape(3, 8))
    assert samples.layout.image_shape == (2, 4)


def test_flat_matlab_rows_are_never_matched_with_images(mat):
    np.savez("stack.npz", X=STACK, y=Y)
    files = ["stack.npz", mat(X=STACK.reshape(3, 8), y=Y)]
    for trained, new in (files, files[::-1]):
        with pytest.raises(InputError, match="by column or by row"):
            read_samples(new, like=read_samples(trained).layout)


def test_sparse_variables_and_character_matrices():
    sparse = csc_array(X.T)
    scipy.io.savemat("v5.mat", {"X": sparse, "y": np.array(["ox ", "cat", "ox "])})
    save_v73("v73.mat", {"n": 3.0})
    with h5py.File("v73.mat", "a") as file:
        group = file.create_group("X")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=4)
        group.update(data=sparse.data, ir=sparse.indices, jc=sparse.indptr)
        file["y"] = np.array([list(b"ox "), list(b"cat"), list(b"ox ")], dtype=np.uint16).T
        file["y"].attrs["MATLAB_class"] = np.bytes_("char")
    for samples in map(read_samples, ["v5.mat", "v73.mat"]):
        assert isinstance(samples.X, csr_array)
        assert_array_equal(samples.X.toarray(), X)
        assert samples.y.tolist() == ["ox", "cat", "ox"]


def test_npy_with_a_label_column():
    np.save("a.npy", np.column_stack([X, Y]).astype(np.float32))
    samples = read_samples("a.npy", label=5, drop=[1])
    assert_array_equal(samples.X, X[:, 1:].astype(np.float32), strict=True)
    assert read_samples("a.npy", like=samples.layout).y.tolist() == [1, 2, 1]
    assert read_samples("a.npy", labels="optional").y is None
    assert describe_variables("a.npy") is None
    np.save("one.npy", X[0, 1:])
    assert read_samples("one.npy", like=samples.layout, labels="optional").X.shape == (1, 3)


def test_labels_from_another_file(tmp_path):
    np.save("a.npy", STACK)
    np.save("y.npy", Y)
    (tmp_path / "y.txt").write_text("label\nbig cat\nNA\nbig cat\n")
    assert read_samples("a.npy", label="y.npy").y.tolist() == [1, 2, 1]
    assert read_samples("a.npy", label="y.txt").y.tolist() == ["big cat", "NA", "big cat"]
    with pytest.raises(InputError, match="text file of labels"):
        read_samples("a.npy")


def test_each_split_finds_its_own_labels():
    np.savez("a.npz", X_train=X, y_train=Y, X_test=X + 1, y_test=Y + 5)
    train = read_samples("a.npz", variable="x_train")
    assert read_samples("a.npz", variable="X_test", like=train.layout).y.tolist() == [6, 7, 6]
    with pytest.raises(InputError, match=r"variable= one of 'X_train'.*'X_test'"):
        read_samples("a.npz", like=train.layout)


@pytest.mark.parametrize("variable", ["test", "/test/data"])
def test_hdf5_groups(variable):
    with h5py.File("a.h5", "w") as file:
        file.update({"train/data": X, "train/target": Y, "train/site": Y})
        file.update({"test/data": -X, "test/target": ["é", "b", "b"], "test/site": Y + 1})
    samples = read_samples("a.h5", variable=variable, group="site")
    assert_array_equal(samples.X, -X)
    assert (samples.y.tolist(), samples.groups.tolist()) == (["é", "b", "b"], [2, 3, 2])


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        ({"X": X, "kind": Y}, {}, "label= one of 'kind'"),
        ({"X": X, "y": Y, "gnd": Y}, {}, "several variables could be the label"),
        ({"X": X, "y": Y[:2]}, {}, "'y' has 2 values"),
        ({"X": X, "y": np.eye(3)}, {}, "is no vector"),
        ({"X": X, "y": [np.nan] * 3}, {}, "no sample has a label"),
        ({"X": X, "y": Y.astype(object)}, {}, "pickled"),
        ({"X": X * 1j, "y": Y}, {}, "no matrix of real numbers"),
        ({"X": X[:0], "y": Y[:0]}, {}, "no samples"),
        ({"X": np.where(X == 6, np.inf, X), "y": Y}, {}, "sample 2, value 3 of 'X' .* is infinite"),
        ({"X": X, "y": Y}, {"variable": "Z"}, "no variable 'Z'"),
        ({"X": X, "y": Y}, {"label": "z"}, "no variable or file 'z'"),
    ],
)
def test_mistakes(variables, options, message):
    np.savez("a.npz", **variables)
    with pytest.raises(InputError, match=rf"a\.npz: .*{message}"):
        read_samples("a.npz", **options)


def test_another_shape_of_the_same_size_is_refused():
    np.savez("a.npz", X=STACK, y=Y)
    np.savez("b.npz", X=STACK.reshape(3, 4, 2), y=Y)
    with pytest.raises(InputError, match="4×2 but the original samples were 2×4"):
        read_samples("b.npz", like=read_samples("a.npz").layout)


def test_public_files(real_data):
    faces = read_samples(real_data / "faces/YaleB_32x32.mat")
    assert (faces.X.shape, len(set(faces.y))) == ((2414, 1024), 38)
    assert read_samples(real_data / "digits/usps.h5", variable="test").X.shape == (2007, 256)
    with pytest.raises(InputError):
        read_samples(real_data / "bags/formats/musk1_opaque_object.mat")


@pytest.mark.parametrize("content", ["digit\n7\n8\n7\n", "y\n7\n8\n7\n", "7 8 7\n", "7,8,7"])
def test_a_label_file_may_have_any_header_or_be_one_row(tmp_path, content):
    np.save(tmp_path / "X.npy", np.ones((3, 5)))
    (tmp_path / "y.txt").write_text(content)
    assert read_samples(tmp_path / "X.npy", label=str(tmp_path / "y.txt")).y.tolist() == [7, 8, 7]


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia"])
def test_a_matrix_saved_by_scipy_is_read_whole(tmp_path, form):
    dense = [[1, 0, 2.5], [2, 4, 0]]
    scipy.sparse.save_npz(tmp_path / "X.npz", scipy.sparse.coo_array(dense).asformat(form))
    samples = read_samples(tmp_path / "X.npz", label=1)
    assert samples.X.toarray().tolist() == [[0, 2.5], [4, 0]]
    assert samples.y.tolist() == [1, 2]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, bool])
def test_matlab_types_keep_their_values(mat, dtype):
    samples = read_samples(mat(X=X.astype(dtype), y=Y[:, None] == 1))
    assert_array_equal(samples.X, X.astype(dtype))
    assert samples.y[0] == samples.y[2] != samples.y[1]


def test_matlab_candidates_are_listed(mat):
    with pytest.raises(InputError, match=r"variable= one of 'A' \(3×4.*'B' \(4×3"):
        read_samples(mat(A=X, B=X.T, y=Y))
    assert_array_equal(read_samples("data.mat", variable="B").X, X)


@pytest.mark.parametrize("options", [{"do_compression": True}, {"format": "4"}])
def test_compressed_and_old_matlab_files(options):
    for stored in (X, csc_array(X)):
        scipy.io.savemat("a.mat", {"note": "text", "y": Y * 1.0, "X": stored}, **options)
        assert_array_equal(csr_array(read_samples("a.mat").X).toarray(), X)


def test_byte_order_memory_order_and_compression_change_nothing():
    odd = np.asfortranarray(X.astype(">f8"))
    np.savez_compressed("a.npz", X=odd, y=Y.astype(">i4"))
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("X", data=odd, compression="gzip", maxshape=(None, 4))
        file["y"] = Y.astype("S1")
    for samples in map(read_samples, ["a.npz", "a.h5"]):
        assert_array_equal(samples.X, X, strict=True)
        assert samples.y.tolist() == [1, 2, 1]
