"""Trellis-coded quantisation (Marcellin and Fischer 1990), with Ungerboeck's eight states.

In an even state the levels are the integers k, and in an odd one 0 and the halves k − 1/2. The
parity of k chooses the next state. The best path is nearly as fine as all halves, at the integers'
price.
"""

import numpy as np

from fewparts.core.jit import strict_inlined
from fewparts.multiway.compression._compiled import contexts
from fewparts.multiway.compression._compiled.contexts import F, Learner
from fewparts.multiway.compression._compiled.range_coder import COUNT_BITS, N_CHANCES

#: The squared error, in steps, that a bit is worth.
BIT_PRICE = 0.065
_PRICE, _FAR = F(BIT_PRICE), F(1e30)
_N_PRICES = 1024
_PRICES = (-BIT_PRICE * np.log2((np.arange(_N_PRICES) + 0.5) / _N_PRICES)).astype(F)
#: No row is worth its bits unless a coefficient has this many steps.
_WORTHWHILE = F(0.6)
_SURELY_ZERO = F(0.06)


@strict_inlined
def next_state(state: int, k: int) -> int:
    return state >> 1 ^ 5 * (state & 1) ^ 2 * (k & 1)


@strict_inlined
def level_of(state: int, k: int) -> float:
    """For k from 1, moved to the mean of what is quantised to it."""
    return max(k - 0.5 * (state & 1) - 0.02, 0.55)


@strict_inlined
def is_worth_trying(coefficients: np.ndarray, scale: float, sizes: np.ndarray) -> bool:
    """This also fills `sizes` with the magnitudes in steps."""
    is_worth = False
    for j in range(len(coefficients)):
        sizes[j] = abs(coefficients[j] * scale)
        is_worth |= sizes[j] > _WORTHWHILE
    return is_worth


@strict_inlined
def _prices(chance: int) -> tuple[float, float]:
    """Of a 0 and of a 1."""
    place = chance >> COUNT_BITS + 12 & _N_PRICES - 1
    return _PRICES[place], _PRICES[_N_PRICES - 1 - place]


@strict_inlined
def _costs(
    size: float, odd: int, chances: np.ndarray, first: int, shift: int, expected: float
) -> tuple[float, float]:
    """Of the nearest even k and of the nearest odd one."""
    below = int(size + F(0.5) * F(odd))
    under = F(size - max(type(size)(below) - F(0.5) * F(odd), F(0)))
    over = F(type(size)(below + 1) - F(0.5) * F(odd) - size)
    if shift:
        slope = _PRICE / expected
        lower, upper = under * (under - slope), over * (over + slope)
    else:
        zero, more = _prices(chances[np.uintp(first + odd * N_CHANCES)])
        one, further = _prices(chances[np.uintp(first + odd * N_CHANCES + 1)])
        price = more + _PRICE + one + further * F(below)
        lower, upper = under * under + (price - further if below else zero), over * over + price
    return (upper, lower) if below & 1 else (lower, upper)


@strict_inlined
def _better(first: float, second: float) -> tuple[float, int]:
    return (second if second < first else first), int(second < first)


@strict_inlined
def quantise(sizes: np.ndarray, learner: Learner, state: int, ks: np.ndarray) -> bool:
    """Fill `ks` with the cheapest path from `state`, and tell whether it has any but zeros."""
    c0, c1, c2, c3, c4, c5, c6, c7 = (
        F(0) if state == 0 else _FAR, F(0) if state == 1 else _FAR,
        F(0) if state == 2 else _FAR, F(0) if state == 3 else _FAR,
        F(0) if state == 4 else _FAR, F(0) if state == 5 else _FAR,
        F(0) if state == 6 else _FAR, F(0) if state == 7 else _FAR,
    )  # fmt: skip
    energy, chances, lefts = F(0), learner.chances, contexts.first_lefts(learner)
    for j in range(len(sizes)):
        expected = contexts.expect(learner, j, lefts)  # roughly, as the levels are not chosen yet
        lefts = contexts.moved_on(lefts, F(sizes[j]) * F(sizes[j] > F(0.5)))
        first, shift = contexts.chances_for(expected)
        square = F(sizes[j]) * F(sizes[j])
        energy += square
        if expected + square < _SURELY_ZERO:  # each path has but one way on
            a = square + _prices(chances[np.uintp(first)])[0]
            c = square + _prices(chances[np.uintp(first + N_CHANCES)])[0]
            c0, c2, c1, c3, c5, c7, c4, c6 = (
                c0 + a,
                c4 + a,
                c2 + a,
                c6 + a,
                c1 + c,
                c5 + c,
                c3 + c,
                c7 + c,
            )
            ks[j] = 0
            continue
        a, b = _costs(sizes[j], 0, chances, first, shift, expected)
        c, d = _costs(sizes[j], 1, chances, first, shift, expected)
        (c0, p0), (c2, p2), (c1, p1), (c3, p3), (c5, p5), (c7, p7), (c4, p4), (c6, p6) = (
            _better(c0 + a, c4 + b), _better(c4 + a, c0 + b),
            _better(c2 + a, c6 + b), _better(c6 + a, c2 + b),
            _better(c1 + c, c5 + d), _better(c5 + c, c1 + d),
            _better(c3 + c, c7 + d), _better(c7 + c, c3 + d),
        )  # fmt: skip
        ks[j] = p0 | p1 << 1 | p2 << 2 | p3 << 3 | p4 << 4 | p5 << 5 | p6 << 6 | p7 << 7
    least, state = _FAR, 0
    for each, cost in enumerate((c0, c1, c2, c3, c4, c5, c6, c7)):
        if cost < least:
            least, state = cost, each
    if energy < least + _PRICE:
        return False
    total = 0
    for j in range(len(sizes) - 1, -1, -1):
        parity, odd = ks[j] >> state & 1, state >> 2
        state = (state ^ 5 * odd ^ 2 * parity) << 1 | odd
        below = int(sizes[j] + F(0.5) * F(odd))
        ks[j] = below + (below + parity & 1)
        total |= ks[j]
    return total != 0
