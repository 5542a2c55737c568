"""Published rules that score each point of a curve from its neighbours or from the curve's ends."""

import numpy as np

from whichk.rules.curves.curve import TOLERANCE, Curve, Floats, Reading

DECISIVE_MARGIN = 0.5  # structureless curves k^-a of five points or more stay below 0.47


def _highest(curve: Curve, scores: Floats, what: str, otherwise: str) -> Reading:
    """The point of highest score, provided that it is positive."""
    point = curve.best(scores)
    if scores[point] <= TOLERANCE:
        return Reading(None, scores, otherwise)
    return Reading(point, scores, f"{what} is largest at {curve.name(point)}: {scores[point]:.3g}.")


def second_difference(curve: Curve) -> Reading:
    curve.require_even_spacing()
    v = curve.v
    scores = curve.interior(v[:-2] - 2 * v[1:-1] + v[2:])
    what = "The second difference, as a share of the curve's height,"
    return _highest(curve, scores, what, "No step of the curve is smaller than the one before it.")


def elbow_strength(curve: Curve) -> Reading:
    curve.require_even_spacing()
    v = curve.v
    scores = curve.interior(v[:-2] - 3 * v[1:-1] + 2 * v[2:])
    what = "The step before less twice the step after, as a share of the curve's height,"
    return _highest(curve, scores, what, "No step of the curve is more than twice the next.")


def chord(curve: Curve) -> Reading:
    gaps = curve.gaps
    point = curve.best(gaps)
    if gaps[point] <= TOLERANCE:
        return Reading(None, gaps, f"No point is on the {curve.shape.split('_')[0]} side of the chord.")
    second, first = np.sort(gaps)[-2:]
    margin = (len(curve) - 1) * (first - second)
    decisive = bool(margin >= DECISIVE_MARGIN - TOLERANCE)
    reason = (
        f"The curve is farthest from the line between its ends at {curve.name(point)}, by {first:.0%} of "
        f"its height. Its margin over the next point is {margin:.4f}; {DECISIVE_MARGIN} is decisive."
    )
    return Reading(point, gaps, reason, decisive)


def autoelbow(curve: Curve) -> Reading:
    u, v = curve.u, _without_bumps(curve)
    near = u**2 + 2 * v**2
    scores = np.divide((1 - u) ** 2 + (1 - v) ** 2, near, out=np.full(len(u), np.inf), where=near > 0)
    return _highest(curve, scores, "AutoElbow's ratio of distances to the plot's corners", "")


def _without_bumps(curve: Curve) -> Floats:
    """AutoElbow's cleaning: by rising x, a point that moves the wrong way takes the next one's value."""
    v = curve.v[curve.order].tolist()
    wrong_way = -1 if curve.mirrored else 1
    for i in range(1, len(v)):
        if wrong_way * (v[i] - v[i - 1]) > TOLERANCE:
            v[i] = v[i + 1] if i + 1 < len(v) else v[i - 1]
    return np.array(v)[curve.order]


def angle(curve: Curve) -> Reading:
    x, v = curve.x, curve.v
    headings = np.arctan(10 * (v[1:] - v[:-1]) / (x[1:] - x[:-1]))
    turns = curve.interior(np.abs(headings[1:] - headings[:-1]))
    point = curve.best(turns / np.fmax.reduce(turns))
    angles = 180 - np.degrees(turns)
    reason = (
        f"With y scaled from 0 to 10, the angle is smallest at {curve.name(point)}: {angles[point]:.1f}°."
    )
    return Reading(point, angles, reason, lower_wins=True)


def kneedle(curve: Curve, *, S: float = 1.0, online: bool = False) -> Reading:
    if not S >= 0:
        raise ValueError(f"kneedle's sensitivity S must be 0 or more, not {S}.")
    # The comparisons are exact, so the arithmetic is ordered as kneed's is and ties fall the same way.
    scores = (curve.scaled_y if curve.flipped else 1 - curve.scaled_y) - curve.u
    fall = S * float((curve.u[1:] - curve.u[:-1]).mean())
    gaps = scores.tolist()
    candidate = knee = None
    for i in range(len(gaps) - 1):
        before, here, after = gaps[max(i - 1, 0)], gaps[i], gaps[i + 1]
        if before >= here <= after:
            candidate = None
        elif before <= here >= after:
            candidate = i
        if candidate is not None and after < gaps[candidate] - fall:
            knee = candidate
            if not online:
                break
    if knee is None:
        reason = (
            f"The gap to the diagonal never falls {fall:.3g} below a peak. Lengthen the curve or lower S."
        )
        return Reading(None, scores, reason)
    reason = f"The gap to the diagonal peaks at {curve.name(knee)} ({gaps[knee]:.3g}), then falls {fall:.3g}."
    return Reading(knee, scores, reason)


def slope_ratio(curve: Curve) -> Reading:
    u, v = curve.u, curve.v
    steps = v[:-1] - v[1:]
    slopes = steps / (u[1:] - u[:-1])
    falling = steps > TOLERANCE
    scores = curve.blank()
    np.divide(slopes[:-1], slopes[1:], out=scores[1:-1], where=falling[:-1] & falling[1:])
    scores -= 1
    last_move = (np.abs(steps) > TOLERANCE).nonzero()[0][-1]
    if falling[last_move] and last_move + 2 < len(curve):
        scores[last_move + 1] = np.inf
    if not (scores > TOLERANCE).any():
        return Reading(None, scores, "The curve's slope never eases from one step to the next.")
    bend = curve.best(scores)
    point = _where_tangents_meet(curve, bend, scores)
    reason = (
        f"The slope eases most at {curve.name(bend)}, by a factor of {scores[bend] + 1:.3g}. "
        f"The tangent there meets that of the straightest later part nearest to {curve.name(point)}."
    )
    return Reading(point, scores, reason)


def _where_tangents_meet(curve: Curve, bend: int, ratios: Floats) -> int:
    u, v = curve.u, curve.v
    straightness = -np.abs(ratios)
    straightness[: bend + 1] = np.nan
    if np.isnan(straightness).all():
        return bend
    tail = curve.best(straightness)
    steep, gentle = ((v[i + 1] - v[i - 1]) / (u[i + 1] - u[i - 1]) for i in (bend, tail))
    if abs(steep - gentle) <= TOLERANCE:
        return bend
    meeting = (v[tail] - v[bend] + steep * u[bend] - gentle * u[tail]) / (steep - gentle)
    return curve.best(-np.abs(u - min(max(meeting, u[bend]), u[tail])))
