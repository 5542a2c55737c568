"""From a sweep to the probability of each answer."""

import threading
from dataclasses import dataclass, replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from whichk.kmeans.fits import Fit, Sweep
from whichk.rules.auto.evidence import Judged, judge, ranking_inputs
from whichk.rules.auto.examine import LOOK_AHEAD, SAMPLE_ROWS, Examiner
from whichk.rules.auto.network import trained
from whichk.rules.auto.ranges import FIRST_K_MAX
from whichk.rules.auto.sample import CleanSample

BLOBS, SHAPES, BEYOND = range(3)  # the ranking network's outputs
WORTH_A_LOOK = 0.04


@dataclass(frozen=True)
class Weighed:
    """The arrays run over k from 1. `blobs`, `shapes` and `beyond` together add up to 1."""

    blobs: np.ndarray  # there are k groups, and k-means finds them
    shapes: np.ndarray  # there are k groups, in shapes that k-means cannot cut
    beyond: float  # there are more groups than the sweep covers
    fits: list[Judged]  # none where there was nothing to weigh
    clean: CleanSample

    @property
    def probabilities(self) -> np.ndarray:
        """Of each k. The last stands for that many or more."""
        both = self.blobs + self.shapes
        both[-1] += self.beyond
        return both

    @property
    def points_further(self) -> bool:
        """Whether an answer near or past the end of the range is likely enough to widen it."""
        return bool(self.probabilities[-LOOK_AHEAD:].sum() >= WORTH_A_LOOK)


@dataclass(frozen=True)
class _Measured:
    """What has been measured on one set of rows, so that cuts and extensions of a sweep cost little."""

    clean: CleanSample
    examiner: Examiner | None
    fits: list[Fit]
    judged: list[Judged]
    weighed: dict[int, Weighed]  # by the largest k


_cache: WeakKeyDictionary[object, _Measured] = WeakKeyDictionary()
_lock = threading.Lock()


def weigh(sweep: Sweep) -> Weighed:
    """The sweep must hold every k from 1."""
    measured, top = _measure(sweep), len(sweep.fits)
    if top not in measured.weighed:
        measured.weighed[top] = _weighed(measured, top)
    return measured.weighed[top]


def _weighed(measured: _Measured, top: int) -> Weighed:
    clean, examiner, odds = measured.clean, measured.examiner, np.zeros((top, 3))
    if examiner is None:
        odds[min(clean.n_distinct, top) - 1, BLOBS if clean.n_distinct <= top else BEYOND] = 1
    else:
        inputs = ranking_inputs(measured.judged[:top], examiner.facts, examiner.peaks.counts)
        most = max(1, clean.n_distinct - 1)
        odds = np.mean([_odds(network(inputs), most) for network in trained("ranking")], axis=0)
    return Weighed(odds[:, BLOBS], odds[:, SHAPES], float(odds[-1, BEYOND]), measured.judged[:top], clean)


def _odds(scores: np.ndarray, most: int) -> np.ndarray:
    """One softmax over all outputs of k up to `most`. Only the last k can point beyond the range."""
    scores[:-1, BEYOND] = scores[most:] = -np.inf
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()


def _is_a_few_points(sweep: Sweep, clean: CleanSample) -> bool:
    """Whether the rows are copies of a few points. Points that fill a grid are ratings, not clusters."""
    points = clean.n_distinct
    ample = points * (2 if points <= 4 else 4)
    return points == 1 or (points < FIRST_K_MAX and min(sweep.n_rows, clean.lattice_points) >= ample)


def _measure(sweep: Sweep) -> _Measured:
    with _lock:
        measured = _cache.get(sweep.rows)
    fits, sample = list(sweep.fits.values()), cache(lambda: sweep.sample(SAMPLE_ROWS))
    if measured is None:
        clean = CleanSample.of(sample(), SAMPLE_ROWS, sweep.run.random(9))
        examiner = None if _is_a_few_points(sweep, clean) else Examiner(sweep, clean)
        measured = _Measured(clean, examiner, [], [], {})
    same = [*(ours is theirs for ours, theirs in zip(fits, measured.fits, strict=False)), False].index(False)
    if measured.examiner is not None and same < len(fits):
        known = measured.judged[:same]
        examined = measured.examiner.examine(sweep, sample(), [each.examined for each in known])
        judged = judge(examined, measured.examiner.facts, trained("borders")[0])
        still = {top: each for top, each in measured.weighed.items() if top <= same}
        measured = replace(measured, fits=fits, judged=known + judged, weighed=still)
    with _lock:
        _cache[sweep.rows] = measured
    return measured
