"""One contest, from the sample to the winner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.geometry.base import Geometry
from whichk.geometry.sampled.variants import Variants
from whichk.kmeans.fits import Sweep
from whichk.rules.auto.contest.candidates import ROUND, Candidates
from whichk.rules.auto.contest.criteria import candidate_inputs
from whichk.rules.auto.contest.ranking import Ranking
from whichk.rules.auto.network import CONTEST_WEIGHTS, Inputs, trained
from whichk.rules.auto.weighing import weigh

_ROUND_SEGMENTS = 0.005  # what it is worth to cut one group into plain, compact parts
_FAIR = 0.1  # the odds from which another count can be a level
_DISTINCT = 0.85  # the adjusted Rand index below which two partitions are two levels, and not one


@dataclass(frozen=True)
class Contest:
    variants: Variants
    candidates: Candidates
    inputs: Inputs
    ranking: Ranking
    probabilities: np.ndarray  # of each k from 1

    @classmethod
    @one_blas_thread()
    def of(cls, sweep: Sweep, variants: Variants, geometry: str) -> "Contest | None":
        """Among the candidates of one geometry, or of all for "auto". None if there are none."""
        candidates = Candidates.of(sweep, variants)
        names = {ROUND: ROUND} | {name: each.name for name, each in variants.all.items()}
        entered = np.array([geometry in ("auto", names[each]) for each in candidates.variants], bool)
        if not entered.any():
            return None
        inputs = candidate_inputs(candidates, variants, weigh(sweep))
        ranking = Ranking.of(candidates, inputs, trained("choosing", CONTEST_WEIGHTS), entered)
        return cls(
            variants,
            candidates,
            inputs,
            ranking,
            ranking.probabilities(inputs, trained("judging", CONTEST_WEIGHTS)),
        )

    def geometry(self, candidate: int) -> Geometry | None:
        """None for round."""
        return self.variants.all.get(self.candidates.variants[candidate])

    def criterion(self, name: str, candidate: int) -> float:
        return float(self.inputs.rows[candidate, self.inputs.names.index(name)])

    def best_like(self, candidate: int, ks: Sequence[int]) -> int | None:
        """The best candidate of the same variant that has one of these counts."""
        variants = self.candidates.variants
        return self._best((variants == variants[candidate]) & np.isin(self.candidates.ks, ks))

    def best_segments(self, most: int, least_share: float) -> int:
        """The best candidate with at most so many clusters, and none smaller than this share.

        The surer it is that there is one group, the more another geometry must offer to beat round segments.
        """
        ks, none = self.candidates.ks, self.probabilities[0]
        shares = np.exp(self.inputs.rows[:, self.inputs.names.index("smallest")]) / ks
        whole = self.candidates.labels.max(axis=1) + 1 == ks
        lead = _ROUND_SEGMENTS * none / (1 - none + 1e-9)
        best = self._best(
            (ks <= most) & (shares >= least_share) & whole, lead * (self.candidates.variants == ROUND)
        )
        return self.ranking.winner if best is None else best

    def levels(self, candidate: int) -> list[int]:
        """The counts of its variant that have fair odds, and differ from each other by more than a detail."""
        candidates, kept = self.candidates, [candidate]
        like = np.flatnonzero(candidates.variants == candidates.variants[candidate])
        odds = np.bincount(candidates.ks, self.ranking.odds)[candidates.ks]
        for other in like[np.argsort(-odds[like], kind="stable")]:
            if odds[other] >= _FAIR and candidates.agreement[other, kept].max() < _DISTINCT:
                kept.append(other)
        return sorted(candidates.ks[kept].tolist())

    def moved_by_k_means(self, candidate: int) -> float | None:
        """The least share of the rows that k-means, at the same k, puts elsewhere."""
        candidates, k = self.candidates, self.candidates.ks[candidate]
        for rival in np.flatnonzero((candidates.variants == ROUND) & (candidates.ks == k)):
            table = np.bincount(
                candidates.labels[candidate] * k + candidates.labels[rival], minlength=k * k
            ).reshape(k, k)
            return float(1 - min(table.max(axis=0).sum(), table.max(axis=1).sum()) / table.sum())
        return None

    def _best(self, among: np.ndarray, lead: np.ndarray | float = 0) -> int | None:
        merit = np.where(among, self.ranking.merit + lead, -np.inf)
        return int(merit.argmax()) if np.isfinite(merit.max()) else None
