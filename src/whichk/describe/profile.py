"""What each cluster is like, in the input's own units. Every view reads this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from whichk.describe.phrases import phrases
from whichk.describe.tally import Tally
from whichk.io.numbers.levels import FEWEST_ROWS
from whichk.io.table import LocalTable
from whichk.prepare.dataset import Dataset
from whichk.prepare.one_hot import POOLED
from whichk.words import shorten

TOO_FEW = "too few rows to describe"
_NAMED_ROWS = 50_000  # the members of a larger table are not named


@dataclass(frozen=True)
class ClusterProfile:
    cluster: int
    size: int  # rows
    share: float  # of the labelled rows, or of their weight
    phrase: str  # "high income, low age"
    medians: dict[str, float]  # of each feature; empty for sparse data
    deviations: dict[str, float]  # of the centre from the overall mean, in standard deviations
    categories: dict[str, dict[str, float]]  # for left-out columns of few values: rows per value, most first
    other_medians: dict[str, float]  # for the other left-out columns of numbers
    examples: list[str]  # the names of some members, where a column of text names the rows

    def anonymous(self) -> "ClusterProfile":
        """With nothing about any one row. The figures of a tiny cluster would give its rows away."""
        if self.size >= FEWEST_ROWS:
            return replace(self, examples=[])
        return ClusterProfile(self.cluster, self.size, self.share, TOO_FEW, {}, {}, {}, {}, [])


class Profile(Sequence[ClusterProfile]):
    """One `ClusterProfile` for each cluster. The arrays have a row for each."""

    def __init__(self, dataset: Dataset, centers: np.ndarray, tally: Tally) -> None:
        self.dataset, self.tally, self._centers = dataset, tally, centers
        self.features, self.sizes = dataset.encoder.measures, tally.sizes
        self.shares = tally.weights / tally.weights.sum()

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: Any) -> Any:
        return self._entries[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return "\n".join(
            f"{i}: {self.sizes[i]:,} rows ({self.shares[i]:.0%}), {phrase}"
            for i, phrase in enumerate(self.phrases)
        )

    def records(self) -> list[dict[str, Any]]:
        """A flat row for each cluster, ready for any data frame's constructor."""
        return [
            each.medians
            | {"cluster": each.cluster, "size": each.size, "share": each.share, "phrase": each.phrase}
            for each in self
        ]

    @cached_property
    def deviations(self) -> np.ndarray:
        """Of each centre from the overall mean, in standard deviations."""
        offsets = (self._centers - self.shares @ self._centers)[:, : len(self.features)]
        if self.dataset.sparse:  # a rare word's spread is tiny, so all the columns share one unit
            return offsets / (np.abs(offsets).max(axis=1, keepdims=True).min() or 1)
        spread = np.maximum(self.dataset.spread[: len(self.features)], np.sqrt(self.shares @ offsets**2))
        return offsets / np.where(spread > 0, spread, np.inf)

    @cached_property
    def phrases(self) -> list[str]:
        encoder = self.dataset.encoder
        levels = [f"{each.name}: {text}" for each in encoder.categories for text in each.texts]
        return phrases(
            self.features, self.deviations, levels, self._centers[:, encoder.n_measures :], self.shares
        )

    def medians(self, columns: Any = slice(None)) -> np.ndarray:
        """Of the features at these places. The centre stands in for sparse or unsampled rows."""
        if self.dataset.sparse:
            return self._centers[:, columns]
        centers = self.dataset.encoder.restore_measures(self._centers)[:, columns]
        medians = self._medians(self.dataset.encoder.blanked(self.tally.members.features)[:, columns])
        return np.where(np.bincount(self.tally.labels, minlength=len(self))[:, None], medians, centers)

    def telling_features(self, limit: int) -> np.ndarray:
        """The places of the features that differ most between the clusters, in the input's order."""
        return np.sort(np.argsort(-self.shares @ self.deviations**2, kind="stable")[:limit])

    def telling_categories(self, limit: int = 2) -> list[str]:
        """The left-out columns whose value the cluster helps most to guess."""
        gains = {name: t.max(axis=1).sum() - t.sum(axis=0).max() for name, t in self.tally.levels.items()}
        return sorted((name for name in gains if gains[name] > 0), key=gains.__getitem__, reverse=True)[
            :limit
        ]

    def levels(self, name: str, cluster: int) -> dict[str, float]:
        """The rows of a cluster at each level of a left-out column, most first."""
        names = self.dataset.schema.levels[name]
        texts = [*map(names.__getitem__, sorted(names)), POOLED, "(missing)"]
        ranked = sorted(zip((-self.tally.levels[name][cluster]).tolist(), texts, strict=True))
        return {text: -rows for rows, text in ranked if rows}

    def commonest(self, name: str, cluster: int) -> str:
        levels = self.levels(name, cluster)
        return next(
            (f"{shorten(text, 12)} {rows / sum(levels.values()):.0%}" for text, rows in levels.items()), ""
        )

    @cached_property
    def _entries(self) -> list[ClusterProfile]:
        schema, members = self.dataset.schema, self.tally.members
        medians = np.empty((len(self), 0)) if self.dataset.sparse else self.medians()
        others = {
            name: self._medians(members.others[name][:, None])[:, 0].tolist()
            for name in schema.other_measures
        }
        names = self._row_names()
        return [
            ClusterProfile(
                i,
                int(self.sizes[i]),
                float(self.shares[i]),
                self.phrases[i],
                dict(zip(self.features, medians[i].tolist(), strict=False)),
                dict(zip(self.features, self.deviations[i].tolist(), strict=True)),
                {name: self.levels(name, i) for name in schema.levels},
                {name: column[i] for name, column in others.items()},
                [names[row] or "" for row in members.positions[self.tally.labels == i][:3]] if names else [],
            )
            for i in range(len(self))
        ]

    def _medians(self, values: np.ndarray) -> np.ndarray:
        return grouped_medians(values, self.tally.labels, self.tally.members.weights, len(self))

    def _row_names(self) -> list[str | None]:
        table, column = self.dataset.table, self.dataset.schema.row_names
        named = column and self.dataset.n_rows <= _NAMED_ROWS
        return table.texts(str(column)) if named and isinstance(table, LocalTable) else []


def grouped_medians(values: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, k: int) -> np.ndarray:
    """Of each column in each cluster, as if each row were there as often as its weight says."""
    columns = np.ascontiguousarray(values.T, np.float64)
    order = np.argsort(columns, axis=1)
    order = np.take_along_axis(
        order, np.argsort(labels.astype(np.int16)[order], axis=1, kind="stable"), axis=1
    )
    # All the columns lie end to end, each by cluster and then by value.
    ordered = np.append(np.take_along_axis(columns, order, axis=1), np.nan)
    below = np.append(
        0, np.cumsum((ordered == ordered)[:-1] * (1.0 if weights is None else weights[order].ravel()))
    )
    edges = below[np.append(0, np.cumsum(np.tile(np.bincount(labels, minlength=k), len(columns))))]
    half = (edges[:-1] + edges[1:]) / 2
    low, high = (ordered[np.searchsorted(below[1:], half, side)] for side in ("left", "right"))
    return np.where(np.diff(edges) > 0, (low + high) / 2, np.nan).reshape(-1, k).T
