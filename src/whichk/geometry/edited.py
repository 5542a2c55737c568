"""Clusters of which some have been merged, or divided into pieces."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.base import Assigner, Geometry
from whichk.geometry.stability import overlap
from whichk.kmeans.fits import Sample
from whichk.prepare.dataset import Dataset
from whichk.prepare.values import Values
from whichk.rows.parts import Parts

Edit = tuple[Any, ...]  # ("merge", 0, 2), or ("divide", 1, 3) for cluster 1 in three pieces


@dataclass(eq=False)
class EditedAssigner(Assigner):
    """Each part of another assigner has an owner. The rows of one part may instead go by their piece."""

    centers: np.ndarray
    parts: Assigner
    owners: np.ndarray  # the cluster of each part, and then of each piece
    cut: int | None = None  # the part that the pieces divide
    pieces: Assigner | None = None

    def __post_init__(self) -> None:
        self.kind = self.parts.kind if self.pieces is None or self.pieces.kind else ""
        self.fitted_labels = self.parts.fitted_labels

    def owned(self, owners: np.ndarray, centers: np.ndarray) -> Self:
        """With each of these clusters given to another."""
        return replace(self, centers=centers, owners=owners[self.owners])

    def assign(self, rows: Any, n_jobs: int | None = None) -> np.ndarray:
        return self._of_parts(rows, self.parts.assign(rows, n_jobs), n_jobs)

    def assign_complete(self, rows: Any, n_jobs: int | None) -> np.ndarray:
        return self.assign(rows, n_jobs)

    def label(self, dataset: Dataset) -> Parts:
        return self.parts.label(dataset).then(self.relabelled)

    def relabelled(self, pair: tuple[Values, np.ndarray]) -> tuple[Values, np.ndarray]:
        """From rows that are labelled with their parts."""
        return pair[0], self._of_parts(pair[0].encoded, pair[1], 1)

    def of_sample(self, sample: Sample) -> np.ndarray:
        return self._of_parts(sample.unprojected, self.parts.of_sample(sample), 1)

    def membership(
        self, rows: Any, labels: np.ndarray, groups: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A row of a piece is as firm as it is at the nearer border. Its part says if it is an outlier."""
        owners, parts = self.owners if groups is None else groups[self.owners], self.parts.assign(rows, 1)
        of_parts, of_pieces = np.split(owners.copy(), [len(self.parts.centers)])
        if self.pieces is None:
            return self.parts.membership(rows, parts, of_parts)
        of_parts[self.cut] = owners.max() + 1
        strength, outliers = self.parts.membership(rows, parts, of_parts)
        if len(inside := np.flatnonzero(parts == self.cut)):
            within = self.pieces.membership(rows[inside], self.pieces.assign(rows[inside], 1), of_pieces)[0]
            strength[inside] = np.minimum(strength[inside], within)
        return strength, outliers

    def to_dict(self) -> dict[str, Any]:
        edit: dict[str, Any] = {"centers": self.centers, "owners": self.owners}
        if self.pieces:
            edit |= {"cut": self.cut, "pieces": {"assigner": self.pieces.kind} | self.pieces.to_dict()}
        document = self.parts.to_dict()
        return document | {"edits": [*document.get("edits", ()), edit]}

    def _of_parts(self, rows: Any, labels: np.ndarray, n_jobs: int | None) -> np.ndarray:
        if self.pieces and len(inside := np.flatnonzero(labels == self.cut)):
            labels = labels.copy()
            labels[inside] = len(self.parts.centers) + self.pieces.assign(rows[inside], n_jobs)
        return np.append(self.owners, -1).astype(np.int32)[labels]


@dataclass(eq=False)
class Edited(Geometry):
    """One edit of the clusters that `inner` has at the k `before`. At any other k nothing is edited."""

    inner: Geometry
    before: int
    assigner: EditedAssigner
    edit: Edit
    pieces: Geometry | None = None

    def __post_init__(self) -> None:
        self.name, self.summary, self.k = self.inner.name, self.inner.summary, len(self.assigner.centers)
        earlier = self.inner if isinstance(self.inner, Edited) else None
        self.original: Geometry = earlier.original if earlier else self.inner
        self.start: int = earlier.start if earlier else self.before  # the k of the original
        self.edits: tuple[Edit, ...] = (*(earlier.edits if earlier else ()), self.edit)

    def at(self, k: int) -> Assigner:
        return self.assigner if k == self.k else self.original.at(k)

    def weights(self, k: int) -> np.ndarray | None:
        return None if k == self.k else self.original.weights(k)

    def relabel(self, rows: Any, weights: np.ndarray, ks: list[int], run: Run) -> list[np.ndarray]:
        """For its own k. The edit is made again, to those of the refit's clusters that match."""
        if len(weights) < self.before:
            return [np.arange(len(weights))]
        [found], own = self.inner.relabel(rows, weights, [self.before], run), self.inner.at(self.before)
        likest = overlap(found, own.assign(rows, 1), weights, found.max() + 1, self.before).argmax(axis=1)
        found, fresh = found.copy(), found.max() + 1
        if self.pieces is None:
            found[np.isin(likest[found], self.edit[1:])] = fresh
        elif len(inside := np.flatnonzero(likest[found] == self.edit[1])) >= self.edit[2]:
            found[inside] = fresh + self.pieces.relabel(rows[inside], weights[inside], [self.edit[2]], run)[0]
        return [found]
