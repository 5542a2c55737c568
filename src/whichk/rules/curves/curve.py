"""A curve in the one form that every curve rule reads: scaled to the unit square, convex and falling."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whichk.rules.choice import Refusal

Floats = NDArray[Any]  # float64; NumPy's stubs cannot follow a weighted bincount
SHAPES = ("convex_decreasing", "convex_increasing", "concave_increasing", "concave_decreasing")
TOLERANCE = 1e-9


class Reading(NamedTuple):
    """A curve rule's answer. Points are counted along `Curve.u`. What few callers read may be a function."""

    point: int | None
    scores: Floats | Callable[[], Floats]  # one per point, NaN where the rule gives none
    reason: str  # why this point, or why none
    decisive: bool | None = None  # None leaves it to the corner test that all rules share
    notes: tuple[str, ...] = ()
    lower_wins: bool = False
    runners_up: Callable[[], tuple[int, ...]] | None = None  # None ranks them by score


class Curve:
    """Finite points with x increasing. `x`, `y`, `u` and `v` all run in the canonical order."""

    def __init__(self, x: NDArray[Any], y: Floats, shape: str, axis: Floats | None = None):
        """`axis` is where the points lie, if not at x itself."""
        self.shape = shape
        self.mirrored = shape in ("convex_increasing", "concave_decreasing")
        self.flipped = shape.startswith("concave")
        self.order = slice(None, None, -1 if self.mirrored else 1)
        self.x, self.y = x[self.order], y[self.order]
        scaled_x, x_rounding = _scaled((x if axis is None else axis)[self.order])
        self.scaled_y, y_rounding = _scaled(self.y)
        self.rounding = x_rounding + y_rounding
        self.u = 1 - scaled_x if self.mirrored else scaled_x
        self.v = 1 - self.scaled_y if self.flipped else self.scaled_y
        self.gaps = below_chord(self.u, self.v)

    def __len__(self) -> int:
        return len(self.x)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Curve) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[bytes, bytes, float]:
        """Curves are equal if rules cannot tell them apart."""
        return self.u.tobytes(), self.v.tobytes(), self.rounding

    @property
    def featureless(self) -> str | None:
        """Why no rule can find an elbow here, if none can."""
        if largest(abs(self.gaps)) > TOLERANCE + self.rounding:
            return None
        return f"The curve is {'a straight line' if self.scaled_y.any() else 'flat'}, so it has no elbow."

    def require_even_spacing(self) -> None:
        steps = (self.u[1:] - self.u[:-1]) * (len(self) - 1)
        # Loose enough for x that was rounded when it was written to a file.
        if np.abs(steps - 1).max() > 1e-3:
            raise Refusal("needs evenly spaced values. Fill the gaps, or use chord or kneedle.")

    def best(self, scores: Floats) -> int:
        """The point of highest score, NaN aside. Ties go to the smallest x."""
        tied = (scores >= np.fmax.reduce(scores) - TOLERANCE).nonzero()[0]
        return int(tied[-1 if self.mirrored else 0])

    def blank(self) -> Floats:
        return np.full(len(self), np.nan)

    def interior(self, scores: Floats) -> Floats:
        """Scores of the interior points, as one per point."""
        padded = self.blank()
        padded[1:-1] = scores
        return padded

    def name(self, point: int) -> str:
        value = self.x.item(point)
        return str(value) if isinstance(value, int) else f"{value:.6g}"


def largest(values: Floats) -> float:
    """As `max`, in a quarter of its time on a short array."""
    return values.item(values.argmax())


def unit_range(values: NDArray[Any]) -> Floats:
    return _scaled(values)[0]


def _scaled(values: NDArray[Any]) -> tuple[Floats, float]:
    """The values from 0 to 1, and how far float64 alone can move one; that matters under a large offset."""
    low, high = values.item(values.argmin()), largest(values)
    span = high - low
    return (values - low) / float(span or 1), 1e-15 * max(-low, high) / span if span else 0.0


def below_chord(u: Floats, v: Floats) -> Floats:
    """How far each point lies below the line through the first and the last."""
    start, height = u.item(0), v.item(0)
    return height + (v.item(-1) - height) / (u.item(-1) - start or 1.0) * (u - start if start else u) - v


def name_shape(convex: bool, y: Floats) -> str:
    return f"{'convex' if convex else 'concave'}_{'increasing' if y[-1] > y[0] else 'decreasing'}"


def shape_at_middle(x: NDArray[Any], y: Floats) -> str:
    """The shape as the published rules take it: by the side of the chord that the middle point is on."""
    gaps = below_chord(unit_range(x), unit_range(y))
    middle = gaps[(len(x) - 1) // 2]
    return name_shape(middle > 0 if abs(middle) > TOLERANCE else gaps.sum() >= 0, y)


def leaders(merit: Floats, reach: int, count: int) -> list[int]:
    """The best few points, best first, passing over those within `reach` of a better one."""
    merit = np.where(np.isnan(merit), -np.inf, merit)
    found: list[int] = []
    while len(found) < count and merit.max() > -np.inf:
        point = int(merit.argmax())
        found.append(point)
        merit[max(point - reach, 0) : point + reach + 1] = -np.inf
    return found
