"""`find_elbow`'s default rule: the best corner that can be trusted, or else the first bend."""

from functools import partial
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whichk.rules.curves.corners import CORNER, DECISIVE, Corner, Corners
from whichk.rules.curves.curve import (
    TOLERANCE,
    Curve,
    Floats,
    Reading,
    largest,
    leaders,
    name_shape,
    unit_range,
)

_LEAST_SAG = 0.03  # a curve that stays this close to its chord, in heights, looks straight
_FAINT = 0.1  # a corner with less of the height than this just before it must be checked against the tail
_SHARP_IN_LOG = 3.0


class _View(NamedTuple):
    """The curve on one scale of x."""

    found: Corners
    corner: Corner | None
    notes: tuple[str, ...]


def auto(x: NDArray[Any], y: Floats, shape: str | None) -> tuple[Curve, Reading]:
    """The curve in the shape and on the scale that suit it, and its reading."""
    logs = _logarithms(x)
    # As on evenly spaced x, no window spans more than a doubling.
    widest = None if logs is None else max(round(log(2) * (len(x) - 1) / (logs[-1] - logs[0])), 1)
    view = _view(x, y, shape, None, widest)
    if logs is not None and largest(abs(view.found.sag)) > _LEAST_SAG:
        other = _view(x, y, shape, logs, widest)
        # A smooth curve looks sharper on a log scale, though it keeps its shape.
        least = _SHARP_IN_LOG if other.found.curve.shape == view.found.curve.shape else DECISIVE
        if other.corner and other.corner.score > max(view.corner.score if view.corner else 0, least):
            view = other._replace(notes=("x is spaced by powers, and was read on a log scale.", *other.notes))
    return view.found.curve, _reading(*view)


def _logarithms(x: NDArray[Any]) -> Floats | None:
    """Those of x, if it is spaced by powers. A leading 0 goes one step before the rest."""
    if len(x) < 5 or x.item(0) < 0 or x.item(-1) - x.item(-2) < 3 * (x.item(2) - x.item(1)):
        return None
    logs = np.log(x[x > 0])
    if len(logs) < len(x):
        logs = np.append(2 * logs[0] - logs[1], logs)
    if not np.diff(logs).all():
        return None
    even = np.linspace(0, 1, len(x))
    return logs if 2 * abs(unit_range(logs) - even).max() < abs(unit_range(x) - even).max() else None


def _view(x: NDArray[Any], y: Floats, shape: str | None, axis: Floats | None, widest: int | None) -> _View:
    levelling = name_shape(y.item(-1) <= y.item(0), y)
    found = Corners(Curve(x, y, shape or levelling, axis), widest)
    notes: tuple[str, ...] = ()
    if not shape:
        # The larger of the two sags decides the shape, but an S is read where it levels off.
        sag, onset = found.sag, int(found.sag.argmin())
        below, above = sag.item(found.deepest), -sag.item(onset)
        other = name_shape(found.curve.flipped, y)
        if onset < found.deepest and min(below, above) > 0.05 + 2 * found.slopes.noise:
            cure = f"For its onset, pass shape={other!r}."
            notes = (f"The curve is S-shaped, and is read where it levels off. {cure}",)
        elif above > below:
            found = Corners(Curve(x, y, other, axis), widest)
    return _View(found, None if _lacks(found) else _best_corner(found), notes)


def _lacks(found: Corners) -> str | None:
    """Why the curve has no elbow beyond its noise, if it has none."""
    noise = found.slopes.noise
    if found.level.item(0) - found.level.item(-1) <= 4 * noise:
        return "The curve has no trend of that shape beyond its noise."
    if found.sag.item(found.deepest) <= 4 * noise:
        return f"{_straight(found.curve)}, beyond its noise."
    return None


def _straight(curve: Curve) -> str:
    return f"The curve is no more {curve.shape.split('_')[0]} than a straight line"


def _best_corner(found: Corners) -> Corner | None:
    for corner in found.ranked(CORNER):
        if not _is_accident(found, corner):
            return corner
    return None


def _is_accident(found: Corners, corner: Corner) -> bool:
    """Whether noise, rounding or one jump explains a corner. The last third of the way to it tells."""
    level, point = found.level, corner.point
    span = min(max((point + 1) // 3, 2), point)
    steps = level[1:] - level[:-1]
    if corner.score < min(DECISIVE, CORNER + 10 * largest(steps)):
        return True  # noise lifts the score of a smooth curve a little
    fall = level.item(point - span) - level.item(point)
    if fall >= _FAINT:
        return False
    before, after = -steps[point - span : point], -steps[point:]
    if fall < 8 * -after.min():
        return True  # the tail is too rough to show so small a fall
    if fall >= _FAINT / 2:
        return False
    if abs(after).max() <= TOLERANCE + found.curve.rounding:
        # Rounded or clipped values fade into their floor. The last eigenvalue of a matrix drops to it.
        return not 0 < before.min() <= before[-1] / 1.1
    return fall - before.max() < 3 * (span - 1) * abs(after[:span].mean())  # the same slope, one step down


def _reading(found: Corners, corner: Corner | None, notes: tuple[str, ...]) -> Reading:
    curve, sag = found.curve, found.sag.item(found.deepest)
    if corner:
        point, reason = corner.point, _compare_slopes(curve, corner.point, corner.width, "has a corner")
    elif lack := _lacks(found):
        return Reading(None, curve.blank, lack, notes=notes)
    elif sag <= _LEAST_SAG + 2.5 * found.slopes.noise:
        return Reading(
            None, curve.blank, f"{_straight(curve)}, to within {sag:.1%} of its height.", notes=notes
        )
    else:
        bend = found.bend()
        point = bend or found.deepest
        reason = _compare_slopes(curve, point, point, "has no corner, but bends")
        if not bend:
            notes += ("The curve ends before it levels off, so a longer one would move the elbow.",)
    decisive = corner is not None and corner.score >= DECISIVE
    return Reading(
        point, partial(_scores, found), reason, decisive, notes, False, partial(_runners_up, found, point)
    )


def _scores(found: Corners) -> Floats:
    trials, _, of_trials = found.scored()
    scores = found.curve.blank()
    np.fmax.at(scores, trials.points, of_trials)
    return scores


def _runners_up(found: Corners, point: int) -> tuple[int, ...]:
    scores, reach = _scores(found), len(found.curve) // 50
    rivals = [each.point for each in found.corners if each.score > 0]
    rivals += leaders(np.where(scores > 0, scores, np.nan), reach, 4)
    return tuple(each for each in dict.fromkeys(rivals) if abs(each - point) > reach)[:3]


def _compare_slopes(curve: Curve, point: int, width: int, finding: str) -> str:
    x, y = curve.x.item, curve.y.item
    low, high = max(point - width, 0), min(point + width, len(curve) - 1)
    steep = (y(point) - y(low)) / (x(point) - x(low))
    gentle = (y(high) - y(point)) / (x(high) - x(point)) + 0.0  # so that no "-0" is printed
    return (
        f"The curve {finding} at {curve.name(point)}: its slope is {steep:.3g} between {curve.name(low)} "
        f"and there, and {gentle:.3g} between there and {curve.name(high)}."
    )
