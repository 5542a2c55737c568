"""What a sweep found: one fit for each k."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.nearest import label_all, nearest
from whichk.kmeans.projection.sparse import project_sparse
from whichk.kmeans.ranges import resolve_ks
from whichk.kmeans.sampling import draw
from whichk.rows.base import Rows
from whichk.rows.sources import as_rows


@dataclass(frozen=True)
class Fit:
    centers: np.ndarray
    sizes: np.ndarray  # the weight of each cluster, falling
    inertia: float
    stopped_by: str
    # Only for clusterers whose labels are not simply the nearest centre:
    labels: np.ndarray | None = None
    predict: Callable[[Any], np.ndarray] | None = None


class Clusterer(Protocol):
    def fit(self, rows: Any, ks: Sequence[int], run: Run, known: Mapping[int, Fit]) -> dict[int, Fit]:
        """Fit each of the rising `ks`. When a sweep is extended, `known` holds its fits."""


@dataclass(frozen=True)
class Sample:
    """Dense rows that stand for the whole data, each for as much of it as its weight says."""

    rows: np.ndarray
    weights: np.ndarray
    complete: bool  # these are all the rows that have any weight
    labels: Callable[[int], np.ndarray]  # of the sweep's fit at k
    unprojected: Any = None  # the same rows in all their columns, sparse if the data is
    index: Any = None  # their places among the sweep's rows


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The fits of one data set at many k. It refers to the data, which must not change while it is in use.

    Attributes
    ----------
    ks : ndarray of int
        The numbers of clusters that were fitted, rising.
    inertia : ndarray of float
        For each of `ks`, the weighted sum of squared distances from the rows to their centres.
    """

    rows: Rows
    fits: Mapping[int, Fit]
    whole: Fit  # all rows as one cluster, whether or not k = 1 was asked for
    clusterer: Clusterer
    run: Run
    notes: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls, rows: Rows, ks: Sequence[int], clusterer: Clusterer, run: Run, notes: Sequence[str] = ()
    ) -> "Sweep":
        fits = clusterer.fit(rows, sorted({1, *ks}), run, {})
        return cls(rows, {k: fits[k] for k in ks}, fits[1], clusterer, run, tuple(notes))

    @cached_property
    def ks(self) -> np.ndarray:
        return np.array(list(self.fits))

    @cached_property
    def inertia(self) -> np.ndarray:
        """For each of `ks`, the weighted sum of squared distances from the rows to their centres."""
        return np.array([fit.inertia for fit in self.fits.values()])

    @property
    def stopped_by(self) -> dict[int, str]:
        return {k: fit.stopped_by for k, fit in self.fits.items()}

    @property
    def n_rows(self) -> int:
        return self.rows.n_rows

    @property
    def n_features(self) -> int:
        return self.rows.n_features

    @property
    def weighted(self) -> bool:
        return self.rows.weighted

    @property
    def total_weight(self) -> float:
        return float(self.whole.sizes[0])

    @property
    def total_inertia(self) -> float:
        return self.whole.inertia

    def centers(self, k: int) -> np.ndarray:
        """The k centres, largest cluster first."""
        return self._at(k).centers.copy()

    def sizes(self, k: int) -> np.ndarray:
        """The weight of each of the k clusters, which is its number of rows if there are no weights."""
        return self._at(k).sizes.copy()

    def labels(self, k: int) -> Any:
        """The cluster of every row: an array, which is a lazy one for a Dask collection."""
        fit = self._at(k)
        return label_all(self.rows, fit.centers, self.run) if fit.labels is None else fit.labels.copy()

    def predict(self, X: Any, k: int) -> np.ndarray:
        """The cluster of each new row, in the fit at k."""
        fit = self._at(k)
        return label_all(as_rows(X), fit.centers, self.run) if fit.predict is None else fit.predict(X)

    def cut(self, k_max: int, k_min: int = 1) -> "Sweep":
        """The fits from k_min to k_max."""
        fits = {k: fit for k, fit in self.fits.items() if k_min <= k <= k_max}
        if not fits:
            raise ValueError(f"The sweep has no k from {k_min} to {k_max}: it covers {self._span()}.")
        return replace(self, fits=fits)

    def extend(self, k_max: int) -> "Sweep":
        """A sweep that goes on to k_max, with the fits of this one unchanged."""
        reached = max(self.fits)
        if min(k_max, self.n_rows) <= reached:
            return self
        ks, notes = resolve_ks(reached + 1, k_max, None, (self.n_rows, self.n_features))
        fits = {**self.fits, **self.clusterer.fit(self.rows, ks, self.run, self.fits)}
        return replace(self, fits=fits, notes=(*self.notes, *notes))

    def refit(
        self,
        X: Any,
        sample_weight: Any = None,
        *,
        seed: int,
        ks: Sequence[int] | None = None,
        n_jobs: int | None = None,
    ) -> "Sweep":
        """The same clusterer on other rows."""
        rows = as_rows(X, sample_weight)
        ks, notes = resolve_ks(1, 1, list(self.fits) if ks is None else ks, (rows.n_rows, rows.n_features))
        return Sweep.fit(rows, ks, self.clusterer, Run.of(seed, n_jobs or self.run.n_jobs), notes)

    def sample(self, size: int) -> Sample:
        """All rows if there are at most `size`, or else that many, drawn so that small far clusters stay.

        Sparse rows come projected on their leading directions, but are labelled in all their columns.
        """
        drawn = draw(self.rows, size, self.run)

        def labels(k: int) -> np.ndarray:
            fit = self._at(k)
            return (
                nearest(drawn.X, fit.centers, self.run.n_jobs)[0]
                if fit.labels is None
                else fit.labels[drawn.index]
            )

        rows = drawn.X
        if self.rows.sparse:
            rows = rows @ project_sparse(self.rows, self.run).directions
        return Sample(
            np.asarray(rows, np.float64), drawn.weights, drawn.complete, labels, drawn.X, drawn.index
        )

    def __repr__(self) -> str:
        return f"<Sweep of {self.n_rows:,} rows × {self.n_features:,} columns, {self._span()}>"

    def _span(self) -> str:
        ks = list(self.fits)
        return (
            f"k = {ks[0]} to {ks[-1]}" if ks[-1] - ks[0] == len(ks) - 1 else f"k = {', '.join(map(str, ks))}"
        )

    def _at(self, k: int) -> Fit:
        if k not in self.fits:
            raise ValueError(f"The sweep has no fit at k = {k}: it covers {self._span()}.")
        return self.fits[k]
