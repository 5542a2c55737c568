"""Connected clusters: communities of a graph of nearest neighbours, in any shape."""

from functools import cached_property

import numpy as np

from whichk.geometry.graph import Graph
from whichk.geometry.sampled.hierarchy import Hierarchy
from whichk.geometry.sampled.placed import NearestPrototype, PlacedGeometry
from whichk.geometry.sampled.sample import PlacedSample

_FEWEST_ROWS = 3  # behind a prototype, so that a model holds nobody's record
_NUDGE = 1e-5
_CLUMP, _CLUMP_REACH = 4, 6  # a clump starts as so many rows, from among so many neighbours


class Connected(PlacedGeometry):
    name = "connected"
    summary = "They are shapes that hang together, and need not be round."
    compact = False

    def __init__(self, sample: PlacedSample, graph: Graph, near: np.ndarray, counts: tuple[int, ...]) -> None:
        self._neighbours = near
        self.hierarchy = Hierarchy(graph, sample.summable, counts)
        super().__init__(sample, self.hierarchy.finest)

    def labels(self, k: int) -> np.ndarray:
        return self.hierarchy.at(k)

    def reasons(self, k: int) -> str:
        share = 1 - self.hierarchy.graph.links(self.labels(k), k)[0].trace()
        links = "next to none" if share < 0.001 else f"{share:.{1 if share < 0.03 else 0}%}"
        return (
            "connected: each row is linked to its nearest neighbours, "
            f"and {links} of those links cross from one of the {k} clusters to another."
        )

    def fitted(self, labels: np.ndarray, centers: np.ndarray) -> NearestPrototype:
        """A prototype is the mean of what a cluster holds of one clump, or else of the whole cluster."""
        k, summable = len(centers), self.sample.summable
        keys, pieces = np.unique(self._clumps * k + labels, return_inverse=True)
        sizes, means = summable.sizes_and_means(pieces.astype(np.int32))
        prototypes, owners = means[sizes >= _FEWEST_ROWS], keys[sizes >= _FEWEST_ROWS] % k
        lacking = np.flatnonzero(np.bincount(owners, minlength=k) == 0)
        prototypes = np.vstack([prototypes, summable.sizes_and_means(labels)[1][lacking]])
        # Rounded values tie often. A fixed nudge settles each tie alike in NumPy and in SQL.
        prototypes += _NUDGE * np.random.default_rng(0).uniform(-1, 1, prototypes.shape)
        owners = np.append(owners, lacking).astype(np.int32)
        return NearestPrototype(centers, self.sample.space, prototypes, owners)

    @cached_property
    def _clumps(self) -> np.ndarray:
        """Rows start clumps with their nearest free neighbours. Those left over join a near one."""
        clumps = [-1] * len(self._neighbours)
        for row, near in enumerate(self._neighbours[:, :_CLUMP_REACH].tolist()):
            if clumps[row] < 0 and len(free := [each for each in near if clumps[each] < 0]) >= _CLUMP - 1:
                for each in (row, *free[: _CLUMP - 1]):
                    clumps[each] = row
        started = np.array(clumps)
        choices = np.column_stack([started, started[self._neighbours], np.arange(len(started))])
        return choices[np.arange(len(started)), (choices >= 0).argmax(axis=1)]
