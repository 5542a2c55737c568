"""The communities of a graph at every scale."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from whichk.geometry.graph import Graph
from whichk.geometry.kernels import merge_closest
from whichk.geometry.means import Summable, renumbered, squared_spans

COUNTS = (*range(2, 21), 22, 24, 27, 30, 33, 36, 40, 45, 50, 55, 60)  # at which the rows settle
FEW_COUNTS = (*range(2, 9), 10, 12, 16, 22, 30, 45)  # which give a refit the same stability
_MOST_COMMUNITIES = 160


class _Level(NamedTuple):
    labels: np.ndarray
    outward: np.ndarray  # at least the weight of each row's edges to other communities
    links: np.ndarray
    volumes: np.ndarray


class Hierarchy:
    """Rows gather into small communities. The two most closely linked then merge, again and again.

    The order of merging is that of Paris (Bonald and others 2018). At each of `counts` the rows
    settle anew, so a coarse level is not bound by a fine one's borders.
    """

    def __init__(self, graph: Graph, places: Summable, counts: tuple[int, ...] = COUNTS) -> None:
        self.graph, self._places, self._counts = graph, places, counts
        labels, outward = np.arange(len(graph.degrees), dtype=np.int32), graph.degrees.copy()
        resolution, gathered = max(len(labels) / 8, 16), False  # few rows start finer, to leave many levels
        while not gathered:
            graph.settle(labels, outward, resolution, 0)
            labels, resolution = renumbered(labels), resolution / 3
            gathered = labels.max() < _MOST_COMMUNITIES or resolution < 1
        self.finest = int(labels.max()) + 1
        self._levels = {self.finest: _Level(labels, outward, *graph.links(labels, self.finest))}

    def at(self, k: int) -> np.ndarray:
        """The labels of k communities, for k up to `finest`. Coarser levels wait until they are asked for."""
        return self._level(k).labels

    @cached_property
    def natural_count(self) -> int:
        """The level of highest modularity. It is seldom far below the number of real groups."""

        def modularity(k: int) -> float:
            _, _, links, volumes = self._level(k)
            return links.trace() - volumes @ volumes

        return max([self.finest, *(k for k in reversed(COUNTS) if k < self.finest)], key=modularity)

    def _level(self, k: int) -> _Level:
        if k not in self._levels:
            finer = next((count for count in self._counts if k < count < self.finest), self.finest)
            self._levels[k] = self._merged(self._level(finer), k)
        return self._levels[k]

    def _merged(self, finer: _Level, k: int) -> _Level:
        count, outward = len(finer.volumes), finer.outward.copy()
        closeness = finer.links / (finer.volumes * finer.volumes[:, None])
        owners = np.arange(count, dtype=np.int32)
        resolution = merge_closest(closeness, finer.volumes.copy(), count - k, owners, np.full(count, np.inf))
        labels = owners.take(finer.labels)
        for _ in range(owners.max() + 1 - k):  # no edge is left between them, so the nearest means merge
            spans = squared_spans(self._places.sizes_and_means(labels)[1])
            a, b = divmod(int(spans.argmin()), len(spans))
            labels = renumbered(np.where(labels == b, a, labels))
        self.graph.settle(labels, outward, resolution, 1)
        return _Level(labels, outward, *self.graph.links(labels, k))
