"""Three graphs of one sample, with their communities. Stretched clusters start from those too."""

from functools import cached_property
from typing import Any

import numpy as np

from whichk.geometry.graph import Graph
from whichk.geometry.means import whitening
from whichk.geometry.neighbours import nearest_rows
from whichk.geometry.sampled.connected import Connected
from whichk.geometry.sampled.hierarchy import COUNTS
from whichk.geometry.sampled.sample import PlacedSample
from whichk.geometry.sampled.stretched import Shared

_NEIGHBOURS = 15
_DWARFS = 6  # times the variance of the next direction
_WHITENING_COUNT = 16  # the clusters whose shared shape is taken for that of the true ones


class _cached(cached_property[Connected]):
    """Without the lock of Python 3.11. All instances share it, so refits would wait for each other."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return vars(instance).setdefault(self.attrname, self.func(instance))


class Graphs:
    """Each is fitted on first use. Later ones start from earlier ones."""

    def __init__(self, sample: PlacedSample, counts: tuple[int, ...] = COUNTS) -> None:
        self.sample, self._counts = sample, counts
        self._count = int(np.clip(len(sample) // 12, 4, 12))  # of neighbours in a plain graph
        self._neighbours, self.radii = nearest_rows(sample.places, _NEIGHBOURS)

    @_cached
    def plain(self) -> Connected:
        return self._plain(self.sample, self._neighbours)

    @_cached
    def mutual(self) -> Connected:
        return Connected(self.sample, Graph.mutual(self._neighbours), self._neighbours, self._counts)

    @_cached
    def whitened(self) -> Connected:
        """Neighbours are found anew, in the space where a fine fit's clusters are round."""
        sample, start = self.sample, self._without_size or self.plain
        count = min(np.clip(len(sample) // 15, 2, _WHITENING_COUNT), start.most)
        labels = Shared(sample, start).refined(start.labels(count), 4)[0]
        return self._stretched_by(whitening(sample.covariance(*sample.summable.sizes_and_means(labels))))

    @property
    def _without_size(self) -> Connected | None:
        """A direction that dwarfs all others, as size does in bodies, is cut down to the next."""
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(self.sample.places.T)))
        if len(variances) < 2 or not 1e-9 * variances[-1] < variances[-2] < variances[-1] / _DWARFS:
            return None
        directions[:, -1] *= np.sqrt(variances[-2] / variances[-1])
        return self._stretched_by(directions)

    def _stretched_by(self, matrix: np.ndarray) -> Connected:
        sample = self.sample.stretched(matrix)
        return self._plain(sample, nearest_rows(sample.places, self._count)[0])

    def _plain(self, sample: PlacedSample, neighbours: np.ndarray) -> Connected:
        return Connected(sample, Graph.plain(neighbours[:, : self._count]), neighbours, self._counts)
