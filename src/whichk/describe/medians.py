"""The median of each column in each cluster."""

import numpy as np

from whichk.io.levels import FEWEST_ROWS


def grouped_medians(values: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, k: int) -> np.ndarray:
    """Of each column in each cluster. It is NaN where gaps leave so few values that it would be one row's."""
    medians = _weighted_medians(values, labels, weights, k)
    if (gaps := np.isnan(values)).any():
        for cluster, own in enumerate(gaps[labels == cluster] for cluster in range(k)):
            medians[cluster, len(own) - own.sum(axis=0) < min(FEWEST_ROWS, len(own))] = np.nan
    return medians


def _weighted_medians(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, k: int
) -> np.ndarray:
    """As if each row were there as often as its weight says."""
    if weights is None:
        return np.array([_plain_medians(values[labels == cluster]) for cluster in range(k)])
    columns = np.ascontiguousarray(values.T, np.float64)
    order = np.argsort(columns, axis=1)
    order = np.take_along_axis(
        order, np.argsort(labels.astype(np.int16)[order], axis=1, kind="stable"), axis=1
    )
    # All the columns lie end to end, each by cluster and then by value.
    ordered = np.append(np.take_along_axis(columns, order, axis=1), np.nan)
    below = np.append(0, np.cumsum(~np.isnan(ordered[:-1]) * weights[order].ravel()))
    edges = below[np.append(0, np.cumsum(np.tile(np.bincount(labels, minlength=k), len(columns))))]
    half = (edges[:-1] + edges[1:]) / 2
    low, high = (ordered[np.searchsorted(below[1:], half, side)] for side in ("left", "right"))
    return np.where(np.diff(edges) > 0, (low + high) / 2, np.nan).reshape(len(columns), k).T


def _plain_medians(values: np.ndarray) -> np.ndarray:
    """Sorting values is several times faster than finding their order, or than `nanmedian`."""
    ordered = np.sort(np.vstack([values, np.full(values.shape[1], np.nan)]).T.copy(), axis=1)
    counts, columns = np.count_nonzero(~np.isnan(ordered), axis=1), np.arange(len(ordered))
    return (ordered[columns, (counts - 1) // 2] + ordered[columns, counts // 2]) / 2
