"""The limit in one column that best parts some labelled rows, by Gini's impurity."""

from math import isnan
from typing import NamedTuple

import numpy as np

from whichk.compute.jit import lean_kernel
from whichk.kmeans.kernels.tiles import Array

_TIE = 1e-10  # gains this close are equal, whatever order the rows were summed in


class Cut(NamedTuple):
    gain: float  # in purity, over all the rows; 0 where no cut helps
    column: int
    limit: float  # infinite where it parts the values from the gaps
    gaps_low: bool  # or else they go with the high values


class Cutter:
    """Sorts each column once, for every node of a tree. Each side of a cut has at least `fewest` rows."""

    def __init__(self, X: np.ndarray, labels: np.ndarray, weights: np.ndarray, fewest: int) -> None:
        self._columns = np.ascontiguousarray(X.T, np.float64)
        self._order = np.argsort(self._columns, axis=1)
        self._labels, self._weights, self._fewest = labels.astype(np.int64), weights / weights.sum(), fewest

    def totals(self, rows: np.ndarray) -> np.ndarray:
        """The weight of each label among the rows that are marked."""
        return np.bincount(self._labels, self._weights * rows)

    def best(self, rows: np.ndarray) -> Cut:
        totals = self.totals(rows)
        if np.count_nonzero(totals) < 2:
            return Cut(0.0, 0, 0.0, False)
        sample, scratch = (self._labels, self._weights, totals), (np.empty(len(rows) + 1, int), totals.copy())
        return Cut(*best_cut(self._columns, self._order, rows, sample, self._fewest, scratch))


@lean_kernel
def best_cut(
    columns: Array, order: Array, rows: Array, sample: tuple, fewest: int, scratch: tuple
) -> tuple[float, int, float, bool]:
    """Moves the rows to the low side one by one. A side's purity is its labels' squares over its weight."""
    (labels, weights, totals), (rising, low) = sample, scratch
    best, total, squares = (0.0, 0, 0.0, False), 0.0, 0.0
    for weight in totals:
        total, squares = total + weight, squares + weight * weight
    for column in range(len(columns)):
        values, n_rows = columns[column], 0
        for row in order[column]:
            rising[n_rows] = row
            n_rows += rows[row]
        n_known = n_rows
        while n_known and isnan(values[rising[n_known - 1]]):
            n_known -= 1
        # Gaps sort last. A second pass starts with them.
        for gaps_low in range(1 + (n_known < n_rows)):
            start = n_known - n_rows if gaps_low else 0
            low_total, low_squares, high_squares = 0.0, 0.0, squares
            for label in range(len(low)):
                low[label] = 0.0
            for at in range(start, min(n_known, start + n_rows - fewest)):
                row = rising[at + n_rows if at < 0 else at]
                label, weight = labels[row], weights[row]
                low_squares += weight * (2 * low[label] + weight)
                high_squares -= weight * (2 * (totals[label] - low[label]) - weight)
                low[label] += weight
                low_total += weight
                if at < max(0, start + fewest - 1) or values[row] == values[rising[at + 1]]:
                    continue
                gain = low_squares / low_total + high_squares / (total - low_total) - squares / total
                if gain > best[0] + _TIE and _TIE < low_total < total - _TIE:
                    limit = (values[row] + values[rising[at + 1]]) / 2 if at + 1 < n_known else np.inf
                    best = gain, column, limit, gaps_low == 1
    return best
