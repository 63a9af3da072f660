"""An array bit for bit: differences along one axis or none, and then one byte plane at a time."""

import math
import zlib

import numpy as np

from fewparts.multiway.compression._format.stream import Reader, Writer, require

_NO_AXIS = -1
_SAMPLE_VALUES = 2**15
_N_RUNS, _RUN_VALUES = 13, 512


def write_exact(writer: Writer, values: np.ndarray) -> None:
    sample = _middle(values)
    axes = range(_NO_AXIS, values.ndim)
    axis = min(axes, key=lambda axis: len(zlib.compress(_as_bytes(sample, axis), 1)))
    writer.numbers("b", axis)
    writer.put(_as_bytes(values, axis))


def forecast_bytes(values: np.ndarray) -> float:
    """About what `write_exact` takes, by a few runs of the values, or 0 if they mostly repeat."""
    flat = values.reshape(-1)
    runs = flat[: len(flat) // _N_RUNS * _N_RUNS].reshape(_N_RUNS, -1)[:, :_RUN_VALUES]
    if len(flat) <= _N_RUNS * _RUN_VALUES:
        return 0
    size = min(len(zlib.compress(_as_bytes(runs, axis), 1)) for axis in (_NO_AXIS, 1))
    return size * len(flat) / runs.size if 16 * size > runs.size else 0


def read_exact(reader: Reader, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    (axis,) = reader.numbers("b")
    require(_NO_AXIS <= axis < len(shape))
    size, width = math.prod(shape), dtype.itemsize
    if dtype.kind == "b":
        flags = reader.flags(size).reshape(shape)
        return flags if axis == _NO_AXIS else np.logical_xor.accumulate(flags, axis)
    planes = np.frombuffer(reader.take(size * width), np.uint8).reshape(width, size)
    words = planes.T.copy().view(f"<u{width}").reshape(shape).astype(f"u{width}", copy=False)
    if axis != _NO_AXIS:
        words = np.cumsum((words >> 1) ^ -(words & 1), axis, dtype=words.dtype)
    return words.view(dtype)


def _as_bytes(values: np.ndarray, axis: int) -> bytes:
    if values.dtype.kind == "b":
        flags = values if axis == _NO_AXIS else np.diff(values, axis=axis, prepend=False)
        return np.packbits(flags).tobytes()
    width = values.itemsize
    words = values.view(f"i{width}")
    if axis != _NO_AXIS:
        steps = np.diff(words, axis=axis, prepend=words.dtype.type(0))  # which may wrap around
        words = (steps << 1) ^ (steps >> (8 * width - 1))  # 0, -1, 1, -2 become 0, 1, 2, 3
    return np.ascontiguousarray(words, f"<i{width}").view(np.uint8).reshape(-1, width).T.tobytes()


def _middle(values: np.ndarray) -> np.ndarray:
    while values.size > _SAMPLE_VALUES:
        axis, side = int(np.argmax(values.shape)), max(values.shape)
        values = values[(slice(None),) * axis + (slice(side // 4, side // 4 + side // 2),)]
    return values
