"""Statistics of every column at once: order statistics from a bounded sample, and exact moments."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichk.prepare.strays import WILD


def sample_rows(n_rows: int, size: int) -> np.ndarray:
    """The same rising row numbers every time. They are random, as a stride could lock onto a cycle."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))


def summary_rows(n_rows: int, width: int) -> np.ndarray:
    return sample_rows(n_rows, min(10_000, max(500, 2_000_000 // width)))


class Summary:
    """Each attribute has one figure for each column. NaN is a missing value."""

    def __init__(self, values: np.ndarray) -> None:
        self.rows = values[summary_rows(*values.shape)]
        self.sorted = np.sort(self.rows, axis=0)  # NaN goes last
        self.counts = np.count_nonzero(~np.isnan(self.sorted), axis=0)

    def quantile(self, share: float) -> np.ndarray:
        return self._at(np.rint(share * (self.counts - 1)).astype(int))

    @cached_property
    def levels(self) -> np.ndarray:
        return np.count_nonzero(self.sorted[1:] > self.sorted[:-1], axis=0) + (self.counts > 0)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The range without the few most extreme values, which may be typos, and without any wild ones."""
        trim = np.minimum(self.counts // 5, np.maximum(2, self.counts // 200))
        inner = self.quantile(0.2), self.quantile(0.8)
        reach = np.where(inner[0] < inner[1], WILD * (inner[1] - inner[0]), np.inf)
        below, above = (
            (self.sorted < inner[0] - reach).sum(axis=0),
            (self.sorted > inner[1] + reach).sum(axis=0),
        )
        low, high = self._at(np.maximum(trim, below)), self._at(self.counts - 1 - np.maximum(trim, above))
        return np.where(low < high, low, self.quantile(0)), np.where(low < high, high, self.quantile(1))

    @cached_property
    def span(self) -> np.ndarray:
        low, high = self.bounds
        return np.where(low < high, high - low, 1.0)

    @cached_property
    def spread(self) -> np.ndarray:
        """The standard deviation within `bounds`; never zero."""
        spread = np.sqrt(self._moment(2)) * self.span
        return np.where(spread > 0, spread, self.span)

    @cached_property
    def skew(self) -> np.ndarray:
        return self._moment(3) / np.maximum(self._moment(2), 1e-100) ** 1.5

    @cached_property
    def _deviations(self) -> np.ndarray:
        low, high = self.bounds
        shares = (np.clip(self.sorted, low, high) - low) / self.span
        return np.nan_to_num(shares - np.nansum(shares, axis=0) / np.maximum(self.counts, 1))

    def _moment(self, order: int) -> np.ndarray:
        return np.einsum(",".join(["ij"] * order) + "->j", *[self._deviations] * order) / self.counts.clip(1)

    def _at(self, ranks: np.ndarray) -> np.ndarray:
        return self.sorted[ranks.clip(0, len(self.sorted) - 1), np.arange(len(ranks))]


@dataclass(frozen=True)
class Moments:
    """The mean and standard deviation of each column, in a form that can be put together from parts."""

    weights: np.ndarray  # of the rows that have a value
    means: np.ndarray
    spreads: np.ndarray

    @classmethod
    def of(
        cls, values: np.ndarray, weights: np.ndarray | None, without: np.ndarray | None = None
    ) -> "Moments":
        """NaN is a gap. The rows `without` do not count."""
        if without is None or not len(without):
            return cls(*np.array([_of_column(column, weights) for column in values.T]).T)
        kept = np.ones(len(values), bool)
        kept[without] = False
        weights = None if weights is None else weights[kept]
        return cls(*np.array([_of_column(column[kept], weights) for column in values.T]).T)

    @property
    def scales(self) -> np.ndarray:
        """What to divide by: 1 where a column is constant, up to rounding."""
        return np.where(self.spreads > 1e-15 * np.abs(self.means), self.spreads, 1.0)

    def merged(self, other: "Moments") -> "Moments":
        weights = self.weights + other.weights
        mine, theirs = (each.weights / np.where(weights > 0, weights, 1) for each in (self, other))
        step = other.means - self.means
        within = np.hypot(np.sqrt(mine) * self.spreads, np.sqrt(theirs) * other.spreads)
        return Moments(weights, self.means + theirs * step, np.hypot(within, np.sqrt(mine * theirs) * step))


def _of_column(column: np.ndarray, weights: np.ndarray | None) -> tuple[float, float, float]:
    if np.isnan(column.sum()):
        present = ~np.isnan(column)
        column, weights = column[present], None if weights is None else weights[present]
    weight = len(column) if weights is None else weights.sum()
    if not weight:
        return 0.0, 0.0, 0.0
    mean = np.average(column, weights=weights)
    deviations = column - mean
    unit = max(deviations.max(), -deviations.min())  # squares of raw values may overflow
    if unit <= 1e-15 * abs(mean):
        return weight, mean, 0.0
    deviations /= unit
    return weight, mean, unit * np.sqrt(np.average(np.square(deviations, out=deviations), weights=weights))
