"""From an opinion and a range of k to a choice."""

import numpy as np

from whichk.kmeans.fits import Sweep
from whichk.rules.auto import explanation
from whichk.rules.auto.contest.entry import may_hide_a_pair
from whichk.rules.auto.opinion import FEWEST_ROWS, Opinion
from whichk.rules.auto.weighing import weigh
from whichk.rules.choice import Choice, Verdict

CLEAR = 0.85  # the confidence from which an answer is called clear
_OTHER_SHAPES = 0.4  # their probability from which k-means labels deserve a warning


def decide(sweep: Sweep, opinion: Opinion, allowed: list[int]) -> Choice:
    """The sweep holds every k from 1. The answer is one of `allowed`."""
    top, weighed = len(sweep.fits), weigh(sweep)
    probabilities = {k: opinion.probability(k) for k in range(1, top + 1)}
    probabilities[top] += float(opinion.probabilities[top:].sum()) + opinion.beyond
    segments, candidate = _within(opinion, allowed)
    one_group = opinion.k == 1 and top > 1
    k = 1 if opinion.k == 1 and 1 in allowed else segments
    confidence, levels = opinion.probability(1 if one_group else k), _levels(opinion, k, allowed)

    verdict: Verdict = "clear" if confidence >= CLEAR and k > 1 else "ambiguous"
    if sweep.total_inertia == 0:
        verdict, notes, words = "no_clusters", [], "All rows are the same, so there is nothing to tell apart."
    elif opinion.asked == "round" and weighed.shapes.sum() > max(_OTHER_SHAPES, weighed.blobs[0]):
        verdict, notes = "other_shapes", [explanation.OTHER_SHAPES_CURE]
        words = explanation.of_other_shapes(sweep, opinion.k)
    elif one_group:
        verdict, notes = "no_clusters", explanation.notes_on_segments(probabilities, k, segments)
        words = explanation.of_no_clusters(sweep, weighed)
    else:
        notes, words = _notes(sweep, opinion, k, levels), explanation.of_clusters(sweep, weighed, k)
        if opinion.contest and candidate is not None:
            words = explanation.of_winner(opinion.contest, candidate, words, opinion.asked)
    return Choice(
        k,
        verdict,
        log_odds(probabilities),
        tuple(notes),
        words,
        confidence,
        probabilities,
        segments,
        opinion.geometry,
        levels,
        opinion.asked,
    )


def log_odds(probabilities: dict[int, float]) -> dict[int, float]:
    return {k: float(np.log(max(p, 1e-12) / max(1 - p, 1e-12))) for k, p in probabilities.items()}


def _within(opinion: Opinion, allowed: list[int]) -> tuple[int, int | None]:
    """The best allowed count above 1 if there is one, and the contest's candidate for it."""
    ks = [k for k in allowed if k > 1 or opinion.segments == 1] or allowed
    if opinion.segments in ks:
        return opinion.segments, opinion.candidate
    if opinion.contest and (candidate := opinion.contest.best_like(opinion.candidate, ks)) is not None:
        return int(opinion.contest.candidates.ks[candidate]), candidate
    return min(ks, key=lambda k: abs(k - opinion.segments)), None


def _levels(opinion: Opinion, k: int, allowed: list[int]) -> tuple[int, ...]:
    if opinion.k == 1:
        return (k,)
    fair = {opinion.coarser, *(opinion.contest.levels(opinion.candidate) if opinion.contest else ())}
    return tuple(each for each in allowed if each == k or each in fair)


def _notes(sweep: Sweep, opinion: Opinion, k: int, levels: tuple[int, ...]) -> list[str]:
    """The other answers that deserve a look."""
    top, chance = len(sweep.fits), opinion.probability
    if k != opinion.k:
        count = (
            f"{opinion.k} or more"
            if opinion.beyond > chance(opinion.k)
            else f"{opinion.k} ({chance(opinion.k):.0%})"
        )
        cure = " Try a larger k_max." if opinion.k > top else ""
        return [f"The likeliest count is {count}, which the range leaves out.{cure}"]
    if (
        k == len(opinion.probabilities) and not opinion.contest and sweep.inertia[-1] > 0
    ) or opinion.beyond > 0.1:
        return [
            f"The evidence reaches the end of the range, so there may be more than {top} clusters. "
            "Try a larger k_max."
        ]
    if not weigh(sweep).fits:
        return []
    notes = [f"With only {sweep.n_rows} rows, any answer is a guess."] if sweep.n_rows < FEWEST_ROWS else []
    if opinion.coarser:
        notes.append(
            f"The clusters are nested: these {k} form {opinion.coarser} groups that lie much farther apart, "
            f"so {opinion.coarser} is also a fair answer."
        )
    named = {k, opinion.coarser}
    if chance(k) < CLEAR:
        rival = max(range(1, len(opinion.probabilities) + 1), key=lambda other: chance(other) * (other != k))
        if rival not in named:
            name = "no clusters at all" if rival == 1 else f"k = {rival}"
            notes.append(
                f"The runner-up is {name}, with a probability of {chance(rival):.0%} against {chance(k):.0%}."
            )
        named.add(rival)
    elif opinion.geometry is None and may_hide_a_pair(sweep, opinion.probabilities, k):
        notes.append(
            f"The curve bends again at k = {k + 1}, so one of these clusters may be two that touch. "
            f"That has a probability of {chance(k + 1):.0%}."
        )
    if others := [each for each in levels if each not in named]:
        notes.append(f"The rows also divide fairly into {' or '.join(map(str, others))} clusters.")
    return notes
