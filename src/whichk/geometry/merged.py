"""Clusters of which none is smaller than a given share: each small one has joined its nearest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.base import Assigner, Geometry
from whichk.geometry.edited import EditedAssigner

_FURTHER = 6  # fits with more parts that are tried for one k


def joined(
    centers: np.ndarray, weights: np.ndarray, least: float, k: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The centres, and the owner of each part, once the smallest share is `least` or just k are left."""
    centers, shares, owners = centers.astype(np.float64), weights / weights.sum(), np.arange(len(centers))
    while len(live := np.unique(owners)) > k and shares[live].min() < least - 1e-12:
        small = live[shares[live].argmin()]
        others = live[live != small]
        near = others[((centers[others] - centers[small]) ** 2).sum(axis=1).argmin()]
        shares[near] += shares[small]
        centers[near] += (centers[small] - centers[near]) * shares[small] / (shares[near] or 1)
        owners[owners == small] = near
    live = live[np.argsort(-shares[live], kind="stable")]
    return centers[live], (owners[:, None] == live).argmax(axis=1).astype(np.int32)


@dataclass(eq=False)
class Merged(Geometry):
    """At each k, the first fit of k or more parts that leaves k clusters. Failing that, the plain fit."""

    inner: Geometry
    least: float
    weigh: Callable[[Assigner], np.ndarray]  # the weight of the rows in each cluster
    n_rows: int
    _merged: dict[int, Assigner] = field(default_factory=dict)  # by the number of parts
    _parts: dict[int, int] = field(default_factory=dict)  # by k

    def __post_init__(self) -> None:
        self.name, self.summary = self.inner.name, self.inner.summary

    def adopt(self, parts: int) -> int:
        """Merge the fit at `parts`, and let that be the fit at the k that is left, which is returned."""
        k = len(self._from(parts).centers)
        self._parts.setdefault(k, parts)
        return k

    def holds(self, k: int) -> bool:
        if k not in self._parts and k * self.least <= 1:
            tried = range(k, min(k + _FURTHER, self.n_rows) + 1)
            if parts := next((each for each in tried if len(self._from(each).centers) == k), None):
                self._parts[k] = parts
        return k in self._parts

    def at(self, k: int) -> Assigner:
        return self._from(self._parts[k]) if self.holds(k) else self.inner.at(k)

    def relabel(self, rows: Any, weights: np.ndarray, ks: list[int], run: Run) -> list[np.ndarray]:
        counts, found = [min(self._parts.get(k, k), len(weights)) for k in ks], []
        for k, parts, labels in zip(ks, counts, self.inner.relabel(rows, weights, counts, run), strict=True):
            members = (labels == np.arange(parts)[:, None]) * weights
            sizes = members.sum(axis=1)
            found.append(joined(members @ rows / sizes.clip(1e-300)[:, None], sizes, 1, k)[1][labels])
        return found

    def _from(self, parts: int) -> Assigner:
        if parts not in self._merged:
            plain = self.inner.at(parts)
            centers, owners = joined(plain.centers, self.weigh(plain), self.least)
            self._merged[parts] = plain if len(centers) == parts else EditedAssigner(centers, plain, owners)
        return self._merged[parts]
