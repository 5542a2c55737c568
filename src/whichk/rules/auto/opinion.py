"""What the default rule believes of the data, before any range of k is imposed on it."""

from dataclasses import dataclass, replace

import numpy as np

from whichk.geometry.base import Geometry
from whichk.kmeans.fits import Sweep
from whichk.rules.auto.contest.entry import (
    contested_range,
    eludes_the_sample,
    is_crowded,
    is_plainly_round,
    variants_of,
)
from whichk.rules.auto.contest.outcome import Contest
from whichk.rules.auto.weighing import Weighed, weigh

FEWEST_ROWS = 10  # for a clear answer
_LEAST_SAMPLE = 30  # distinct rows, for a contest
MOST_SEGMENTS = 10
LEAST_SEGMENT = 0.02  # of the weight
_SURELY_NONE = 0.9
_NESTED = 3.0  # groups are nested when a coarser level's borders are this many times as wide


@dataclass(frozen=True)
class Opinion:
    asked: str  # the geometry that was asked for
    probabilities: np.ndarray  # of each k from 1
    beyond: float  # the probability of more than those
    k: int  # the likeliest
    segments: int  # the same, or a practical count if that is 1
    geometry: Geometry | None = None  # None for round
    contest: Contest | None = None
    candidate: int = 0  # that of the contest which has `segments` clusters
    coarser: int | None = None  # a count of groups that lie much farther apart than these k

    def probability(self, k: int) -> float:
        return float(self.probabilities[k - 1]) if k <= len(self.probabilities) else 0.0


def opinion_of(sweep: Sweep, geometry: str, explored: bool) -> Opinion:
    """The sweep holds every k from 1, and is `explored` if the rule chose its range.

    Unless the geometry is round, the range hardly matters, so one opinion serves every reading of the rows.
    """
    if geometry == "round":
        return _of_k_means(sweep, weigh(sweep), geometry)
    key, pools = ("opinion", geometry, sweep.run.seed), sweep.rows.pools
    if key not in pools:
        pools[key] = _of_any_geometry(sweep, geometry, explored)
    return pools[key]


def _of_any_geometry(sweep: Sweep, geometry: str, explored: bool) -> Opinion:
    def settles(sweep: Sweep) -> bool:
        weighed = weigh(sweep)
        return geometry == "auto" and any(
            test(sweep, weighed) for test in (is_plainly_round, is_crowded, eludes_the_sample)
        )

    if settles(sweep) or settles(sweep := contested_range(sweep, explored)):
        return _of_k_means(sweep, weigh(sweep), geometry)
    weighed = weigh(sweep)
    opinion = _of_k_means(sweep, weighed, geometry)
    if weighed.clean.n_distinct < 2 or (geometry == "auto" and (not weighed.fits or sweep.n_features == 1)):
        return opinion
    if (variants := variants_of(sweep)) is None:
        return opinion
    if (
        weighed.fits
        and len(variants.sample) >= _LEAST_SAMPLE
        and (contest := Contest.of(sweep, variants, geometry))
    ):
        return _of_contest(contest, sweep, geometry)
    return replace(opinion, geometry=None if geometry == "auto" else variants.first(geometry))


def _of_k_means(sweep: Sweep, weighed: Weighed, asked: str) -> Opinion:
    probabilities, beyond = weighed.blobs + weighed.shapes, weighed.beyond
    if weighed.fits and sweep.n_rows < FEWEST_ROWS:  # the networks have seen next to no tables so small
        possible = probabilities > 0
        probabilities, beyond = 0.6 * probabilities + 0.4 * possible / possible.sum(), 0.6 * beyond
    k = (
        int((np.r_[probabilities[:-1], probabilities[-1] + beyond][1:]).argmax()) + 2
        if len(probabilities) > 1
        else 1
    )
    k = 1 if _is_one_group(probabilities[0], probabilities[k - 1] + beyond * (k == len(probabilities))) else k
    return Opinion(
        asked, probabilities, beyond, k, k if k > 1 else _segments(sweep), coarser=_coarser_level(weighed, k)
    )


def _of_contest(contest: Contest, sweep: Sweep, asked: str) -> Opinion:
    probabilities, winner, ks = contest.probabilities, contest.ranking.winner, contest.candidates.ks
    k = 1 if _is_one_group(probabilities[0], probabilities[ks[winner] - 1]) else int(ks[winner])
    winner = winner if k > 1 else contest.best_segments(MOST_SEGMENTS, LEAST_SEGMENT)
    moved = contest.moved_by_k_means(winner)
    coarser = _coarser_level(weigh(sweep), k) if moved is not None and moved < 0.05 else None
    geometry = contest.geometry(winner)
    # Where there is surely nothing to find, the curve's bend is a more useful count than the likeliest.
    segments = _segments(sweep) if geometry is None and probabilities[0] > _SURELY_NONE else int(ks[winner])
    return Opinion(asked, probabilities, 0.0, k, segments, geometry, contest, winner, coarser)


def _is_one_group(none: float, likeliest_count: float) -> bool:
    """Whether there is any structure is settled first: doubt over how many groups is no evidence for none."""
    return none > 1 / 3 and none >= likeliest_count


def _coarser_level(weighed: Weighed, k: int) -> int | None:
    """A smaller count whose groups are all real, and all much farther apart than the closest of these k."""
    if not 3 <= k <= len(weighed.fits) or (narrowest := weighed.fits[k - 1].narrowest) is None:
        return None
    levels = {
        coarse: fit.narrowest.separation
        for coarse, fit in enumerate(weighed.fits[1 : max(2, k // 2)], 2)
        if fit.narrowest is not None and fit.surplus < 0.1
    }
    widest = max(levels, key=levels.__getitem__, default=None)
    return widest if widest and levels[widest] > _NESTED * narrowest.separation else None


def _segments(sweep: Sweep) -> int:
    """A practical count where nature gives none: the bend of the curve's start, with no tiny segment."""
    ks = [k for k, fit in sweep.fits.items() if k > 1 and fit.sizes[-1] > 0]
    if not ks:
        return 1
    end = min(MOST_SEGMENTS, len(sweep.fits))
    usable = [k for k in ks if k <= end and sweep.fits[k].sizes[-1] >= LEAST_SEGMENT * sweep.total_weight]
    slope = (sweep.inertia[0] - sweep.inertia[end - 1]) / (end - 1)
    return min(usable, key=lambda k: sweep.inertia[k - 1] + slope * k, default=ks[0])
