"""What every kind of cluster offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.kmeans.nearest import nearest
from whichk.prepare.dataset import Dataset
from whichk.prepare.gaps import count_gaps, nearest_on_present
from whichk.rows.base import is_sparse
from whichk.rows.parts import Parts
from whichk.stored import read_array


class Assigner(ABC):
    """Says which of k clusters an encoded row belongs to. Clusters are numbered by falling size."""

    kind = ""  # its name in a model file; without one it cannot be saved
    centers: np.ndarray  # the clusters' means, in encoded units
    fitted_labels: np.ndarray | None = None  # of the rows that were fitted, where `assign` may differ

    def assign(self, rows: Any, n_jobs: int | None = None) -> np.ndarray:
        """A label for each dense or sparse row. NaN is a gap, and a row of nothing but gaps gets -1."""
        if not rows.shape[0]:
            return np.empty(0, np.int32)
        if is_sparse(rows) or not np.isnan(rows.min()):
            return self.assign_complete(rows, n_jobs)
        gaps, labels = count_gaps(rows), np.full(len(rows), -1, np.int32)
        if (complete := gaps == 0).any():
            labels[complete] = self.assign_complete(rows[complete], n_jobs)
        partial = ~complete & (gaps < rows.shape[1])
        labels[partial] = self.assign_partial(rows[partial])
        return labels

    def label(self, dataset: Dataset) -> Parts:
        """Each part of the input that was fitted, with its labels."""
        return dataset.labelled(self.assign)

    @abstractmethod
    def assign_complete(self, rows: Any, n_jobs: int | None) -> np.ndarray:
        """Labels for rows without gaps."""

    def assign_partial(self, rows: np.ndarray) -> np.ndarray:
        """Labels for rows with some gaps: the nearest centre, by the values that each row has."""
        return nearest_on_present(rows, self.centers)

    def membership(self, rows: Any, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How firmly each row belongs to its cluster, from 0 to 1, and whether it is far from all."""
        return np.ones(len(labels)), np.zeros(len(labels), bool)

    def to_dict(self) -> dict[str, Any]:
        """What a model file holds of it."""
        return {"centers": self.centers}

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
        return cls(read_array(document, "centers", None, width))

    def assign_complete(self, rows: Any, n_jobs: int | None) -> np.ndarray:
        return nearest(rows, self.centers, n_jobs)[0]


class Geometry(ABC):
    """One kind of cluster, fitted to one set of rows."""

    name: str

    @abstractmethod
    def at(self, k: int) -> Assigner:
        """The clusters at any k. They do not depend on which k were asked for before."""

    def weights(self, k: int) -> np.ndarray | None:
        """The weight of the fitted rows in each cluster, if that is known without labelling them."""
        return None
