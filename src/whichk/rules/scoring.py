"""What the rules that score each k have in common."""

from collections.abc import Callable
from functools import wraps
from math import isinf
from numbers import Integral
from typing import Any

from whichk.kmeans.fits import Sample, Sweep
from whichk.rules.choice import Choice, Refusal

_NEAR_TIE = 0.01
SCORED_ON = "Scored on"  # opens each note about what stood in for the data


def best(
    scores: dict[int, float],
    name: str,
    *,
    lower_wins: bool = False,
    tie: float | None = None,
    notes: tuple[str, ...] = (),
) -> Choice:
    """The k of best score, the smallest if tied. A lead under `tie` (by default 1%) is ambiguous."""
    if not scores:
        raise Refusal(
            "can score no k in this range: it needs 2 or more clusters, and more rows than clusters."
        )
    sign = 1 if lower_wins else -1
    k, *others = sorted(scores, key=lambda k: (sign * scores[k], k))
    explanation = f"{name} is {'lowest' if lower_wins else 'highest'} at k = {k}: {scores[k]:,.6g}"
    if not others:
        return Choice(k, "ambiguous", scores, (*notes, f"Only k = {k} could be scored."), f"{explanation}.")
    rival = others[0]
    explanation += f", against {scores[rival]:,.6g} at k = {rival}."
    lead = abs(scores[k] - scores[rival])
    if isinf(lead) or lead > (_NEAR_TIE * abs(scores[k]) if tie is None else tie):
        return Choice(k, "clear", scores, notes, explanation)
    return Choice(k, "ambiguous", scores, (*notes, f"k = {rival} scores almost as well."), explanation)


def no_answer(reason: str, scores: dict[int, float] | None = None) -> Choice:
    return Choice(None, "ambiguous", scores or {}, (reason,), reason)


def inertia_by_k(sweep: Sweep) -> dict[int, float]:
    """Inertia by rising k. k = 1 needs no fit, so it is always there."""
    return {1: sweep.total_inertia} | dict(zip(sweep.ks.tolist(), sweep.inertia.tolist(), strict=True))


def weights_are_counts(sweep: Sweep) -> bool:
    return not sweep.weighted or not (sweep.sizes(int(sweep.ks[-1])) % 1).any()


def row_count(sweep: Sweep) -> float:
    """The formulas' N. Weights count as repeated rows, but mere shares are scaled to a mean of 1."""
    total = float(sweep.total_weight)
    return total if total >= sweep.n_rows or weights_are_counts(sweep) else float(sweep.n_rows)


def usable_ks(sweep: Sweep, lowest: int = 1) -> list[int]:
    """The sweep's k from `lowest` on, short of one cluster per row."""
    rows = row_count(sweep)
    return [k for k in sweep.ks.tolist() if lowest <= k < rows]


def perfect_fit(sweep: Sweep) -> int | None:
    """The smallest k, short of one cluster per row, at which every row lies on its centre."""
    nothing = 1e-22 * sweep.total_inertia
    if sweep.inertia.min() > nothing:
        return None
    inertia = inertia_by_k(sweep)
    return next((k for k in usable_ks(sweep) if inertia[k] <= nothing), None)


def unless_perfect(rule: Callable[..., Choice]) -> Callable[..., Choice]:
    """Answer with a perfect fit, if there is one, before the rule divides by its inertia."""

    @wraps(rule)
    def guarded(sweep: Sweep, **options: Any) -> Choice:
        k = perfect_fit(sweep)
        if k is None:
            return rule(sweep, **options)
        return Choice(k, "clear", explanation=f"At k = {k} every row lies on its centre: the inertia is 0.")

    return guarded


def draw(sweep: Sweep, size: int) -> tuple[Sample, tuple[str, ...]]:
    """At most about `size` rows, and a note if they are not all there are."""
    sample = sweep.sample(at_least(2, sample_size=size))
    notes = []
    if not sample.complete:
        notes.append(
            f"{SCORED_ON} {len(sample.rows):,} of the {sweep.n_rows:,} rows, in a weighted sample that keeps "
            "small, far clusters. sample_size sets how many."
        )
    if sample.rows.shape[1] < sweep.n_features:
        notes.append(f"{SCORED_ON} {sweep.n_features:,} columns projected to {sample.rows.shape[1]}.")
    return sample, tuple(notes)


def at_least(least: int, **option: int) -> int:
    ((name, value),) = option.items()
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)
