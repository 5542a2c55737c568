"""The corners of a curve. Slopes are compared near each point, so a longer tail does not move them.

A corner is a point where the slope eases much more than it does a little earlier and a little later.
Slopes are taken over windows of every width, so noise that hides a corner from near shows it from afar.
A curve with no corner has at most a bend: the first point where it has levelled off.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whichk.rules.curves.curve import TOLERANCE, Curve, Floats, below_chord
from whichk.rules.curves.slopes import Points, Slopes, Stretches, Windows, hinge, smoothed

CORNER = 1.45  # sharpness from which a point is a corner; a power law or an exponential scores 1 at most
DECISIVE = 2.0
_FLAT = 1 / 50  # any slope below this share of the one before is as good as flat
# In widths from a point. Each of the first three is compared with the one that comes three later.
_WINDOWS = np.array([(-2, -1), (-1, 0), (0, 1), (-1, 0), (0, 1), (1, 2), (-4, 0), (0, 8)])


class Corner(NamedTuple):
    point: int
    width: int  # of the windows that showed it best
    sharpness: float
    score: float


class Trials(NamedTuple):
    """Each point at which a corner is looked for, at each width."""

    points: Points
    widths: Points
    windows: Windows
    stretches: Stretches
    too_soon: NDArray[np.bool_]  # the curve ends within a width
    least_easing: Floats  # that is assumed after the point


@lru_cache(maxsize=32)
def _trials(n: int, widest: int) -> Trials:
    """Where to look, and how widely. A true corner shows at a width in proportion to what precedes it."""
    runs, sizes = [np.arange(1, min(25, n - 1))], [1]
    while (width := sizes[-1] + (sizes[-1] + 2) // 3) < n / 2 and width <= widest:
        runs.append(np.arange(2 * width, min(24 * width + 1, n - width // 2), max(width // 8, 1)))
        sizes.append(width)
    points, widths = np.concatenate(runs), np.repeat(sizes, [len(each) for each in runs])
    starts, ends = np.clip(points + _WINDOWS.T[:, :, None] * widths, 0, n - 1)
    too_soon = points + widths >= n - 1
    # Where the curve ends too soon to tell, assume that it eases at least as 1/x does.
    least_easing = np.where(too_soon, 1 + 2 * widths / (points + 1), 1)
    stretches = Stretches.after(points, np.maximum(3 * widths, 6), n)
    return Trials(points, widths, Windows.of(starts, ends, n), stretches, too_soon, least_easing)


@lru_cache(maxsize=256)
def _either_side(low: int, point: int, high: int, n: int) -> Windows:
    return Windows.of(np.array([low, point]), np.array([point, high]), n)


class Corners:
    """What the slopes of a curve say about each of its points, through windows no wider than `widest`."""

    def __init__(self, curve: Curve, widest: int | None = None):
        self.curve, self._widest = curve, widest or len(curve)
        self.slopes = Slopes(curve.u, curve.v, curve.rounding + TOLERANCE / len(curve))
        self.level = smoothed(curve.v, self.slopes.noise)
        self.sag = curve.gaps if self.level is curve.v else below_chord(curve.u, self.level)
        self.deepest = int(self.sag.argmax())
        self._fall = self.level.item(0) - self.level
        self._steep_fall = max(self._fall.item(self.deepest), TOLERANCE)

    def scored(self) -> tuple[Trials, Floats, Floats]:
        """Every trial, with its sharpness and its score."""
        trials = _trials(len(self.curve), self._widest)
        sharpness, slope = self._sharpness(trials)
        # A corner matters less if it comes before most of the fall, or long after it.
        fall = np.maximum(self._fall[trials.points], 0.0)
        mean_slope = np.maximum(fall / self.curve.u[trials.points], TOLERANCE)
        early = np.minimum(fall / (0.65 * self._steep_fall), 1.0)
        weight = np.minimum(slope / mean_slope, 1.0) ** 0.3 * early * early
        return trials, sharpness, sharpness * weight * (self.sag[trials.points] > 0.0)

    def _sharpness(self, trials: Trials) -> tuple[Floats, Floats]:
        """How much more the slope eases at each point than next to it, and the slope before the point."""
        slopes, doubts = self.slopes.over(trials.windows, self.slopes.noise_in(trials.stretches))
        before, after, later, long_before, long_after = slopes[1], slopes[4], slopes[5], slopes[6], slopes[7]
        sunk = ~(later > 2.0 * doubts[5])
        # Both the steep side and the gentle side must last. The rows change in place, as each call counts.
        np.minimum(before - 2.0 * doubts[1], long_before, out=before)
        np.fmax(np.fmax(after, later), long_after, out=after)
        np.abs(after, out=after, where=trials.too_soon)
        doubts[3] = 0.0  # the easing before the point counts against it, so noise must not lower that
        # Ratios of slopes are taken cautiously: they stay finite, and noise lowers them.
        slopes = np.maximum(slopes, 0.0)
        steep = slopes[:3]
        easing = steep / (slopes[3:6] + doubts[3:6] + _FLAT * steep + TOLERANCE)
        preceding, following = np.fmax(easing[0], 1.0), np.fmax(easing[2], trials.least_easing)
        # A smooth decay that sinks into the noise would look like a corner, so assume that it goes on.
        np.maximum(following, preceding, out=following, where=sunk)
        around = np.sqrt(preceding * following)
        # A power law's first ratio of slopes is its second to the power 1.6.
        around[0] = following.item(0) ** 1.6
        return easing[1] / around, steep[1]

    def ranked(self, least: float = 0.0) -> Iterator[Corner]:
        """The few best corners that reach this score, best first. Each is placed only when asked for."""
        trials, sharpness, scores = self.scored()
        scores = np.where(sharpness >= CORNER, scores, -1.0)
        seen: set[int] = set()
        while len(seen) < 8 and (score := scores.item(best := scores.argmax())) >= least:
            near, width = trials.points.item(best), trials.widths.item(best)
            if (point := self._place(near, width)) not in seen:
                seen.add(point)
                yield Corner(point, width, sharpness.item(best), score)
            scores[abs(trials.points - near) < np.maximum(trials.widths, width)] = -1.0

    @cached_property
    def corners(self) -> list[Corner]:
        return list(self.ranked())

    def _place(self, near: int, width: int) -> int:
        """The point at which a corner seen through wide windows lies."""
        if width == 1:
            return near
        u, v = self.curve.u, self.curve.v
        low, high = near - width, min(near + width, len(u) - 1)
        (steep, gentle), _ = self.slopes.over(_either_side(low, near, high, len(u)), 0.0)
        midway = np.sqrt(steep * max(gentle, 2 * _FLAT * steep))
        tip = low + 1 + int((v[low + 1 : high] + midway * u[low + 1 : high]).argmin())
        doubt = 2 * sqrt(2) * self.slopes.noise
        into = (v[tip - 1] - v[tip] - doubt) / (u[tip] - u[tip - 1])
        out = (max(v[tip] - v[tip + 1], 0) + doubt) / (u[tip + 1] - u[tip])
        pointed = into > out * np.sqrt(steep / midway)
        return tip if pointed else low + hinge(u[low : high + 1], v[low : high + 1])

    def is_decisive(self, point: int) -> bool:
        reach = len(self.curve) // 100
        return any(each.sharpness >= DECISIVE and abs(each.point - point) <= reach for each in self.corners)

    def bend(self) -> int | None:
        """The first point whose slope is a small share of the mean slope since the fall began."""
        u, fall, n = self.curve.u, self._fall, len(self.curve)
        steep = slice(self.deepest + 1)
        start = int(below_chord(u[steep], self.level[steep]).argmin())
        if fall[start] > 0.4 * fall[self.deepest] or start == self.deepest:
            start = 0
        later = slice(start + 1, n - 1)
        points, run = np.arange(start + 1, n - 1), u[later] - u[start]
        ends = np.maximum(u.searchsorted(u[later] + run / 2, side="right") - 1, points + 1)
        after, doubt = self.slopes.over(Windows.of(points, ends, n), self.slopes.noise)
        # A few coarse steps pass the bend at once; many fine ones can be followed further round it.
        factor = np.minimum(3.3 * (points - start) ** 0.25, 12.0)
        levelled = (fall[later] - fall[start]) / run >= factor * (np.maximum(after, 0.0) + doubt)
        found = points[levelled & (fall[later] >= 0.6 * self._steep_fall)]
        return found.item(0) if len(found) else None


find_corners = lru_cache(maxsize=4)(Corners)  # each rule that reads a curve asks about its corners
