"""From the probability of each answer to a choice."""

import numpy as np

from whichk.kmeans.fits import Sweep
from whichk.rules.auto import explanation
from whichk.rules.auto.weighing import Weighed
from whichk.rules.choice import Choice, Verdict

CLEAR = 0.85  # the confidence from which an answer is called clear
_OTHER_SHAPES = 0.4  # their probability from which k-means labels deserve a warning
_CONCEIVABLE = 0.01
_FEWEST_ROWS = 10  # for a clear answer
_NESTED = 3.0  # groups are nested when a coarser level's borders are this many times as wide
_MOST_SEGMENTS = 10
_LEAST_SEGMENT = 0.02  # of the weight


def decide(sweep: Sweep, weighed: Weighed, allowed: list[int]) -> Choice:
    """The sweep holds every k from 1. The answer is one of `allowed`."""
    probabilities = {k: float(p) for k, p in enumerate(weighed.probabilities, 1)}
    other_shapes = weighed.shapes.sum() > max(_OTHER_SHAPES, weighed.blobs[0])
    # Whether there is any structure is settled first: doubt over how many groups is no evidence for none.
    likeliest = max(probabilities, key=lambda k: probabilities[k] * (k > 1 or probabilities[1] > 1 / 3))
    k = likeliest if likeliest in allowed else max(allowed, key=probabilities.__getitem__)
    segments = k if likeliest > 1 else _segments(sweep, allowed)
    k = segments if likeliest == 1 and 1 not in allowed else k

    doubts = _doubts(sweep, weighed, probabilities, k, likeliest)
    verdict: Verdict = "ambiguous" if doubts else "clear"
    if sweep.total_inertia == 0:
        verdict, notes, words = "no_clusters", [], "All rows are the same, so there is nothing to tell apart."
    elif other_shapes:
        verdict, notes = "other_shapes", [explanation.OTHER_SHAPES_CURE]
        words = explanation.of_other_shapes(sweep, likeliest)
    elif likeliest == 1 and len(probabilities) > 1:
        verdict, notes = "no_clusters", explanation.notes_on_segments(probabilities, k, segments)
        words = explanation.of_no_clusters(sweep, weighed)
    else:
        notes, words = doubts, explanation.of_clusters(sweep, weighed, k)
    scores = {each: float(np.log(max(p, 1e-12) / max(1 - p, 1e-12))) for each, p in probabilities.items()}
    return Choice(k, verdict, scores, tuple(notes), words, probabilities[k], probabilities, segments)


def _doubts(
    sweep: Sweep, weighed: Weighed, probabilities: dict[int, float], k: int, likeliest: int
) -> list[str]:
    """Every reason not to call k clear."""
    top = len(probabilities)
    if k != likeliest:
        return [
            f"The likeliest count is {likeliest} ({probabilities[likeliest]:.0%}), "
            "which the range leaves out."
        ]
    if (k == top and sweep.inertia[-1] > 0) or weighed.beyond > 0.1:
        return [
            f"The evidence reaches the end of the range, so there may be more than {top} clusters. "
            "Try a larger k_max."
        ]
    if not weighed.fits:
        return []
    doubts = [f"With only {sweep.n_rows} rows, any answer is a guess."] if sweep.n_rows < _FEWEST_ROWS else []
    if coarse := _coarser_level(weighed, k):
        doubts.append(
            f"The clusters are nested: these {k} form {coarse} groups that lie much farther apart, "
            f"so {coarse} is also a fair answer."
        )
    if probabilities[k] < CLEAR:
        rival = max(probabilities, key=lambda other: probabilities[other] * (other != k))
        if rival != coarse:
            name = "no clusters at all" if rival == 1 else f"k = {rival}"
            doubts.append(
                f"The runner-up is {name}, "
                f"with a probability of {probabilities[rival]:.0%} against {probabilities[k]:.0%}."
            )
    elif probabilities.get(k + 1, 0) > _CONCEIVABLE and _bends_at(sweep, k + 1):
        doubts.append(
            f"The curve bends again at k = {k + 1}, so one of these clusters may be two that touch. "
            f"That has a probability of {probabilities[k + 1]:.0%}."
        )
    return doubts


def _bends_at(sweep: Sweep, k: int) -> bool:
    """Whether someone who reads the curve by eye would stop here."""
    if k >= len(sweep.fits):
        return False
    before, here, after = sweep.inertia[k - 2 : k + 1]
    return bool(here < 0.75 * before and before - here > 2.5 * (here - after))


def _coarser_level(weighed: Weighed, k: int) -> int | None:
    """A smaller count whose groups are all real, and all much farther apart than the closest of these k."""
    if k < 3 or (narrowest := weighed.fits[k - 1].narrowest) is None:
        return None
    levels = {
        coarse: fit.narrowest.separation
        for coarse, fit in enumerate(weighed.fits[1 : max(2, k // 2)], 2)
        if fit.narrowest is not None and fit.surplus < 0.1
    }
    widest = max(levels, key=levels.__getitem__, default=None)
    return widest if widest and levels[widest] > _NESTED * narrowest.separation else None


def _segments(sweep: Sweep, allowed: list[int]) -> int:
    """A practical count where nature gives none: the bend of the curve's start, with no tiny segment."""
    ks = [k for k in allowed if k > 1 and sweep.fits[k].sizes[-1] > 0]
    if not ks:
        return allowed[0]
    end = min(_MOST_SEGMENTS, len(sweep.fits))
    usable = [k for k in ks if k <= end and sweep.fits[k].sizes[-1] >= _LEAST_SEGMENT * sweep.total_weight]
    slope = (sweep.inertia[0] - sweep.inertia[end - 1]) / (end - 1)
    return min(usable, key=lambda k: sweep.inertia[k - 1] + slope * k, default=ks[0])
