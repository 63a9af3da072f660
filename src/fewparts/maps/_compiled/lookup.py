"""Products with packed genotypes, by looking bytes up in place of multiplying.

Four variants of one sample make a byte, so a table of 256 rows holds all that they can add to a
product with 16 columns. One addition of a cache line then does the work of 64 multiplications, and
nothing is decoded (the "mailman" method of Liberty and Zucker 2009). The transposed product runs
the other way: it sums the samples' rows by their bytes, and then weighs the 256 sums.
"""

import numpy as np

from fewparts.core.jit import inlined, kernel
from fewparts.core.simd import load_line, repeat_line, store

WIDTH = 16  # float32 columns: one cache line
STEP = 16  # variants at a time, in four tables
#: Without missing calls, tables of exactly 256 lines would all crowd the same sets of the cache.
TABLE = (256 + 21) * WIDTH


@kernel
def multiply(
    calls: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    given: np.ndarray,
    by_variant: np.ndarray,
    by_sample: np.ndarray,
    words: np.ndarray,
    codes: np.ndarray,
    tables: np.ndarray,
) -> None:
    """With Z[i, j] = values[j, code of sample i in calls[rows[j]]], and all products flattened:

    by_variant = Zᵀ given, unless `given` is empty; by_sample += Z by_variant, unless that is.
    `words` and `codes` are the same scratch memory, as uint32 and as bytes.
    """
    for first in range(0, len(rows), STEP):
        for group in range(4):
            _transpose(calls, rows, first + 4 * group, words[group])
        if len(given):
            _sum_by_byte(codes, given, tables)
            for group in range(4):
                _weigh(tables, group * TABLE, values, first + 4 * group, by_variant)
        if len(by_sample):
            for group in range(4):
                _tabulate(tables, group * TABLE, values, first + 4 * group, by_variant)
            _look_up(codes, tables, by_sample)


@inlined
def _transpose(calls: np.ndarray, rows: np.ndarray, first: int, words: np.ndarray) -> None:
    """Bytes of four samples of a variant become bytes of four variants of a sample."""
    a, b = calls[rows[first]], calls[rows[first + 1]]
    c, d = calls[rows[first + 2]], calls[rows[first + 3]]
    for j in range(len(words)):
        word = np.uint32(a[j] | b[j] << 8 | c[j] << 16 | d[j] << 24)
        moved = np.uint32((word ^ word >> 6) & 0x00CC00CC)
        word = np.uint32(word ^ moved ^ moved << 6)
        moved = np.uint32((word ^ word >> 12) & 0x0000F0F0)
        words[j] = word ^ moved ^ moved << 12


@inlined
def _sum_by_byte(codes: np.ndarray, given: np.ndarray, tables: np.ndarray) -> None:
    for place in range(0, len(tables), WIDTH):
        store(tables, place, repeat_line(0, tables))
    a, b, c, d = codes[0], codes[1], codes[2], codes[3]
    for i in range(len(a)):
        line = load_line(given, i * WIDTH)
        for place in _places(a[i], b[i], c[i], d[i]):
            store(tables, place, load_line(tables, place) + line)


@inlined
def _look_up(codes: np.ndarray, tables: np.ndarray, by_sample: np.ndarray) -> None:
    a, b, c, d = codes[0], codes[1], codes[2], codes[3]
    for i in range(len(a)):
        p, q, r, s = _places(a[i], b[i], c[i], d[i])
        found = load_line(tables, p) + load_line(tables, q)
        found += load_line(tables, r) + load_line(tables, s)
        store(by_sample, i * WIDTH, load_line(by_sample, i * WIDTH) + found)


@inlined
def _places(a: int, b: int, c: int, d: int) -> tuple[int, int, int, int]:
    return a * WIDTH, TABLE + b * WIDTH, 2 * TABLE + c * WIDTH, 3 * TABLE + d * WIDTH


@inlined
def _weigh(
    tables: np.ndarray, start: int, values: np.ndarray, first: int, by_variant: np.ndarray
) -> None:
    a = b = c = d = repeat_line(0, tables)
    for rest in range(64):  # the codes of the last three variants
        own = whole = repeat_line(0, tables)
        for code in range(4):
            line = load_line(tables, start + (4 * rest + code) * WIDTH)
            own += line * repeat_line(values[first, code], tables)
            whole += line
        a += own
        b += whole * repeat_line(values[first + 1, rest & 3], tables)
        c += whole * repeat_line(values[first + 2, rest >> 2 & 3], tables)
        d += whole * repeat_line(values[first + 3, rest >> 4], tables)
    store(by_variant, first * WIDTH, a)
    store(by_variant, (first + 1) * WIDTH, b)
    store(by_variant, (first + 2) * WIDTH, c)
    store(by_variant, (first + 3) * WIDTH, d)


@inlined
def _tabulate(
    tables: np.ndarray, start: int, values: np.ndarray, first: int, by_variant: np.ndarray
) -> None:
    at = first * WIDTH
    a, b = load_line(by_variant, at), load_line(by_variant, at + WIDTH)
    c, d = load_line(by_variant, at + 2 * WIDTH), load_line(by_variant, at + 3 * WIDTH)
    for rest in range(64):
        others = b * repeat_line(values[first + 1, rest & 3], tables)
        others += c * repeat_line(values[first + 2, rest >> 2 & 3], tables)
        others += d * repeat_line(values[first + 3, rest >> 4], tables)
        for code in range(4):
            line = others + a * repeat_line(values[first, code], tables)
            store(tables, start + (4 * rest + code) * WIDTH, line)
