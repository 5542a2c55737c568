"""The loops behind latent classes.

A *table* has a line for each level or each row, and a lane for each class. Classes come in blocks of 16, so
that one block of all the levels stays in the processor's nearest cache.
"""

from math import log
from typing import Any, NamedTuple

import numpy as np

from whichk.compute.jit import inlined, lean_kernel, routine
from whichk.compute.lanes import bits, item, largest, load, spread, store, total, where
from whichk.compute.memory import aligned
from whichk.kmeans.kernels.tiles import Array

_LANES = 16
_LEAST_ODDS = -30.0  # smaller probabilities would be slow subnormals
_UNMOVED = 1e-3  # a row whose memberships change by less is not tallied again


class Departures(NamedTuple):
    """The levels in which each row departs from the usual answers.

    After the real levels comes one for each question's gaps, and then one that every row lists.
    """

    starts: Array  # of each row's list
    levels: Array
    usual: Array  # for each level, the commonest of its question

    @classmethod
    def of(cls, codes: Array, sizes: Array) -> "Departures":
        questions = np.arange(len(sizes))
        question = np.concatenate([questions.repeat(sizes), questions])
        levels = np.where(codes < 0, sizes.sum() + questions, np.cumsum(sizes) - sizes + codes)
        counts = np.bincount(levels.ravel(), minlength=len(question))
        usual = np.lexsort((-counts, question))[np.cumsum(sizes + 1) - sizes - 1]
        levels = np.column_stack([levels, np.full(len(codes), len(question))])
        departs = levels != np.append(usual, -1)
        starts = np.append(0, np.cumsum(np.count_nonzero(departs, axis=1)))
        return cls(starts, levels[departs].astype(np.uint32), usual[question])

    def tables(self, n_classes: int) -> tuple[Array, Array]:
        """Empty ones, of the levels and of the rows."""
        return _table(len(self.usual) + 1, n_classes), _table(len(self.starts) - 1, n_classes)


def _table(count: int, n_classes: int) -> Array:
    return aligned((-(-n_classes // _LANES), count, _LANES), np.float32)


def by_class(table: Array, n_classes: int) -> Array:
    """The table as classes x lines."""
    return np.ascontiguousarray(table.swapaxes(1, 2).reshape(-1, table.shape[1])[:n_classes])


@routine
def _score(rows: Any, points: Array, of_levels: Array, of_rows: Array) -> None:
    """Each level gets what it gains over the usual one, and the last line gains all the usual ones."""
    starts, levels, usual = rows
    for each in range(len(points)):
        block, lane, of_usual = each // _LANES, each % _LANES, 0.0
        for level in range(len(usual)):
            own = item(points, (each, level)) if level < points.shape[1] else 0.0
            other = item(points, (each, usual[level])) if usual[level] < points.shape[1] else 0.0
            of_levels[block, level, lane] = own - other
            if usual[level] == level:
                of_usual += own
        of_levels[block, -1, lane] += of_usual
    for block in range(len(of_rows)):
        table = of_levels[block]
        for row in range(of_rows.shape[1]):
            start, end = item(starts, (row,)), item(starts, (row + 1,))
            bulk = end - (end - start) % 4
            a = b = c = d = spread(0, np.float32, _LANES)  # so that no sum waits for another
            for at in range(start, bulk, 4):
                a = a + load(table, (item(levels, (at,)), 0), _LANES)
                b = b + load(table, (item(levels, (at + 1,)), 0), _LANES)
                c = c + load(table, (item(levels, (at + 2,)), 0), _LANES)
                d = d + load(table, (item(levels, (at + 3,)), 0), _LANES)
            for at in range(bulk, end):
                a = a + load(table, (item(levels, (at,)), 0), _LANES)
            store(of_rows, (block, row, 0), (a + b) + (c + d))


@routine
def _tally(rows: Any, of_rows: Array, of_levels: Array, counts: Array) -> None:
    """Add each row to the levels that it lists. A usual level has the rest of its question's weight."""
    starts, levels, usual = rows
    for block in range(len(of_rows)):
        table = of_levels[block]
        for row in range(of_rows.shape[1]):
            amounts = load(of_rows, (block, row, 0), _LANES)
            if not _are_within(amounts, 0.0):
                for at in range(item(starts, (row,)), item(starts, (row + 1,))):
                    place = item(levels, (at,)), 0
                    store(table, place, load(table, place, _LANES) + amounts)
    for each in range(len(counts)):
        block, lane = each // _LANES, each % _LANES
        for level in range(counts.shape[1]):
            counts[each, level] = of_levels[block, -1 if usual[level] == level else level, lane]
        for level in range(len(usual)):
            if level != usual[level] < counts.shape[1]:
                counts[each, usual[level]] -= of_levels[block, level, lane]


@inlined
def _are_within(values: Any, bound: float) -> bool:
    return bool(bits(values * values <= bound * bound) == (1 << _LANES) - 1)


@inlined
def _exp(odds: Any) -> Any:
    """Of numbers up to 0: the series for a 64th of each, squared six times."""
    x = where(odds < _LEAST_ODDS, _LEAST_ODDS, odds) * (1 / 64)
    power = (((x * (1 / 24) + 1 / 6) * x + 0.5) * x + 1) * x + 1
    for _ in range(3):
        power = (power * power) * (power * power)
    return power


@lean_kernel
def score_rows(rows: Any, points: Array, tables: Any, scores: Array) -> None:
    """From classes x levels to classes x rows."""
    _score(rows, points, tables[0], tables[1])
    for each in range(len(scores)):
        lane = tables[1][each // _LANES, :, each % _LANES]
        for row in range(scores.shape[1]):
            scores[each, row] = lane[row]


@lean_kernel
def tally_rows(rows: Any, weights: Array, bound: float, tables: Any, counts: Array) -> None:
    """From classes x rows to classes x levels. `bound` is a float32 power of two above any sum.

    Weights are rounded beside it. Each sum is then exact, and cannot depend on the order of the rows.
    """
    for each in range(len(weights)):
        lane = tables[1][each // _LANES, :, each % _LANES]
        for row in range(weights.shape[1]):
            coarse = -bound if weights[each, row] < 0 else bound
            lane[row] = weights[each, row] + coarse - coarse
    _tally(rows, tables[1], tables[0], counts)


@routine
def _expect(rows: Any, weights: Array, points: Array, tables: Any, kept: Any, counts: Array) -> float:
    """The log-likelihood. The tallies and memberships that are `kept` get up to date, and so `counts`.

    The last line of the table of levels comes with the logarithms of the shares.
    """
    (of_levels, of_rows), (tallies, memberships), log_likelihood = tables, kept, 0.0
    _score(rows, points, of_levels, of_rows)
    for row in range(len(weights)):
        tops, sums = spread(-np.inf, np.float32, _LANES), spread(0, np.float32, _LANES)
        for block in range(len(of_rows)):
            scores = load(of_rows, (block, row, 0), _LANES)
            tops = where(tops < scores, scores, tops)
        top = largest(tops)
        for block in range(len(of_rows)):
            odds = _exp(load(of_rows, (block, row, 0), _LANES) - top)
            store(of_rows, (block, row, 0), odds)
            sums = sums + odds
        whole, weight = total(sums), item(weights, (row,))
        log_likelihood += weight * (top + log(whole))
        for block in range(len(of_rows)):
            before = load(memberships, (block, row, 0), _LANES)
            change = load(of_rows, (block, row, 0), _LANES) * (1 / whole) - before
            change = change * (0.0 if _are_within(change, _UNMOVED) else 1.0)
            store(memberships, (block, row, 0), before + change)
            store(of_rows, (block, row, 0), change * weight)
    _tally(rows, of_rows, tallies, counts)
    return log_likelihood


@routine
def _maximise(bounds: Array, overall: Array, counts: Array, shares: Array, profiles: Array) -> None:
    """Each class gets one average row besides its own, so no answer is impossible.

    `shares` comes with the weight of each class. A question's levels lie between two `bounds`.
    """
    everyone = 0.0
    for each in range(len(shares)):
        everyone += shares[each] + 1
    for each in range(len(shares)):
        shares[each] = (shares[each] + 1) / everyone
        for question in range(len(bounds) - 1):
            answered = 0.0
            for level in range(bounds[question], bounds[question + 1]):
                profiles[each, level] = max(counts[each, level], 0) + overall[level]
                answered += profiles[each, level]
            for level in range(bounds[question], bounds[question + 1]):
                profiles[each, level] /= answered


@lean_kernel
def maximise_counts(bounds: Array, overall: Array, counts: Array, shares: Array, profiles: Array) -> None:
    _maximise(bounds, overall, counts, shares, profiles)


@lean_kernel
def run_em(data: Any, model: Any, state: Any, steps: int, before: float, limits: Any) -> tuple[float, bool]:
    """E steps, with M steps between them that rewrite the model. The log-likelihood, and if it has settled.

    It has once a step gains less than `least`, or than a `slight` part of all gained over `unrelated`.
    """
    rows, weights, bounds, overall, factors = data
    (shares, profiles), (least, slight, unrelated) = model, limits
    points, tables, kept, counts = state
    for step in range(steps):
        if step:
            for each in range(len(shares)):
                shares[each] = kept[0][each // _LANES, -1, each % _LANES]
            _maximise(bounds, overall, counts, shares, profiles)
        for each in range(len(tables[0]) * _LANES):  # the spare lanes get no rows
            tables[0][each // _LANES, -1, each % _LANES] = (
                log(shares[each]) if each < len(shares) else -np.inf
            )
        for each in range(len(points)):
            for level in range(points.shape[1]):
                points[each, level] = log(profiles[each, level]) * factors[level]
        after = _expect(rows, weights, points, tables, kept, counts)
        if after - before < max(least, slight * (after - unrelated)):
            return after, True
        before = after
    return before, False
