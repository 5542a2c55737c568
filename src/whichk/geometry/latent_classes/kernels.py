"""The loops behind latent classes. Each lane is a class."""

from math import frexp
from typing import Any

import numpy as np

from whichk.compute.jit import inlined, lean_kernel
from whichk.compute.lanes import item, load, spread, store, where
from whichk.compute.memory import aligned
from whichk.kmeans.kernels.tiles import Array

_LANES = 16
_index: Any = np.uint64  # numba tests each signed index for being negative


class Products:
    """With the indicators of some answers. Rows are listed only where they depart from the usual answer.

    Values are first rounded so that any sum of them up to a `bound` is exact in float32. The order of a sum
    then cannot matter, so neither can that of the rows or of the questions.
    """

    def __init__(self, codes: Array, sizes: Array) -> None:
        # Each question's gaps are one more level, after all the real ones.
        self._n_levels, questions = int(sizes.sum()), np.arange(len(sizes))
        question = np.concatenate([questions.repeat(sizes), questions])
        levels = np.where(codes < 0, self._n_levels + questions, np.cumsum(sizes) - sizes + codes)
        counts = np.bincount(levels.ravel(), minlength=len(question))
        usual = np.lexsort((-counts, question))[np.cumsum(sizes + 1) - sizes - 1]
        departs = np.flatnonzero(levels != usual)
        rows, levels = departs // len(sizes), levels.take(departs)
        order = np.argsort(levels.astype(np.min_scalar_type(len(question))), kind="stable")
        self._of_rows = _lists(rows, levels, len(codes))
        self._of_levels = _lists(levels, rows[order], len(question))
        self._usual, self._n_rows = usual[question], len(codes)

    def of(self, values: Array, bound: float, *, by_row: bool) -> Array:
        """Any x levels to any x rows if `by_row`, or else the other way."""
        lists, width = (self._of_rows, self._n_rows) if by_row else (self._of_levels, self._n_levels)
        table = aligned((self._n_rows + len(self._usual), _LANES), np.float32, np.empty)
        totals, step = np.empty((len(values), width), np.float32), 2.0 ** max(frexp(bound)[1] - 23, -100)
        _sum_lists(lists, self._usual, by_row, np.ascontiguousarray(values, np.float32), step, table, totals)
        return totals


def _lists(owners: Array, places: Array, count: int) -> tuple[Array, Array]:
    """Lists of places, end to end, and where each starts: a sparse matrix of ones."""
    return np.append(0, np.cumsum(np.bincount(owners, minlength=count))), places.astype(np.uint32)


@inlined
def _take_off(table: Array, line: int, other: int) -> None:
    store(table, (line, 0), load(table, (line, 0), _LANES) - load(table, (other, 0), _LANES))


@lean_kernel
def _sum_lists(
    lists: Any, usual: Array, by_row: bool, values: Array, step: float, table: Array, totals: Array
) -> None:
    """`table` takes some rows of values, turned on their side, and then a line for the sum of each list."""
    starts, places = lists
    given, zero = len(table) - len(starts) + 1, spread(0, np.float32, _LANES)
    for first in range(0, len(values), _LANES):
        width, base = min(_LANES, len(values) - first), zero
        for place in range(given):
            store(table, (place, 0), zero)
        for lane in range(width):
            for place in range(values.shape[1]):
                table[_index(place), _index(lane)] = item(values, (first + lane, place))
        for place in range(given):  # beside 2^23 steps, float32 keeps no part of one
            line = load(table, (place, 0), _LANES)
            coarse = where(line < 0, -step * 2**23, zero + step * 2**23)
            line = line + coarse - coarse
            store(table, (place, 0), line)
            if not by_row or usual[place] == place:
                base = base + line
        for level in range(given if by_row else 0):
            if usual[level] != level:
                _take_off(table, level, usual[level])
        for i in range(len(starts) - 1):
            start, end = starts[i], starts[i + 1]
            bulk = end - (end - start) % 4
            a, b, c, d = base if by_row or usual[i] == i else zero, zero, zero, zero  # so that none waits
            for at in range(start, bulk, 4):
                a = a + load(table, (item(places, (at,)), 0), _LANES)
                b = b + load(table, (item(places, (at + 1,)), 0), _LANES)
                c = c + load(table, (item(places, (at + 2,)), 0), _LANES)
                d = d + load(table, (item(places, (at + 3,)), 0), _LANES)
            for at in range(bulk, end):
                a = a + load(table, (item(places, (at,)), 0), _LANES)
            store(table, (given + i, 0), (a + b) + (c + d))
        for level in range(0 if by_row else len(usual)):
            if usual[level] != level:
                _take_off(table, given + usual[level], given + level)
        for lane in range(width):
            for i in range(totals.shape[1]):
                totals[_index(first + lane), _index(i)] = item(table, (given + i, lane))
