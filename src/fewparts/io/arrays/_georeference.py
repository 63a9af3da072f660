"""Where a raster lies on the Earth, carried from one format to another by GDAL.

Within a format it is copied as it stands, and needs no GDAL.
"""

import io
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from fewparts.core.errors import InputError
from fewparts.io._source import require
from fewparts.io.arrays._metadata import Metadata, coordinate, row_axis, scale

ENVI_FIELDS = ("map info", "projection info", "coordinate system string", "geo points")
_ONE_PIXEL: dict[str, Any] = {"width": 1, "height": 1, "count": 1, "dtype": "uint8"}


def in_terms_of(kind: str, metadata: Metadata, name: str) -> dict[str, Any]:
    """`metadata`, with another format's georeferencing as "geotiff", "envi" or "netcdf" has it."""
    if (source := _source(metadata)) in (None, kind):
        return dict(metadata)
    try:
        with _gdal(name) as (rasterio, folder):
            place = _read(metadata, source, rasterio, folder)
            if source == "netcdf" and place["crs"] is None:
                raise ValueError("its grid mapping has no crs_wkt")
            if kind == "netcdf":
                return dict(metadata) | _as_cf(metadata, **place)
            return dict(metadata) | {
                kind: metadata.get(kind, {}) | _written(kind, place, rasterio, folder)
            }
    except InputError as error:
        warnings.warn(f"{error} It is written without its georeferencing.", stacklevel=2)
        return dict(metadata)


def grids_of(first: Metadata, second: Metadata, name: str) -> list[dict[str, Any]] | None:
    """The `crs` and `transform` of both, unless one has none or they are plainly the same."""
    sources = [_source(first), _source(second)]
    said = [
        repr([x.get("geotiff", {}).get("tags"), x.get("envi", {}).get("map info")])
        for x in (first, second)
    ]
    if None in sources or (said[0] == said[1] and "netcdf" not in sources):
        return None
    grids = [grid_of(x, name) for x in (first, second)]
    return [x for x in grids if x] if all(grids) else None


def grid_of(metadata: Metadata, name: str) -> dict[str, Any] | None:
    if source := _source(metadata):
        with _gdal(name) as (rasterio, folder), suppress(ValueError):
            return _read(metadata, source, rasterio, folder)
    return None


def pixels_at(
    x: np.ndarray, y: np.ndarray, crs: Any, grid: dict[str, Any], name: str
) -> np.ndarray:
    """The rows and columns, with fractions, of points on the ground. No `crs` is the grid's own."""
    if crs and grid["crs"] and crs != grid["crs"]:
        with _gdal(name):
            x, y = map(np.array, import_module("rasterio.warp").transform(crs, grid["crs"], x, y))
    return np.array(~grid["transform"] * (x, y))[::-1]


def laid_on(
    values: np.ndarray, own: dict[str, Any], grid: dict[str, Any], shape: tuple[int, int], name: str
) -> np.ndarray:
    """The nearest of `values` at each pixel of another grid, and 0 beyond them."""
    corners = np.array([[0, 0, shape[0], shape[0]], [0, shape[1], 0, shape[1]]])
    x, y = own["transform"] * tuple(corners[::-1])
    moved = pixels_at(x, y, own["crs"], grid, name) - corners
    if values.shape == shape and np.abs(moved).max() < 0.51:  # programs disagree on pixels' centres
        return values
    laid, has_both = np.zeros(shape, values.dtype), own["crs"] and grid["crs"]
    crs = (own["crs"], grid["crs"]) if has_both else ["EPSG:3857"] * 2
    with _gdal(name):
        import_module("rasterio.warp").reproject(
            values,
            laid,
            own["transform"],
            src_crs=crs[0],
            dst_transform=grid["transform"],
            dst_crs=crs[1],
        )
    return laid


def _source(metadata: Metadata) -> str | None:
    if metadata.get("geotiff", {}).get("tags"):
        return "geotiff"
    if "map info" in metadata.get("envi", ()):
        return "envi"
    axis = row_axis(metadata)
    has_grid = (
        axis is not None and coordinate(metadata, metadata["dimensions"][axis])[0] is not None
    )
    units = {str(x["attributes"].get("units")) for x in metadata.get("variables", {}).values()}
    is_placed = has_grid or "degrees_north" in units
    return "netcdf" if is_placed and "nifti" not in metadata else None


@contextmanager
def _gdal(name: str) -> Iterator[tuple[Any, Path]]:
    rasterio = require("rasterio", "georeferencing from another format needs", "geo", name)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        try:
            with rasterio.Env():
                yield rasterio, Path(folder)
        except (ValueError, TypeError, rasterio.errors.RasterioError) as error:
            raise InputError(f"{name}: this format cannot place it ({error}).") from error


def _read(metadata: Metadata, source: str | None, rasterio: Any, folder: Path) -> dict[str, Any]:
    """GDAL reads a raster of one pixel that has the same georeferencing."""
    from fewparts.io.arrays._envi import write_header
    from fewparts.io.images._tiff import write_tiff

    if source == "netcdf":
        return _from_cf(metadata, rasterio)
    pixel, path = np.zeros((1, 1), np.uint8), folder / "from.img"
    if source == "geotiff":
        with path.open("wb") as file:
            write_tiff(
                pixel,
                file,
                None,
                {"geotiff": metadata["geotiff"]},
                has_channels=False,
                has_alpha=False,
            )
    else:
        fields = {key: x for key, x in metadata["envi"].items() if key in ENVI_FIELDS}
        path.with_suffix(".hdr").write_bytes(write_header((1, 1, 1), pixel.dtype, fields, path))
        path.write_bytes(bytes(2))
    with rasterio.open(path, driver="GTiff" if source == "geotiff" else "ENVI") as raster:
        if raster.transform.is_identity:
            raise ValueError("it has control points, and no grid")
        return {"crs": raster.crs, "transform": raster.transform}


def _written(kind: str, place: dict[str, Any], rasterio: Any, folder: Path) -> dict[str, Any]:
    from fewparts.io.arrays._envi import header_fields
    from fewparts.io.images._pixels import read_pixels

    path, driver = folder / "to.img", "GTiff" if kind == "geotiff" else "ENVI"
    rasterio.open(path, "w", driver=driver, **_ONE_PIXEL, **place).close()
    with rasterio.open(path) as raster:
        if not np.allclose(raster.transform, place["transform"], rtol=1e-9):
            raise ValueError("its grid is sheared or mirrored")
    if kind == "geotiff":
        return {"tags": read_pixels(io.BytesIO(path.read_bytes()), "").metadata["geotiff"]["tags"]}
    fields = header_fields(path.with_suffix(".hdr"), path)
    return {key: value for key, value in fields.items() if key in ENVI_FIELDS}


def _from_cf(metadata: Metadata, rasterio: Any) -> dict[str, Any]:
    if row_axis(metadata) is None:
        raise ValueError("its axes do not run north and then east")
    names = metadata["dimensions"][row_axis(metadata) :][:2]
    (y, of_y), (x, _) = (coordinate(metadata, name) for name in names)
    edges = []
    for values in (x, y):
        if values is None or len(values) < 2:
            raise ValueError("its grid has no spacing")
        step = (values[-1] - values[0]) / (len(values) - 1)
        if (
            np.abs(values - np.linspace(values[0], values[-1], len(values))).max()
            >= abs(step) / 100
        ):
            raise ValueError("its grid is not evenly spaced")
        edges.append((step, values[0] - step / 2))
    (across, west), (down, north) = edges
    mapping = metadata["variables"].get(str(metadata.get("attributes", {}).get("grid_mapping")), {})
    said = mapping.get("attributes", {})
    if text := said.get("crs_wkt") or said.get("spatial_ref"):
        crs = rasterio.CRS.from_wkt(text)
    elif of_y.get("units", "degrees_north") == "degrees_north" and names[0] != "y":
        crs = rasterio.CRS.from_epsg(4326)
    else:
        crs = None
    return {"crs": crs, "transform": rasterio.Affine(across, 0, west, 0, down, north)}


def _as_cf(metadata: Metadata, crs: Any, transform: Any) -> dict[str, Any]:
    """Cells' centres as coordinates, unless the grid is turned; and GDAL's own two attributes."""
    height, width = metadata["shape"][row_axis(metadata) :][:2]
    said = {"GeoTransform": " ".join(map(repr, transform.to_gdal()))}
    said |= dict.fromkeys(("crs_wkt", "spatial_ref"), crs.to_wkt()) if crs else {}
    variables = {"crs": {"dimensions": [], "values": np.array(0, np.int32), "attributes": said}}
    if transform.b == transform.d == 0:
        is_degrees = bool(crs and crs.is_geographic)
        for name, n, step, edge, units, meaning in (
            ("y", height, transform.e, transform.f, "degrees_north", "latitude"),
            ("x", width, transform.a, transform.c, "degrees_east", "longitude"),
        ):
            units = units if is_degrees else crs.linear_units if crs else ""
            variables |= scale(name, edge + step * (np.arange(n) + 0.5), units)
            standard = meaning if is_degrees else f"projection_{name}_coordinate"
            variables[name]["attributes"] |= {"standard_name": standard, "axis": name.upper()}  # type: ignore[operator]
    return {
        "variables": metadata.get("variables", {}) | variables,
        "attributes": metadata.get("attributes", {}) | {"grid_mapping": "crs"},
    }
