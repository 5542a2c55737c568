"""Passes over all rows, each of which measures the fits of every k and shows how to improve them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import numpy as np

from whichk.compute.memory import aligned
from whichk.compute.threads import Run
from whichk.kmeans.frame import Frame
from whichk.kmeans.kernels.lloyd_pass import Batch, Cells, Fits, pass_rows, sum_pulls
from whichk.kmeans.kernels.tiles import TILE, as_lines
from whichk.kmeans.nearest import nearest_in_fits, nearest_in_frame
from whichk.kmeans.sparse import sparse_sums
from whichk.rows.base import Chunk, Rows, kernel_input

FEW_ROWS = 2048
_LITTLE_WORK = 2**23  # multiplications
_BATCH_VALUES = 2**14
_CENTER_VALUES = 2**20  # of the fits that share a pass over rows in memory


@dataclass(frozen=True)
class Measurement:
    """What a pass found for one set of centres."""

    centers: np.ndarray
    sizes: np.ndarray
    inertia: float
    means: np.ndarray  # of each centre's rows
    gain: float  # the inertia that moving the centres there would save


def lloyd_pass(
    rows: Rows, centers: Mapping[int, np.ndarray], anchors: np.ndarray, frame: Frame, run: Run
) -> dict[int, Measurement]:
    """Measure several fits in one pass. `anchors` must fit the rows about as closely as the best of them."""
    if rows.sparse:
        return _sparse_pass(rows, centers, run)
    # Where reading the rows again is cheap, fits go in groups whose centres and sums stay in cache.
    groups: dict[int, dict[int, np.ndarray]] = {}
    for k, values in zip(centers, accumulate(each.size for each in centers.values()), strict=True):
        groups.setdefault(0 if rows.streamed else values // _CENTER_VALUES, {})[k] = centers[k]
    measured: dict[int, Measurement] = {}
    for group in groups.values():
        measured |= _dense_pass(rows, group, anchors, frame, run)
    return measured


def _dense_pass(
    rows: Rows, centers: Mapping[int, np.ndarray], anchors: np.ndarray, frame: Frame, run: Run
) -> dict[int, Measurement]:
    stacked = np.concatenate(list(centers.values()))
    starts = np.cumsum([0, *map(len, centers.values())])
    # Grouping a few rows saves nothing, and its kernel takes a second to compile.
    if rows.n_rows <= FEW_ROWS and rows.n_rows * stacked.size <= _LITTLE_WORK:
        task = partial(_pass_plainly, centers=as_lines(stacked), starts=starts, scale=frame.scale)
    else:
        task = partial(_pass_chunk, centers=as_lines(stacked), starts=starts, anchors=anchors, frame=frame)
    pull, inertia = rows.fold(task, added, run, len(stacked))

    sizes = np.maximum(pull[:, -1], 0)
    steps = pull[:, : rows.n_features] / (np.where(sizes > 0, sizes, np.inf) * frame.scale)[:, None]
    gains = np.add.reduceat(sizes * np.einsum("ij,ij->i", steps, steps), starts[:-1]).tolist()
    inertias = (np.maximum(inertia, 0) / frame.scale**2).tolist()
    means = stacked + steps
    parts_of = map(slice, starts.tolist(), starts[1:].tolist())
    return {
        k: Measurement(stacked[part], sizes[part], inertias[fit], means[part], gains[fit])
        for fit, (k, part) in enumerate(zip(centers, parts_of, strict=True))
    }


def _sparse_pass(rows: Rows, centers: Mapping[int, np.ndarray], run: Run) -> dict[int, Measurement]:
    """Threads share out the fits, not the rows: wide centres stay in cache only one fit at a time."""

    def measure(k: int) -> Measurement:
        means, sizes, inertia = sparse_sums(rows, centers[k])
        steps = means - centers[k]
        return Measurement(
            centers[k], sizes, inertia, means, float(sizes @ np.einsum("ij,ij->i", steps, steps))
        )

    largest_first = sorted(centers, reverse=True)
    found = dict(zip(largest_first, run.map(measure, largest_first), strict=True))
    return {k: found[k] for k in centers}


def added(first: tuple[np.ndarray, ...], second: tuple[np.ndarray, ...]) -> tuple[np.ndarray, np.ndarray]:
    return first[0] + second[0], first[1] + second[1]


def _pass_plainly(
    chunk: Chunk, centers: np.ndarray, starts: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    X, weights = chunk.X, np.ones(len(chunk.X)) if chunk.weights is None else chunk.weights
    labels, costs = nearest_in_fits(X, centers, starts, Frame(np.zeros(X.shape[1]), scale, np.float64))
    lines, pull = as_lines(X), np.zeros(centers.shape)
    lines[:, -1] = 1
    sum_pulls(lines, kernel_input(weights), labels.copy(), centers, pull)
    pull[:, :-1] *= scale
    weighed = weights > 0  # the others may lie too far out to square
    return pull, np.einsum("ij,j->i", costs[:, weighed], weights[weighed])


def _pass_chunk(
    chunk: Chunk, centers: np.ndarray, starts: np.ndarray, anchors: np.ndarray, frame: Frame
) -> tuple[np.ndarray, np.ndarray]:
    (n_centers, length), n_fits = centers.shape, len(starts) - 1
    labels, _ = nearest_in_frame(chunk.X, anchors, frame)
    cells = Cells(
        as_lines(anchors), labels, np.empty(len(labels), np.int32), np.zeros(len(anchors), np.int64)
    )
    fits = Fits(
        centers,
        starts,
        packed=np.empty(centers.shape, frame.dtype),
        gaps=np.empty(n_centers),
        owners=np.empty(n_fits, np.int64),
        taken=aligned((n_centers + 1, length)),
    )
    n_tiles = min(max(_BATCH_VALUES // (length * TILE), 2), 8)
    batch = Batch(
        lines=aligned((n_tiles * TILE, length)),
        weights=np.empty(n_tiles * TILE),
        tiles=aligned((n_tiles, length, TILE), frame.dtype),
        labels=aligned((n_tiles * TILE,), np.int32),
        rivals=np.empty(n_centers + 1, np.int64),
    )
    pull, inertia = np.zeros(centers.shape), np.zeros(n_fits)
    weights = kernel_input(np.empty(0) if chunk.weights is None else chunk.weights)
    pass_rows(kernel_input(chunk.X), weights, cells, fits, batch, frame.scale, pull, inertia)
    return pull, inertia
