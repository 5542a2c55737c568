"""Reads any curve with one of the curve rules."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whichk.rules.choice import Refusal
from whichk.rules.curves.corners import find_corners
from whichk.rules.curves.curve import SHAPES, TOLERANCE, Curve, Floats, Reading, leaders, shape_at_middle
from whichk.rules.table import RULES, Rule, check_options, lookup
from whichk.words import suggestion

_AUTO = Rule("auto", "curve", "curves.default.auto", "sharpest corner, or else first bend", "whichk")
METHODS = {"auto": _AUTO} | {name: rule for name, rule in RULES.items() if rule.family == "curve"}
_SHOWN = ("x", "y", "reason", "decisive", "shape", "method", "runners_up", "notes")


class Bend:
    """Where a curve bends. `x` and `y` are None when it has no elbow. The rest is worked out on first use."""

    def __init__(self, rule: Rule, xs: NDArray[Any], ys: Floats, shape: str | None, options: dict[str, Any]):
        """Read points that are known to be finite and sorted."""
        check_options(rule, options)
        if shape is not None and shape not in SHAPES:
            raise ValueError(f"There is no shape {shape!r}. {suggestion(str(shape), SHAPES)}")
        if len(xs) < 3:
            raise Refusal(f"needs at least 3 points to find a bend, not {len(xs)}.")
        reading = None
        if rule is _AUTO:  # it picks its own shape and scale
            curve, reading = rule.function(xs, ys, shape)
        else:
            curve = Curve(xs, ys, shape or shape_at_middle(xs, ys))
        nothing = curve.featureless
        if not (nothing or shape) and ys[0] == ys[-1]:
            nothing = "The curve ends at the height where it starts, so it has no direction. Pass a shape."
        if nothing:
            reading = Reading(None, curve.blank, nothing)
        self._curve, self._was_read = curve, not nothing
        self._reading: Reading = reading or rule.function(curve, **options)
        point = self._reading.point
        self.x: float | None = None if point is None else curve.x.item(point)  # an int if the given x were
        self.y: float | None = None if point is None else curve.y.item(point)
        self.reason, self.method = self._reading.reason, rule.name
        self.shape = shape if nothing else curve.shape
        self.xs, self.ys = xs, ys

    @cached_property
    def decisive(self) -> bool:
        """False for a marginal elbow, or none."""
        point, decisive = self._reading.point, self._reading.decisive
        if point is None:
            return False
        return find_corners(self._curve).is_decisive(point) if decisive is None else decisive

    @cached_property
    def scores(self) -> dict[float, float]:
        """The method's score at each x that has one."""
        scores = self._scores[self._curve.order]
        scored = ~np.isnan(scores)
        return dict(zip(self.xs[scored].tolist(), scores[scored].tolist(), strict=True))

    @cached_property
    def runners_up(self) -> tuple[float, ...]:
        """The next best x, best first."""
        reading = self._reading
        if reading.point is None:
            return ()
        points = (
            reading.runners_up()
            if reading.runners_up
            else _next_best(self._scores, reading.lower_wins, reading.point)
        )
        return tuple(map(self._curve.x.item, points))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What to beware of."""
        curve, point = self._curve, self._reading.point
        notes = self._reading.notes + _wrong_way(curve) if self._was_read else ()
        if point is not None and point in (0, len(curve) - 1):
            notes += (f"{curve.name(point)} is at the edge of the range, where no bend can be seen.",)
        return notes

    @property
    def _scores(self) -> Floats:
        scores = self._reading.scores
        return scores() if callable(scores) else scores

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in _SHOWN)})"


def curve_rule(method: str) -> Rule:
    rule = METHODS.get(lookup(method).name)
    if rule is None:
        raise ValueError(f"{method} needs data, not a curve: use choose_k, or one of {', '.join(METHODS)}.")
    return rule


def sorted_points(x: ArrayLike, y: ArrayLike) -> tuple[NDArray[Any], Floats]:
    """Checked copies of the points, by rising x."""
    xs, ys = _numbers(x, "x"), _numbers(y, "y").astype(np.float64, copy=False)
    if len(xs) != len(ys):
        raise ValueError(f"x has {len(xs)} values and y has {len(ys)}. They must be the same length.")
    if not np.count_nonzero(xs[1:] <= xs[:-1]):
        return xs, ys
    order = np.argsort(xs)
    xs, ys = xs[order], ys[order]
    repeated = xs[1:][xs[1:] == xs[:-1]]
    if len(repeated):
        raise ValueError(f"x repeats the value {repeated[0]}. Give one y for each x, their mean for example.")
    return xs, ys


def _numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind in "cmM":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}. Convert it first.")
    try:
        array = array.astype(np.int64 if array.dtype.kind in "iu" else np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be a sequence of numbers: {error}.") from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must be one sequence of numbers, but its shape is {array.shape}.")
    if np.count_nonzero(np.isfinite(array)) < len(array):
        position = np.flatnonzero(~np.isfinite(array))[0]
        raise ValueError(f"{name} is NaN or infinite at position {position}. Leave that point out.")
    return array


def _wrong_way(curve: Curve) -> tuple[str, ...]:
    steps = np.flatnonzero(np.diff(curve.v) > TOLERANCE + curve.rounding)
    if not len(steps):
        return ()
    places = [curve.name(step + (not curve.mirrored)) for step in steps[curve.order][:3]]
    where = ", ".join(places) + (f" and {len(steps) - 3:,} more places" if len(steps) > 3 else "")
    moves = "rises" if curve.shape.endswith("decreasing") else "falls"
    return (f"The curve {moves} at {where}, against its trend. Noise or a poor fit can make a false elbow.",)


def _next_best(scores: Floats, lower_wins: bool, point: int) -> tuple[int, ...]:
    merit = -scores if lower_wins else np.where(scores > TOLERANCE, scores, np.nan)
    # On a long curve the winner's neighbours are the same elbow again.
    reach = len(scores) // 50
    merit[max(point - reach, 0) : point + reach + 1] = np.nan
    return tuple(leaders(merit, reach, 3))
