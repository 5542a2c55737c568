"""The mean and standard deviation of each column, in a form that can be put together from parts."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Moments:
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
        present = column == column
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
