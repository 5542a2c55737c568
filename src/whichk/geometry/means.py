"""The means and the pooled covariance of labelled rows."""

from functools import cached_property

import numpy as np

from whichk.compute.memory import aligned
from whichk.geometry.kernels import find_cheapest, sum_by_label
from whichk.kmeans.kernels.tiles import TILE, as_lines

_SHRINKAGE = 1.5  # rows for each column: the weight of a covariance's own diagonal as its prior


class Summable:
    """Rows that are to be averaged under many labellings. Labels are int32."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.lines, self._width = as_lines(rows), rows.shape[1]
        self.lines[:, -1] = 1
        self.weights = np.ones(len(rows)) if weights is None else weights

    def as_lines(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cluster's weight, and its mean as a line. No label up to the largest may be unused."""
        sums = np.zeros((labels.max() + 1, self.lines.shape[1]))
        sum_by_label(self.lines, self.weights, labels, sums)
        return sums[:, -1].copy(), sums / sums[:, -1:]

    def sizes_and_means(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes, means = self.as_lines(labels)
        return sizes, means[:, : self._width]

    def cheapest(self, slopes: np.ndarray, constants: np.ndarray) -> np.ndarray:
        """Each row's cluster of the least `row @ slopes[cluster] + constants[cluster]`."""
        terms, labels = as_lines(slopes), np.empty(len(self._tiles) * TILE, np.int32)
        terms[:, -1] = constants
        find_cheapest(self._tiles, terms, labels)
        return labels[: len(self.lines)]

    @cached_property
    def _tiles(self) -> np.ndarray:
        return as_tiles(self.lines, 1)


def as_tiles(lines: np.ndarray, padding: float) -> np.ndarray:
    """The last tile is filled up with lines of zeros that end in `padding`."""
    whole, rest = divmod(len(lines), TILE)
    tiles = aligned((whole + 1, lines.shape[1], TILE), lines.dtype)
    tiles[:-1] = lines[: whole * TILE].reshape(whole, TILE, lines.shape[1]).swapaxes(1, 2)
    tiles[-1, :, :rest], tiles[-1, -1, rest:] = lines[whole * TILE :].T, padding
    return tiles


def with_products(rows: np.ndarray) -> np.ndarray:
    """Each row, followed by the product of each two of its values."""
    return np.hstack([rows, (rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)])


def covariances(moments: np.ndarray, width: int) -> np.ndarray:
    """Each cluster's covariance, from its means of `with_products`."""
    means = moments[:, :width]
    return moments[:, width:].reshape(-1, width, width) - means[:, :, None] * means[:, None]


def pooled(within: np.ndarray, scatter: np.ndarray, n_rows: int) -> np.ndarray:
    """A steady covariance from the scatter within clusters, or from a stack of those.

    It leans towards its own diagonal, and a floor in proportion to the total `scatter` keeps it invertible.
    """
    width, totals = len(scatter), scatter.diagonal()
    prior = _SHRINKAGE * width / (n_rows + _SHRINKAGE * width)
    covariance = within * ((1 - prior) / n_rows)
    floor = 1e-4 * totals + 1e-7 / width * totals.sum()
    np.einsum("...ii->...i", covariance)[:] = (within.diagonal(0, -2, -1) + floor) / n_rows
    return covariance


def whitening(covariance: np.ndarray) -> np.ndarray:
    """The matrix that gives rows of this covariance a unit one, or a stack of those."""
    return np.linalg.inv(np.linalg.cholesky(covariance)).swapaxes(-1, -2)


def renumbered(labels: np.ndarray) -> np.ndarray:
    """The same clusters, numbered 0, 1, 2 and so on."""
    used = np.bincount(labels) > 0
    return labels if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[labels]


def squared_spans(means: np.ndarray) -> np.ndarray:
    """The squared distance between each two means, and infinity from each to itself."""
    offsets = means - means[0]
    products = np.einsum("if,jf->ij", offsets, offsets)
    spans = products.diagonal() + products.diagonal()[:, None] - 2 * products
    np.fill_diagonal(spans, np.inf)
    return spans
