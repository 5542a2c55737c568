"""What every kind of cluster offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.membership import limits_of, own_and_other
from whichk.geometry.sql import Query
from whichk.kmeans.fits import Sample
from whichk.kmeans.nearest import nearest
from whichk.prepare.dataset import Dataset
from whichk.prepare.gaps import count_gaps, nearest_on_present
from whichk.prepare.values import Values
from whichk.rows.base import is_sparse
from whichk.rows.parts import Parts
from whichk.stored import read_array, require

_BLOCK_CELLS = 1 << 18


def cluster_weights(labels: np.ndarray, weights: np.ndarray | None, k: int) -> np.ndarray:
    return np.bincount(labels + 1, weights, k + 1)[1:]


def weights_of(labelled: Parts, k: int, run: Run) -> np.ndarray:
    """Of each cluster, over parts of `Values` with their labels."""
    return labelled.then(partial(_weights_of_part, k)).fold(np.add, run, "Counting")


def _weights_of_part(k: int, pair: tuple[Values, np.ndarray]) -> np.ndarray:
    return cluster_weights(pair[1], pair[0].weights, k)


class Assigner(ABC):
    """Says which of k clusters an encoded row belongs to. Clusters are numbered by falling size."""

    kind = ""  # its name in a model file; without one it cannot be saved
    centers: np.ndarray  # the clusters' means, in encoded units
    fitted_labels: np.ndarray | None = None  # of the rows that were fitted, where `assign` may differ
    limits: np.ndarray | None = None  # for each cluster, the `remoteness` past which a row is an outlier

    def assign(self, rows: Any, n_jobs: int | None = None) -> np.ndarray:
        """A label for each dense or sparse row. NaN is a gap, and a row of nothing but gaps gets -1."""
        if not rows.shape[0]:
            return np.empty(0, np.int32)
        if is_sparse(rows) or not np.isnan(rows.min()):
            return self.assign_complete(rows, n_jobs)
        if len(rows) > (size := max(_BLOCK_CELLS // rows.shape[1], 1)):  # copies of a block stay in cache
            blocks = [rows[start : start + size] for start in range(0, len(rows), size)]
            return np.concatenate(Run.of(n_jobs=n_jobs).map(partial(self.assign, n_jobs=1), blocks))
        gaps, labels = count_gaps(rows), np.full(len(rows), -1, np.int32)
        if (complete := gaps == 0).any():
            labels[complete] = self.assign_complete(rows[complete], n_jobs)
        gappy = ~complete & (gaps < rows.shape[1])
        labels[gappy] = self.assign_partial(rows[gappy])
        return labels

    def label(self, dataset: Dataset) -> Parts:
        """Each part of the input that was fitted, with its labels."""
        return dataset.labelled(self.assign)

    def of_sample(self, sample: Sample) -> np.ndarray:
        """The labels of a sample of the rows that were fitted."""
        fitted = self.fitted_labels
        return self.assign(sample.unprojected, 1) if fitted is None else fitted[sample.index]

    @abstractmethod
    def assign_complete(self, rows: Any, n_jobs: int | None) -> np.ndarray:
        """Labels for rows without gaps."""

    def assign_partial(self, rows: np.ndarray) -> np.ndarray:
        """Labels for rows with some gaps: the nearest centre, by the values that each row has."""
        return nearest_on_present(rows, self.centers)

    def membership(
        self, rows: Any, labels: np.ndarray, groups: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """How firmly each row belongs to its cluster, from 0 to 1, and whether it is far from all.

        The strength is 1 less the ratio of its distances from its own cluster and from the nearest other.
        Clusters that have the same number in `groups` count as one.
        """
        ungrouped, groups = groups is None, np.arange(len(self.centers)) if groups is None else groups
        strength, outliers = np.zeros(len(labels)), np.zeros(len(labels), bool)
        if len(known := np.flatnonzero(labels >= 0)):
            rows, labels = rows if len(known) == len(labels) else rows[known], labels[known]
            if not is_sparse(rows) and np.isnan(rows.min()):
                rows = np.where(np.isnan(rows), self.stand_ins(rows, labels), rows)
            own, other = self.distances(rows, labels, groups)
            strength[known] = 1 - np.divide(own, other, out=np.ones(len(own)), where=own < other)
            if self.limits is not None:
                outliers[known] = (
                    self.remoteness(rows, labels, own if ungrouped else None) > self.limits[labels]
                )
        return strength, outliers

    def membership_of_part(self, pair: tuple[Values, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        return self.membership(pair[0].encoded, pair[1])

    def distances(self, rows: Any, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """For rows without gaps: their distances from their own groups, and from the nearest other."""
        return own_and_other(rows, groups[labels], self.centers, groups)

    def remoteness(self, rows: Any, labels: np.ndarray, own: np.ndarray | None = None) -> np.ndarray:
        """How far rows without gaps are from their clusters. `own` is the first of `distances`, if known."""
        if own is not None:
            return own
        if not is_sparse(rows):
            offsets = rows - self.centers[labels]
            return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        return own_and_other(rows, labels, self.centers, np.arange(len(self.centers)), sides=1)[0]

    def stand_ins(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Complete rows from which these, which have gaps, may borrow what they lack."""
        return self.centers[labels]

    def with_limits(self, rows: Any, weights: np.ndarray, labels: np.ndarray) -> Self:
        """Learn the `limits` from a labelled sample."""
        self.limits = limits_of(self.remoteness(rows, labels), labels, weights, len(self.centers))
        return self

    def with_saved_limits(self, document: dict[str, Any]) -> Self:
        if document.get("limits") is not None:
            self.limits = read_array(document, "limits", len(self.centers))
            require((self.limits >= 0).all(), "limits")
        return self

    def to_dict(self) -> dict[str, Any]:
        """What a model file holds of it."""
        return {"centers": self.centers, "limits": self.limits}

    def add_costs(self, query: Query) -> list[int]:
        """Add layers of SQL that end in the column `cost`, for each of some points. Gives their clusters."""
        raise ValueError("An estimator labels rows by its own code, which SQL cannot run. Use predict.")

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> "Assigner":
        """Read what `to_dict` gave, for encoded rows of this width. Raises ValueError if it is damaged."""
        raise NotImplementedError


@dataclass(eq=False)
class NearestCenter(Assigner):
    kind = "nearest_center"
    centers: np.ndarray

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> Assigner:
        return cls(read_array(document, "centers", None, width)).with_saved_limits(document)

    def assign_complete(self, rows: Any, n_jobs: int | None) -> np.ndarray:
        return nearest(rows, self.centers, n_jobs)[0]

    def add_costs(self, query: Query) -> list[int]:
        return query.end_in(query.squared_distance(query.columns, self.centers), range(len(self.centers)))


class Geometry(ABC):
    """One kind of cluster, fitted to one set of rows."""

    name: str
    summary = ""  # a sentence on what its clusters are like, for the report
    last_resort = False  # whether any other geometry that does as well is preferred
    compact = True  # whether its clusters would make segments that are easy to describe and hand over

    def reasons(self, k: int) -> str:
        """What sets its k clusters apart, in words that follow "The clusters are"."""
        return f"{self.name}."

    @abstractmethod
    def at(self, k: int) -> Assigner:
        """The clusters at any k. They do not depend on which k were asked for before."""

    @abstractmethod
    def relabel(self, rows: Any, weights: np.ndarray, ks: list[int], run: Run) -> list[np.ndarray]:
        """The labels of some complete rows at each k, from a fit of the same kind to those rows alone."""

    def holds(self, k: int) -> bool:
        """Whether it has k clusters that are all as large as the user asked."""
        return True

    def weights(self, k: int) -> np.ndarray | None:
        """The weight of the fitted rows in each cluster, if that is known without labelling them."""
        return None

    @cached_property
    def stabilities(self) -> dict[int, np.ndarray]:
        """By k, those that `stability` has measured."""
        return {}
