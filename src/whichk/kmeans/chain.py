"""A clustering of tiled rows that can be restarted, run to convergence, and split or merged to another k."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whichk.compute.memory import aligned
from whichk.kmeans.frame import SINGLE_PRECISION_LIMIT, Frame
from whichk.kmeans.kernels.layout import lay_tiles, tour
from whichk.kmeans.kernels.lloyd import Assignment, Clusters, Points, assign_once
from whichk.kmeans.kernels.tiles import TILE, as_lines, line_length
from whichk.kmeans.kernels.walk import BINS, TRIAL_ROWS, Best, Trials, walk
from whichk.kmeans.lloyd_pass import FEW_ROWS
from whichk.kmeans.nearest import nearest_in_frame

_WORK_PER_CALL = 2**29  # multiplications, at one round of Lloyd for each k: few enough to keep Ctrl-C prompt
_REMEMBER_FROM_FEATURES = 24  # below this, a distance is quicker to compute than to look up
_REMEMBER_UP_TO = 2**24  # distances


def weight_unit(weights: np.ndarray) -> float:
    """What a weight of 1 in the points stands for: about the mean, as a power of two."""
    return 2.0 ** np.frexp(weights.mean())[1]


def lay_out(
    rows: np.ndarray, weights: np.ndarray, frame: Frame, k: int, random: np.random.Generator
) -> Points:
    """Tile rows of positive weight, neighbours together, ready for up to k clusters."""
    n_rows, n_features = rows.shape
    n_seeds = min(n_rows // TILE, max(2 * k, 1024 // (n_features + 2)))
    order = np.arange(n_rows)
    if n_rows > 16 * TILE and n_seeds > 2:
        seeds = as_lines(rows[random.integers(n_rows, size=n_seeds)])
        tour(seeds)
        # A few rows use the float64 kernel, which every run compiles anyway.
        precision = frame if n_rows > FEW_ROWS else replace(frame, dtype=np.float64)
        cells, _ = nearest_in_frame(rows, seeds[:, :n_features], precision)
        order = np.argsort(cells.astype(np.int16), kind="stable")

    n_tiles, length = -(-n_rows // TILE), line_length(n_features)
    n_groups = -(-n_tiles // TILE)
    lines = np.zeros((n_tiles * TILE, length))
    lines[:n_rows, :n_features] = frame.enter(rows).take(order, axis=0)
    lines[n_rows:] = lines[n_rows - 1]
    lines[:, -1] = 1
    tile_weights = aligned((len(lines),), frame.dtype)
    tile_weights[:n_rows] = weights[order] / weight_unit(weights)
    tiles, hubs = (
        aligned((n_tiles, length, TILE), frame.dtype),
        aligned((n_groups, length, TILE), frame.dtype),
    )
    reach = np.zeros(n_groups * TILE, frame.dtype)
    lay_tiles(lines, tiles, np.zeros((n_groups * TILE, length)), hubs, reach)
    lightest = max(float(tile_weights[:n_rows].min()) / 2, 1e-12)
    rounded = lines.astype(frame.dtype, copy=False)
    lines[:], exact_weights = rounded, tile_weights.astype(np.float64)
    sums = np.einsum("i,ij->j", exact_weights, lines)
    squares = float(np.einsum("i,i->", exact_weights, np.einsum("ij,ij->i", lines, lines)))
    noise = (squares - sums @ sums / sums[-1]) / SINGLE_PRECISION_LIMIT if frame.dtype == np.float32 else 0.0
    return Points(rounded, tile_weights, tiles, hubs, reach, n_features, sums, squares, noise, lightest)


class Records:
    """The best centres seen at each of `ks`, and their inertia, both in the frame of the points."""

    def __init__(self, ks: Sequence[int], points: Points) -> None:
        self.ks, self._n_features = ks, points.n_features
        starts = np.full(ks[-1] + 1, -1)
        starts[ks] = np.cumsum(ks) - ks
        self.inertia = np.full(ks[-1] + 1, np.inf)
        self.best = Best(self.inertia, np.zeros((sum(ks), points.lines.shape[1])), starts)

    def centers(self, k: int) -> np.ndarray:
        start = self.best.starts[k]
        return self.best.centers[start : start + k, : self._n_features]

    def absorb(self, other: "Records") -> None:
        for k in np.flatnonzero(other.inertia < self.inertia).tolist():
            self.centers(k)[:] = other.centers(k)
        np.minimum(self.inertia, other.inertia, out=self.inertia)


class Chain:
    """Starts as one cluster, and can hold up to `most`. Centres are in the frame of the points."""

    def __init__(self, points: Points, most: int, random: np.random.Generator) -> None:
        (n_rows, length), dtype = points.lines.shape, points.lines.dtype
        n_tiles, n_groups = len(points.tiles), len(points.hubs)
        remember = points.n_features >= _REMEMBER_FROM_FEATURES and n_rows * most <= _REMEMBER_UP_TO
        self.points, self.random, self.k = points, random, 1
        self.clusters = Clusters(
            centers=np.zeros((most + 1, length)),
            packed=np.zeros((most, length), dtype),
            sums=aligned((most, length)),
            velocity=np.zeros((most, length)),
            moved=np.ones(most, bool),
            strayed=np.ones(most, bool),
            gains=np.zeros(most),
            drift=np.full(most, np.inf),
        )
        self.clusters.centers[:, -1] = 1
        self.clusters.sums[0] = points.sums
        self.state = Assignment(
            labels=aligned((n_rows,), np.int32),
            costs=aligned((n_rows,), dtype),
            changed=np.zeros(TILE, np.int64),
            hub_distances=aligned((n_groups, most, TILE), dtype),
            near=np.zeros((n_groups, most), np.int64),
            members=np.zeros((n_groups, most, TILE), np.int8),
            known=aligned((n_tiles if remember else 0, most, TILE), dtype, np.empty),
            fresh=np.zeros((n_groups, most), np.int64),
            lists=np.empty((4, most + 1), np.int64),
            previous=aligned((TILE * TILE,), np.int32),
            table=aligned((1, most, TILE), dtype),
        )
        self.state.members[:, 0].flat[:n_tiles] = TILE
        self._trials = Trials(
            gains=np.zeros(most),
            halves=aligned((2 * most, length)),
            tiles=np.empty(n_tiles, np.int64),
            lots=np.arange(TILE, dtype=dtype) / TILE,
            rows=np.empty(2 * TRIAL_ROWS, np.int64),
            values=np.empty((2, 2 * TRIAL_ROWS)),
            direction=np.empty((1, length)),
            histogram=np.empty((BINS, 2)),
            random=random.integers(2**63, size=1, dtype=np.uint64),
        )

    def place(self, centers: np.ndarray) -> None:
        """Jump to these centres. The rows follow at the next step."""
        self.k = len(centers)
        self.clusters.centers[: self.k, : centers.shape[1]] = centers
        self.clusters.moved[:] = True
        self.clusters.drift[:] = np.inf

    def scatter(self, k: int) -> None:
        """Jump to k rows at random."""
        self.place(self.points.lines[self.random.integers(np.count_nonzero(self.points.weights), size=k)])

    def assign(self) -> int:
        """Give each row its nearest centre, and say how many rows changed."""
        return assign_once(self.points, self.clusters, self.state, self.k)

    def inertia(self) -> float:
        return max(float((self.state.costs * self.points.weights).sum(dtype=np.float64)), 0.0)

    def rivals(self) -> float:
        """Against how many centres the average tile has to be scored."""
        return np.bitwise_count(self.state.near[:, : self.k]).sum() / (len(self.state.near) * TILE)

    def means(self) -> np.ndarray:
        """The mean of each cluster. An empty one takes the row that costs most instead."""
        sums, points = self.clusters.sums[: self.k], self.points
        empty = sums[:, -1] <= points.lightest
        means = sums[:, : points.n_features] / np.where(empty, 1, sums[:, -1])[:, None]
        if empty.any():
            costliest = np.argsort(-self.state.costs * points.weights)
            means[empty] = points.lines[np.resize(costliest, empty.sum()), : points.n_features]
        return means

    def occupied(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and weight of each cluster that is not empty."""
        sizes = self.clusters.sums[: self.k, -1]
        kept = sizes > self.points.lightest
        return self.means()[kept], sizes[kept]

    def walk(self, goal: int, records: Records, randomness: float) -> None:
        """Converge here and at each k on the way to `goal`. `randomness` varies which clusters change."""
        stride = max(1, _WORK_PER_CALL // (self.points.lines.size * max(self.k, goal)))
        while True:
            stop = min(max(goal, self.k - stride), self.k + stride)
            walk(self.points, self.clusters, self.state, self._trials, records.best, self.k, stop, randomness)
            self.k = stop
            if stop == goal:
                return
