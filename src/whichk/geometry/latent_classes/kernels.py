"""The loops behind latent classes. Each lane is a class."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from whichk.compute.jit import lean_kernel
from whichk.compute.lanes import item, load, spread, store
from whichk.compute.memory import aligned
from whichk.kmeans.kernels.tiles import Array

_LANES, _DOUBLE_LANES = 16, 8
_index: Any = np.uint64  # numba tests each signed index for being negative


class Products:
    """With the indicators of some answers. Rows are listed only where they depart from the usual answer.

    That takes differences, so the values must be float32 whose sums are exact.
    """

    def __init__(self, codes: Array, sizes: Array) -> None:
        # Each question's gaps are one more level, after all the real ones.
        self._n_levels, questions = int(sizes.sum()), np.arange(len(sizes))
        self._question = np.r_[questions.repeat(sizes), questions]
        levels = np.where(codes < 0, self._n_levels + questions, np.cumsum(sizes) - sizes + codes)
        counts = np.bincount(levels.ravel(), minlength=len(self._question))
        order = np.lexsort((-counts, self._question))
        self._usual = order[np.cumsum(sizes + 1) - sizes - 1]
        departs = levels != self._usual
        self._of_rows = Lists.of(departs.sum(axis=1), levels[departs])

    def by_row(self, points: Array) -> Array:
        """Any x levels to any x rows."""
        padded = np.zeros((len(points), len(self._question)), np.float32)
        padded[:, : self._n_levels] = points
        usual = padded.take(self._usual, axis=1)
        padded -= usual.take(self._question, axis=1)
        totals = self._of_rows.sums(padded)
        totals += usual.sum(axis=1, keepdims=True)
        return totals

    def by_level(self, weights: Array) -> Array:
        """Any x rows to any x levels, in float64."""
        totals = self._of_levels.sums(weights)
        totals[:, self._usual] = weights.sum(axis=1, keepdims=True) - self._of_questions.sums(totals)
        return totals[:, : self._n_levels].astype(np.float64)

    @cached_property
    def _of_levels(self) -> "Lists":
        starts, levels = self._of_rows
        rows = np.repeat(np.arange(len(starts) - 1, dtype=np.uint32), np.diff(starts))
        order = np.argsort(levels.astype(np.min_scalar_type(len(self._question))), kind="stable")
        return Lists.of(np.bincount(levels, minlength=len(self._question)), rows[order])

    @cached_property
    def _of_questions(self) -> "Lists":
        return Lists.of(np.bincount(self._question), np.argsort(self._question))


class Lists(NamedTuple):
    """Lists of places, end to end: a sparse matrix of ones."""

    starts: Array  # of each list, and the end of the last
    places: Array

    @classmethod
    def of(cls, lengths: Array, places: Array) -> "Lists":
        return cls(np.append(0, np.cumsum(lengths)), places.astype(np.uint32))

    def sums(self, values: Array) -> Array:
        """Of each row of float32 values, over the places in each list."""
        totals = np.empty((len(values), len(self.starts) - 1), np.float32)
        _sum_lists(*self, values, aligned((values.shape[1] + 1, _LANES), np.float32), totals)
        return totals


@lean_kernel
def _sum_lists(starts: Array, places: Array, values: Array, table: Array, totals: Array) -> None:
    """`table` takes some rows of values, turned on their side. Its last line is scratch."""
    spare = len(table) - 1
    for first in range(0, len(values), _LANES):
        width = min(_LANES, len(values) - first)
        for place in range(spare):
            for lane in range(width):
                table[_index(place), _index(lane)] = item(values, (first + lane, place))
        for i in range(totals.shape[1]):
            start, end = starts[i], starts[i + 1]
            bulk = end - (end - start) % 4
            a = b = c = d = spread(0, np.float32, _LANES)  # so that no addition waits for the last
            for at in range(start, bulk, 4):
                a = a + load(table, (item(places, (at,)), 0), _LANES)
                b = b + load(table, (item(places, (at + 1,)), 0), _LANES)
                c = c + load(table, (item(places, (at + 2,)), 0), _LANES)
                d = d + load(table, (item(places, (at + 3,)), 0), _LANES)
            for at in range(bulk, end):
                a = a + load(table, (item(places, (at,)), 0), _LANES)
            store(table, (spare, 0), (a + b) + (c + d))
            for lane in range(width):
                totals[_index(first + lane), _index(i)] = item(table, (spare, lane))


def normal_costs(measures: Array, means: Array, variances: Array) -> Array:
    """Rows x classes: half the squared standard scores, summed over the measures that each row has."""
    width = -(-len(means) // _DOUBLE_LANES) * _DOUBLE_LANES
    table, costs = aligned((len(variances), width)), aligned((len(measures), width))
    table[:, : len(means)] = means.T
    _sum_squares(np.array(measures, np.float64, order="C"), table, 0.5 / variances, costs)
    return costs[:, : len(means)]


@lean_kernel
def _sum_squares(measures: Array, means: Array, factors: Array, costs: Array) -> None:
    for i in range(len(measures)):
        for first in range(0, means.shape[1], _DOUBLE_LANES):
            squares = spread(0, np.float64, _DOUBLE_LANES)
            for j in range(len(factors)):
                value = item(measures, (i, j))
                if not np.isnan(value):
                    offsets = load(means, (j, first), _DOUBLE_LANES) - value
                    squares = squares + offsets * offsets * item(factors, (j,))
            store(costs, (i, first), squares)
