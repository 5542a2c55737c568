"""The rows that the default rule examines, with copies merged and grid values jittered."""

from dataclasses import dataclass

import numpy as np

from whichk.kmeans.fits import Sample
from whichk.kmeans.projection import leading_directions

_DIRECTIONS = 8
_ONE_THREAD = 2**18  # multiplications; more would wake the threads of BLAS, which then spin against ours


@dataclass(frozen=True)
class CleanSample:
    rows: np.ndarray  # centred, in units of `unit`
    weights: np.ndarray  # their mean is 1
    source: np.ndarray  # the row of the sample that each came from
    leading: np.ndarray  # the rows along their first few principal directions
    unit: float
    blur: float  # the variance that was added to spread out ties, in the data's units
    n_distinct: int
    lattice_points: float  # how many rows evenly spaced columns allow; infinite if any is continuous

    @classmethod
    def of(cls, sample: Sample, most: int, random: np.random.Generator) -> "CleanSample":
        """Ratings and counts are spread over their grid cells. Copies of continuous rows become one row."""
        rows, weights = sample.rows, sample.weights
        widths, lattice_points = _cell_widths(rows)
        first, copies = _distinct(rows, random)
        if lattice_points == np.inf:
            source, weights = first, np.bincount(copies, weights)
        elif sample.complete and not (weights % 1).any():
            source, weights = _expanded(weights, most)
        else:
            source = np.arange(len(rows))
        rows, blur = rows[source], 0.0
        if widths is not None:
            rows = rows + widths[source] * random.uniform(-0.5, 0.5, rows.shape)
            blur = float(np.average((widths[source] ** 2).sum(axis=1), weights=weights)) / 12
        weights = weights / weights.mean()
        rows = rows - np.einsum("i,ij->j", weights, rows) / len(rows)
        unit = float(np.sqrt(np.einsum("i,ij,ij->", weights, rows, rows) / len(rows))) or 1.0
        rows /= unit
        return cls(
            rows, weights, source, _leading(rows, weights, random), unit, blur, len(first), lattice_points
        )

    @property
    def effective_rows(self) -> float:
        return float(len(self.weights) / np.mean(self.weights**2))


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


def _distinct(rows: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, and each row's set. The sets' order ignores the rows' order."""
    keys = np.einsum("ij,j->i", rows - rows.min(axis=0), random.uniform(1, 2, rows.shape[1]))
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _expanded(counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows repeated as their counts say, or in that proportion if that would make more than `most`."""
    repeats = np.ceil(counts * min(1, most / counts.sum())).astype(np.intp)
    return np.repeat(np.arange(len(counts)), repeats), np.repeat(counts / repeats, repeats)


def _leading(rows: np.ndarray, weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if rows.shape[1] > 8 * _DIRECTIONS:
        rows = rows @ leading_directions(rows, weights, 2 * _DIRECTIONS, random)
    count = rows.size * rows.shape[1] // _ONE_THREAD + 1
    blocks = np.array_split(rows, count)
    weighted = np.array_split(rows * weights[:, None], count)
    _, axes = np.linalg.eigh(sum(block.T @ each for block, each in zip(blocks, weighted, strict=True)))
    leading = axes[:, ::-1][:, :_DIRECTIONS].copy()
    return np.concatenate([block @ leading for block in blocks])
