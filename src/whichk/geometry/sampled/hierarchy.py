"""The communities of a graph at every scale."""

from functools import cached_property

import numpy as np

from whichk.geometry.graph import Graph
from whichk.geometry.means import Summable, renumbered, squared_spans

COUNTS = (*range(2, 21), 22, 24, 27, 30, 33, 36, 40, 45, 50, 55, 60)  # at which the rows settle
_MOST_COMMUNITIES = 160


class Hierarchy:
    """Rows gather into small communities. The two most closely linked then merge, again and again.

    The order of merging is that of Paris (Bonald and others 2018). At each of COUNTS the rows settle
    anew, so a coarse level is not bound by a fine one's borders.
    """

    def __init__(self, graph: Graph, places: Summable) -> None:
        self.graph, self._places = graph, places
        labels = np.arange(len(graph.degrees), dtype=np.int32)
        resolution, gathered = len(labels) / 3, False
        while not gathered:
            labels = renumbered(graph.settled(labels, resolution, 0))
            resolution /= 2
            gathered = labels.max() < _MOST_COMMUNITIES or resolution < 1
        self.finest = int(labels.max()) + 1
        self._levels = {self.finest: labels}

    def at(self, k: int) -> np.ndarray:
        """The labels of k communities, for k up to `finest`. Coarser levels wait until they are asked for."""
        if k not in self._levels:
            finer = min([self.finest, *(count for count in COUNTS if count > k)])
            self._levels[k] = self._merged(self.at(finer), k)
        return self._levels[k]

    @cached_property
    def natural_count(self) -> int:
        """The level of highest modularity. It is seldom far below the number of real groups."""

        def modularity(k: int) -> float:
            links, volumes = self.graph.links(self.at(k), k)
            return links.trace() - volumes @ volumes

        return max([self.finest, *(k for k in reversed(COUNTS) if k < self.finest)], key=modularity)

    def _merged(self, labels: np.ndarray, k: int) -> np.ndarray:
        count = int(labels.max()) + 1
        links, volumes = self.graph.links(labels, count)
        closeness, owners, resolution = (
            links / np.outer(volumes, volumes),
            np.arange(count, dtype=np.int32),
            0.0,
        )
        np.fill_diagonal(closeness, -np.inf)
        for _ in range(count - k):
            a, b = divmod(int(closeness.argmax()), count)
            resolution = float(closeness[a, b])
            if resolution == 0:
                a, b = self._nearest_pair(owners[labels])
            joined = volumes[a] + volumes[b]
            closeness[a] = closeness[:, a] = (closeness[a] * volumes[a] + closeness[b] * volumes[b]) / joined
            closeness[b] = closeness[:, b] = -np.inf
            volumes[a], owners[owners == b] = joined, a
        return self.graph.settled(renumbered(owners[labels]), resolution, 1)

    def _nearest_pair(self, labels: np.ndarray) -> np.ndarray:
        """Where no edge is left between communities, the two whose means are nearest."""
        among, means = (
            np.flatnonzero(np.bincount(labels)),
            self._places.sizes_and_means(renumbered(labels))[1],
        )
        return among[list(divmod(int(squared_spans(means).argmin()), len(among)))]
