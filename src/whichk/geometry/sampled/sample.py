"""The bounded sample on which stretched and connected clusters are fitted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.means import Summable, pooled
from whichk.geometry.sampled.space import WIDE, Space
from whichk.geometry.ties import Untied, distinct, thinned
from whichk.kmeans.fits import Sweep
from whichk.kmeans.sampling import POOL_ROWS, Drawn, draw
from whichk.kmeans.walk import Walk
from whichk.rows.base import Rows, dense, is_sparse
from whichk.rows.sources import as_rows

SAMPLE_ROWS = 3000
_FLAT_ROWS = 6000  # in up to three columns, where shapes can be thin and neighbours are cheap
_DRAWN_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class PlacedSample:
    """A few thousand rows of equal weight, with their places in a space."""

    drawn: Drawn  # the larger, weighted sample that they come from, which gives the clusters their means
    source: np.ndarray  # the row of that sample that each is
    space: Space
    places: np.ndarray
    run: Run

    @classmethod
    def of(cls, rows: Rows, run: Run) -> "PlacedSample":
        """The seed decides which rows are drawn, and nothing after that."""
        size = POOL_ROWS // 2 if rows.sparse else min(max(_DRAWN_CELLS // rows.n_features, 4000), POOL_ROWS)
        drawn, run = draw(rows, size, run), Run(n_jobs=run.n_jobs)
        random = run.random(11)
        most = _FLAT_ROWS if rows.n_features <= 3 else SAMPLE_ROWS
        if is_sparse(drawn.X) and rows.n_features > WIDE:
            source = distinct(drawn.X @ random.uniform(1, 2, rows.n_features))[0]
            source = source[thinned(drawn.weights[source], most, random)]
            picked = drawn.X[source].astype(np.float64)
        else:
            X = np.asarray(dense(drawn.X), np.float64)
            untied = Untied.of(X, drawn.weights, drawn.complete, most, random, thin=True)
            source, picked = untied.source, untied.rows
        space = Space.of(picked, random)
        places = space.places(picked)
        if is_sparse(picked):  # rows that differ only in the columns that were left out are now copies
            kept = np.sort(distinct((places.round(9) * random.uniform(1, 2, space.width)).sum(axis=1))[0])
            source, places = source[kept], places[kept]
        return cls(drawn, source, space, places, run)

    def __len__(self) -> int:
        return len(self.places)

    @property
    def rows(self) -> Any:
        """As they were encoded."""
        return self.drawn.X[self.source]

    @cached_property
    def summable(self) -> Summable:
        return Summable(self.places)

    @cached_property
    def scatter(self) -> np.ndarray:
        """About the origin."""
        return np.einsum("ij,ik->jk", self.places, self.places) + 1e-30

    def covariance(self, sizes: np.ndarray, means: np.ndarray) -> np.ndarray:
        """The pooled covariance within clusters of these sizes and means."""
        return pooled(self.scatter - (means.T * sizes) @ means, self.scatter, len(self))

    def stretched(self, matrix: np.ndarray) -> "PlacedSample":
        return replace(self, space=replace(self.space, stretch=matrix), places=self.places @ matrix)

    def k_means(self, ks: list[int]) -> Sweep:
        """Among the places."""
        return Sweep.fit(as_rows(self.places), ks, Walk(), self.run)
