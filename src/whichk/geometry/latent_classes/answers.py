"""A sample of a table's categories, and of any measures beside them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichk.geometry.latent_classes.patterns import Patterns
from whichk.geometry.latent_classes.related import dependence, related_questions

SAMPLE_ROWS = 5000
_BINS = 4
_SURE_REPEATS = 5  # so many rows would repeat by chance that, if none does, they were counted up


@dataclass(frozen=True, eq=False)
class Answers:
    """Each measure is a question too, whose levels are its quartiles. The measures come first."""

    codes: np.ndarray  # rows x categories; -1 is a gap
    n_levels: np.ndarray  # of each category
    measures: np.ndarray  # rows x measures, standardised; NaN is a gap
    weights: np.ndarray | None = None
    factors: np.ndarray | None = None  # the weight of each question, as the encoded rows have it

    @property
    def n_measures(self) -> int:
        return self.measures.shape[1]

    @property
    def n_questions(self) -> int:
        return self.n_measures + len(self.n_levels)

    @cached_property
    def questions(self) -> Patterns:
        """Every row. The weights add up to the number of independent rows that the sample is worth."""
        codes = np.column_stack([*map(_quartiles, self.measures.T), self.codes])
        sizes = np.concatenate([np.full(self.n_measures, _BINS), self.n_levels])
        if self.weights is None:
            return Patterns(codes, sizes, np.ones(len(codes)), self.factors)
        weights = np.asarray(self.weights, dtype=np.float64)
        shares = weights / weights.sum()
        # Sampling weights are worth Kish's effective sample size.
        worth = weights.sum() if _counts_copies(Patterns(codes, sizes, weights)) else 1 / (shares**2).sum()
        return Patterns(codes, sizes, shares * min(worth, max(len(codes), SAMPLE_ROWS)), self.factors)

    @cached_property
    def dependence(self) -> tuple[np.ndarray, np.ndarray]:
        return dependence(self.questions)

    @cached_property
    def related(self) -> np.ndarray:
        """Whether each question can help to tell classes apart."""
        measured = np.arange(self.n_questions) < self.n_measures
        return related_questions(*self.dependence, self.questions.sizes, measured)


def _quartiles(values: np.ndarray) -> np.ndarray:
    present = np.sort(values[~np.isnan(values)])
    # Equal values share their middle rank, so a column that is mostly one value keeps it apart from the rest.
    padded, cuts = np.append(present, np.inf), -(-np.arange(1, _BINS) * len(present) // _BINS)
    first, after = (np.searchsorted(present, padded[cuts], side) for side in ("left", "right"))
    lows = padded[np.where((first + after - 1) // 2 >= cuts, first, after)]
    return np.where(np.isnan(values), -1, (values >= lows[:, None]).sum(axis=0))


def _counts_copies(rows: Patterns) -> bool:
    """Whether this is a frequency table: whole weights, and no row repeats where many would by chance."""
    n = len(rows.codes)
    if (rows.weights % 1).any() or len(rows.select(np.arange(len(rows.sizes))).codes) < n:
        return False
    agreement = np.add.reduceat(rows.overall**2, rows.starts).prod()
    return bool(agreement * n * (n - 1) / 2 > _SURE_REPEATS)
