"""A format is read for what it is, or refused by its name."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal
from scipy import sparse
from spectral.io import envi

from fewparts import InputError
from fewparts.io import Bags, read_array, read_data, read_samples

RANDOM = np.random.default_rng(0)
FOREIGN = {
    "a.pt": (b"PK\x03\x04", "PyTorch"),
    "a.SPC": (b"\0K", "SPC"),
    "a.0": (b"\n\n\xfe\xfe\0", "OPUS"),
    "a.jdx": (b"##TITLE=a\n1 2\n", "JCAMP-DX"),
    "a.txt": (b"##TITLE=a\n##JCAMP-DX=4.24\n1 2\n", "JCAMP-DX"),
    "a.mtx": (b"%%MatrixMarket matrix coordinate real general\n", "Matrix Market"),
    "a.hdf": (b"\x0e\x03\x13\x01", "HDF4"),
    "a.nc": (b"CDF\x05", "CDF-5"),
    "a.fits.gz": (b"\x1f\x8b", "FITS"),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_file_or_a_folder_of_another_format_is_named(name, tmp_path):
    content, kind = FOREIGN[name]
    for prefix in "123":
        (tmp_path / f"{prefix}{name}").write_bytes(content)
    (tmp_path / "labels.csv").write_text("file,label\n1a,x\n2a,y\n3a,y\n")
    file = tmp_path / f"1{name}"
    for read, path in ((read_data, file), (read_array, file), (read_data, tmp_path)):
        with pytest.raises(InputError, match=f"{kind}.* cannot be read; "):
            read(path)


def test_an_envi_cube_is_no_table(run):
    envi.save_image("c.hdr", np.ones((3, 4, 5), np.int16))
    for name in ("c.hdr", "c.img", "."):
        assert "ENVI cube" in run(f"evaluate {name}").err
    assert "3×4×5 int16" in run("info c.hdr").out


def test_a_filter_that_needs_a_plugin_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "hdf5plugin", None)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("X", (4, 4), "f4", compression=32013, allow_unknown_filter=True)
    monkeypatch.setattr(h5py.h5z, "filter_avail", lambda _: False)
    for most_bytes in (0, 99):
        with pytest.raises(InputError, match=r"ZFP.*pip install hdf5plugin"):
            read_array(tmp_path / "a.h5", most_bytes=most_bytes)


@pytest.mark.parametrize("shape", [(9, 40), (9, 5, 8)])
def test_y_is_no_label_to_a_reader_of_one_array(shape, tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"Y": np.ones(shape), "M": np.ones((9, 3))})
    with pytest.raises(InputError, match=r"variable= one of 'Y'.*'M'"):
        read_array(tmp_path / "a.mat")


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_anndata_is_its_matrix_and_not_an_embedding(layout, tmp_path):
    X = sparse.random_array((6, 5), density=0.5, format=layout, rng=0)
    with h5py.File(path := tmp_path / "a.h5ad", "w") as file:
        for name in ("X", "raw/X"):
            group = file.create_group(name)
            group.attrs.update({"encoding-type": f"{layout}_matrix", "shape": X.shape})
            group.update({part: getattr(X, part) for part in ("data", "indices", "indptr")})
        file["obsm/X_umap"], file["var/_index"] = np.ones((6, 2)), list("vwxyz")
        file["obs/_index"] = list("abcdef")
        file["obs/kind/codes"], file["obs/kind/categories"] = [0, 1] * 3, ["T", "B"]
        file["obs"].attrs["_index"] = "_index"
        file["obs/kind"].attrs["encoding-type"] = "categorical"
    samples = read_samples(path, label="kind")
    assert_array_equal(samples.X.toarray(), X.toarray())
    assert (samples.y.tolist(), samples.ids.tolist()) == (["T", "B"] * 3, list("abcdef"))
    assert_array_equal(read_array(path).values, X.toarray())
    assert read_array(path, variable="obsm/X_umap").values.shape == (6, 2)


def write_folder(folder, suffix, first_column, **options):
    for number in range(8):
        (path := Path(folder, "ab"[number % 2], f"{number}{suffix}")).parent.mkdir(exist_ok=True)
        pairs = np.column_stack([first := first_column(), RANDOM.random(len(first))])
        if suffix == ".npy":
            np.save(path, pairs)
        else:
            np.savetxt(path, pairs, **options)


@pytest.mark.parametrize(
    ("suffix", "axis", "options"),
    [
        (".csv", lambda: np.arange(400, 450), {"delimiter": ",", "header": "nm,value"}),
        (".txt", lambda: np.linspace(4000, 600, 30) + RANDOM.random(), {"header": "a\nb: 1"}),
        (".dpt", lambda: np.arange(1, 20) ** 2, {"delimiter": "\t"}),
        (".npy", lambda: np.arange(400, 450), {}),
    ],
)
def test_a_folder_of_spectra_is_no_folder_of_bags(suffix, axis, options, tmp_path):
    write_folder(tmp_path, suffix, axis, **options)
    for read in (read_data, read_samples):
        samples = read(tmp_path)
        assert samples.y.tolist() == list("aaaabbbb")
        assert len(axis()) - samples.X.shape[1] in (0, 1, 2)  # the ends that not all cover
        assert samples.X.min() >= 0 < samples.X.max() < 1
    if suffix in (".csv", ".npy"):
        assert isinstance(read_data(tmp_path, keep=1), Bags)


@pytest.mark.parametrize("arrange", [np.sort, np.asarray])
def test_bags_of_two_features_stay_bags(arrange, tmp_path):
    write_folder(tmp_path, ".csv", lambda: arrange(RANDOM.random(20)), delimiter=",")
    assert [bag.shape for bag in read_data(tmp_path).X] == [(20, 2)] * 8


def write_tables(folder, columns, header=""):
    for number in range(8):
        (path := Path(folder, "ab"[number % 2], f"{number}.csv")).parent.mkdir(exist_ok=True)
        np.savetxt(path, np.column_stack(columns()), "%g", ",", header=header, comments="")


NM = np.linspace(400, 430, 41)


@pytest.mark.parametrize(
    ("columns", "header"),
    [
        (lambda: (range(41), NM, RANDOM.random(41)), ",nm,A"),
        (lambda: (RANDOM.random(41), NM), ""),
        (lambda: (np.sort(RANDOM.random(41)), NM), ""),
        (lambda: (NM.round(), RANDOM.random(41)), ""),
        (lambda: ((NM + RANDOM.random()).round(), RANDOM.random(41)), ""),
    ],
)
def test_spectra_may_be_numbered_swapped_or_rounded(columns, header, tmp_path):
    write_tables(tmp_path, columns, header)
    samples = read_data(tmp_path)
    assert samples.X.max() < 1
    assert 399 < float(samples.layout.feature_names[0]) < 403


@pytest.mark.parametrize(
    ("columns", "header"),
    [
        (lambda: (range(41), np.sort(RANDOM.random(41)), RANDOM.random(41)), ",x,y"),
        (lambda: (RANDOM.random(41), np.sort(RANDOM.random(41))), ""),
        (lambda: (np.sort(RANDOM.integers(0, 30, 41)), RANDOM.random(41)), ""),
        (lambda: (np.sort(RANDOM.poisson(5, 500)), RANDOM.random(500)), ""),
        (lambda: (RANDOM.random(41), np.arange(41) > 20), ""),
    ],
)
def test_bags_may_be_numbered_or_sorted_with_ties(columns, header, tmp_path):
    write_tables(tmp_path, columns, header)
    assert isinstance(read_data(tmp_path), Bags)
