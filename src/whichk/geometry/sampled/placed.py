"""What stretched and connected clusters share: they are fitted on a sample, and live in a `Space`."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.threads import Run
from whichk.geometry.base import Assigner, Geometry
from whichk.geometry.means import Summable, renumbered
from whichk.geometry.membership import own_and_other
from whichk.geometry.neighbours import nearest_point
from whichk.geometry.sampled.sample import PlacedSample
from whichk.geometry.sampled.space import Space
from whichk.geometry.sql import Query, number, total
from whichk.kmeans.ranges import LARGEST_K, resolve_ks
from whichk.kmeans.sparse import sparse_means
from whichk.prepare.gaps import nearest_on_present
from whichk.rows.base import Chunk, check_finite, is_sparse
from whichk.rows.sources import as_rows
from whichk.stored import read_array, read_indices, require

_LIMIT_ROWS = 4000  # at most, to set the limits for outliers


@dataclass(eq=False)
class PlacedAssigner(Assigner):
    """Maps rows to their places in a space, and labels them there."""

    centers: np.ndarray
    space: Space

    @abstractmethod
    def assign_places(self, places: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def renumbered(self, order: np.ndarray) -> Self:
        """The same clusters, of which `order[0]` becomes the first, and so on."""

    def assign_complete(self, rows: Any, n_jobs: int | None) -> np.ndarray:
        return as_rows(rows).labels(self._assign_chunk, Run.of(n_jobs=n_jobs), 4 * len(self.centers))

    def assign_partial(self, rows: np.ndarray) -> np.ndarray:
        donors = self.centers[nearest_on_present(rows, self.centers)]
        return self.assign_places(self.space.places(np.where(np.isnan(rows), donors, rows)))

    def remoteness(self, rows: Any, labels: np.ndarray, own: np.ndarray | None = None) -> np.ndarray:
        """A reduced space hides the very directions in which an odd row is odd, so it is not used here."""
        if self.space.reduces:
            return super().remoteness(rows, labels)
        return self.distances(rows, labels, np.arange(len(self.centers)))[0] if own is None else own

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | vars(self) | {"space": dict(vars(self.space))}

    @one_blas_thread()
    def _assign_chunk(self, chunk: Chunk) -> np.ndarray:
        check_finite(chunk)
        return self.assign_places(self.space.places(chunk.X))


@dataclass(eq=False)
class NearestPrototype(PlacedAssigner):
    """A row takes the cluster of the nearest prototype. Each prototype is the mean of several rows."""

    kind = "nearest_prototype"
    prototypes: np.ndarray  # in the space
    owners: np.ndarray  # the cluster of each

    @classmethod
    def from_dict(cls, data: dict[str, Any], n_features: int) -> Self:
        centers = read_array(data, "centers", None, n_features)
        space = Space.from_dict(data.get("space"), n_features)
        prototypes = read_array(data, "prototypes", None, space.width)
        owners = read_indices(data, "owners", len(prototypes), len(centers))
        require(len(np.unique(owners)) == len(centers), "owners")
        return cls(centers, space, prototypes, owners).with_saved_limits(data)

    def assign_places(self, places: np.ndarray) -> np.ndarray:
        return self.owners[nearest_point(places, self.prototypes)[0]]

    def assign_partial(self, rows: np.ndarray) -> np.ndarray:
        if self.space.reduces:
            return super().assign_partial(rows)
        return self.owners[nearest_on_present(rows, self.space.rows(self.prototypes))]

    def stand_ins(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        if self.space.reduces:
            return super().stand_ins(rows, labels)
        prototypes = self.space.rows(self.prototypes)
        return prototypes[nearest_on_present(rows, prototypes)]

    def distances(self, rows: Any, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return own_and_other(self.space.places(rows), groups[labels], self.prototypes, groups[self.owners])

    def remoteness(self, rows: Any, labels: np.ndarray, own: np.ndarray | None = None) -> np.ndarray:
        if own is None and not self.space.reduces:  # spares the search among the other clusters' prototypes
            return own_and_other(self.space.places(rows), labels, self.prototypes, self.owners, sides=1)[0]
        return super().remoteness(rows, labels, own)

    def renumbered(self, order: np.ndarray) -> Self:
        return replace(self, owners=np.argsort(order).astype(np.int32)[self.owners])

    def add_costs(self, query: Query) -> list[int]:
        """A row with gaps has no place in a stretched space, and is compared in its own columns."""
        space, columns = self.space, query.columns
        if space.reduces:
            raise too_wide_for_sql(query)
        cost = query.squared_distance(columns, space.rows(self.prototypes))
        if space.stretch is not None:
            matrix = space.matrix
            terms = [[f"{x} * {number(w)}" for x, w in zip(columns, own, strict=True)] for own in matrix.T]
            places = query.layers.add("place", list(map(total, terms)))
            stretched = query.squared_distance(places, self.prototypes + space.origin @ matrix)
            cost = f"CASE WHEN {places[0]} IS NULL THEN {cost} ELSE {stretched} END"
        return query.end_in(cost, self.owners.tolist())


def too_wide_for_sql(query: Query) -> ValueError:
    return ValueError(
        f"Stretched or connected clusters in {len(query.columns)} columns are too much for SQL. "
        "Use predict, or --geometry round."
    )


class PlacedGeometry(Geometry):
    """The clusters' means and their order come from the sample's larger, weighted draw."""

    again: Callable[[PlacedSample], "PlacedGeometry"]  # the same variant, fitted to another sample
    most_proposed = LARGEST_K  # the most clusters that the default rule tries

    def __init__(self, sample: PlacedSample, most: int) -> None:
        self.sample, self.most = sample, most
        self._assigners: dict[int, Assigner] = {}

    @abstractmethod
    def labels(self, k: int) -> np.ndarray:
        """Of the sample's rows, for k up to `most`."""

    def assigned(self, k: int) -> np.ndarray:
        """What the assigner makes of the sample's rows, or nearly so. A cluster may be empty."""
        return self.labels(k)

    @abstractmethod
    def fitted(self, labels: np.ndarray, centers: np.ndarray) -> PlacedAssigner:
        """The assigner that reproduces these labels of the sample."""

    @one_blas_thread()
    def at(self, k: int) -> Assigner:
        if k not in self._assigners:
            self._assigners[k] = self._ordered(self._unordered(k))
        return self._assigners[k]

    def relabel(self, rows: Any, weights: np.ndarray, ks: list[int], run: Run) -> list[np.ndarray]:
        again = self.again(PlacedSample.of(as_rows(rows, weights), run))
        places = again.sample.space.places(rows)
        return [again._unordered(k).assign_places(places) for k in ks]

    def _unordered(self, k: int) -> PlacedAssigner:
        """Past the finest level that the geometry has, k-means divides its space."""
        sample = self.sample
        centers = np.zeros((k, sample.drawn.X.shape[1]))
        if k <= self.most:
            return self.fitted(self.labels(k) if k > 1 else np.zeros(len(sample), np.int32), centers)
        resolve_ks(k, k, None, (k, centers.shape[1]))
        means = sample.k_means([possible := min(k, len(sample))]).centers(possible)
        return NearestPrototype(centers, sample.space, np.resize(means, (k, means.shape[1])), np.arange(k))

    def _ordered(self, assigner: PlacedAssigner) -> PlacedAssigner:
        drawn, k = self.sample.drawn, len(assigner.centers)
        labels = assigner.assign_complete(drawn.X, self.sample.run.n_jobs)
        order = np.argsort(-np.bincount(labels, drawn.weights, k), kind="stable")
        labels = np.argsort(order).astype(np.int32)[labels]
        assigner = replace(assigner.renumbered(order), centers=_means(drawn.X, drawn.weights, labels, k))
        few = np.s_[:: len(labels) // _LIMIT_ROWS + 1]
        return assigner.with_limits(drawn.X[few], drawn.weights[few], labels[few])


def _means(X: Any, weights: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """An empty cluster sits on the mean of all."""
    used, labels = np.flatnonzero(np.bincount(labels)), renumbered(labels)
    if is_sparse(X):
        found = sparse_means(X, weights, labels, len(used))
    else:
        found = Summable(X, weights).sizes_and_means(labels)[1]
    means = np.tile(np.average(found, axis=0, weights=np.bincount(labels, weights)), (k, 1))
    means[used] = found
    return means
