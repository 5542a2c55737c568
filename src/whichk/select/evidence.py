"""The table of scored candidates for one preparation of the data. It knows nothing of any range of k."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from whichk.geometry.base import Geometry

CLEAR = 0.85  # the confidence from which an answer is called clear
_NONE_FROM = 1 / 3
_AS_GOOD = 0.02  # of merit, which a plainer geometry may lack and still be chosen


@dataclass(frozen=True)
class Candidate:
    """One variant of a geometry at one k above 1."""

    variant: str
    k: int
    merit: float = 0.0  # as the answer, if there are clusters
    convenience: float = -np.inf  # as segments, if there are none
    smallest: float = 1.0  # the share of its smallest cluster
    solid: bool = False  # none of its clusters seems a mere part of another
    separation: float = np.nan  # across its narrowest border, in standard deviations
    labels: np.ndarray | None = field(default=None, compare=False)  # of the sample, where geometries compete


class Reasons(Protocol):
    def of_clusters(self, evidence: "Evidence", candidate: Candidate) -> str: ...

    def of_no_clusters(self) -> str: ...


@dataclass(frozen=True)
class Evidence:
    geometries: Mapping[str, Geometry]  # by variant, the plainest first
    candidates: list[Candidate]  # in the same order
    probabilities: np.ndarray  # of each k from 1
    promise: float  # the adjusted Rand index that the best is expected to have with any classes, even blended
    reasons: Reasons
    beyond: float = 0.0  # the probability of more clusters than those
    other_shapes: bool = False  # the geometry was held to round, which probably cannot cut the clusters

    def probability(self, k: int) -> float:
        return float(self.probabilities[k - 1]) if k <= len(self.probabilities) else 0.0

    @property
    def chance(self) -> float:
        """The probability that there are clusters."""
        return 1 - self.probability(1)

    @property
    def k(self) -> int:
        """The likeliest count. Doubt over how many groups there are is no evidence for none."""
        counts = np.r_[0, self.probabilities[1:]]
        counts[-1] += self.beyond
        none = self.probabilities[0]
        return 1 if none > _NONE_FROM and none >= counts.max() else int(counts.argmax()) + 1

    def best_of(self, candidates: list[Candidate]) -> Candidate:
        """The plainest that is about as good as the best, and has its count."""
        best = max(candidates, key=lambda each: each.merit)
        as_good = [each for each in candidates if each.k == best.k and each.merit >= best.merit - _AS_GOOD]
        return min(as_good, key=lambda each: self.geometries[each.variant].last_resort)

    @property
    def best(self) -> Candidate:
        """If there are clusters."""
        k = self.k
        among = [each for each in self.candidates if each.k == k] or self.candidates
        return self.best_of(among) if among else Candidate(next(iter(self.geometries)), 1)
