"""Rids a sample of ties and uneven weights, which would look like clusters and are none."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

_MANY = 100  # distinct rows, which are not all repeated equally often by chance


class Untied(NamedTuple):
    """Ratings and counts are spread over their grid cells. Copies of continuous rows become one row."""

    rows: np.ndarray
    weights: np.ndarray
    source: np.ndarray  # the row of the sample that each came from
    blur: float  # the variance that the spreading added
    n_distinct: int
    lattice_points: float  # how many rows evenly spaced columns allow; infinite if any is continuous

    @classmethod
    def of(
        cls,
        rows: np.ndarray,
        weights: np.ndarray,
        complete: bool,
        most: int,
        random: Generator,
        thin: bool = False,
    ) -> "Untied":
        """Whole weights of a `complete` sample are counts, and become about `most` rows at most.

        With `thin`, only the rows that `thinned` draws are kept.
        """
        columns = np.ascontiguousarray(rows.T)
        offsets = rows - columns.min(axis=1)
        order = _column_order(offsets)
        mix = random.uniform(1, 2, len(order))[np.argsort(order)]
        first, copies = distinct(np.einsum("ij,j->i", offsets, mix))
        totals: np.ndarray = np.bincount(copies, weights)
        counted = complete and not (weights % 1).any()
        if counted and len(first) >= _MANY and (repeats := np.gcd.reduce(totals.astype(np.int64))) > 1:
            totals, columns = totals / repeats, columns[:, first]  # a file that was appended to itself
        cells, lattice_points = _cells(columns)
        if lattice_points > float(len(first)) ** 4 and (lattice_points == np.inf or len(first) >= _MANY):
            source, weights = first, totals  # on so fine a grid, no two rows meet by chance
        elif counted:
            repeated, weights = _expanded(totals, most)
            source = first[repeated]
        else:
            source = np.arange(len(rows))
        if thin:
            kept = np.sort(thinned(weights, most, random))
            source, weights = source[kept], weights[kept]
        rows, blur, shares = rows.take(source, axis=0), 0.0, weights / weights.sum()
        for column in filter(cells.__contains__, order.tolist()):
            values, starts, widths = cells[column]
            places = values.searchsorted(rows[:, column])
            rows[:, column] = starts[places] + widths[places] * random.random(len(rows))
            blur += float(np.einsum("i,i", (widths**2)[places], shares)) / 12
        return cls(rows, weights, source, blur, len(first), lattice_points)


def thinned(weights: np.ndarray, most: int, random: Generator) -> np.ndarray:
    """Up to `most` rows drawn by weight, none twice, so that they can be counted as equal."""
    full = max(weights.sum() / most, np.sort(weights)[-max(min(len(weights), 30), len(weights) // 5)])
    passed = np.floor(
        np.cumsum(np.minimum(weights / full, 1)[order := random.permutation(len(weights))]) + 0.5
    )
    return order[np.diff(passed, prepend=0) > 0]


def _cells(columns: np.ndarray) -> tuple[dict[int, tuple[np.ndarray, ...]], float]:
    """For each column of evenly spaced, repeated values: those, and the start and width of each one's cell.

    Also gives the number of points on the grid. A cell reaches halfway to the next value, so that the
    logarithms of counts are covered too, unless that step is about twice the one on its other side.
    """
    few = np.sort(columns[:, :: columns.shape[1] // 256 + 1])
    tied = (few[:, 1:] == few[:, :-1]).sum(axis=1) > (0.5 if len(few) > 1 else 0.2) * (few.shape[1] - 1)
    if not tied.any():
        return {}, np.inf
    # Steps that dwarf every other column are real gaps.
    widest = 4 * np.sort(columns.std(axis=1))[-2] if len(columns) > 1 else 0
    cells: dict[int, tuple[np.ndarray, ...]] = {}
    levels = np.full(len(columns), np.inf)
    for column in np.flatnonzero(tied).tolist():
        values = np.unique(columns[column])
        steps = values[1:] - values[:-1]
        evenness = np.minimum(steps[1:], steps[:-1]) / np.maximum(steps[1:], steps[:-1])
        if (evenness > 0.6).all() or np.median(evenness) > 0.6:
            levels[column] = len(values)
            if len(values) > 1:
                sides = np.concatenate([steps[:1], steps, steps, steps[-1:]]).reshape(2, -1)
                sides = np.where(sides < 1.9 * sides[::-1], sides, sides[::-1])
                below, above = np.minimum(sides, widest or np.inf) / 2
                cells[column] = values, values - below, below + above
    if not cells or np.isinf(levels).any():
        return cells, np.inf
    return cells, float(np.exp(min(np.log(levels).sum(), 700)))


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first place of each distinct key, in the order of the keys, and which of those each key is."""
    order, sets = np.argsort(keys), np.empty(len(keys), np.intp)  # np.unique's stable sort is far slower
    keys = keys[order]
    fresh = np.append(True, keys[1:] != keys[:-1])
    sets[order] = np.cumsum(fresh) - 1
    return np.minimum.reduceat(order, np.flatnonzero(fresh)), sets


def _column_order(offsets: np.ndarray) -> np.ndarray:
    """The order in which columns get their random numbers. It comes from their values, not their places.

    Rows count by their lengths, which tells apart two columns that have the same values in other rows.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    return np.argsort(np.einsum("ij,i->j", offsets, lengths), kind="stable")


def _expanded(counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows repeated as their counts say, or in that proportion if that would make more than `most`."""
    repeats = np.ceil(counts * min(1, most / counts.sum())).astype(np.intp)
    return np.repeat(np.arange(len(counts)), repeats), np.repeat(counts / repeats, repeats)
