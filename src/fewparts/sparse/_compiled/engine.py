"""The one compiled loop behind every sparse solver."""

import numpy as np

from fewparts.core.jit import inlined, kernel
from fewparts.sparse._compiled.moves import move
from fewparts.sparse._compiled.state import (
    DONE,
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
    """Take each query to its end or, if the Gram matrix is not stored, to its next sweep."""
    for query in range(len(statuses)):
        status = statuses[query]
        if status.phase >= DONE:
            continue
        own = _arrays_of(block, query, 0 if gram.form == STORED else query)
        if status.phase == NEW:
            status.phase, status.residual, status.level = WAITING, 1.0, np.inf
            status.noise = rule.rounding
            second = 1.0 + rule.slack if rule.choice == LEAST_SQUARES else 0.0
            if rule.choice >= LEAST_SQUARES:
                for atom in range(len(own.second)):
                    own.second[atom] = second
        while status.phase == WAITING:
            sweep(own, status, rule, gram, query)
            move(own, status, rule, gram, query)
            if gram.form != STORED and status.stop:
                break
        if status.phase != WAITING:
            for i in range(status.size):
                if abs(own.weights[i]) <= status.noise:
                    own.weights[i] = 0.0


@inlined
def _arrays_of(block: Pursuit, query: int, scratch: int) -> Pursuit:
    return Pursuit(
        block.correlations[query],
        block.chosen[query],
        block.weights[query],
        block.targets[query],
        block.second[scratch],
        block.peaks[scratch],
        block.fit[scratch],
        block.slope[scratch],
        block.signs[scratch],
        block.basis[scratch],
        block.direction[scratch],
        block.cross[scratch],
        block.factors[scratch],
        block.sources[scratch],
    )
