"""A curve in the one form that every curve rule reads: scaled to the unit square, convex and falling."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whichk.rules.choice import Refusal

Floats = NDArray[Any]  # float64; NumPy's stubs cannot follow a weighted bincount
SHAPES = ("convex_decreasing", "convex_increasing", "concave_increasing", "concave_decreasing")
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Reading:
    """A curve rule's answer. Points are counted along `Curve.u`."""

    point: int | None
    scores: Floats  # one per point, NaN where the rule gives none
    reason: str  # why this point, or why none
    decisive: bool | None = None  # None leaves it to the corner test that all rules share
    notes: tuple[str, ...] = ()
    lower_wins: bool = False
    runners_up: tuple[int, ...] | None = None  # None ranks them by score


class Curve:
    """Finite points with x increasing. `x`, `y`, `u` and `v` all run in the canonical order."""

    def __init__(self, x: NDArray[Any], y: Floats, shape: str):
        self.shape = shape
        self.mirrored = shape in ("convex_increasing", "concave_decreasing")
        self.flipped = shape.startswith("concave")
        self.order = slice(None, None, -1 if self.mirrored else 1)
        self.x, self.y = x[self.order], y[self.order]
        self.scaled_y = unit_range(self.y)
        self.u = 1 - unit_range(self.x) if self.mirrored else unit_range(self.x)
        self.v = 1 - self.scaled_y if self.flipped else self.scaled_y

    def __len__(self) -> int:
        return len(self.x)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Curve) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[bytes, bytes, float]:
        """Curves are equal if rules cannot tell them apart."""
        return self.u.tobytes(), self.v.tobytes(), self.rounding

    @cached_property
    def gaps(self) -> Floats:
        return below_chord(self.u, self.v)

    @cached_property
    def rounding(self) -> float:
        """How far float64 alone can move a scaled point; it matters under a large offset."""
        ends = [(float(values.min()), float(values.max())) for values in (self.x, self.y)]
        return sum(1e-15 * max(-low, high) / (high - low) for low, high in ends if high > low)

    @cached_property
    def featureless(self) -> str | None:
        """Why no rule can find an elbow here, if none can."""
        if not self.scaled_y.any():
            return "The curve is flat, so it has no elbow."
        if np.abs(self.gaps).max() <= TOLERANCE + self.rounding:
            return "The curve is a straight line, so it has no elbow."
        return None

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
        value = self.x[point].item()
        return str(value) if isinstance(value, int) else f"{value:.6g}"


def unit_range(values: NDArray[Any]) -> Floats:
    low = values.min()
    return (values - low) / ((values.max() - low) or 1.0)


def below_chord(u: Floats, v: Floats) -> Floats:
    """How far each point lies below the line through the first and the last."""
    return v[0] + (v[-1] - v[0]) / (u[-1] - u[0]) * (u - u[0]) - v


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
