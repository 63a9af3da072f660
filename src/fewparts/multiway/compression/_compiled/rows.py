"""Quantising and coding an array of coefficients row by row, or reading it back."""

from typing import NamedTuple

import numpy as np

from fewparts.core.jit import strict_inlined, strict_kernel
from fewparts.multiway.compression._compiled import contexts, range_coder, trellis
from fewparts.multiway.compression._compiled.contexts import BAND_MEAN, N_OWN, F, Learner
from fewparts.multiway.compression._compiled.range_coder import Coder

#: The columns of a table of rows. From `KIN` on are the numbers of the row itself and of its kin.
START, LENGTH, BAND, CLASS, PARENT_OFFSET, PARENT_SHIFT, KIN = range(7)
ITSELF, ABOVE, PARENT, SIBLING, BEHIND, N_KIN = range(6)


class Stripe(NamedTuple):
    """What one stream codes. Kin outside it are −1."""

    planes: np.ndarray  # each plane's number, and then those of its kin
    rows: np.ndarray
    kin: np.ndarray  # pairs of a column of `planes` and one of `rows` from `KIN` on
    all_rows: np.ndarray


class Coded(NamedTuple):
    """What is known so far, plane by plane. Each stream fills in its own stripe."""

    levels: np.ndarray
    activity: np.ndarray  # only in rows that are not empty
    means: np.ndarray  # of each row's magnitudes, and of its activity


@strict_inlined
def _foretell(
    stripe: Stripe, coded: Coded, learner: Learner, plane: np.ndarray, row: np.ndarray
) -> float:
    """The row's mean magnitude. This also sets the features' shares."""
    weights, shares, total = learner.weights[row[CLASS]], learner.shares, F(0)
    for k in range(N_OWN):
        shares[k] = weights[k]
        total += weights[k]
    mean = total * learner.band_means[row[BAND]]
    for k in range(len(stripe.kin)):
        other, line = plane[stripe.kin[k, 0]], row[KIN + stripe.kin[k, 1]]
        for which in range(2):
            share = F(0)
            if other >= 0 and line >= 0:
                share = weights[N_OWN + 2 * k + which]
                mean += share * coded.means[other, line, which]
            shares[N_OWN + 2 * k + which] = share
            total += share
    scale = F(1) / total
    for k in range(len(shares)):
        shares[k] *= scale
    return mean * scale


@strict_inlined
def _stretch(source: np.ndarray, shift: int, out: np.ndarray) -> None:
    """The magnitudes of `source`, each twice if `shift`, with the last repeated to the end."""
    n = min(len(source) << shift, len(out))
    if shift:
        for j in range(n >> 1):
            out[2 * j] = out[2 * j + 1] = abs(source[j])
        out[n - 1] = abs(source[n - 1 >> 1])
    else:
        for j in range(n):
            out[j] = abs(source[j])
    for j in range(n, len(out)):
        out[j] = out[n - 1]


@strict_inlined
def _gather(
    stripe: Stripe, coded: Coded, learner: Learner, plane: np.ndarray, row: np.ndarray
) -> None:
    """The features that come from other rows, and their weighted sum."""
    n, base, mean = row[LENGTH], learner.base, learner.band_means[row[BAND]]
    for j in range(n):
        learner.features[BAND_MEAN, j], base[j] = mean, learner.shares[BAND_MEAN] * mean
    for k in range(len(stripe.kin)):
        other, line, at = plane[stripe.kin[k, 0]], row[KIN + stripe.kin[k, 1]], N_OWN + 2 * k
        if other < 0 or line < 0:
            continue
        start, shift = stripe.all_rows[line, START], 0
        stop = start + stripe.all_rows[line, LENGTH]
        if stripe.kin[k, 1] == PARENT:
            start, shift = min(start + row[PARENT_OFFSET], stop - 1), row[PARENT_SHIFT]
        sizes, activity = learner.features[at, :n], learner.features[at + 1, :n]
        if coded.means[other, line, 0] > 0:
            _stretch(coded.levels[other, start:stop], shift, sizes)
            _stretch(coded.activity[other, start:stop], shift, activity)
        else:
            mean = coded.means[other, line, 1]
            for j in range(n):
                sizes[j], activity[j] = 0, mean
        of_sizes, of_activity = learner.shares[at], learner.shares[at + 1]
        for j in range(n):
            base[j] += of_sizes * sizes[j] + of_activity * activity[j]


@strict_inlined
def _sign(level: float) -> int:
    return int(level > 0) + 2 * int(level < 0)


@strict_inlined
def _code_row(
    coder: Coder,
    words: np.ndarray,
    learner: Learner,
    state: int,
    on_trellis: bool,
    ks: np.ndarray,
    wanted: np.ndarray,
    out: np.ndarray,
    above: np.ndarray,
    before: np.ndarray,
    of_signs: int,
) -> tuple[Coder, int, float]:
    """Returns the trellis's last state, and the sum of the magnitudes.

    A sign's context is the signs to its left, `above` and in the plane `before`, and whether the
    two planes have agreed lately.
    """
    chances, features, lefts = learner.chances, learner.features, contexts.first_lefts(learner)
    total, sign, agreement = F(0), 0, 0
    for j in range(len(out)):
        features[0, j], features[1, j], features[2, j] = lefts
        learner.expected[j] = expected = contexts.expect(learner, j, lefts)
        first, shift = contexts.chances_for(expected)
        first += (state & 1) * range_coder.N_CHANCES
        coder, k = range_coder.magnitude(coder, words, chances, first, shift, ks[j])
        level, left_sign, sign = 0.0, sign, 0
        if k:
            earlier, trend = _sign(before[j]), int(agreement > 2) + 2 * int(agreement < -2)
            place = of_signs + left_sign + 3 * _sign(above[j]) + 9 * earlier + 27 * trend
            coder, is_negative = range_coder.flag(coder, words, chances, place, int(wanted[j] < 0))
            level, sign = trellis.level_of(state, k) if on_trellis else float(k), 1 + is_negative
            out[j] = level * (1 - 2 * is_negative)
            agreement += int(earlier > 0) * (8 * int(earlier == sign) - 4 - (agreement + 1 >> 2))
        learner.found[j] = F(level)
        lefts, total = contexts.moved_on(lefts, F(level)), total + F(level)
        state = trellis.next_state(state, k) * on_trellis
    return coder, state, total


@strict_kernel
def code_rows(
    stripe: Stripe,
    coded: Coded,
    learner: Learner,
    words: np.ndarray,
    reads: bool,
    on_trellis: bool,
    coefficients: np.ndarray,
    scale: float,
    sizes: np.ndarray,
    ks: np.ndarray,
) -> int:
    """Returns the number of words. The last four are a writer's, with `sizes` and `ks` for room."""
    coder, state, levels = range_coder.start(words, reads), 0, coded.levels
    for plane in stripe.planes:
        for row in stripe.rows:
            start, n, own = row[START], row[LENGTH], plane[0]
            wanted, foretold = (
                coefficients[own, start : start + n],
                _foretell(stripe, coded, learner, plane, row),
            )
            is_busy = int(not reads and trellis.is_worth_trying(wanted, scale, sizes))
            place = contexts.OF_ROWS + min(
                contexts.quarter_of(foretold * F(n)) >> 1, contexts.N_ROW_CONTEXTS - 1
            )
            if reads:
                coder, is_busy = range_coder.flag(coder, words, learner.chances, place, 0)
            if is_busy:
                _gather(stripe, coded, learner, plane, row)
            if not reads:
                if is_busy and on_trellis:
                    is_busy = int(trellis.quantise(sizes[:n], learner, state, ks))
                elif is_busy:
                    for j in range(n):
                        ks[j] = int(sizes[j])
                coder, _ = range_coder.flag(coder, words, learner.chances, place, is_busy)
            total = F(0)
            if is_busy:  # where there is no such kin, the row's own zeros stand in
                upper = start if row[KIN + ABOVE] < 0 else stripe.all_rows[row[KIN + ABOVE], START]
                above, before = (
                    levels[own, upper:],
                    levels[own if plane[1] < 0 else plane[1], start:],
                )
                of_signs = contexts.OF_SIGNS + contexts.N_SIGN_CONTEXTS * row[CLASS]
                coder, state, total = _code_row(
                    coder,
                    words,
                    learner,
                    state,
                    on_trellis,
                    ks,
                    wanted,
                    levels[own, start : start + n],
                    above,
                    before,
                    of_signs,
                )
                contexts.note_activity(learner, coded.activity[own, start : start + n])
                contexts.learn(learner, learner.weights[row[CLASS]], n)
            mean, band = total / F(n), row[BAND]
            coded.means[own, row[KIN], 0] = mean
            # The least bit keeps what fades from becoming subnormal, and so slow.
            coded.means[own, row[KIN], 1] = F(0.5) * (foretold + mean) + F(1e-9)
            learner.band_means[band] += F(0.25) * (mean + F(1e-9) - learner.band_means[band])
    return range_coder.finish(coder, words)
