"""Slopes of a noisy curve over windows of any width, each with its standard error."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whichk.rules.curves.curve import Floats

Points = NDArray[np.intp]
_TINY = 1e-300  # where x spans over 16 powers of ten, scaling can put neighbours in one place


def _dips(u: Floats, v: Floats) -> Floats:
    """How far each interior point is below the line through its neighbours, in units of one point's noise."""
    before = u[:-2]
    share = (u[1:-1] - before) / (u[2:] - before + _TINY)
    rest = 1.0 - share
    return (rest * v[:-2] + share * v[2:] - v[1:-1]) / np.sqrt(2.0 - 2.0 * share * rest)


def _noise_level(dips: Floats, v: Floats) -> float:
    """The standard deviation of the noise. A true shape bends one way; noise bends both ways alike."""
    ranked, fifth = np.sort(dips), round(0.2 * (len(dips) - 1))
    scatter = max(min(-ranked.item(fifth), ranked.item(-1 - fifth)), 0) / 0.84
    # Rounded values stand still and then move again, by no less than the unit that they were rounded to.
    steps = v[1:] - v[:-1]
    moves = steps.nonzero()[0]
    if len(moves) and moves.item(-1) - moves.item(0) > len(moves):
        return max(scatter, float(abs(steps[moves]).min()) / 3)
    return scatter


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


class Windows(NamedTuple):
    """Stretches of a curve, as places in the table of `Slopes`. They depend on its length alone."""

    places: Points  # the totals at which the second half ends and starts, and then those of the first
    spread: Floats  # the noise in the difference of the halves, in units of one point's

    @classmethod
    def of(cls, starts: Points, ends: Points, n: int) -> "Windows":
        past = ends + 1
        half = (past - starts) // 2
        places, single = np.array((past, past - half, starts + half, starts)), half == 1
        # A half of one point is read from the values, which no summing has rounded. Place 0 holds zero.
        places[::2] += n * single
        places[1::2] *= ~single
        return cls(places, np.sqrt(2.0 * half))


class Stretches(NamedTuple):
    """Where the noise after some points is measured. They too depend on the curve's length alone."""

    starts: Points
    ends: Points
    halves: Floats  # of their lengths, since half of the noise bends the wrong way

    @classmethod
    def after(cls, points: Points, counts: Points, n: int) -> "Stretches":
        ends = np.minimum(points + counts, n - 2)
        starts = np.maximum(np.minimum(points, ends - 3), 0)
        return cls(starts, ends, (ends - starts) / 2)


class Slopes:
    """Falling counts as positive. A window's slope joins the means of its two halves."""

    def __init__(self, u: Floats, v: Floats, least_noise: float):
        n, dips = len(u), _dips(u, v)
        self.noise = max(_noise_level(dips, v), least_noise)
        # For u and for -v: the running totals from zero, and then the values.
        self._table = table = np.zeros((2, 2 * n + 1))
        table[0, n + 1 :], table[1, n + 1 :] = u, -v
        np.add.accumulate(table[:, n + 1 :], axis=1, out=table[:, 1 : n + 1])
        self._bumps = np.zeros(n - 1)
        np.add.accumulate(np.square(np.minimum(dips, 0.0)), out=self._bumps[1:])

    def noise_in(self, stretches: Stretches) -> Floats:
        """The noise in each stretch, or that of the whole curve if more."""
        bumps = self._bumps[stretches.ends] - self._bumps[stretches.starts]
        return np.maximum(np.sqrt(bumps / stretches.halves), self.noise)

    def over(self, windows: Windows, noise: Floats | float) -> tuple[Floats, Floats]:
        """Each window's slope and its standard error. An empty window gives NaN."""
        totals = self._table.take(windows.places, axis=1)
        changes = (totals[:, 0] - totals[:, 1]) - (totals[:, 2] - totals[:, 3])
        run = changes[0]
        run[run <= 0.0] = np.nan
        return changes[1] / run, noise * windows.spread / run
