"""The curves that a sweep offers to the curve rules, and a curve rule's answer as a `Choice`."""

from collections.abc import Mapping
from math import isfinite, log
from typing import Any, NamedTuple

import numpy as np

from whichk.kmeans.fits import Sweep
from whichk.rules.choice import Choice
from whichk.rules.elbow import Bend
from whichk.rules.scoring import SCORED_ON, no_answer
from whichk.rules.table import RULES, Method, Rule
from whichk.words import suggestion

FALLING = "convex_decreasing"
_INDICES = [name for name, rule in RULES.items() if rule.family in ("index", "resampling")]
MEASURES = ("inertia", "log_inertia", "mean_distance", *_INDICES)


class Measured(NamedTuple):
    values: dict[int, float]
    shape: str | None  # None if it must be inferred
    notes: tuple[str, ...] = ()


def measured(measure: Method, sweep: Sweep) -> Measured:
    inertia = dict(zip(sweep.ks.tolist(), sweep.inertia.tolist(), strict=True))
    if callable(measure):
        return Measured(as_scores(measure(sweep), sweep), None)
    if measure not in MEASURES:
        raise ValueError(f"There is no measure {measure!r}. {suggestion(str(measure), MEASURES)}")
    if measure == "inertia":
        return Measured(inertia, FALLING)
    if measure == "log_inertia":
        # A perfect fit has no logarithm, so it is drawn well below every other.
        floor = min((each for each in inertia.values() if each > 0), default=1.0) / 1000
        return Measured({k: log(max(each, floor)) for k, each in inertia.items()}, FALLING)
    if measure == "mean_distance":
        from whichk.rules.indices.separation import mean_distances

        values, notes = mean_distances(sweep)
        return Measured(values, FALLING, notes)
    index = RULES[measure].function(sweep)
    return Measured(index.scores, None, tuple(note for note in index.notes if note.startswith(SCORED_ON)))


def as_scores(result: Any, sweep: Sweep) -> dict[int, float]:
    """What a user's function gave, as a score for each k, by rising k and without NaN."""
    ks = sweep.ks.tolist()
    if not isinstance(result, Mapping):
        if np.shape(result) != (len(ks),):
            raise TypeError(
                f"Expected a {{k: score}} mapping or {len(ks)} scores, one per k, not {result!r}."
            )
        result = dict(zip(ks, result, strict=True))
    strangers = [k for k in result if k not in ks]
    if strangers:
        raise ValueError(f"There is a score for k = {strangers[0]!r}, which the sweep does not hold.")
    return {k: float(result[k]) for k in ks if k in result and not np.isnan(float(result[k]))}


def elbow_of(values: dict[int, float], rule: Rule, shape: str | None, options: dict[str, Any]) -> Choice:
    ks = [k for k, value in values.items() if isfinite(value)]
    elbow = Bend(rule, np.array(ks), np.array([values[k] for k in ks]), shape, options)
    scores = {int(k): score for k, score in elbow.scores.items()}
    if elbow.x is None:
        return no_answer(elbow.reason, scores)
    if elbow.decisive:
        return Choice(int(elbow.x), "clear", scores, elbow.notes, elbow.reason)
    marginal = f"The elbow at k = {elbow.x} is marginal: it does not stand out from its neighbours."
    return Choice(int(elbow.x), "ambiguous", scores, (*elbow.notes, marginal), elbow.reason)
