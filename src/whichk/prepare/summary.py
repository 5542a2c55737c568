"""Statistics of every column at once: order statistics from a bounded sample, and exact moments."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from whichk.prepare.strays import WILD

_BLOCK_CELLS = 1 << 15  # so few stay in cache


def sample_rows(n_rows: int, size: int) -> np.ndarray:
    """The same rising row numbers every time. They are random, as a stride could lock onto a cycle."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))


def rows_by_content(values: np.ndarray, size: int) -> np.ndarray:
    """At most so many rows, by a hash that the order of the rows and of the columns does not change."""
    if len(values) <= size:
        return np.arange(len(values))
    with np.errstate(over="ignore"):
        cells = _mixed(values.astype(np.float32).view(np.uint32))
    # A column is known by its values and the rows that hold them, and a row by its values and their columns.
    columns = _mixed(np.einsum("ij,i->j", cells, _mixed(cells.sum(axis=1, dtype=np.uint32))))
    order = np.argsort(np.einsum("ij,j->i", cells, columns | 1), kind="stable")
    return order[np.arange(size) * len(values) // size]


def _mixed(bits: np.ndarray) -> np.ndarray:
    bits = (bits ^ bits >> 16) * np.uint32(0x9E3779B1)
    return bits ^ bits >> 15


def summary_size(width: int) -> int:
    """How many rows of this width a sample has."""
    return min(10_000, max(500, 2_000_000 // width))


def some_rows(values: np.ndarray) -> np.ndarray:
    size = summary_size(values.shape[1])
    return values if len(values) <= size else values[sample_rows(len(values), size)]


def rounding(values: np.ndarray) -> float:
    """The unit of the last decimal place that the values use, or 0 if they use many."""
    places = (
        each for each in range(7) if (np.abs(values.round(each) - values) <= 1e-12 * np.abs(values)).all()
    )
    return 10.0 ** -next(places, np.inf)


class Summary:
    """Each attribute has one figure for each column. NaN is a missing value."""

    def __init__(self, values: np.ndarray) -> None:
        self.sorted = np.sort(some_rows(values), axis=0)  # NaN goes last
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
        below = np.count_nonzero(self.sorted < inner[0] - reach, axis=0)
        above = np.count_nonzero(self.sorted > inner[1] + reach, axis=0)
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
    def of(cls, values: np.ndarray, weights: np.ndarray | None, without: Any = ()) -> "Moments":
        """NaN is a gap. The rows `without` do not count."""
        weights = np.ones(len(values)) if weights is None else weights.astype(np.float64)
        weights[np.asarray(without, int)] = 0
        blocks = (slice(start, start + _BLOCK_CELLS) for start in range(0, max(len(values), 1), _BLOCK_CELLS))
        return reduce(cls.merged, (cls._of_block(values[rows], weights[rows]) for rows in blocks))

    @classmethod
    def _of_block(cls, values: np.ndarray, weights: np.ndarray) -> "Moments":
        step = _BLOCK_CELLS // max(len(values), 1)
        found = [_moments(values.T[at : at + step], weights) for at in range(0, values.shape[1], step)]
        return cls(*np.hstack(found))

    @property
    def scales(self) -> np.ndarray:
        """What to divide by: 1 where a column is constant, up to rounding."""
        return np.where(self.spreads > 1e-14 * np.abs(self.means), self.spreads, 1.0)

    def merged(self, other: "Moments") -> "Moments":
        weights = self.weights + other.weights
        mine, theirs = (each.weights / np.where(weights > 0, weights, 1) for each in (self, other))
        step = other.means - self.means
        within = np.hypot(np.sqrt(mine) * self.spreads, np.sqrt(theirs) * other.spreads)
        return Moments(weights, self.means + theirs * step, np.hypot(within, np.sqrt(mine * theirs) * step))


def _moments(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weights, means and spreads of a few columns, which are given as rows."""
    columns = np.ascontiguousarray(columns)
    weights = np.where(np.isnan(columns), 0, weights)
    uncounted, totals = weights == 0, weights.sum(axis=1)
    weights /= np.where(totals > 0, totals, 1)[:, None]
    values = np.where(uncounted, np.float64(0), columns)
    means = (weights * values).sum(axis=1)
    values -= means[:, None]
    values[uncounted] = 0
    units = np.abs(values).max(axis=1, initial=0)  # squares of raw values may overflow
    values /= np.where(units > 0, units, 1)[:, None]
    spreads = units * np.sqrt(np.einsum("ij,ij->i", weights, np.square(values, out=values)))
    return np.array([totals, means, np.where(units > 1e-14 * np.abs(means), spreads, 0)])
