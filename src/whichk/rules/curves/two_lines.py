"""Published rules that fit one straight line to each side of the elbow."""

from typing import NamedTuple

import numpy as np

from whichk.rules.choice import Refusal
from whichk.rules.curves.curve import TOLERANCE, Curve, Floats, Reading

_RESIDUALS_AT_ONCE = 2_000_000


class _Lines(NamedTuple):
    """Entry i is the least-squares line through the first i + 2 points."""

    slope: Floats
    mean_u: Floats
    mean_v: Floats
    spread: Floats  # sum of squares of u about its mean

    def at(self, entries: slice | np.ndarray, u: Floats) -> Floats:
        return self.mean_v[entries] + self.slope[entries] * (u - self.mean_u[entries])


def _growing_lines(u: Floats, v: Floats) -> _Lines:
    du, dv = u - u[0], v - v[0]
    count = np.arange(2.0, len(u) + 1)
    sum_u, sum_v, sum_uu, sum_uv = np.array([du, dv, du * du, du * dv]).cumsum(axis=1)[:, 1:]
    mean_u, mean_v = sum_u / count, sum_v / count
    spread = sum_uu - sum_u * mean_u
    return _Lines((sum_uv - sum_u * mean_v) / spread, mean_u + u[0], mean_v + v[0], spread)


def _weighted_errors(u: Floats, v: Floats) -> Floats:
    """Count times RMSE of each growing line. Recursive residuals keep an exact fit at exactly zero."""
    lines = _growing_lines(u, v)
    count = np.arange(2.0, len(u) + 1)
    miss = v[2:] - lines.at(slice(-1), u[2:])
    leverage = 1 + 1 / count[:-1] + (u[2:] - lines.mean_u[:-1]) ** 2 / lines.spread[:-1]
    squares = np.zeros(len(count))
    squares[1:] = (miss**2 / leverage).cumsum()
    return np.sqrt(squares * count)


def l_method(curve: Curve, *, refine: bool = True) -> Reading:
    if len(curve) < 4:
        raise Refusal(f"needs at least 4 points, not {len(curve)}. Lengthen the curve, or use knee_point.")
    left = _weighted_errors(curve.u, curve.v)
    length = previous = len(curve)
    while True:
        right = _weighted_errors(curve.u[length - 1 :: -1], curve.v[length - 1 :: -1])
        errors = (left[: length - 3] + right[length - 4 :: -1]) / length
        # An exact corner ties with the point before it, so the last of the tied points wins.
        point = int((errors <= errors.min() + TOLERANCE).nonzero()[0][-1]) + 1
        shorter = min(len(curve), max(20, 2 * (point + 1)))
        if not refine or point >= previous or shorter == length:
            break
        length, previous = shorter, point
    scores = curve.blank()
    scores[1 : length - 2] = errors
    reason = (
        f"Two straight lines fit {length} points of the curve best when the steep one ends at "
        f"{curve.name(point)}, with an error of {scores[point]:.2%} of its height."
    )
    return Reading(point, scores, reason, lower_wins=True)


def knee_point(curve: Curve, *, error: str = "absolute") -> Reading:
    if error not in ("absolute", "euclidean"):
        raise ValueError(f"knee_point's error must be 'absolute' or 'euclidean', not {error!r}.")
    u, v, n = curve.u, curve.v, len(curve)
    left, right = _growing_lines(u, v), _growing_lines(u[::-1], v[::-1])
    positions = np.arange(n)
    scores = curve.blank()
    # Each candidate costs a pass over the curve, so a long one is searched from coarse to fine.
    low, high, notes = 1, n - 2, []
    while True:
        stride = (high - low) // max(_RESIDUALS_AT_ONCE // n, 16) + 1
        points = positions[low : high + 1 : stride, None]
        misses = (
            (v - left.at(points - 1, u)) * (positions <= points),
            (v - right.at(n - 2 - points, u)) * (positions >= points),
        )
        scores[points[:, 0]] = sum(
            np.abs(miss).sum(axis=1) if error == "absolute" else np.linalg.norm(miss, axis=1)
            for miss in misses
        )
        point = curve.best(-scores)
        if stride == 1:
            break
        low, high = max(point - stride, 1), min(point + stride, n - 2)
        notes = ["The curve is long, so it was searched from coarse to fine and not every point has a score."]
    reason = (
        f"Two straight lines fit best when they share the point at {curve.name(point)}, "
        f"with a total error of {scores[point]:.3g} times the curve's height."
    )
    return Reading(point, scores, reason, notes=tuple(notes), lower_wins=True)
