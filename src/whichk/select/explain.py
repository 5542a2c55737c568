"""The default rule's reasons, in numbers that can be checked on the curve and the scatter plot."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whichk.geometry.latent_classes import LatentClasses
from whichk.geometry.stability import overlap
from whichk.kmeans.fits import Sweep
from whichk.select.counts import Counts
from whichk.select.criteria.classes.likelihood import ClassCriteria
from whichk.select.criteria.classes.persistence import CHANCE
from whichk.select.evidence import Candidate, Evidence
from whichk.select.propose import ROUND


class _Border(NamedTuple):
    separation: float
    valley: float


@dataclass(frozen=True)
class MeasureReasons:
    sweep: Sweep
    counts: Counts | None  # None where there was nothing to measure
    points: int  # distinct rows
    asked: bool = False  # the user named the geometry

    def of_clusters(self, evidence: Evidence, candidate: Candidate) -> str:
        k = candidate.k
        if k == 1:
            return "Only k = 1 was fitted, so there is nothing to compare it with."
        if self.counts is None:
            points = self.points
            return (
                f"The data holds only {points} distinct rows. With {points} clusters the inertia falls to 0."
            )
        if evidence.other_shapes:
            return self._of_other_shapes(evidence.k)
        if candidate.labels is None:
            return (
                self._of_curve(k) if k <= len(self.sweep.fits) else "This is the nearest count in the range."
            )
        if candidate.variant == ROUND:
            return f"{self._of_curve(k)} Stretched or connected clusters would do no better."
        opening = "As asked, the clusters are" if self.asked else "The clusters are"
        words = f"{opening} {evidence.geometries[candidate.variant].reasons(k)}"
        for rival in evidence.candidates:
            if (rival.variant, rival.k) == (ROUND, k) and rival.labels is not None:
                both = overlap(candidate.labels, rival.labels, np.ones(len(rival.labels)), k, k)
                if (moved := 1 - min(both.max(axis=0).sum(), both.max(axis=1).sum()) / both.sum()) >= 0.005:
                    words += f" The round clusters of k-means would put {moved:.0%} of the rows elsewhere."
        return words

    def of_no_clusters(self) -> str:
        if self.counts is None:
            return "All rows are the same, so there is nothing to tell apart."
        cuts = ", ".join(f"{self._cut(k)} at k = {k}" for k in range(2, min(5, len(self.sweep.fits)) + 1))
        words = f"No k stands out from what one group of this shape would give: the inertia falls by {cuts}."
        if border := self._weakest(2):
            caveat = ", a dip that one uneven group can also show" if border.valley < 0.7 else ""
            words += f" Where k-means cuts the data in two, {_thinning(border.valley)}{caveat}."
        return words

    def _of_curve(self, k: int) -> str:
        assert self.counts is not None
        last = k == len(self.sweep.fits)
        onward = "" if last else f", and going on to {k + 1} by {self._cut(k + 1)}"
        words = f"Going from {k - 1} to {k} clusters cuts the inertia by {self._cut(k)}{onward}."
        if true := self._weakest(k):
            pair = "The two clusters" if k == 2 else "The two least distinct clusters"
            words += (
                f" {pair} lie {true.separation:.1f} standard deviations apart, and {_thinning(true.valley)}."
            )
        if not last and self.counts.links.surplus[k] > 0.5 and (false := self._weakest(k + 1)):
            words += f" One more cluster would cut a group in two{_weakness(false, true)}."
        return words

    def _of_other_shapes(self, k: int) -> str:
        groups, at = "a group" if k == 1 else f"about {k} groups", max(k, 2)
        left = self.sweep.inertia[at - 1] / self.sweep.total_inertia
        return (
            f"The rows form {groups} that k-means cannot cut out, "
            "such as rings, curves, stripes or groups of very unequal size. "
            f"At k = {at}, {left:.0%} of the inertia remains, "
            "and the clusters do not follow the dense regions of the scatter plot."
        )

    def _weakest(self, k: int) -> _Border | None:
        assert self.counts is not None
        criteria, border = self.counts.criteria, self.counts.links.weakest[k - 1]
        return _Border(criteria.separations[border], criteria.valleys[border]) if border >= 0 else None

    def _cut(self, k: int) -> str:
        before = self.sweep.inertia[k - 2]
        share = 1 - self.sweep.inertia[k - 1] / before if before > 0 else 0.0
        return f"{share:.{0 if share >= 0.03 or share == 0 else 1 if share >= 0.003 else 2}%}"


def _weakness(false: _Border, true: _Border | None) -> str:
    """A figure by which the false border is the weaker. With few rows, chance can deepen its valley."""
    if true is None or false.valley > true.valley + 0.1:
        return f": there {_thinning(false.valley)}"
    if false.separation < true.separation - 0.1:
        return f", into parts only {false.separation:.1f} standard deviations apart"
    return ""


def _thinning(valley: float) -> str:
    if valley < 0.01:
        return "the space between them is all but empty"
    if valley > 0.9:
        return "the rows hardly thin out at the border"
    return f"the rows thin out to {valley:.0%} of the peak at the border"


@dataclass(frozen=True)
class ClassReasons:
    classes: LatentClasses
    criteria: ClassCriteria

    def of_clusters(self, evidence: Evidence, candidate: Candidate) -> str:
        classes, rival, valley, k = self.classes, self.criteria.rival, self.criteria.valley, evidence.k
        used, columns = int(classes.related.sum()), len(classes.related)
        which = "The columns" if used == columns else f"{used} of the {columns} columns"
        onward = f", and going on to {k + 1} by {self._gain(k + 1)}" if k < len(classes.fits) else ""
        words = (
            f"{which} depend on each other, and latent classes account for it. "
            f"Going from {k - 1} to {k} classes raises the log-likelihood by {self._gain(k)}{onward}. "
            f"Chance alone would give about {CHANCE * classes.patterns.parameters:,.0f}."
        )
        if rival is not None and rival.gain <= self.criteria.gain:
            return f"{words} No model of smooth traits predicts the answers as well."
        return f"{words} The classes are no cuts through a smooth trait: {_thinning(valley)}."

    def of_no_clusters(self) -> str:
        rival = self.criteria.rival
        if rival is None:
            return (
                "No three columns depend on each other by more than chance, apart from any that restate "
                "another. The levels of one column, or of a pair, are not clusters."
            )
        if not rival.n_traits:
            return "The columns depend on each other so little that latent classes predict them no better."
        traits = (
            "one smooth trait predicts" if rival.n_traits == 1 else f"{rival.n_traits} smooth traits predict"
        )
        return (
            f"The columns depend on each other, but {traits} the answers about as well as any latent "
            "classes, or better. The rows differ by degree, and do not thin out much between the extremes."
        )

    def _gain(self, k: int) -> str:
        fits = self.classes.fits
        return f"{max(fits[k - 1].log_likelihood - fits[k - 2].log_likelihood, 0):,.0f}"
