"""The one compiled loop behind every sparse solver."""

from typing import Any

import numpy as np

from fewparts.core.jit import inlined, kernel
from fewparts.core.simd import lanes, repeat, store
from fewparts.sparse._compiled.moves import move
from fewparts.sparse._compiled.state import (
    DONE,
    HOMOTOPY,
    LEAST_SQUARES,
    NEW,
    STORED,
    WAITING,
    Gram,
    Pursuit,
    Rule,
)
from fewparts.sparse._compiled.sweep import sweep


@kernel
def advance(block: Pursuit, statuses: np.ndarray, rule: Rule, gram: Gram) -> None:
    """Take each query to its end or, if the Gram matrix is not stored, to its next sweep.

    A team of queries takes its steps in turn. A step is a chain of dependent results, which the
    processor can then overlap with the next query's.
    """
    stored = gram.form == STORED
    team = len(block.fit) if stored else 1
    for first in range(0, len(statuses), team):
        stop, busy = min(first + team, len(statuses)), True
        while busy:
            busy = False
            for query in range(first, stop):
                status = statuses[query]
                if status.phase < DONE:
                    own = _arrays_of(block, query, query - first if stored else query)
                    if status.phase == NEW:
                        _start(own, status, rule)
                    sweep(own, status, rule, gram, query)
            for query in range(first, stop):
                status = statuses[query]
                if status.phase < DONE:
                    own = _arrays_of(block, query, query - first if stored else query)
                    move(own, status, rule, gram, query)
                    if status.phase == WAITING:
                        busy = stored or not status.stop
                    else:
                        _finish(own, status, rule)


@inlined
def _start(own: Pursuit, status: Any, rule: Rule) -> None:
    status.phase, status.residual, status.level = WAITING, 1.0, np.inf
    status.noise = rule.rounding
    if rule.choice in (LEAST_SQUARES, HOMOTOPY):
        second = repeat(0.0 if rule.choice == HOMOTOPY else 1.0 + rule.slack, own.second)
        for start in range(0, len(own.second), lanes(own.second)):
            store(own.second, start, second)


@inlined
def _finish(own: Pursuit, status: Any, rule: Rule) -> None:
    code = own.weights if rule.choice == HOMOTOPY else own.fit
    for i in range(status.size):
        size = code[i] if rule.positive else abs(code[i])
        own.weights[i] = code[i] if size > status.noise else 0.0


@inlined
def _arrays_of(block: Pursuit, query: int, scratch: int) -> Pursuit:
    return Pursuit(
        block.correlations[query],
        block.chosen[query],
        block.weights[query],
        block.targets[query],
        block.second[scratch],
        block.fit[scratch],
        block.slope[scratch],
        block.signs[scratch],
        block.basis[scratch],
        block.direction[scratch],
        block.cross[scratch],
        block.parts[scratch],
        block.factors[scratch],
        block.sources[scratch],
    )
