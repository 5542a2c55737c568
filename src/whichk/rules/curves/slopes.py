"""Slopes of a noisy curve over windows of any width, each with its standard error."""

import numpy as np
from numpy.typing import NDArray

from whichk.rules.curves.curve import Floats

Points = NDArray[np.intp]


def _dips(u: Floats, v: Floats) -> Floats:
    """How far each interior point is below the line through its neighbours, in units of one point's noise."""
    share = (u[1:-1] - u[:-2]) / (u[2:] - u[:-2])
    return ((1 - share) * v[:-2] + share * v[2:] - v[1:-1]) / np.sqrt(1 + share**2 + (1 - share) ** 2)


def noise_level(u: Floats, v: Floats) -> float:
    """The standard deviation of the noise. A true shape bends one way; noise bends both ways alike."""
    dips = np.sort(_dips(u, v))
    low, high = (dips[round(share * (len(dips) - 1))] for share in (0.2, 0.8))
    scatter = max(min(-low, high), 0) / 0.84
    # Rounded values stand still and then move again, by no less than the unit that they were rounded to.
    steps = np.abs(v[1:] - v[:-1])
    moves = np.flatnonzero(steps)
    rounding = steps[moves].min() / 3 if len(moves) and moves[-1] - moves[0] > len(moves) else 0
    return float(max(scatter, rounding))


def smoothed(v: Floats, noise: float) -> Floats:
    """A moving average, just wide enough to calm the noise, that narrows to nothing at the ends."""
    n = len(v)
    widest = int(min((noise / 0.005) ** 2, n / 30))
    if not widest:
        return v
    points = np.arange(n)
    reach = np.minimum(np.minimum(points, n - 1 - points) // 4, widest)
    sums = np.concatenate([[0], v.cumsum()])
    return (sums[points + reach + 1] - sums[points - reach]) / (2 * reach + 1)


def hinge(u: Floats, v: Floats) -> int:
    """The point at which one line with one convex joint fits best."""
    u = (u - u[0]) / (u[-1] - u[0])
    centred = u - u.mean()
    rest = v - v.mean() - centred * (centred @ v) / (centred @ centred)

    def with_ramps(values: Floats) -> Floats:
        """The dot product of `values` with max(u[i] - u, 0), for each interior i."""
        return (u * values.cumsum() - (u * values).cumsum())[1:-1]

    total = with_ramps(np.ones(len(u)))
    squares = u[1:-1] * total - with_ramps(u)
    unexplained = squares - total**2 / len(u) - with_ramps(centred) ** 2 / (centred @ centred)
    return 1 + int((with_ramps(rest) / np.sqrt(np.maximum(unexplained, 1e-12))).argmax())


class Slopes:
    """Falling counts as positive. A window's slope joins the means of its two halves."""

    def __init__(self, u: Floats, v: Floats, least_noise: float):
        self.noise = max(noise_level(u, v), least_noise)
        self._u, self._v = u, v
        self._sum_u, self._sum_v = (np.concatenate([[0], each.cumsum()]) for each in (u, v))
        self._sum_bumps = np.concatenate([[0], (np.minimum(_dips(u, v), 0) ** 2).cumsum()])

    def noise_after(self, points: Points, counts: Points) -> Floats:
        """The noise in so many points after each of `points`, or that of the whole curve if more."""
        ends = np.minimum(points + counts, len(self._sum_bumps) - 1)
        starts = np.maximum(np.minimum(points, ends - 3), 0)
        bumps = self._sum_bumps[ends] - self._sum_bumps[starts]
        return np.maximum(np.sqrt(2 * bumps / (ends - starts)), self.noise)

    def between(self, starts: Points, ends: Points, noise: Floats | float) -> tuple[Floats, Floats]:
        """Each window's slope and its standard error. Windows are cut at the ends; an empty one gives NaN."""
        starts, ends = (np.clip(each, 0, len(self._u) - 1) for each in (starts, ends))
        half = (ends - starts + 1) // 2

        def change(values: Floats, sums: Floats) -> Floats:
            of_halves = (sums[ends + 1] - sums[ends + 1 - half]) - (sums[starts + half] - sums[starts])
            return np.where(half > 1, of_halves, values[ends] - values[starts])

        run = change(self._u, self._sum_u)
        run = np.where(run > 0, run, np.nan)
        return -change(self._v, self._sum_v) / run, noise * np.sqrt(2 * half) / run
