"""`find_elbow`'s default rule. It compares slopes near each point, so a longer tail does not move it.

A corner is a point where the slope eases much more than it does a little earlier and a little later.
Slopes are taken over windows of every width, so noise that hides a corner from near shows it from afar.
A curve with no corner has at most a bend: the first point where it has levelled off.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whichk.rules.curves.curve import (
    TOLERANCE,
    Curve,
    Floats,
    Reading,
    below_chord,
    leaders,
    name_shape,
    unit_range,
)
from whichk.rules.curves.slopes import Points, Slopes, hinge, noise_level, smoothed

CORNER = 1.45  # sharpness from which a point is a corner; a power law or an exponential scores 1 at most
DECISIVE = 2.0
_FLAT = 1 / 50  # any slope below this share of the one before is as good as flat
_LEAST_SAG = 0.03  # a curve that stays this close to its chord, in heights, looks straight
_WINDOWS = np.array([(-4, 0), (-2, -1), (-1, 0), (0, 1), (1, 2), (0, 8)])  # in widths from a point


def shape_of(x: NDArray[Any], y: Floats) -> tuple[str, tuple[str, ...]]:
    """The shape by the larger of the two sags, with notes. An S is read where it levels off."""
    u, v = unit_range(x), unit_range(y)
    noise = noise_level(u, v)
    level = smoothed(v, noise)
    rising = level[-1] > level[0]
    sag = below_chord(u, -level if rising else level)
    onset, levelling = int(sag.argmin()), int(sag.argmax())
    if onset < levelling and min(-sag[onset], sag[levelling]) > 0.05 + 2 * noise:
        other = name_shape(rising, level)
        note = f"The curve is S-shaped, and is read where it levels off. For its onset, pass shape={other!r}."
        return name_shape(not rising, level), (note,)
    return name_shape((sag[levelling] >= -sag[onset]) != rising, level), ()


class Corner(NamedTuple):
    point: int
    width: int  # of the windows that showed it best
    sharpness: float
    score: float


@dataclass
class Corners:
    """What the slopes of a curve say about each of its points."""

    curve: Curve

    @cached_property
    def slopes(self) -> Slopes:
        return Slopes(self.curve.u, self.curve.v, self.curve.rounding + TOLERANCE / len(self.curve))

    @cached_property
    def level(self) -> Floats:
        return smoothed(self.curve.v, self.slopes.noise)

    @cached_property
    def sag(self) -> Floats:
        return below_chord(self.curve.u, self.level)

    @cached_property
    def done(self) -> Floats:
        """The share of the steep part's fall that is over at each point."""
        fall = self.level[0] - self.level
        return np.clip(fall / max(fall[self.sag.argmax()], TOLERANCE), 0, 1)

    @cached_property
    def windows(self) -> tuple[Points, Points, Floats, Floats]:
        """Points, window widths, sharpness and score of every trial, best first."""
        points, widths = _trials(len(self.curve))
        sharpness, slope = self._sharpness(points, widths)
        # A corner matters less if it comes before most of the fall, or long after it.
        mean_slope = np.maximum((self.level[0] - self.level[points]) / self.curve.u[points], TOLERANCE)
        weight = np.clip(slope / mean_slope, 0, 1) ** 0.3 * np.minimum(self.done[points] / 0.65, 1) ** 2
        scores = np.where(self.sag[points] > 0, sharpness * weight, 0)
        order = np.argsort(-scores, kind="stable")
        return points[order], widths[order], sharpness[order], scores[order]

    def _sharpness(self, points: Points, widths: Points) -> tuple[Floats, Floats]:
        """How much more the slope eases at each point than next to it, and the slope before the point."""
        noise = self.slopes.noise_after(points, np.maximum(3 * widths, 6))

        starts, ends = points + _WINDOWS.T[:, :, None] * widths
        slopes, (_, _, before_doubt, doubt, later_doubt, _) = self.slopes.between(starts, ends, noise)
        long_before, earlier, before, after, later, long_after = slopes
        # Both the steep side and the gentle side must last.
        steep = np.minimum(before - 2 * before_doubt, long_before)
        gentle = np.fmax(np.fmax(after, later), long_after)
        too_soon = points + widths >= len(self.curve) - 1
        here = _easing(steep, np.where(too_soon, abs(gentle), gentle), doubt)
        preceding = np.fmax(_easing(earlier, before, 0.0), 1)
        following = np.fmax(_easing(after, later, later_doubt), 1)
        # A smooth decay that sinks into the noise would look like a corner, so assume that it goes on.
        following = np.where(later > 2 * later_doubt, following, np.maximum(following, preceding))
        # Where the curve ends too soon to tell, assume that it eases at least as 1/x does.
        following = np.where(too_soon, np.maximum(following, 1 + 2 * widths / (points + 1)), following)
        # A power law's first ratio of slopes is its second to the power 1.6.
        return here / np.where(points > 1, np.sqrt(preceding * following), following**1.6), steep

    @cached_property
    def corners(self) -> list[Corner]:
        """The few best, best first."""
        points, widths, sharpness, scores = self.windows
        found: dict[int, Corner] = {}
        open_trials = sharpness >= CORNER
        while open_trials.any() and len(found) < 8:
            best = open_trials.argmax()
            width = int(widths[best])
            point = self._place(int(points[best]), width)
            found.setdefault(point, Corner(point, width, sharpness[best], scores[best]))
            open_trials &= np.abs(points - points[best]) >= np.maximum(widths, width)
        return list(found.values())

    def _place(self, near: int, width: int) -> int:
        """The point at which a corner seen through wide windows lies."""
        if width == 1:
            return near
        u, v = self.curve.u, self.curve.v
        low, high = near - width, min(near + width, len(u) - 1)
        (steep, gentle), _ = self.slopes.between(np.array([low, near]), np.array([near, high]), 0.0)
        midway = np.sqrt(steep * max(gentle, 2 * _FLAT * steep))
        tip = low + 1 + int((v + midway * u)[low + 1 : high].argmin())
        (into, out), doubt = self.slopes.between(
            tip + np.array([-1, 0]), tip + np.array([0, 1]), self.slopes.noise
        )
        pointed = into - 2 * doubt[0] > (max(out, 0) + 2 * doubt[1]) * np.sqrt(steep / midway)
        return tip if pointed else low + hinge(u[low : high + 1], v[low : high + 1])

    def is_decisive(self, point: int) -> bool:
        reach = len(self.curve) // 100
        return any(each.sharpness >= DECISIVE and abs(each.point - point) <= reach for each in self.corners)

    def bend(self) -> int | None:
        """The first point whose slope is a small share of the mean slope since the fall began."""
        u, level = self.curve.u, self.level
        deepest = int(self.sag.argmax())
        start = int(below_chord(u[: deepest + 1], level[: deepest + 1]).argmin())
        if level[0] - level[start] > 0.4 * (level[0] - level[deepest]) or start == deepest:
            start = 0
        points = np.arange(start + 1, len(u) - 1)
        run = u[points] - u[start]
        ends = np.maximum(np.searchsorted(u, u[points] + run / 2, side="right") - 1, points + 1)
        after, doubt = self.slopes.between(points, ends, self.slopes.noise)
        # A few coarse steps pass the bend at once; many fine ones can be followed further round it.
        factor = np.minimum(3.3 * (points - start) ** 0.25, 12)
        levelled = (level[start] - level[points]) / run >= factor * (np.maximum(after, 0) + doubt)
        found = points[levelled & (self.done[points] >= 0.6)]
        return int(found[0]) if len(found) else None


find_corners = lru_cache(maxsize=4)(Corners)  # each rule that reads a curve asks about its corners


def _easing(steep: Floats, gentle: Floats, doubt: Floats | float) -> Floats:
    """The ratio of two slopes, taken cautiously: it stays finite, and noise lowers it."""
    steep = np.maximum(steep, 0)
    return steep / (np.maximum(gentle, 0) + doubt + _FLAT * steep + TOLERANCE)


def _trials(n: int) -> tuple[Points, Points]:
    """Where to look, and how widely. A true corner shows at a width in proportion to what precedes it."""
    points, widths = [np.arange(1, min(25, n - 1))], [1]
    while (width := widths[-1] + (widths[-1] + 2) // 3) < n / 2:
        points.append(np.arange(2 * width, min(24 * width + 1, n - width // 2), max(width // 8, 1)))
        widths.append(width)
    return np.concatenate(points), np.repeat(widths, [len(each) for each in points])


def auto(curve: Curve) -> Reading:
    found = Corners(curve)
    noise, sag = found.slopes.noise, found.sag.max()
    straight = f"The curve is no more {curve.shape.split('_')[0]} than a straight line"
    if found.level[0] - found.level[-1] <= 4 * noise:
        return Reading(None, curve.blank(), "The curve has no trend of that shape beyond its noise.")
    if sag <= 4 * noise:
        return Reading(None, curve.blank(), f"{straight}, beyond its noise.")

    corners = [each for each in found.corners if each.score >= CORNER]
    if corners:
        point, width, _, score = corners[0]
        reason, decisive, notes = _compare_slopes(curve, point, width, "has a corner"), score >= DECISIVE, []
    elif sag <= _LEAST_SAG + 2.5 * noise:
        return Reading(None, curve.blank(), f"{straight}, to within {sag:.1%} of its height.")
    else:
        bend = found.bend()
        point = bend or int(found.sag.argmax())
        reason, decisive = _compare_slopes(curve, point, point, "has no corner, but bends"), False
        notes = [] if bend else ["The curve ends before it levels off, so a longer one would move the elbow."]

    scores = curve.blank()
    np.fmax.at(scores, found.windows[0], found.windows[3])
    rivals = [each.point for each in found.corners if each.score > 0]
    rivals += leaders(np.where(scores > 0, scores, np.nan), len(curve) // 50, 4)
    runners_up = tuple(each for each in dict.fromkeys(rivals) if abs(each - point) > len(curve) // 50)
    return Reading(point, scores, reason, bool(decisive), tuple(notes), runners_up=runners_up[:3])


def _compare_slopes(curve: Curve, point: int, width: int, finding: str) -> str:
    ends = [max(point - width, 0), point, min(point + width, len(curve) - 1)]
    steep, gentle = np.diff(curve.y[ends]) / np.diff(curve.x[ends])
    return (
        f"The curve {finding} at {curve.name(point)}: its slope is {steep:.3g} between {curve.name(ends[0])} "
        f"and there, and {gentle:.3g} between there and {curve.name(ends[2])}."
    )
