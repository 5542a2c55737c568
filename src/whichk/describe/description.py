"""One description of a result, from which the plots, the report and the widget all draw."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from whichk.describe.answers import worded
from whichk.describe.colours import colour, inherited
from whichk.describe.findings import Findings
from whichk.describe.plane import Plane, fair_sample, lay_out
from whichk.describe.profile import Profile
from whichk.describe.tally import cluster_weights
from whichk.kmeans.fits import Sample
from whichk.prepare.dataset import Dataset, encoded
from whichk.rows.parts import HeldParts
from whichk.words import count, figure, printable

_PROFILED_ROWS = 5000  # at any k but the one on show, a larger table is profiled from a sample


class Description:
    """Covers the result's own range and the further `ks`. `k` is a number of clusters chosen by hand."""

    def __init__(self, result: Findings, ks: Iterable[int] = (), k: int | None = None) -> None:
        self.result = result
        self.answer = worded(result.choice, result.method)
        self.shown = len(result.assigner(self.answer.shown if k is None else k).centers)
        further = {k: result.round.sweep_with(k).fits[k] for k in (self.answer.shown, self.shown, *ks)}
        self.sweep = replace(result.sweep, fits=dict(sorted((further | dict(result.sweep.fits)).items())))
        self.features = [printable(name) for name in result.features]
        self._labels: dict[int, np.ndarray] = {}
        self._colour_numbers: dict[int, list[int]] = {}

    @property
    def data(self) -> str:
        rows, features = count(self.result.n_rows, "row"), count(len(self.features), "feature")
        return f"{printable(self.result.source)}: {rows}, {features}"

    @property
    def is_series(self) -> bool:
        return self.result.is_series

    @cached_property
    def sample(self) -> Sample:
        return fair_sample(self.sweep)

    @cached_property
    def plane(self) -> Plane:
        # Discriminants would make the segments of one group look apart.
        apart = self.result.geometry in ("stretched", "connected") and not self.answer.one_group
        return lay_out(
            self.sample, self.result.dataset.encoder, self.labels(self.answer.shown) if apart else None
        )

    @property
    def sampled(self) -> str:
        rows = count(len(self.sample.rows), "row")
        return rows if self.sample.complete else f"a sample of {rows}"

    def caption(self, k: int, one_group: bool) -> str:
        """What to call the groups at k, where the rule finds one group or several."""
        if k == 1:
            return "All rows as one group"
        return f"{k} segments of one group" if one_group else count(k, "cluster")

    def size(self, size: float) -> str:
        return figure(size) if self.sweep.weighted else f"{size:,.0f}"

    @property
    def approximate(self) -> bool:
        """Whether the sizes at other k are just the fit's, which spares passes over a stream."""
        dataset = self.result.dataset
        exact = dataset.row_filter.keeps_all and self.result.fitted.weights(self.shown) is not None
        return dataset.parts.streamed and dataset.n_rows > _PROFILED_ROWS and not exact

    def needs_log(self, k: int) -> bool:
        """Whether the curve has fallen so far before k that a plain scale would hide its bend."""
        inertia = self.sweep.inertia
        return bool(inertia.min() > 0 and inertia[self.sweep.ks < k].min(initial=np.inf) < 0.05 * inertia[0])

    def labels(self, k: int) -> np.ndarray:
        """Of the sample's rows."""
        if k not in self._labels:
            self._labels[k] = self.result.assigner(k).of_sample(self.sample)
        return self._labels[k]

    def shared(self, before: int, after: int) -> np.ndarray:
        """The share of the data that is in each pair of clusters, one from each k."""
        pairs = self.labels(before).astype(np.int64) * after + self.labels(after)
        weights = self.sample.weights / self.sample.weights.sum()
        return np.bincount(pairs, weights, before * after).reshape(before, after)

    def colours(self, k: int) -> list[str]:
        """They pass up the result's own range, so they do not depend on which further ks are described."""
        own, numbers = self.result.sweep.ks.tolist(), self._colour_numbers
        line = [each for each in self.sweep.fits if each < k and (each in own or each > own[-1])]
        for before, after in zip([0, *line], [*line, k], strict=True):
            if after not in numbers:
                numbers[after] = (
                    inherited(numbers[before], self.shared(before, after)) if before else list(range(after))
                )
        return [colour(number) for number in numbers[k]]

    def profile(self, k: int) -> Profile:
        dataset, assigner = self.result.dataset, self.result.assigner(k)
        if k == self.shown or dataset.n_rows <= _PROFILED_ROWS:
            return self.result.profile_at(k)
        weights = self.result.fitted.weights(k)
        if not dataset.parts.streamed and (weights is None or not dataset.row_filter.keeps_all):
            [(part, labels)] = assigner.label(dataset).sources
            weights = cluster_weights(labels, part.weights, k)
        labelled = self._stand_ins.labelled(assigner.assign)
        return Profile(
            dataset,
            assigner,
            labelled,
            is_series=self.is_series,
            names=self.result.names_at(k),
            weights=weights,
        )

    @cached_property
    def _stand_ins(self) -> Dataset:
        rows = self.result.profile_at(self.shown).tally.stand_ins(_PROFILED_ROWS)
        dataset = self.result.dataset
        return replace(dataset, parts=HeldParts([encoded(dataset.encoder, rows)], [len(rows)]))

    def spots(self, k: int) -> np.ndarray:
        """The middle of each cluster, or just above one so tight that its number would cover it."""
        labels, weights, points = self.labels(k), self.sample.weights, self.plane.points
        totals = np.bincount(labels, weights, k)
        shares = weights / totals[labels]
        spots = np.column_stack([np.bincount(labels, shares * column, k) for column in points.T])
        spans = self.plane.spans
        spreads = np.bincount(labels, shares * (((points - spots[labels]) / spans) ** 2).sum(axis=1), k)
        spots[spreads < 0.02**2, 1] += 0.035 * spans[1]
        return np.where(totals[:, None] > 0, spots, np.nan)
