"""Nearest centres and cluster means for sparse rows."""

from typing import Any

import numpy as np

from whichk.compute.memory import aligned
from whichk.kmeans.kernels.sparse import LANES, Compressed, Targets, add_sparse, label_sparse, lay_targets
from whichk.rows.base import kernel_input


def nearest_sparse(X: Any, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _nearest(compressed(X), _targets(centers))


def sparse_sums(rows: Any, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The mean and the weight of the `SparseRows` nearest to each centre, and their inertia."""
    weights = np.ones(rows.n_rows) if rows.weights is None else rows.weights
    targets, sums, sizes, inertia = _targets(centers), np.zeros(centers.shape), np.zeros(len(centers)), 0.0
    for span in rows.spans:
        chunk = compressed(rows.X, span)
        labels, costs = _nearest(chunk, targets)
        add_sparse(chunk, labels, kernel_input(weights[span]), sums)
        sizes += np.bincount(labels, weights[span], len(centers))
        inertia += float((costs * weights[span]).sum())
    return _means(sums, sizes, centers), sizes, inertia


def sparse_means(X: Any, weights: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """Each cluster's mean. An empty one sits on the first row."""
    sums = np.zeros((k, X.shape[1]))
    add_sparse(compressed(X), labels, kernel_input(weights), sums)
    return _means(sums, np.bincount(labels, weights, k), np.broadcast_to(X[:1].toarray(), sums.shape))


def _means(sums: np.ndarray, sizes: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    sums /= np.where(sizes > 0, sizes, 1)[:, None]
    sums[sizes == 0] = otherwise[sizes == 0]
    return sums


def _nearest(rows: Compressed, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    labels, costs = np.empty(len(rows.ends) - 1, np.int32), np.empty(len(rows.ends) - 1)
    label_sparse(rows, targets, labels, costs)
    return labels, costs


def _targets(centers: np.ndarray) -> Targets:
    (k, width), centers = centers.shape, kernel_input(np.asarray(centers, np.float64))
    padded = -(-k // LANES) * LANES
    by_column = aligned((width, padded), np.float64)
    grids = np.ldexp(2.0, np.frexp(np.einsum("ij,ij->i", centers, centers))[1])
    targets = Targets(by_column, grids, np.zeros(k), np.zeros(k), np.empty(padded))
    lay_targets(centers, targets)
    return targets


def compressed(X: Any, rows: slice | None = None) -> Compressed:
    ends = X.indptr if rows is None else X.indptr[rows.start : rows.stop + 1]
    return Compressed(kernel_input(X.data), kernel_input(X.indices), kernel_input(ends))
