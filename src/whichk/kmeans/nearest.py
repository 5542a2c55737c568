"""The nearest centre of each row."""

from functools import partial
from typing import Any

import numpy as np

from whichk.compute.memory import aligned
from whichk.compute.threads import Run
from whichk.kmeans.frame import Frame
from whichk.kmeans.kernels.tiles import TILE, as_lines, label_rows
from whichk.kmeans.sparse import nearest_sparse
from whichk.rows.base import Chunk, Rows, check_finite, kernel_input
from whichk.rows.sources import as_rows


def nearest_in_frame(X: Any, centers: np.ndarray, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Labels and squared distances, in the frame's precision and units. A row that is not finite gets inf."""
    if not isinstance(X, np.ndarray):
        labels, costs = nearest_sparse(X, centers)
        return labels, costs * frame.scale**2
    labels, costs = nearest_in_fits(X, as_lines(centers), np.array([0, len(centers)]), frame)
    return labels[0], costs[0]


def nearest_in_fits(
    X: np.ndarray, lines: np.ndarray, starts: np.ndarray, frame: Frame
) -> tuple[np.ndarray, np.ndarray]:
    """The same for several fits, which lie between `starts` in `lines`. A label is a place in `lines`."""
    length, shape = lines.shape[1], (len(starts) - 1, -(-len(X) // TILE) * TILE)
    scratch = (
        aligned((TILE, length)),
        aligned((1, length, TILE), frame.dtype),
        np.empty(lines.shape, frame.dtype),
        np.arange(len(lines)),
    )
    labels, costs = np.empty(shape, np.int32), np.empty(shape, frame.dtype)
    origin = as_lines(frame.origin[None])
    label_rows(kernel_input(X), lines, starts, origin, frame.scale, scratch, (labels, costs))
    return labels[:, : len(X)], costs[:, : len(X)]


def nearest_in_chunk(chunk: Chunk, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labels, costs = nearest_in_frame(chunk.X, centers, Frame.exact(centers.shape[1]))
    if not np.isfinite(costs.sum()):
        check_finite(chunk)
    return labels, costs


def label_all(rows: Rows, centers: np.ndarray, run: Run) -> Any:
    _check_width(rows, centers)
    return rows.labels(partial(_label_chunk, centers=centers), run, len(centers))


def _label_chunk(chunk: Chunk, centers: np.ndarray) -> np.ndarray:
    return nearest_in_chunk(chunk, centers)[0]


def nearest(X: Any, centers: np.ndarray, n_jobs: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre and the squared distance to it, from float64 differences."""
    rows = as_rows(X)
    _check_width(rows, centers)
    parts = rows.map(partial(nearest_in_chunk, centers=centers), Run.of(n_jobs=n_jobs), len(centers))
    labels, costs = zip(*parts, strict=True)
    return np.concatenate(labels), np.concatenate(costs)


def _check_width(rows: Rows, centers: np.ndarray) -> None:
    if rows.n_features != centers.shape[1]:
        raise ValueError(f"The rows have {rows.n_features} columns, but the centres have {centers.shape[1]}.")
