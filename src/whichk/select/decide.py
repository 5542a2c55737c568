"""From the table of candidates and the user's limits to k, the verdict, the levels and the segments."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from whichk.geometry.stability import COMPARED, FAIR, stabilities, stability
from whichk.kmeans.fits import Sweep
from whichk.prepare.outcome import Outcome
from whichk.rules.choice import Choice, Verdict
from whichk.select.criteria.agreement import adjusted_rand
from whichk.select.evidence import CLEAR, Candidate, Evidence
from whichk.select.measures import MOST_SEGMENTS
from whichk.select.network import log_odds
from whichk.select.smallest import Floor, without_small

_FEWEST_ROWS = 10  # for a clear answer
_LEAST_SEGMENT = 0.02  # of the weight
_PROMISING = 0.1  # the promise from which a partition may be of blended classes. Few smooth clouds have it
_FAIR = 0.1  # the probability from which another count is worth naming
_DISTINCT = 0.85  # the adjusted Rand index below which two partitions are two levels, and not one
_NESTED = 3.0  # groups are nested when a coarser level's borders are this many times as wide


@dataclass(frozen=True)
class Limits:
    allowed: Sequence[int]  # the rising values of k that may be the answer
    floor: Floor | None = None
    rivalled: bool = False  # other columns group the rows in an unrelated way
    finest: int | None = None  # without clusters, take as many segments as are stable, up to so many
    outcome: Outcome | None = None  # without clusters, it picks among the stable counts


@dataclass(frozen=True, kw_only=True)
class AutoChoice(Choice):
    """The default rule's choice, with all that it was decided from."""

    evidence: Evidence = field(repr=False, compare=False)
    sweep: Sweep = field(repr=False, compare=False)
    limits: Limits = field(repr=False, compare=False)

    @property
    def cut_short(self) -> bool:
        """Whether the range stops before the likeliest count."""
        return self.evidence.k > self.limits.allowed[-1]

    def up_to(self, top: int) -> "AutoChoice":
        """The choice under another largest k, in the same geometry."""
        if self.limits.floor and top >= (self.segments or 1) and not self.cut_short:
            return self
        limits = replace(self.limits, allowed=range(min(self.limits.allowed[0], top), top + 1), floor=None)
        return replace(decide(self.evidence, self.sweep, limits), geometry=self.geometry)


def decide(evidence: Evidence, sweep: Sweep, limits: Limits) -> AutoChoice:
    """`sweep` is of the rows that were weighed. Segments are tried on its halves."""
    allowed, likeliest, top = limits.allowed, evidence.k, limits.allowed[-1]
    one_group = likeliest == 1 and (top > 1 or sweep.total_inertia == 0)
    judged = _by_outcome(evidence, sweep, limits) if likeliest == 1 else None
    chosen = judged or (
        _segments(evidence, sweep, limits) if likeliest == 1 else _within(evidence, evidence.best, allowed)
    )
    k = 1 if likeliest == 1 and 1 in allowed else chosen.k
    confidence = evidence.probability(1 if one_group else k)
    levels = (k,) if likeliest == 1 else _levels(evidence, chosen, allowed)
    probabilities = {each: evidence.probability(each) for each in range(1, top + 1)}
    if likeliest <= top:  # the last then stands for that many or more
        probabilities[top] += float(evidence.probabilities[top:].sum()) + evidence.beyond

    verdict: Verdict
    if evidence.other_shapes:
        verdict, words, notes = (
            "other_shapes",
            evidence.reasons.of_clusters(evidence, chosen),
            [_OTHER_SHAPES],
        )
    elif one_group:
        verdict, words = "no_clusters", evidence.reasons.of_no_clusters()
        notes = _notes_on_segments(evidence, k, chosen.k) + _notes_on_outcome(limits.outcome, judged)
    else:
        sure = confidence >= CLEAR and k > 1 and not limits.rivalled and not _is_a_guess(evidence, sweep)
        verdict, words = "clear" if sure else "ambiguous", evidence.reasons.of_clusters(evidence, chosen)
        notes = _notes_on_range(evidence, k, top) or _notes_on_rivals(evidence, sweep, chosen, levels)
    choice = AutoChoice(
        k,
        verdict,
        {each: log_odds(p) for each, p in probabilities.items()},
        tuple(notes),
        words,
        confidence,
        probabilities,
        chosen.k,
        evidence.geometries[chosen.variant],
        levels,
        evidence=evidence,
        sweep=sweep,
        limits=limits,
    )
    return without_small(choice, sweep, limits.floor)


def _within(evidence: Evidence, wanted: Candidate, allowed: Sequence[int]) -> Candidate:
    """The same candidate if its k is allowed, else its variant's best that is, else the nearest count."""
    if wanted.k in allowed:
        return wanted
    if like := [each for each in evidence.candidates if each.variant == wanted.variant and each.k in allowed]:
        return max(like, key=lambda each: (each.merit, -abs(each.k - wanted.k)))
    counts = [k for k in allowed if k > 1] or allowed
    return Candidate(wanted.variant, min(counts, key=lambda k: abs(k - wanted.k)))


def _segments(evidence: Evidence, sweep: Sweep, limits: Limits) -> Candidate:
    """A practical count where nature gives none: few segments, none tiny, and none loose unless two are.

    It is the most convenient count in the plainest geometry, unless there may be blended classes. Then the
    likeliest partition with no more segments than that comes first.
    """
    if not (usable := _usable(evidence, limits.allowed, limits.finest or MOST_SEGMENTS)):
        return _within(evidence, next(iter(evidence.candidates), evidence.best), limits.allowed)
    plainest = [each for each in usable if each.variant == usable[0].variant]
    wanted = [max(plainest, key=lambda each: each.k if limits.finest else each.convenience)]
    if evidence.promise >= _PROMISING and not limits.finest:
        wanted.insert(0, evidence.best_of([each for each in usable if each.k <= wanted[0].k]))
    for top in wanted:
        fewer = [each for each in usable if each.variant == top.variant and each.k <= top.k]
        if stable := _stable(evidence, sweep, fewer):
            return stable[-1]
    return plainest[0]


def _by_outcome(evidence: Evidence, sweep: Sweep, limits: Limits) -> Candidate | None:
    """The stable count of the plainest geometry that says most about the outcome, if any says anything."""
    if (outcome := limits.outcome) is None or not (usable := _usable(evidence, limits.allowed, COMPARED[-1])):
        return None
    variant, geometry = usable[0].variant, evidence.geometries[usable[0].variant]
    stable = {each.k: each for each in _stable(evidence, sweep, [c for c in usable if c.variant == variant])}
    return stable.get(outcome.best({k: geometry.at(k).assign(outcome.picking.rows) for k in stable}) or 0)


def _usable(evidence: Evidence, allowed: Sequence[int], most: int) -> list[Candidate]:
    usable = [
        each
        for each in evidence.candidates
        if each.k in allowed and each.k <= most and each.smallest >= _LEAST_SEGMENT
    ]
    return [each for each in usable if evidence.geometries[each.variant].compact] or usable


def _stable(evidence: Evidence, sweep: Sweep, candidates: list[Candidate]) -> list[Candidate]:
    """Of these, which share a variant, those without a loose cluster."""
    variant, geometry = candidates[0].variant, evidence.geometries[candidates[0].variant]
    # The counts that will be compared with these share their refits.
    compared = [each.k for each in evidence.candidates if each.variant == variant and each.k in COMPARED]
    stabilities(sweep, geometry, [*compared, *(each.k for each in candidates)])
    return [each for each in candidates if stability(sweep, geometry, each.k).min() >= FAIR]


def _levels(evidence: Evidence, chosen: Candidate, allowed: Sequence[int]) -> tuple[int, ...]:
    """The counts that stand by themselves, and the likely ones that differ by more than a detail."""
    like = [each for each in evidence.candidates if each.variant == chosen.variant and each.k != chosen.k]
    lasting = [each.k for each in like if each.solid and np.isnan(each.separation)]
    kept = [chosen]
    for other in sorted(like, key=lambda each: -evidence.probability(each.k)):
        if chosen.labels is None or evidence.probability(other.k) < _FAIR * evidence.chance:
            break
        if adjusted_rand(np.array([each.labels for each in (other, *kept)]))[0, 1:].max() < _DISTINCT:
            kept.append(other)
    fair = {*lasting, *(each.k for each in kept), _coarser(evidence, chosen)}
    return tuple(k for k in allowed if k in fair)


def _coarser(evidence: Evidence, chosen: Candidate) -> int | None:
    """A smaller count whose groups are all real, and all much farther apart than the closest of these."""
    nested = [
        each
        for each in evidence.candidates
        if each.solid and each.k <= max(2, chosen.k // 2) and each.separation > _NESTED * chosen.separation
    ]
    return max(nested, key=lambda each: each.separation).k if nested else None


def _is_a_guess(evidence: Evidence, sweep: Sweep) -> bool:
    return sweep.n_rows < _FEWEST_ROWS and evidence.probability(evidence.k) < 1


_OTHER_SHAPES = (
    "k-means labels will cut across these shapes. To follow them, give choose_k the rows themselves, "
    "with the geometry left at auto."
)


def _notes_on_segments(evidence: Evidence, k: int, segments: int) -> list[str]:
    notes, rival = [], evidence.best.k
    if k > 1:
        notes.append(
            f"There are no natural clusters, but the range leaves out 1, "
            f"so k is a practical count of {k} segments."
        )
    elif segments > 1:
        notes.append(f"If you need groups anyway, {segments} segments are a practical choice.")
    if rival > 1 and (chance := evidence.probability(rival)) >= _FAIR:
        notes.append(f"There may yet be weak clusters: k = {rival} has a probability of {chance:.0%}.")
    return notes


def _notes_on_outcome(outcome: Outcome | None, judged: Candidate | None) -> list[str]:
    if outcome is None:
        return []
    if judged is None:
        return [f"No stable count of segments says more about {outcome.title} than chance might."]
    return [f"No stable count says much more about {outcome.title} than {judged.k} segments do."]


def _notes_on_range(evidence: Evidence, k: int, top: int) -> list[str]:
    likeliest, chance = evidence.k, evidence.probability(evidence.k)
    if k != likeliest:
        count = f"{likeliest} or more" if evidence.beyond > chance else f"{likeliest} ({chance:.0%})"
        cure = " Try a larger k_max." if likeliest > top else ""
        return [f"The likeliest count is {count}, which the range leaves out.{cure}"]
    if evidence.beyond > _FAIR:
        return [
            f"The evidence reaches the end of the range, so there may be more than {top} clusters. "
            "Try a larger k_max."
        ]
    return []


def _notes_on_rivals(
    evidence: Evidence, sweep: Sweep, chosen: Candidate, levels: tuple[int, ...]
) -> list[str]:
    """The other answers that deserve a look."""
    k, chance, coarser = chosen.k, evidence.probability, _coarser(evidence, chosen)
    notes = [f"With only {sweep.n_rows} rows, any answer is a guess."] if _is_a_guess(evidence, sweep) else []
    if coarser:
        notes.append(
            f"The clusters are nested: these {k} form {coarser} groups that lie much farther apart, "
            f"so {coarser} is also a fair answer."
        )
    rival = None
    if chance(k) < CLEAR:
        rival = max((each for each in range(1, len(evidence.probabilities) + 1) if each != k), key=chance)
    if rival not in (None, coarser):
        name = "no clusters at all" if rival == 1 else f"k = {rival}"
        odds = f"{chance(rival or 1):.0%} against {chance(k):.0%}"
        notes.append(f"The runner-up is {name}, with a probability of {odds}.")
    if others := [each for each in levels if each not in (k, coarser, rival)]:
        notes.append(f"The rows also divide fairly into {' or '.join(map(str, others))} clusters.")
    return notes
