"""The ways to fit stretched and connected clusters to one sample."""

from functools import cached_property, partial

import numpy as np

from whichk.geometry.graph import Graph, neighbours_of
from whichk.geometry.means import whitening
from whichk.geometry.sampled.connected import Connected
from whichk.geometry.sampled.placed import PlacedGeometry
from whichk.geometry.sampled.sample import PlacedSample
from whichk.geometry.sampled.stretched import Crossing, Narrowed, Stretched

_NEIGHBOURS = 15
_DWARFS = 6  # times the variance of the next direction
_FEW_COLUMNS = 12  # a covariance for each cluster needs too many rows beyond this
_WHITENING_COUNT = 16  # the clusters whose shared shape is taken for that of the true ones


class Variants:
    """Each is fitted on first use. Later ones start from earlier ones."""

    def __init__(self, sample: PlacedSample) -> None:
        self.sample = sample
        self._count = int(np.clip(len(sample) // 12, 4, 12))  # of neighbours in a plain graph
        self._neighbours, self.radii = neighbours_of(sample.places, _NEIGHBOURS)

    @cached_property
    def plain(self) -> Connected:
        return Connected(self.sample, Graph.plain(self._neighbours[:, : self._count]), self._neighbours)

    @cached_property
    def mutual(self) -> Connected:
        return Connected(self.sample, Graph.mutual(self._neighbours), self._neighbours)

    @cached_property
    def whitened(self) -> Connected:
        """Neighbours are found anew, in the space where a fine fit's clusters are round."""
        sample, start = self.sample, self._without_size or self.plain
        count = min(np.clip(len(sample) // 15, 2, _WHITENING_COUNT), start.most)
        labels = Stretched(sample, start).refined(start.labels(count), 4)[0]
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
        neighbours = neighbours_of(sample.places, self._count)[0]
        return Connected(sample, Graph.plain(neighbours), neighbours)

    @cached_property
    def all(self) -> dict[str, PlacedGeometry]:
        """Those that suit the sample, from the plainest to explain to the least plain."""
        sample = self.sample
        sample.run.map(partial(getattr, self), ["whitened", "mutual"])  # neither needs the other
        found: dict[str, PlacedGeometry] = {"shared": Stretched(sample, self.whitened)}
        if sample.space.unit:
            found["narrowed"] = Narrowed(sample)
        found |= {"plain": self.plain, "mutual": self.mutual, "whitened": self.whitened}
        if sample.space.width <= _FEW_COLUMNS and not sample.space.reduces:
            found["crossing"] = Crossing(sample, self.plain)
        for key, each in found.items():
            each.again = partial(_again, key)
        return found

    def first(self, geometry: str) -> PlacedGeometry:
        """The plainest variant of a geometry."""
        return next(each for each in self.all.values() if each.name == geometry)


def _again(key: str, sample: PlacedSample) -> PlacedGeometry:
    variants = Variants(sample)
    if key in ("plain", "mutual"):  # these need none of the others
        return getattr(variants, key)
    return variants.all.get(key, variants.plain)
