"""One description of a result, from which the plots, the report and the widget all draw."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from whichk.describe.answers import worded
from whichk.describe.coarse import coarsened
from whichk.describe.colours import colour, inherited
from whichk.describe.dots import number_spots, spread_out
from whichk.describe.findings import Findings
from whichk.describe.plane import Plane, fair_sample, lay_out
from whichk.describe.profile import Profile
from whichk.geometry.edited import Edited
from whichk.geometry.stability import overlap
from whichk.kmeans.fits import Sample
from whichk.prepare.dataset import Dataset, encoded
from whichk.rows.parts import HeldParts
from whichk.words import count, figure, printable

WHOLE_ROWS = 10_000  # at any k but the one on show, a larger table is profiled from its stand-ins
_STAND_INS = 3000


class Description:
    """Covers the result's own range and the further `ks`. `k` is a number of clusters chosen by hand."""

    def __init__(
        self, result: Findings, ks: Iterable[int] = (), k: int | None = None, *, coarse: bool = False
    ) -> None:
        self.result, self.coarse = result, coarse
        self.answer = worded(result.choice, result.method)
        self.shown = len(result.assigner(self.answer.shown if k is None else k).centers)
        self.start = result.k_before_edits(self.shown)
        further = {k: result.round.sweep_with(k).fits[k] for k in (self.answer.shown, self.start, *ks)}
        self.sweep = replace(result.sweep, fits=dict(sorted((further | dict(result.sweep.fits)).items())))
        self.features = [printable(result.dataset.described.title(name)) for name in result.features]
        self._labels: dict[int, np.ndarray] = {}
        self._colour_numbers: dict[int, list[int]] = {}

    @cached_property
    def unedited(self) -> "Description":
        return self._of(self.result.without_edits(), self.start) if self.result.edited else self

    def after(self, findings: Findings) -> "Description":
        """Of some edits to these clusters, on the same map."""
        assert findings.edited
        other = self._of(findings, findings.edited.k)
        other.start, other.unedited = findings.edited.start, self.unedited
        return other

    def _of(self, result: Findings, shown: int) -> "Description":
        other = copy(self)
        other.result, other.shown, other._labels = result, shown, {}
        return other

    @property
    def noun(self) -> str:
        return self.result.dataset.noun

    @property
    def grouped(self) -> str:
        """Such as "342 rows": those that have a cluster."""
        return count(self._n_grouped, self.noun)

    @property
    def data(self) -> str:
        rows, features = count(self.result.n_rows, self.noun), count(len(self.features), "feature")
        if self._n_grouped < self.result.n_rows:
            rows = f"{self._n_grouped:,} of {rows}"
        source = printable(self.result.source)
        return (
            f"{source if self.result.dataset.inputs else source[0].upper() + source[1:]}: {rows}, {features}"
        )

    @cached_property
    def _n_grouped(self) -> int:
        return int(self.result.profile_at(self.shown).sizes.sum())

    @property
    def is_series(self) -> bool:
        return self.result.is_series

    @cached_property
    def sample(self) -> Sample:
        return fair_sample(self.sweep)

    @cached_property
    def plane(self) -> Plane:
        if self.result.edited:
            return self.unedited.plane
        # A plane that is chosen to part them would make the segments of one group look apart.
        natural = self.answer.probable and not self.answer.one_group
        assigner = self.result.assigner(self.answer.shown) if natural else None
        plane = lay_out(self.sample, self.result.dataset, assigner)
        return coarsened(plane) if self.coarse else plane

    @cached_property
    def dots(self) -> np.ndarray:
        """The plane's points as they are drawn."""
        return spread_out(self.plane.points, self.plane.spans)

    @property
    def sampled(self) -> str:
        rows = count(len(self.sample.rows), self.noun)
        if not self.sample.complete:
            return f"a sample of {rows}"
        return rows if len(self.sample.rows) == self.result.n_rows else f"the {rows} that were fitted"

    def names(self, k: int) -> list[str]:
        """A blank for a cluster that has none, or only its number."""
        return list(map(printable, self.result.given_names(k)))

    def caption(self, k: int, one_group: bool) -> str:
        """What to call the groups at k, where the rule finds one group or several."""
        if k == 1:
            return f"All {self.noun}s as one group"
        return count(k, "segment" if one_group else "cluster")

    def size(self, size: float) -> str:
        return figure(size) if self.sweep.weighted else f"{size:,.0f}"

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
        weights = self.sample.weights / self.sample.weights.sum()
        return overlap(self.labels(before), self.labels(after), weights, before, after)

    def colours(self, k: int) -> list[str]:
        edited = self.result.edited_at(k)
        return list(map(colour, self._edited_numbers(edited) if edited else self.unedited._numbers(k)))

    def _numbers(self, k: int) -> list[int]:
        """They pass up each k to the first on show. A later k has them from the nearest that has any."""
        numbers = self._colour_numbers
        for after in [*(each for each in self.sweep.fits if each < min(k, self.start + 1)), k]:
            if after not in numbers:
                before = max((each for each in numbers if each < after), default=0)
                numbers[after] = (
                    inherited(numbers[before], self.shared(before, after)) if before else list(range(after))
                )
        return numbers[k]

    def _edited_numbers(self, edited: Edited) -> list[int]:
        """And on through each edit."""
        inner, k = edited.inner, edited.before
        numbers = self._edited_numbers(inner) if isinstance(inner, Edited) else self.unedited._numbers(k)
        before, after = (each.of_sample(self.sample) for each in (inner.at(k), edited.assigner))
        return inherited(numbers, overlap(before, after, self.sample.weights, k, edited.k))

    def is_whole(self, k: int) -> bool:
        """Whether the profile at k comes from all the rows."""
        return k == self.shown or self.result.dataset.n_rows <= WHOLE_ROWS

    def is_counted(self, k: int) -> bool:
        """Whether the sizes at k are exact. The fit's own are, where it had every row as it is."""
        fit_knows = self.result.dataset.row_filter.keeps_all and self.result.fitted.weights(k) is not None
        return self.is_whole(k) or fit_knows

    def profile(self, k: int) -> Profile:
        if self.is_whole(k):
            return self.result.profile_at(k)
        result, assigner = self.result, self.result.assigner(k)
        labelled = self._stand_ins.labelled(assigner.assign)
        # Unless the fit skipped many rows, its sizes are nearer the truth than the stand-ins'.
        weights = result.fitted.weights(k) if self.sweep.n_rows > 0.98 * result.n_rows else None
        return Profile(result.dataset, assigner, labelled, result.is_series, result.names_at(k), weights)

    @cached_property
    def _stand_ins(self) -> Dataset:
        """Some rows with weights that stand for all."""
        dataset = self.result.dataset
        rows = encoded(dataset.encoder, self.result.profile_at(self.shown).tally.stand_ins(_STAND_INS))
        return dataset.with_parts(HeldParts([rows], [len(rows)]))

    def outliers(self, k: int) -> np.ndarray:
        """Whether each of the sample's rows is far from every cluster."""
        assigner, rows, labels = self.result.assigner(k), self.sample.unprojected, self.labels(k)
        if assigner.limits is None:
            return assigner.membership(rows, labels)[1]
        return assigner.remoteness(rows, labels) > assigner.limits[labels]  # a third of the work

    def spots(self, k: int) -> np.ndarray:
        """Where to write each cluster's number."""
        return number_spots(self.dots, self.plane.spans, self.labels(k), self.sample.weights, k)
