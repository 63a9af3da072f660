"""Answering a corrupted query: repair it linearly, then code it like any other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewparts.classify._coder import Coder
from fewparts.classify._evidence import Evidence
from fewparts.classify._missing import residual_freedom
from fewparts.classify._reweighting import RobustAxes
from fewparts.core.checks import Matrix, as_dense, reciprocal
from fewparts.core.progress import tracked
from fewparts.core.rows import unit_rows
from fewparts.core.threads import map_blocks, serial_blas, split

#: With fewer features, a corrupt value cannot be told from an unusual sample unasked.
LEAST_FEATURES = 32
_MAX_ATOMS = 2000
_N_PROBES = 48  # held-out rows, of which the fifth most contrasted sets the bar
_BLOCK_CELLS = 2**18
# Set by hand on corrupted faces and digits: lower bars repair sound samples for the worse.
_LEAST_CONTRAST = 1.6
_ASKED_MARGIN, _UNASKED_MARGIN = 1.2, 1.4
_LEAD_OVER_SHUFFLED = 4.0  # standard errors


@dataclass(frozen=True)
class Repairs:
    """The queries that were repaired, and what became of them."""

    rows: np.ndarray
    is_plain: np.ndarray  # whether the signs would have sufficed unasked
    evidence: Evidence
    distrusted: list[np.ndarray]  # like `samples`, empty unless parts were asked for
    samples: list[np.ndarray]


class Repairer:
    """Repairs queries with plain signs of corruption or, if `always`, with any."""

    def __init__(self, coder: Coder, always: bool) -> None:
        self.coder, self.always = coder, always

    def repair(self, X: Matrix, rows: np.ndarray, n_threads: int, n_parts: int) -> list[Repairs]:
        """Work through these `rows` of `X` in batches of bounded size."""
        batches = split(len(rows), 32 * _BLOCK_CELLS // X.shape[1], 1)
        found = (self._repair(X, rows[batch], n_threads, n_parts) for batch in batches)
        return [repairs for repairs in found if repairs is not None]

    def _repair(self, X: Matrix, rows: np.ndarray, n_threads: int, n_parts: int) -> Repairs | None:
        raw = as_dense(X[rows]).astype(np.float64)
        fit, trust, weights, contrast, likelihood = self._fit(raw, n_threads)
        # A sound query keeps the plain answer, for which the calibration is exact.
        margin = _ASKED_MARGIN if self.always else _UNASKED_MARGIN
        kept = contrast > margin * _LEAST_CONTRAST
        if kept.any():
            kept &= contrast > margin * self._sound_contrast
        kept &= np.nan_to_num(raw).any(axis=1)
        if not kept.any():
            return None
        is_plain = contrast[kept] > _UNASKED_MARGIN * max(_LEAST_CONTRAST, self._sound_contrast)
        raw, fit, trust, weights = raw[kept], fit[kept], trust[kept], weights[kept]
        blended = fit + weights * np.nan_to_num(self._enter(raw) - fit)
        evidence = self.coder.weigh_scaled(self._leave(blended), n_threads, n_parts)

        # Some of any noise agrees with some fit. But noise fits no better than itself shuffled.
        shuffled = raw[:, np.random.default_rng(0).permutation(X.shape[1])]
        is_signal = likelihood[kept] > self._fit(shuffled, n_threads)[4] + _LEAD_OVER_SHUFFLED
        if X.shape[1] < LEAST_FEATURES:  # too few to show that, so allow for a stray value or two
            is_signal |= ((trust < 0.5) & ~np.isnan(raw)).sum(axis=1) <= max(X.shape[1] // 10, 1)
        present, sound = (~np.isnan(raw)).mean(axis=1), trust.mean(axis=1)
        freedom = residual_freedom(trust.sum(axis=1), X.shape[1]) * np.sqrt(sound) * is_signal
        observed = np.where(is_signal, present, np.sqrt(sound * present))
        evidence = replace(evidence, observed=observed, freedom=freedom)
        if not n_parts:
            return Repairs(rows[kept], is_plain, evidence, [], [])
        distrusted = [np.flatnonzero(mask) for mask in (trust < 0.5) & ~np.isnan(raw)]
        samples = np.where(trust < 0.5, self.coder.scaling.undo(self._leave(fit)), raw)
        return Repairs(rows[kept], is_plain, evidence, distrusted, list(samples))

    def _fit(self, raw: np.ndarray, n_threads: int) -> list[np.ndarray]:
        """The fields of `RobustFit`, for unscaled rows."""
        axes, blocks = self._axes, split(len(raw), max(_BLOCK_CELLS // raw.shape[1], 32), n_threads)
        length = self._typical_length
        fits = map_blocks(lambda rows: axes.fit(self._enter(raw[rows]), length), blocks, n_threads)
        fields = (vars(each).values() for each in tracked(fits, "Repairing", len(blocks)))
        return [np.concatenate(field) for field in zip(*fields, strict=True)]

    def _enter(self, raw: np.ndarray) -> np.ndarray:
        """Scaled rows, but never centred: about the mean, noise passes for a very strong sample."""
        scaled = self.coder.scaling.apply(raw)
        return scaled if self.coder.scaling.anchor is None else scaled[:, :-1] - self._floor

    def _leave(self, rows: np.ndarray) -> np.ndarray:
        anchor = self.coder.scaling.anchor
        if anchor is None:
            return rows
        return np.column_stack([rows + self._floor, np.full(len(rows), anchor)])

    def _some_rows(self) -> np.ndarray:
        """Training rows; if centred, at their own length and without the anchor."""
        rows, anchor = self.coder.dictionary.rows, self.coder.scaling.anchor
        rows = as_dense(rows[np.random.default_rng(0).permutation(rows.shape[0])[:_MAX_ATOMS]])
        return rows if anchor is None else rows[:, :-1] * anchor * reciprocal(rows[:, -1:])

    def _some_atoms(self) -> np.ndarray:
        rows = self._some_rows()
        return rows if self.coder.scaling.anchor is None else unit_rows(rows - self._floor)[0]

    @cached_property
    def _typical_length(self) -> float | None:
        """Only a centred model can take its queries to be on the training data's scale."""
        if self.coder.scaling.anchor is None:
            return None
        return float(np.median(unit_rows(self._some_rows() - self._floor)[1])) or None

    @cached_property
    def _floor(self) -> np.ndarray:
        return self._some_rows().min(axis=0)

    @cached_property
    def _axes(self) -> RobustAxes:
        with serial_blas():
            return RobustAxes.of(self._some_atoms())

    @cached_property
    def _sound_contrast(self) -> float:
        """Sound samples have heavy-tailed errors too, so it is measured on some held out."""
        atoms = self._some_atoms()
        n_probes = min(_N_PROBES, max(len(atoms) // 4, 1))
        with serial_blas():
            contrast = RobustAxes.of(atoms[n_probes:]).fit(atoms[:n_probes]).contrast
        return float(np.quantile(contrast, 0.9, method="higher"))
