"""What each cluster is like, in the input's own units. Every view reads this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from whichk.describe import phrases
from whichk.describe.keywords import keywords
from whichk.describe.markers import marker_genes
from whichk.describe.medians import grouped_medians
from whichk.describe.tally import Tally
from whichk.describe.traits import Trait, find_traits, lifts, short_title
from whichk.geometry.base import Assigner
from whichk.io.levels import FEWEST_ROWS
from whichk.prepare.dataset import Dataset
from whichk.prepare.encoding.steps import Globe
from whichk.rows.parts import Parts
from whichk.words import count, figure, shorten

TOO_FEW = "too few rows to describe"
_NAMED_ROWS = 50_000  # the members of a larger table are not named
_RADIUS_ROWS = 200  # of each cluster
_READ_TEXTS = 6000  # for keywords


@dataclass(frozen=True)
class ClusterProfile:
    cluster: int
    size: int  # rows
    share: float  # of the labelled rows, or of their weight
    phrase: str  # "high income, low age"
    medians: dict[str, float]  # of each feature; empty for sparse data
    deviations: dict[str, float]  # of the centre from the overall mean, in standard deviations
    categories: dict[str, dict[str, float]]  # for columns of few values: rows per value, most first
    other_medians: dict[str, float]  # for the other left-out columns of numbers
    examples: list[str]  # its most typical texts, or the names of some members
    name: str | None = None

    def anonymous(self) -> "ClusterProfile":
        """With nothing about any one row. The figures of a tiny cluster would give its rows away."""
        if self.size >= FEWEST_ROWS:
            return replace(self, examples=[])
        return ClusterProfile(self.cluster, self.size, self.share, TOO_FEW, {}, {}, {}, {}, [], self.name)


def evenly(length: int, limit: int) -> np.ndarray:
    """At most `limit` positions, evenly spaced from the first to the last."""
    return np.linspace(0, length - 1, min(limit, length)).round().astype(int)


class Profile(Sequence[ClusterProfile]):
    """One `ClusterProfile` for each cluster. The arrays have a row for each."""

    def __init__(
        self,
        dataset: Dataset,
        assigner: Assigner,
        labelled: Parts,
        is_series: bool = False,
        names: Sequence[str] = (),
        weights: np.ndarray | None = None,
    ) -> None:
        """`labelled` may be a weighted sample, and `weights` then the exact weight of each cluster."""
        self.dataset, self.labelled, self.is_series, self.names = dataset, labelled, is_series, tuple(names)
        self._assigner, self._centers = assigner, assigner.centers
        self.tally = Tally.of(dataset, labelled, len(assigner.centers))
        self.tally = self.tally if weights is None else replace(self.tally, weights=weights)
        self.features, self.sizes = dataset.encoder.measures, self.tally.sizes
        self.described = dataset.described
        self.shares = self.tally.weights / self.tally.weights.sum()

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: Any) -> Any:
        return self._entries[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return "\n".join(
            f"{self.title(i)}: {count(self.sizes[i], 'row')} ({self.shares[i]:.0%}), {self.phrases[i]}"
            for i in self.order
        )

    def records(self) -> list[dict[str, Any]]:
        """A flat row for each cluster, ready for any data frame's constructor."""
        return [
            each.medians
            | {"cluster": each.cluster, "size": each.size, "share": each.share, "phrase": each.phrase}
            | ({"name": each.name} if self.names else {})
            for each in self
        ]

    def title(self, cluster: int) -> str:
        named = self.names and self.names[cluster] != str(cluster)
        return f"{cluster} {self.names[cluster]}" if named else str(cluster)

    @cached_property
    def order(self) -> list[int]:
        """The order to show the clusters in: by value where there is one column, and otherwise by size."""
        if self._centers.shape[1] == 1:
            return np.argsort(self._centers[:, 0], kind="stable").tolist()
        return list(range(len(self)))

    @cached_property
    def breaks(self) -> np.ndarray:
        """For one column, the border between each cluster and the next by value, found by bisection."""
        if self._centers.shape[1] != 1 or len(self.features) != 1:
            raise ValueError("Breaks are the borders along one column. Name one with columns=.")
        low, high = self._centers[self.order[:-1]], self._centers[self.order[1:]]
        for _ in range(50):
            middle = (low + high) / 2
            lower = (self._assigner.assign(middle, 1) == self.order[:-1])[:, None]
            low, high = np.where(lower, middle, low), np.where(lower, high, middle)
        return self.dataset.encoder.restore_measures(high)[:, 0]

    @cached_property
    def deviations(self) -> np.ndarray:
        """Of each centre from the overall mean, in standard deviations."""
        encoder, centers = self.dataset.encoder, self._centers[:, : len(self.features)]
        if encoder.step(Globe):  # its columns are not those of the input
            centers = encoder.restore_measures(self._centers)
            spread = np.nanstd(self._values, axis=0)
        elif not self.dataset.sparse:
            spread = self.dataset.spread[: len(self.features)]
        offsets = centers - self.shares @ centers
        if self.dataset.sparse:  # a rare word's spread is tiny, so all the columns share one unit
            return offsets / (np.abs(offsets).max(axis=1, keepdims=True).min() or 1)
        spread = np.maximum(spread, np.sqrt(self.shares @ offsets**2))
        return offsets / np.where(spread > 0, spread, np.inf)

    @cached_property
    def phrases(self) -> list[str]:
        if len(self) == 1:
            return ["all the rows"]
        found = self._summaries or [phrases.joined([each.words for each in own]) for own in self.traits]
        if not self.dataset.sparse and found.count(phrases.AVERAGE) > 1:
            found = phrases.rings(found, self._radii())
        shares = self.dataset.encoder.level_shares(self._centers)
        scores = np.hstack([self.deviations, lifts(shares, self.shares @ shares)])
        return phrases.told_apart(found, scores, cache(self._details))

    @cached_property
    def traits(self) -> list[list[Trait]]:
        """What each cluster's phrase starts with. There are none where it is keywords, a shape or a place."""
        if len(self) == 1 or self._summaries:
            return [[] for _ in range(len(self))]
        return find_traits(self.dataset, self.tally, self.deviations)

    def medians(self, columns: Any = slice(None)) -> np.ndarray:
        """Of the features at these places. The centre stands in for sparse or unsampled rows and places."""
        encoder = self.dataset.encoder
        if self.dataset.sparse:
            return self._centers[:, columns]
        known = np.bincount(self.tally.labels, minlength=len(self))[:, None] > np.zeros(len(self.features))
        if globe := encoder.step(Globe):  # longitudes on the date line have no median
            known[:, [globe.latitude, globe.longitude]] = False
        medians = self.member_medians(self._values[:, columns])
        return np.where(known[:, columns], medians, encoder.restore_measures(self._centers)[:, columns])

    @cached_property
    def _values(self) -> np.ndarray:
        return self.dataset.encoder.blanked(self.tally.members.features)

    def member_medians(self, values: np.ndarray) -> np.ndarray:
        """Of columns that have a row for each of the tally's members."""
        return grouped_medians(values, self.tally.labels, self.tally.members.weights, len(self))

    def telling_features(self, limit: int) -> np.ndarray:
        """The places of the features that differ most between the clusters, in the input's order."""
        return np.sort(np.argsort(-self.shares @ self.deviations**2, kind="stable")[:limit])

    def features_to_show(self, limit: int) -> np.ndarray:
        """The telling ones, or steps from all along a series, as its neighbouring steps say the same."""
        return evenly(len(self.features), limit) if self.is_series else self.telling_features(limit)

    def telling_categories(self, limit: int = 2) -> list[str]:
        """The columns of few values whose value the cluster helps most to guess."""
        tables = {name: table for name, table in self.tally.levels.items() if name not in self.features}
        gains = {name: table.max(axis=1).sum() - table.sum(axis=0).max() for name, table in tables.items()}
        return [name for name in sorted(gains, key=lambda name: -gains[name]) if gains[name] > 0][:limit]

    def level_texts(self, name: str) -> list[str]:
        """What the columns of `tally.levels[name]` stand for."""
        return [*self.described.categories[name].texts, "(missing)"]

    def spelled(self, name: str, value: float) -> str:
        """A figure of a measure for reading. That of a rating in words is the nearest answer."""
        if (key := self.described.keys.get(name)) and not np.isnan(value):
            return key[min(key, key=lambda level: abs(level - value))]
        return figure(value)

    def levels(self, name: str, cluster: int) -> dict[str, float]:
        """The rows of a cluster at each level of a column, most first."""
        pairs = zip(self.level_texts(name), self.tally.levels[name][cluster].tolist(), strict=True)
        return {text: rows for text, rows in sorted(pairs, key=lambda pair: (-pair[1], pair[0])) if rows}

    def commonest(self, name: str, cluster: int) -> str:
        """A level and its share. Beside levels that end in a digit, the share goes in brackets."""
        if not (levels := self.levels(name, cluster)):
            return ""
        text, rows = next(iter(levels.items()))
        share = f"{rows / sum(levels.values()):.0%}"
        numbered = any(each[-1:].isdigit() for each in self.level_texts(name))
        return f"{shorten(text, 20)} ({share})" if numbered else f"{shorten(text, 20)} {share}"

    @cached_property
    def examples(self) -> list[list[str]]:
        """Each cluster's most typical texts, or else the names of its first members."""
        described, members, labels = self.described, self.tally.members, self.tally.labels
        if described.text:
            few, texts = self._texts
            rows, costs = self.dataset.encoder.encode(few.members.features), few.keys
            if not self.dataset.sparse:
                costs = np.nansum((rows - self._centers[few.labels]) ** 2, axis=1)
            nearest = np.argsort(costs, kind="stable")
            return [
                list(dict.fromkeys(texts[j] for j in nearest[few.labels[nearest] == i]))[:3]
                for i in range(len(self))
            ]
        if not described.row_names or self.dataset.n_rows > _NAMED_ROWS or self.dataset.table is None:
            return [[] for _ in range(len(self))]
        names = self.dataset.texts(described.row_names)
        return [[names[row] for row in members.positions[labels == i][:3]] for i in range(len(self))]

    @cached_property
    def _texts(self) -> tuple[Tally, list[str]]:
        few = self.tally.thinned(max(50, _READ_TEXTS // len(self)))
        texts = self.dataset.texts(str(self.described.text))
        return few, [texts[row] for row in few.members.positions]

    @cached_property
    def _summaries(self) -> list[str] | None:
        """The phrases for data whose columns say little one by one."""
        encoder, described = self.dataset.encoder, self.described
        if described.text:
            return keywords(self._texts[1], self._texts[0].labels, len(self))
        if described.vector and (markers := marker_genes(self.dataset.table, self.tally)):
            return markers
        if self.dataset.sparse and self.dataset.draft.named:
            return phrases.terms(self.features, self.deviations)
        if self.is_series:
            titles = [short_title(self.dataset, name) for name in self.features]
            return phrases.shapes(encoder.restore_measures(self._centers), self.shares, titles)
        if (globe := encoder.step(Globe)) and len(encoder.features) == 2:
            return phrases.places(*self.medians([globe.latitude, globe.longitude]).T)
        if self._centers.shape[1] == len(self.features) == 1:
            return phrases.ranges(described.title(self.features[0]), np.array(self.order), self.breaks)
        if described.vector and (telling := self.telling_categories(1)):
            return [
                f"{described.title(telling[0])}: {self.commonest(telling[0], i)}" for i in range(len(self))
            ]
        return None

    def _radii(self) -> np.ndarray:
        """The median distance of each cluster's rows from the middle of all."""
        few = self.tally.thinned(_RADIUS_ROWS)
        offsets = self.dataset.encoder.encode(few.members.features) - self.shares @ self._centers
        radii = np.linalg.norm(offsets, axis=1, keepdims=True)
        return grouped_medians(radii, few.labels, None, len(self))[:, 0]

    def _details(self, column: int) -> list[str]:
        """What each cluster has in a measure or, past those, in a level."""
        dataset = self.dataset
        if self.described.vector or (dataset.sparse and dataset.draft.named):
            return [f"{share:.0%} of the rows" for share in self.shares]
        if (level := column - len(self.features)) >= 0:
            name, text = [(c.name, text) for c in dataset.encoder.categories for text in c.texts][level]
            shares = dataset.encoder.level_shares(self._centers)[:, level]
            return [f"{short_title(dataset, name)}: {text} in {share:.0%}" for share in shares]
        name, medians = self.features[column], [float(f"{own:.3g}") for own in self.medians([column])[:, 0]]
        return [f"{short_title(dataset, name)} about {self.spelled(name, median)}" for median in medians]

    @cached_property
    def _entries(self) -> list[ClusterProfile]:
        medians = np.empty((len(self), 0)) if self.dataset.sparse else self.medians()
        members, names = self.tally.members, self.described.measures
        others = self.member_medians(
            np.reshape([members.others[name] for name in names], (len(names), len(members))).T
        )
        return [
            ClusterProfile(
                i,
                int(self.sizes[i]),
                float(self.shares[i]),
                self.phrases[i],
                dict(zip(self.features, medians[i].tolist(), strict=False)),
                dict(zip(self.features, self.deviations[i].tolist(), strict=True)),
                {name: self.levels(name, i) for name in self.tally.levels},
                dict(zip(names, others[i].tolist(), strict=True)),
                self.examples[i],
                self.names[i] if self.names else None,
            )
            for i in range(len(self))
        ]
