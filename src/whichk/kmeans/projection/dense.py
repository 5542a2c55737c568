"""Wide dense rows along their leading directions, and the way back to centres in all columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.memory import aligned
from whichk.compute.threads import Run
from whichk.kmeans.frame import Frame
from whichk.kmeans.kernels.lift import sum_strips
from whichk.kmeans.kernels.tiles import TILE, as_lines
from whichk.kmeans.lloyd_pass import added
from whichk.kmeans.nearest import nearest_in_fits
from whichk.kmeans.projection import leading_directions
from whichk.rows.base import ArrayRows, Chunk, Rows, kernel_input


@dataclass(frozen=True)
class Subspace:
    frame: Frame  # of the rows in all their columns
    directions: np.ndarray  # orthonormal columns
    unit: float = 1.0  # a typical weight. In this unit, weighted sums fit float32
    known: np.ndarray | None = None  # the places of all rows, where the search has needed them

    @classmethod
    def of(cls, few: np.ndarray, weights: np.ndarray, frame: Frame, width: int, run: Run) -> "Subspace":
        with one_blas_thread():
            directions = leading_directions(frame.enter_single(few), weights, width, run.random(3))
        return cls(frame, directions, weights.mean())

    @property
    def inner(self) -> Frame:
        """The frame of the rows' places along the directions."""
        return Frame(self.frame.origin @ self.directions, self.frame.scale, np.float32)

    def places(self, X: np.ndarray) -> np.ndarray:
        return X @ self.directions.astype(X.dtype, copy=False)

    def all_places(self, X: np.ndarray, run: Run) -> np.ndarray:
        """The same on the run's threads. BLAS's own would go on spinning through the search."""
        with one_blas_thread():
            parts = ArrayRows(X).map(lambda chunk: self.places(chunk.X), run, self.directions.shape[1])
            return np.concatenate(list(parts))

    def rows_at(self, places: np.ndarray) -> np.ndarray:
        return self.frame.origin + (places - self.inner.origin) @ self.directions.T

    def lift(self, rows: Rows, centers: Mapping[int, np.ndarray], run: Run) -> dict[int, np.ndarray]:
        """The means, in all columns, of the rows around centres that are given as places.

        This is a step of Lloyd at a fraction of its cost, since the other columns change no label.
        """
        places = np.concatenate(list(centers.values()))
        starts = np.cumsum([0, *map(len, centers.values())])
        task = partial(self._sum_chunk, lines=as_lines(places), starts=starts, inner=self.inner)
        work = len(places) * places.shape[1] // rows.n_features + len(centers)
        with one_blas_thread():
            sums, sizes = rows.fold(task, added, run, work)

        def means(part: slice) -> np.ndarray:
            found, empty = np.empty((part.stop - part.start, rows.n_features)), sizes[part] == 0
            found[:, : (len(sums) - 1) * TILE] = sums[:-1, part].swapaxes(0, 1).reshape(len(found), -1)
            found[:, -TILE:] = sums[-1, part]
            found /= np.where(empty, 1, sizes[part])[:, None]
            found /= self.frame.scale
            found += self.frame.origin
            if empty.any():
                found[empty] = self.rows_at(places[part][empty])
            return found

        return dict(zip(centers, map(means, map(slice, starts, starts[1:])), strict=True))

    def _sum_chunk(
        self, chunk: Chunk, lines: np.ndarray, starts: np.ndarray, inner: Frame
    ) -> tuple[np.ndarray, np.ndarray]:
        X, frame = kernel_input(chunk.X), self.frame
        places = self.places(X) if self.known is None else self.known[chunk.start :][: len(X)]
        labels = nearest_in_fits(places, lines, starts, inner)[0].T.copy()
        weights = np.ones(len(X)) if chunk.weights is None else chunk.weights
        sums, sizes = aligned((-(-X.shape[1] // TILE), len(lines), TILE), np.float32), np.zeros(len(lines))
        sum_strips(X, weights / self.unit, labels, frame.origin, frame.scale, sums, sizes)
        return sums, sizes
