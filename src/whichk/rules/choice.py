"""What a rule hands back."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from whichk.geometry.base import Geometry

Verdict = Literal["clear", "ambiguous", "no_clusters", "other_shapes"]


@dataclass(frozen=True)
class Choice:
    """A rule's reading of a sweep. `k` is None when the rule has no answer; `notes` then says why."""

    k: int | None
    verdict: Verdict
    scores: dict[int, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    explanation: str = ""
    confidence: float | None = None
    probabilities: dict[int, float] = field(default_factory=dict)
    segments: int | None = None  # None means the same as k
    geometry: "Geometry | None" = None  # None where the rule only reads the sweep's fits
    levels: tuple[int, ...] = ()  # each k that is a fair answer, rising; empty means just k


class Refusal(ValueError):
    """The rule cannot read this sweep or curve. The message completes "<rule> ..." with cause and cure."""
