"""Fill values, scale and offset are decoded alike in every format, and written back."""

import base64
import gzip
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import netcdf_file
from spectral.io import envi

from fewparts import InputError, compress, load, save
from fewparts.io import _blocks, read_array, read_bags, read_batches, read_samples, write_array
from fewparts.multiway.compression._format.tiles import exact_tile

NAN, UNWRITTEN = np.nan, 9.969209968386869e36
SEA = (290 + np.random.default_rng(0).normal(size=(6, 8, 9)).cumsum(axis=1)).astype(np.float32)
SEA[:, :2, :3] = NAN
FILLED = np.nan_to_num(SEA, nan=1e20)


def hdf5(path, variables, marks=()):
    with h5py.File(path, "w") as file:
        file.attrs.update(marks)
        for name, (values, attributes) in variables.items():
            file.create_dataset(name, data=values).attrs.update(attributes)


def classic(path, variables):
    with netcdf_file(path, "w") as file:
        for name, (values, attributes) in variables.items():
            axes = [f"n{side}" for side in values.shape]
            for axis in set(axes) - set(file.dimensions):
                file.createDimension(axis, int(axis[1:]))
            variable = file.createVariable(name, values.dtype, axes)
            variable[:] = values
            for key, value in attributes.items():
                setattr(variable, key, value)


def in_zarr(path, variables):
    group = zarr.open_group(path, mode="w")
    for name, (values, attributes) in variables.items():
        plain = {key: np.asarray(value).tolist() for key, value in attributes.items()}
        group.create_array(name, data=values, attributes=plain)


WRITERS = {
    "a.h5": hdf5,
    "a.nc": lambda path, variables: hdf5(path, variables, {"_NCProperties": "version=2"}),
    "classic.nc": classic,
    "a.zarr": in_zarr,
}
PACKED = {"scale_factor": np.float64(0.5), "add_offset": np.float64(100)}
CASES = {
    "fill": (np.float32([1, 1e20, 3]), {"_FillValue": np.float32(1e20)}, [1, NAN, 3]),
    "wider fill": (np.float32([1, 1e20, 3]), {"missing_value": np.float64(1e20)}, [1, NAN, 3]),
    "narrower fill": (np.float64([1, -9.9, 3]), {"missing_value": np.float32(-9.9)}, [1, NAN, 3]),
    "as text": (np.float32([1, -99, 3]), {"missing_value": "-99"}, [1, NAN, 3]),
    "several": (np.int32([7, 8, 9]), {"missing_value": np.int32([7, 9])}, [NAN, 8, NAN]),
    "packed": (np.int16([-9, 2, 4]), {"_FillValue": np.int16(-9), **PACKED}, [NAN, 101, 102]),
    "range": (np.int16([1, 2, 9]), {"valid_range": np.int16([2, 8]), **PACKED}, [NAN, 101, NAN]),
    "unpacked range": (
        np.int16([1, 2, 9]),
        {"valid_max": np.float64(101), **PACKED},
        [100.5, 101, NAN],
    ),
    "minimum": (np.float32([-1, 0, 1]), {"valid_min": np.float32(0)}, [NAN, 0, 1]),
    "unsigned": (
        np.int8([-1, -2, 3]),
        {"_Unsigned": "true", "_FillValue": np.int8(-1)},
        [NAN, 254, 3],
    ),
    "unsigned by range": (np.int8([-1, -9, 3]), {"valid_range": np.int16([0, 250])}, [NAN, 247, 3]),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("case", CASES)
def test_attributes_are_decoded_however_the_variable_is_read(name, case, tmp_path):
    stored, attributes, expected = CASES[case]
    WRITERS[name](path := tmp_path / name, {"v": (np.stack([stored] * 2), attributes)})
    whole, on_disk = read_array(path).values, read_array(path, most_bytes=0).values
    assert_array_equal(whole, [expected] * 2)
    assert_array_equal(on_disk[:], whole, strict=True)
    assert_array_equal(read_samples(path, labels="optional").X, whole)


@pytest.mark.parametrize("name", WRITERS)
def test_only_netcdf_has_a_default_fill_and_integers_without_gaps_stay(name, tmp_path):
    variables = {
        "unwritten": (np.float32([[1, UNWRITTEN]]), {}),
        "whole": (np.int16([[1, 2]]), {"_FillValue": np.int16(-1)}),
        "bytes": (np.int8([[1, -127]]), {}),
    }
    WRITERS[name](path := tmp_path / name, variables)
    assert np.isnan(read_array(path, variable="unwritten").values[0, 1]) == name.endswith(".nc")
    for variable in ("whole", "bytes"):
        for most_bytes in (0, 99):
            found = read_array(path, variable=variable, most_bytes=most_bytes).values
            assert_array_equal(found[:], variables[variable][0], strict=True)


def test_fill_values_as_xarray_keeps_them_in_zarr(tmp_path):
    as_text = base64.b64encode(np.float64(np.float32(1e20)).tobytes()).decode()
    zarr.create_array(tmp_path / "3", data=FILLED, attributes={"_FillValue": as_text})
    old = {"data": FILLED, "zarr_format": 2, "fill_value": 1e20}
    zarr.create_array(tmp_path / "2", attributes={"_ARRAY_DIMENSIONS": list("tyx")}, **old)
    zarr.create_array(tmp_path / "plain", data=np.eye(2), zarr_format=2, fill_value=0)
    for name, expected in (("2", SEA), ("3", SEA), ("plain", np.eye(2))):
        assert_array_equal(read_array(tmp_path / name).values, expected)


@pytest.mark.parametrize("name", WRITERS)
def test_bounds_and_coordinates_are_neither_data_nor_labels(name, tmp_path):
    variables = {
        "sst": (FILLED, {"_FillValue": np.float32(1e20), "coordinates": "lat"}),
        "time": (np.arange(6.0), {"bounds": "edges"}),
        "edges": (np.ones((6, 2)), {}),
        "depth_bnds": (np.ones((6, 2)), {}),
        "lat": (np.ones((8, 9)), {}),
        "y": (np.arange(8.0), {}),
        "x": (np.arange(9.0), {}),
    }
    WRITERS[name](path := tmp_path / name, variables)
    assert_array_equal(read_array(path).values, SEA)
    assert_array_equal(read_samples(path, labels="optional").X, SEA.reshape(6, -1))
    assert read_array(path, variable="lat").values.shape == (8, 9)


def test_batches_and_bags_are_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_BYTES", 800)
    stored = np.arange(900, dtype=np.int16).reshape(300, 3)
    expected = np.where(stored == 700, NAN, stored / 2 + 100)
    for name in "ab":
        (tmp_path / name).mkdir()
        hdf5(tmp_path / name / "1.h5", {"X": (stored, {"_FillValue": 700, **PACKED})})
    parts = [part.X for part in read_batches(tmp_path / "a/1.h5")]
    assert len(parts) > 1
    assert_array_equal(np.concatenate(parts), expected)
    assert_array_equal(read_bags(tmp_path).X, [expected] * 2)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [({"scale_factor": "big"}, "scale_factor"), ({"valid_min": 400.0}, "every value is missing")],
)
def test_attributes_that_leave_no_values_are_named(attributes, message, tmp_path):
    hdf5(tmp_path / "a.h5", {"v": (SEA, attributes)})
    with pytest.raises(InputError, match=message):
        read_array(tmp_path / "a.h5")


def as_stored(path):
    """The numbers in a file and the fill value that it declares, by its own library."""
    if path.endswith(".tif"):
        with tifffile.TiffFile(path) as file:
            return file.asarray(), file.pages.first.nodata
    if path.endswith(".zarr"):
        return zarr.open_array(path)[:], zarr.open_array(path).attrs["_FillValue"]
    with h5py.File(path) as file:
        return file["X"][:], file["X"].attrs["_FillValue"]


def test_compress_bounds_the_error_of_the_data_and_restore_writes_the_fill_back(run):
    classic("sea.nc", {"sst": (FILLED, {"_FillValue": np.float32(1e20)})})
    assert run("compress sea.nc --error 0.001 -o small").status == 0
    for name in ("out.h5", "out.zarr", "out.tif", "out.npy"):
        assert run(f"restore small -o {name}").status == 0
        back = read_array(name).values
        assert_array_equal(np.isnan(back), np.isnan(SEA))
        assert np.nansum((back - SEA) ** 2) <= 0.001**2 * np.nansum(SEA**2)
        if name != "out.npy":
            numbers, fill = as_stored(name)
            assert np.float32(fill) == np.float32(1e20)
            assert_array_equal(numbers == np.float32(fill), np.isnan(SEA))


def test_the_attributes_count_towards_the_promised_size(tmp_path):
    attributes = {"fill_value": -3.4028234663852886e38, "has_bands": True}
    small = compress(SEA, ratio=2, attributes=attributes)
    save(small, path := tmp_path / "small")
    assert small.n_bytes - 50 <= path.stat().st_size <= small.n_bytes <= SEA.nbytes / 2
    assert load(path).attributes == attributes


@pytest.mark.parametrize("name", ["a.h5", "a.zarr", "a.tif"])
def test_a_value_that_equals_the_fill_does_not_become_a_gap(name, tmp_path):
    values = np.float32([[-1, NAN], [0, 2]])
    write_array(values, tmp_path / name, attributes={"fill_value": -1})
    assert_allclose(read_array(tmp_path / name).values, values, rtol=1e-6)


def test_a_fill_that_an_unpacked_value_could_equal_is_not_kept(tmp_path):
    attributes = {"_FillValue": 0, "scale_factor": 0.5, "add_offset": -10.0}
    hdf5(tmp_path / "a.h5", {"v": (np.uint8([[0, 20]]), attributes)})
    found = read_array(tmp_path / "a.h5")
    assert_array_equal(found.values, [[NAN, 0]])
    assert found.attributes == {
        "stored_dtype": "uint8",
        "stored_fill": 0,
        "scale": 0.5,
        "offset": -10,
    }


WAVES = np.sin(np.arange(60)[:, None] / 7) * np.cos(np.arange(70) / 9)
WAVES = WAVES + np.random.default_rng(1).normal(0, 0.02, WAVES.shape)


def with_gaps(dtype, fill, centre=0, reach=100):
    numbers = np.rint(centre + reach * WAVES).astype(dtype)
    numbers[numbers == fill] += 1
    numbers[:9, :11] = fill
    return numbers


@pytest.mark.parametrize("floats", [np.float32, np.float64, None])
def test_packed_integers_are_counted_and_stored_as_integers(floats, run):
    numbers, declared = with_gaps(np.int16, -32768, reach=3000), {"_FillValue": np.int16(-32768)}
    if floats:
        declared |= {"scale_factor": floats(0.01), "add_offset": floats(273.15)}
    hdf5("a.h5", {"v": (numbers, declared)})
    facts = json.loads(run("compress a.h5 --ratio 4 -o small --json").out)
    assert facts["array_bytes"] == numbers.nbytes >= 4 * Path("small").stat().st_size
    assert facts["ratio"] == numbers.nbytes / Path("small").stat().st_size
    for error in (0, 1e-7):
        assert run(f"compress a.h5 --error {error} -o exact").status == 0
        assert len(load("exact").tiles[0]) <= len(exact_tile(numbers)) + 4
        assert_array_equal(load("exact").to_array(), read_array("a.h5").values, strict=True)


def test_each_bands_gain_is_undone_in_every_tile(tmp_path, monkeypatch):
    monkeypatch.setattr("fewparts.multiway._tiling.TILE_VALUES", 2000)
    numbers = with_gaps(np.int16, 0, reach=3000).reshape(6, 10, 70)
    header = {"data gain values": list(np.arange(70) / 700), "bbl": [1, 0] + [1] * 68}
    envi.save_image(str(tmp_path / "c.hdr"), numbers, metadata=header)
    cube = read_array(tmp_path / "c.hdr")
    save(small := compress(cube.values, error=0, attributes=cube.attributes), tmp_path / "small")
    assert small.n_bytes - 50 <= (tmp_path / "small").stat().st_size <= small.n_bytes
    assert sum(map(len, small.tiles)) < numbers.nbytes == small.array_bytes
    assert_array_equal(load(tmp_path / "small").to_array(), cube.values, strict=True)


@pytest.mark.parametrize(
    ("dtype", "fill", "has_gaps"),
    [("int16", 0, True), ("int16", 0, False), ("uint8", 120, True), ("int64", 2 - 2**63, True)],
)
def test_integers_with_a_fill_are_restored_as_such(dtype, fill, has_gaps, run):
    numbers = with_gaps(dtype, fill, 120 * (dtype == "uint8"), 20)[0 if has_gaps else 9 :]
    hdf5("a.h5", {"v": (numbers, {"_FillValue": numbers.dtype.type(fill)})})
    real, error = numbers != fill, 0.08
    facts = json.loads(run(f"compress a.h5 --error {error} -o small --json").out)
    assert not facts["is_lossless"]
    for name in ("out.h5", "out.zarr", "out.tif"):
        assert dtype in run(f"restore small -o {name}").out
        back, declared = as_stored(name)
        assert (back.dtype, declared) == (dtype, fill)
        assert_array_equal(back != fill, real)
        lost = np.linalg.norm(back[real] - 1.0 * numbers[real]) / np.linalg.norm(
            numbers[real] - numbers[real].mean()
        )
        assert lost == pytest.approx(facts["centred_error"])
        assert lost <= error


@pytest.mark.parametrize("name", ["b.h5", "b.zarr", "b.tif"])
def test_values_that_were_changed_are_not_forced_into_the_stored_type(name, tmp_path):
    numbers = with_gaps(np.uint8, 0, 120)
    hdf5(tmp_path / "a.h5", {"v": (numbers, {"_FillValue": np.uint8(0)})})
    found = read_array(tmp_path / "a.h5")
    write_array(found.values, tmp_path / f"same{name}", attributes=found.attributes)
    assert_array_equal(as_stored(str(tmp_path / f"same{name}"))[0], numbers, strict=True)
    for at, values in enumerate([found.values / 7, found.values + 200, found.values - 120]):
        small = compress(values, error=0, attributes=found.attributes)
        assert_array_equal(small.to_array(), values, strict=True)
        assert "stored_fill" not in small.attributes
        write_array(values, path := tmp_path / f"{at}{name}", attributes=found.attributes)
        assert_allclose(read_array(path).values, values, atol=1e-30)


def test_a_png_has_its_gaps_transparent_and_other_pictures_advise_tiff(run):
    numbers = np.dstack([with_gaps(np.uint8, 0, 120)] * 3)
    tifffile.imwrite("a.tif", numbers, extratags=[(42113, "s", 0, "0")])
    assert run("compress a.tif --error 0 -o small").status == 0
    assert run("restore small -o out.png").status == 0
    with Image.open("out.png") as image:
        assert_array_equal(image, numbers, strict=True)
        assert image.info["transparency"] == (0, 0, 0)
    assert "end the name with .tif" in run("restore small -o out.bmp").err
    with pytest.raises(InputError, match=r"end the name with \.tif"):
        write_array(SEA, "out.png")


@pytest.mark.parametrize(
    "attributes",
    [{"stored_dtype": "U9"}, {"stored_fill": 1}, {"stored_dtype": "uint8", "stored_fill": 256}],
)
def test_unsound_attributes_are_refused(attributes):
    with pytest.raises(InputError, match="attributes must"):
        compress(SEA, error=0, attributes=attributes)


CUBE = np.arange(24, dtype=np.int16).reshape(2, 4, 3)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ({"bbl": [1, 0, 1.0]}, CUBE * [1, NAN, 1]),
        (
            {"data gain values": [1, 2, 4], "data offset values": [0, 0, 5]},
            CUBE * [1, 2, 4] + [0, 0, 5],
        ),
        ({"data reflectance gain values": [0.5] * 3}, CUBE / 2),
        ({"data gain values": [0.25] * 3, "reflectance scale factor": 4}, CUBE / 4),
        ({"data gain values": [2] * 3, "data ignore value": 4}, np.where(CUBE == 4, NAN, 2 * CUBE)),
    ],
)
def test_envi_bad_bands_gains_and_offsets(header, expected, tmp_path):
    envi.save_image(str(tmp_path / "c.hdr"), CUBE, interleave="bsq", metadata=header)
    assert_array_equal(read_array(tmp_path / "c.hdr").values, expected)


def test_envi_lists_must_fit_the_bands(tmp_path):
    envi.save_image(str(tmp_path / "c.hdr"), CUBE, metadata={"bbl": [1, 0]})
    with pytest.raises(InputError, match="'bbl' does not hold 3 numbers"):
        read_array(tmp_path / "c.hdr")


@pytest.mark.parametrize("name", ["c.img", "c.img.gz"])
def test_envi_data_may_be_gzipped(name, tmp_path):
    envi.save_image(str(tmp_path / "c.hdr"), CUBE, metadata={"file compression": 1})
    assert_array_equal(read_array(tmp_path / "c.hdr").values, CUBE)
    data = (tmp_path / "c.img").rename(tmp_path / name)
    data.write_bytes(gzip.compress(data.read_bytes()))
    assert_array_equal(read_array(tmp_path / "c.hdr").values, CUBE, strict=True)


def test_public_sea_temperatures(real_data, run):
    facts = json.loads(run("info --json", Path(real_data, "arrays/ostia_monthly.nc")).out)
    assert facts["n_missing"] == 110970
    assert_allclose(facts["range"], [289.15234, 304.35043])
