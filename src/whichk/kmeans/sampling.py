"""Samples that keep small far clusters.

A row's importance is its weight times its squared distance from the nearest of a few anchors, plus the
typical such distance. Rows are kept by priority sampling (Duffield, Lund and Thorup 2007), so every
smaller sample is the head of a larger one. Their weights are then made to add up, around each anchor,
to the weight that is really there.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.frame import Frame, single_precision_suffices
from whichk.kmeans.nearest import nearest_in_chunk, nearest_in_frame
from whichk.rows.base import LARGEST_VALUE, Chunk, Rows, check_finite, dense, stacked

_PILOT_ROWS = 1024
_ANCHORS = 32
POOL_ROWS = 48_000
_BY_ROW = ("X", "index", "weights", "importance", "priority", "cells")


@dataclass(frozen=True)
class Drawn:
    X: Any
    weights: np.ndarray
    index: np.ndarray  # the place of each row in the source
    complete: bool


@dataclass(frozen=True)
class _Plan:
    anchors: np.ndarray
    frame: Frame
    floors: np.ndarray  # per anchor, the typical cost; more for an anchor with few rows
    threshold: float  # the priority that a row needs to enter the pool
    seed: int
    copy_rows: bool  # only where fetching them again would take a pass


@dataclass(frozen=True)
class _Pool:
    """The rows of high priority, and the weight around each anchor of all rows, drawn or not."""

    X: Any
    index: np.ndarray
    weights: np.ndarray
    importance: np.ndarray
    priority: np.ndarray
    cells: np.ndarray
    cell_weights: np.ndarray
    threshold: float

    def bar(self, size: int) -> float:
        """The priority that at most `size` rows exceed."""
        return np.partition(self.priority, -size - 1)[-size - 1] if len(self.index) > size else self.threshold

    def head(self, size: int) -> Drawn:
        bar = self.bar(size)
        kept = np.flatnonzero(self.priority > bar)
        weights, cells = self.weights.take(kept), self.cells.take(kept).astype(np.intp)
        stands_for = bar / self.importance.take(kept)
        # Rows that were sure to be drawn stand for themselves, and the others for the rest of their cell.
        weights *= np.maximum(1, stands_for)
        cells += _ANCHORS * (stands_for <= 1)
        found, known = np.bincount(cells, weights, 2 * _ANCHORS).reshape(2, -1)
        correction = np.clip((self.cell_weights - known) / np.where(found > 0, found, 1), 0.25, 4)
        weights *= np.append(correction, np.ones(_ANCHORS)).take(cells)
        return Drawn(self.X[kept], weights, self.index.take(kept), False)


def draw(rows: Rows, size: int, run: Run) -> Drawn:
    """At most `size` rows of positive weight. The one pass that this may take also checks every value."""
    if rows.n_rows <= size:
        return _everything(rows.pilot(size, run), checked=(POOL_ROWS, run.seed) in rows.pools)
    drawn = _pool(rows, size, run).head(size)
    return drawn if rows.streamed else replace(drawn, X=rows.take(drawn.index, run).X)


def drawn_index(rows: Rows, size: int, run: Run) -> np.ndarray:
    """Which rows `draw` gives, where `size` is less than their number."""
    pool = _pool(rows, size, run)
    return pool.index[pool.priority > pool.bar(size)]


def _pool(rows: Rows, size: int, run: Run) -> _Pool:
    # Pools come in fixed sizes, so that a sample does not depend on which were asked for before it.
    pool_size = POOL_ROWS * 4 ** max(0, int(np.ceil(np.log2(size / POOL_ROWS) / 2)))
    key = pool_size, run.seed
    if key not in rows.pools:
        rows.pools[key] = _fill_pool(rows, pool_size, run)
    return rows.pools[key]


def _everything(chunk: Chunk, checked: bool) -> Drawn:
    if not checked:
        check_finite(chunk)
    if chunk.weights is None:
        return Drawn(chunk.X, np.ones(chunk.X.shape[0]), np.arange(chunk.X.shape[0]), True)
    index = np.flatnonzero(chunk.weights)
    return Drawn(chunk.X[index], chunk.weights[index], index, True)


def _fill_pool(rows: Rows, size: int, run: Run) -> _Pool:
    plan = _plan(rows, size, run)
    parts = rows.fold(partial(_pool_of_chunk, plan=plan), partial(_gathered, size=size), run, _ANCHORS)
    return replace(_joined(parts), threshold=plan.threshold)


def _gathered(first: list[_Pool], second: list[_Pool], size: int) -> list[_Pool]:
    """Far rows that the pilot missed all pass the threshold, so a pool that overflows is cut back."""
    parts = first + second
    if sum(len(part.index) for part in parts) <= 2 * size:
        return parts
    pool = _joined(parts)
    kept = np.sort(np.argpartition(pool.priority, -size - 1)[-size - 1 :])
    return [replace(pool, **{name: getattr(pool, name)[kept] for name in _BY_ROW})]


def _joined(parts: list[_Pool]) -> _Pool:
    joined = {name: stacked([getattr(part, name) for part in parts]) for name in _BY_ROW}
    return _Pool(**joined, cell_weights=np.sum([part.cell_weights for part in parts], axis=0), threshold=0)


def _plan(rows: Rows, size: int, run: Run) -> _Plan:
    pilot = rows.pilot(_PILOT_ROWS, run)
    try:
        check_finite(pilot)
    except ValueError:
        list(rows.map(check_finite, run, 1))  # names the row by its place in the source
    X, random = pilot.X.astype(np.float64, copy=False), run.random(1)
    anchors, cells, costs = _spread_anchors(X, random)
    frame = Frame.exact(rows.n_features)
    if not rows.sparse:
        offsets = anchors - np.bincount(cells, minlength=len(anchors)) @ anchors / len(cells)
        between = np.einsum("ij,ij->i", offsets, offsets)[cells].mean()
        single = single_precision_suffices(between + costs.mean(), costs.mean())
        frame = Frame.around(X, np.float32 if single else np.float64)
    costs *= frame.scale**2
    # The top hundredth is left out of the typical cost, or one wild row would set it.
    typical = float(np.minimum(costs, np.sort(costs)[-len(costs) // 100 - 1]).mean()) or 1e-30
    floors = typical * np.maximum(
        1, len(cells) / len(anchors) / np.bincount(cells, minlength=len(anchors)).clip(1)
    )
    importance = (costs + floors[cells]) * (1 if pilot.weights is None else pilot.weights)
    threshold = _threshold(importance, size / rows.n_rows)
    return _Plan(anchors, frame, floors, threshold, run.seed, copy_rows=rows.streamed)


def _spread_anchors(X: Any, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Half at random, then the rest in two rounds by distance. Also gives each row's anchor and cost."""
    anchors = dense(X[random.integers(X.shape[0], size=_ANCHORS // 2)])
    cells, costs = nearest_in_chunk(Chunk(X), anchors)
    for _ in range(2):
        odds = np.cumsum(costs)
        far = dense(X[np.searchsorted(odds, random.random(_ANCHORS // 4) * odds[-1])])
        far_cells, far_costs = nearest_in_chunk(Chunk(X), far)
        cells, costs = (
            np.where(far_costs < costs, far_cells + len(anchors), cells),
            np.minimum(far_costs, costs),
        )
        anchors = np.concatenate([anchors, far])
    # An anchor inside a tiny cluster would make its rows look ordinary.
    counts = np.bincount(cells, minlength=len(anchors))
    kept = counts >= min(4, counts.max())
    strays, cells = np.flatnonzero(~kept[cells]), (np.cumsum(kept) - 1)[cells]
    if len(strays):
        cells[strays], costs[strays] = nearest_in_chunk(Chunk(X[strays]), anchors[kept])
    return anchors[kept], cells, costs


def _threshold(importance: np.ndarray, share: float) -> float:
    """The priority that about this share of such rows would reach."""
    falling = np.sort(importance[importance > 0])[::-1]
    wanted = share * len(importance)
    if wanted >= len(falling):
        return 0.0
    # With the first i rows sure to pass, the rest must make up wanted - i. The lowest such bar is right.
    sure = np.arange(int(np.ceil(wanted)))
    return float((np.cumsum(falling[::-1])[::-1][sure] / (wanted - sure)).min())


def _pool_of_chunk(chunk: Chunk, plan: _Plan) -> list[_Pool]:
    cells, costs = nearest_in_frame(chunk.X, plan.anchors, plan.frame)
    # A bad value, or a row too far out for float32.
    if not float(costs.max()) / plan.frame.scale**2 < LARGEST_VALUE:
        check_finite(chunk)
        cells, costs = nearest_in_chunk(chunk, plan.anchors)
        costs = np.minimum(costs * plan.frame.scale**2, 1e250)
    weights = np.ones(len(costs)) if chunk.weights is None else chunk.weights
    importance = (np.abs(costs) + plan.floors[cells]) * weights
    priority = importance / (1 - np.random.default_rng([plan.seed, 2, chunk.start]).random(len(costs)))
    kept = np.flatnonzero(priority > plan.threshold)
    cell_weights = np.bincount(cells, weights, _ANCHORS)
    X = chunk.X[kept] if plan.copy_rows else np.empty((len(kept), 0))
    by_row = X, chunk.start + kept, weights[kept], importance[kept], priority[kept], cells[kept]
    return [_Pool(*by_row, cell_weights, 0)]
