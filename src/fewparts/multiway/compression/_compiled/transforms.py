"""The wavelet and the matrix product. BLAS would round differently on each machine."""

import numpy as np

from fewparts.core.jit import strict_inlined, strict_kernel

#: The lifting steps of the CDF 9/7 wavelet (Daubechies and Sweldens 1998), then its bands' gains.
_GAIN = 1.149604398860241
LIFTS = (-1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971)
LIFTS += (_GAIN, 1 / _GAIN)  # type: ignore[assignment]
_COLUMNS = 512


@strict_inlined
def _lift(changed: np.ndarray, other: np.ndarray, width: int, lead: int, factor: float) -> None:
    """Add both neighbours, mirrored at the ends. `lead` entries have none before them."""
    for j in range(lead):
        changed[j] += factor * (other[j] + other[j])
    inner = changed[lead : min(len(changed), len(other) - width + lead)]
    after = other[width:]
    for j in range(len(inner)):
        inner[j] += factor * (other[j] + after[j])
    rest, last = changed[lead + len(inner) :], other[len(other) - width :]
    for j in range(len(rest)):
        rest[j] += factor * (last[j] + last[j])


@strict_inlined
def _copy(source: np.ndarray, target: np.ndarray, n: int) -> None:
    for j in range(n):
        target[j] = source[j]


@strict_inlined
def _split(
    values: np.ndarray, bands: np.ndarray, width: int, lifts: np.ndarray, undo: bool
) -> None:
    """From samples that are `width` wide to their low band and their high one, or back."""
    n = len(values) // width
    low, high = bands[: (n + 1) // 2 * width], bands[(n + 1) // 2 * width : n * width]
    for stage in range(4):
        if (stage := 3 - stage if undo else stage) == 0:
            for sample in range(n):
                own, placed = (
                    values[sample * width :],
                    (high if sample & 1 else low)[sample // 2 * width :],
                )
                _copy(placed if undo else own, own if undo else placed, width)
        elif stage == 3:
            for band, gain in (low, lifts[4 + undo]), (high, lifts[5 - undo]):
                for j in range(len(band)):
                    band[j] *= gain
        else:
            for turn in range(2):
                is_low, factor = turn ^ undo, lifts[2 * stage - 2 + (turn ^ undo)]
                changed, other = (low, high) if is_low else (high, low)
                _lift(changed, other, width, width * is_low, -factor if undo else factor)


@strict_inlined
def _exchange(
    flat: np.ndarray, starts: np.ndarray, stride: int, first: int, held: np.ndarray, takes: bool
) -> None:
    """Take some fibres' samples from `first` on and hold them side by side, or put them back."""
    width = len(starts)
    if starts[-1] - starts[0] == width - 1:
        for sample in range(len(held) // width):
            there, here = flat[starts[0] + (first + sample) * stride :], held[sample * width :]
            _copy(there if takes else here, here if takes else there, width)
        return
    for lane in range(width):
        there, here = flat[starts[lane] + first * stride :: stride], held[lane::width]
        _copy(there if takes else here, here if takes else there, len(here))


@strict_kernel
def lift(
    flat: np.ndarray,
    starts: np.ndarray,
    stride: int,
    lengths: np.ndarray,
    lifts: np.ndarray,
    undo: bool,
    room: np.ndarray,
) -> None:
    """In place, split the fibres at `starts` once for each of `lengths`, or undo that.

    `room` has two rows for a whole number of fibres, which are worked on together in the cache.
    """
    n_lanes, last = room.shape[1] // lengths[0], len(lengths) - 1
    for at in range(0, len(starts), n_lanes):
        some = starts[at : at + n_lanes]
        width = len(some)
        if not undo:
            _exchange(flat, some, stride, 0, room[0, : lengths[0] * width], True)
        for turn in range(len(lengths)):
            level = last - turn if undo else turn
            n, bands = lengths[level], room[1 - level % 2]
            first = 0 if level == last else (n + 1) // 2  # the low band stays for the next level
            if undo:
                _exchange(flat, some, stride, first, bands[first * width : n * width], True)
            _split(room[level % 2, : n * width], bands, width, lifts, undo)
            if not undo:
                _exchange(flat, some, stride, first, bands[first * width : n * width], False)
        if undo:
            _exchange(flat, some, stride, 0, room[0, : lengths[0] * width], False)


@strict_kernel
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray, part: slice) -> None:
    """``out[b] = left @ right[b]`` in the rows of `part`, with each sum in order from zero."""
    depth = left.shape[1]
    for b in range(len(right)):
        for start in range(0, out.shape[2], _COLUMNS):
            for i in range(part.start, part.stop):
                total = out[b, i, start : start + _COLUMNS]
                for j in range(len(total)):
                    total[j] = 0
                for k in range(0, depth - 3, 4):
                    p, q, r, s = left[i, k], left[i, k + 1], left[i, k + 2], left[i, k + 3]
                    if p != 0 or q != 0 or r != 0 or s != 0:
                        w, x = right[b, k, start:], right[b, k + 1, start:]
                        y, z = right[b, k + 2, start:], right[b, k + 3, start:]
                        for j in range(len(total)):
                            total[j] = total[j] + p * w[j] + q * x[j] + r * y[j] + s * z[j]
                for k in range(depth & ~3, depth):
                    p, w = left[i, k], right[b, k, start:]
                    for j in range(len(total)):
                        total[j] += p * w[j]
