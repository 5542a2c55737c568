"""Reads any curve with one of the curve rules."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whichk.rules.choice import Refusal
from whichk.rules.curves import corners
from whichk.rules.curves.curve import SHAPES, TOLERANCE, Curve, Floats, Reading, leaders, shape_at_middle
from whichk.rules.table import RULES, Rule, check_options, lookup
from whichk.words import suggestion

_AUTO = Rule("auto", "curve", "curves.corners.auto", "sharpest corner, or else first bend", "whichk")
METHODS = {"auto": _AUTO} | {name: rule for name, rule in RULES.items() if rule.family == "curve"}


@dataclass(frozen=True, eq=False)
class Bend:
    """Where a curve bends. `x` and `y` are None when it has no elbow."""

    x: float | None  # one of the given x, and an int if they were
    y: float | None
    reason: str  # why here, or why nowhere
    decisive: bool  # False for a marginal elbow, or none
    shape: str | None  # None if it was not given and the curve has none
    method: str
    runners_up: tuple[float, ...]  # the next best x, best first
    notes: tuple[str, ...]
    scores: dict[float, float] = field(repr=False)  # the method's score at each x that has one
    xs: NDArray[Any] = field(repr=False)  # the curve, by rising x
    ys: Floats = field(repr=False)


def read_points(x: ArrayLike, y: ArrayLike, method: str, shape: str | None, options: dict[str, Any]) -> Bend:
    """Check and sort the points, and read them with the named rule."""
    try:
        return read_curve(curve_rule(method), *_sorted_points(x, y), shape, options)
    except Refusal as refusal:
        raise ValueError(f"{method} {refusal}") from None


def curve_rule(method: str) -> Rule:
    rule = METHODS.get(lookup(method).name)
    if rule is None:
        raise ValueError(f"{method} needs data, not a curve: use choose_k, or one of {', '.join(METHODS)}.")
    return rule


def read_curve(rule: Rule, xs: NDArray[Any], ys: Floats, shape: str | None, options: dict[str, Any]) -> Bend:
    """Read points that are known to be finite and sorted."""
    check_options(rule, options)
    if shape is not None and shape not in SHAPES:
        raise ValueError(f"There is no shape {shape!r}. {suggestion(str(shape), SHAPES)}")
    if len(xs) < 3:
        raise Refusal(f"needs at least 3 points to find a bend, not {len(xs)}.")
    inferred, notes = (shape, ()) if shape else _infer_shape(rule, xs, ys)
    curve = Curve(xs, ys, inferred)
    nothing = curve.featureless
    if not (nothing or shape) and ys[0] == ys[-1]:
        nothing = "The curve ends at the height where it starts, so it has no direction. Pass a shape."
    if nothing:
        return Bend(None, None, nothing, False, shape, rule.name, (), (), {}, xs, ys)

    reading = rule.function(curve, **options)
    scored = ~np.isnan(reading.scores[curve.order])
    scores = dict(zip(xs[scored].tolist(), reading.scores[curve.order][scored].tolist(), strict=True))
    notes += reading.notes + _wrong_way(curve)
    point = reading.point
    if point is None:
        return Bend(None, None, reading.reason, False, curve.shape, rule.name, (), notes, scores, xs, ys)
    if point in (0, len(curve) - 1):
        notes += (f"{curve.name(point)} is at the edge of the range, where no bend can be seen.",)
    decisive = (
        corners.find_corners(curve).is_decisive(point) if reading.decisive is None else reading.decisive
    )
    runners_up = tuple(curve.x[each].item() for each in _runners_up(reading, point))
    at, height = curve.x[point].item(), curve.y[point].item()
    return Bend(
        at, height, reading.reason, decisive, curve.shape, rule.name, runners_up, notes, scores, xs, ys
    )


def _infer_shape(rule: Rule, xs: NDArray[Any], ys: Floats) -> tuple[str, tuple[str, ...]]:
    return corners.shape_of(xs, ys) if rule is _AUTO else (shape_at_middle(xs, ys), ())


def _sorted_points(x: ArrayLike, y: ArrayLike) -> tuple[NDArray[Any], Floats]:
    xs, ys = _numbers(x, "x"), _numbers(y, "y").astype(np.float64)
    if len(xs) != len(ys):
        raise ValueError(f"x has {len(xs)} values and y has {len(ys)}. They must be the same length.")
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
    if not np.isfinite(array).all():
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


def _runners_up(reading: Reading, point: int) -> tuple[int, ...]:
    if reading.runners_up is not None:
        return reading.runners_up
    scores = reading.scores
    merit = -scores if reading.lower_wins else np.where(scores > TOLERANCE, scores, np.nan)
    # On a long curve the winner's neighbours are the same elbow again.
    reach = len(scores) // 50
    merit[max(point - reach, 0) : point + reach + 1] = np.nan
    return tuple(leaders(merit, reach, 3))
