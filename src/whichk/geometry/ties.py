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
            widths, lattice_points = _cell_widths(rows[first])
            widths = None if widths is None else widths[copies]
        else:
            widths, lattice_points = _cell_widths(rows)
        if lattice_points > float(len(first)) ** 4 and (lattice_points == np.inf or len(first) >= _MANY):
            source, weights = first, totals  # on so fine a grid, no two rows meet by chance
        elif counted:
            repeated, weights = _expanded(totals, most)
            source = first[repeated]
        else:
            source = np.arange(len(rows))
        rows, blur = rows[source], 0.0
        if widths is not None:
            rows = rows + widths[source] * random.uniform(-0.5, 0.5, rows.shape)
            blur = float(np.average((widths[source] ** 2).sum(axis=1), weights=weights)) / 12
        return cls(rows, weights, source, blur, len(first), lattice_points)


def thinned(weights: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """Up to `most` rows drawn by weight, none twice, so that they can be counted as equal."""
    full = max(weights.sum() / most, np.sort(weights)[-max(min(len(weights), 30), len(weights) // 5)])
    passed = np.floor(
        np.cumsum(np.minimum(weights / full, 1)[order := random.permutation(len(weights))]) + 0.5
    )
    return order[np.diff(passed, prepend=0) > 0]


def _cell_widths(rows: np.ndarray) -> tuple[np.ndarray | None, float]:
    """For each value in a column of evenly spaced, repeated values, the width of its cell; else 0."""
    few = np.sort(rows[:: len(rows) // 256 + 1], axis=0)
    tied = (few[1:] == few[:-1]).sum(axis=0) > (0.5 if rows.shape[1] > 1 else 0.2) * (len(few) - 1)
    widths, levels = np.zeros(rows.shape), np.full(rows.shape[1], np.inf)
    for column in np.flatnonzero(tied):
        values, places = np.unique(rows[:, column], return_inverse=True)
        gaps = np.diff(values)
        evenness = np.minimum(gaps[1:], gaps[:-1]) / np.maximum(gaps[1:], gaps[:-1])
        if len(values) < 3 or np.median(evenness) > 0.6:
            levels[column] = len(values)
            if len(values) > 1:
                widths[:, column] = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])[places]
    if not widths.any():
        return None, np.inf
    if rows.shape[1] > 1 and (runner_up := np.sort(rows.std(axis=0))[-2]) > 0:
        np.minimum(widths, 4 * runner_up, out=widths)  # steps that dwarf every other column are real gaps
    return widths, float(np.exp(min(np.log(levels).sum(), 700))) if np.isfinite(levels).all() else np.inf


def distinct(rows: Any, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, and each row's set. The sets' order ignores the rows' order."""
    mix = random.uniform(1, 2, rows.shape[1])
    keys = rows @ mix if is_sparse(rows) else np.einsum("ij,j->i", rows - rows.min(axis=0), mix)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _expanded(counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows repeated as their counts say, or in that proportion if that would make more than `most`."""
    repeats = np.ceil(counts * min(1, most / counts.sum())).astype(np.intp)
    return np.repeat(np.arange(len(counts)), repeats), np.repeat(counts / repeats, repeats)
