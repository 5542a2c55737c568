"""Rids a sample of ties and uneven weights, which would look like clusters and are none."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.rows.base import is_sparse

_MANY = 100  # distinct rows, which are not all repeated equally often by chance


@dataclass(frozen=True)
class Untied:
    """Ratings and counts are spread over their grid cells. Copies of continuous rows become one row."""

    rows: np.ndarray
    weights: np.ndarray
    source: np.ndarray  # the row of the sample that each came from
    blur: float  # the variance that the spreading added
    n_distinct: int
    lattice_points: float  # how many rows evenly spaced columns allow; infinite if any is continuous

    @classmethod
    def of(
        cls, rows: np.ndarray, weights: np.ndarray, complete: bool, most: int, random: np.random.Generator
    ) -> "Untied":
        """Whole weights of a `complete` sample are counts, and become about `most` rows at most."""
        first, copies = distinct(rows, random)
        totals: np.ndarray = np.bincount(copies, weights)
        counted = complete and not (weights % 1).any()
        if counted and len(first) >= _MANY and (repeats := np.gcd.reduce(totals.astype(np.int64))) > 1:
            totals = totals / repeats  # a file that was appended to itself
            cells, lattice_points = _cells(rows[first])
            cells = {column: reach[:, copies] for column, reach in cells.items()}
        else:
            cells, lattice_points = _cells(rows)
        if lattice_points > float(len(first)) ** 4 and (lattice_points == np.inf or len(first) >= _MANY):
            source, weights = first, totals  # on so fine a grid, no two rows meet by chance
        elif counted:
            repeated, weights = _expanded(totals, most)
            source = first[repeated]
        else:
            source = np.arange(len(rows))
        order = _column_order(rows) if cells else []
        rows, blur = rows[source], 0.0
        for column in filter(cells.__contains__, order):
            below, above = cells[column][:, source]
            rows[:, column] += (below + above) * random.random(len(rows)) - below
            blur += float(np.average((below + above) ** 2, weights=weights)) / 12
        return cls(rows, weights, source, blur, len(first), lattice_points)


def thinned(weights: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """Up to `most` rows drawn by weight, none twice, so that they can be counted as equal."""
    full = max(weights.sum() / most, np.sort(weights)[-max(min(len(weights), 30), len(weights) // 5)])
    passed = np.floor(
        np.cumsum(np.minimum(weights / full, 1)[order := random.permutation(len(weights))]) + 0.5
    )
    return order[np.diff(passed, prepend=0) > 0]


def _cells(rows: np.ndarray) -> tuple[dict[int, np.ndarray], float]:
    """For each column of evenly spaced, repeated values: how far each row's cell reaches below and above.

    Also gives the number of points on the grid. A cell reaches halfway to the next value, so that the
    logarithms of counts are covered too, unless that step is about twice the one on its other side.
    """
    few = np.sort(rows[:: len(rows) // 256 + 1], axis=0)
    tied = (few[1:] == few[:-1]).sum(axis=0) > (0.5 if rows.shape[1] > 1 else 0.2) * (len(few) - 1)
    if not tied.any():
        return {}, np.inf
    # Steps that dwarf every other column are real gaps.
    widest = 4 * np.sort(rows.std(axis=0))[-2] if rows.shape[1] > 1 else 0
    cells, levels = {}, np.full(rows.shape[1], np.inf)
    for column in np.flatnonzero(tied).tolist():
        values, places = np.unique(rows[:, column], return_inverse=True)
        steps = np.diff(values)
        evenness = np.minimum(steps[1:], steps[:-1]) / np.maximum(steps[1:], steps[:-1])
        if len(values) < 3 or np.median(evenness) > 0.6:
            levels[column] = len(values)
            if len(values) > 1:
                sides = np.array([np.r_[steps[0], steps], np.r_[steps, steps[-1]]])
                sides = np.where(sides < 1.9 * sides[::-1], sides, sides[::-1])
                cells[column] = np.minimum(sides, widest or np.inf)[:, places] / 2
    if not cells or np.isinf(levels).any():
        return cells, np.inf
    return cells, float(np.exp(min(np.log(levels).sum(), 700)))


def distinct(rows: Any, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, and each row's set.

    The order of the sets depends neither on that of the rows nor, if they are dense, on that of the columns.
    """
    mix = random.uniform(1, 2, rows.shape[1])
    if is_sparse(rows):
        keys = rows @ mix
    else:
        keys = np.einsum("ij,j->i", rows - rows.min(axis=0), mix[np.argsort(_column_order(rows))])
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _column_order(rows: np.ndarray) -> list[int]:
    """An order of the columns that comes from their values, in which they get their random numbers."""
    low = rows.min(axis=0)
    return np.argsort(rows.mean(axis=0) - low + np.e * (rows.max(axis=0) - low), kind="stable").tolist()


def _expanded(counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows repeated as their counts say, or in that proportion if that would make more than `most`."""
    repeats = np.ceil(counts * min(1, most / counts.sum())).astype(np.intp)
    return np.repeat(np.arange(len(counts)), repeats), np.repeat(counts / repeats, repeats)
