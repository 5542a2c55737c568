"""Runs a published rule on a sweep, and judges how far its answer can be trusted."""

from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np

from whichk.kmeans.fits import Sweep
from whichk.rules.choice import Choice, Refusal
from whichk.rules.curves.corners import DECISIVE, find_corners
from whichk.rules.curves.curve import Curve
from whichk.rules.measures import FALLING, as_scores, elbow_of, measured
from whichk.rules.scoring import best, inertia_by_k, no_answer, perfect_fit
from whichk.rules.table import RULES, Method, Rule, check_options, default_range, lookup


def read_range(
    method: Method, sweep: Sweep, k_min: int | None, k_max: int | None, options: dict[str, Any]
) -> tuple[Sweep, Choice]:
    """Cut a sweep to a range, as far as the rule allows, and read it."""
    if (k_min or 1) > sweep.ks[0] or k_max is not None:
        sweep = sweep.cut(int(sweep.ks[-1]) if k_max is None else k_max, k_min or 1)
    return sweep, apply(method, sweep, **options)


def apply(method: Method, sweep: Sweep, *, measure: Method | None = None, **options: Any) -> Choice:
    """Read the whole of `sweep` with a rule. Where the rule cannot, `k` is None and a note says why.

    `method` is a published rule's name, or a function of the sweep that returns a k, None, a `Choice`, or a
    {k: score} mapping whose highest score wins. `measure` gives a curve rule another curve to read:
    "inertia", "log_inertia", "mean_distance", an index's name, or a function of the sweep that returns
    one number per k.
    """
    rule = method if callable(method) else lookup(method)
    if measure is not None and not (isinstance(rule, Rule) and rule.family == "curve"):
        raise ValueError(
            "measure= gives a curve rule another curve, so pass one too, such as method='kneedle'."
        )
    if not isinstance(rule, Rule):
        return _own(rule(sweep, **options), sweep)
    check_options(rule, options)
    try:
        if rule.family == "curve":
            choice = _on_curve(rule, sweep, "inertia" if measure is None else measure, options)
        else:
            choice = _backed_by_curve(rule.function(sweep, **options), sweep)
    except Refusal as refusal:
        return no_answer(f"{rule.name} {refusal}")
    return _finished(choice, sweep)


def _own(result: Any, sweep: Sweep) -> Choice:
    """The result of a user's function, as a choice."""
    if result is None:
        return no_answer("The function gave no answer.")
    if isinstance(result, Choice | Integral):
        k = result.k if isinstance(result, Choice) else int(result)
        if k is not None and k not in sweep.ks:
            raise ValueError(
                f"The function chose k = {k}, which the sweep does not hold: {sweep.ks.tolist()}."
            )
        if isinstance(result, Choice):
            return result
        return _finished(Choice(k, "clear", explanation=f"The function chose k = {k}."), sweep)
    if np.isscalar(result):
        raise TypeError(
            f"A rule must return a whole k, None, a {{k: score}} mapping or a Choice, not {result!r}."
        )
    scores = as_scores(result, sweep)
    return _finished(best(scores, "The function's score"), sweep) if scores else _own(None, sweep)


def _too_short_to_bend(rule: Rule, sweep: Sweep) -> bool:
    """second_difference, alone among the curve rules, answers even then: with its largest k."""
    return rule.name == "second_difference" and len(sweep.ks) < 3 and sweep.ks[-1] >= 2


def _on_curve(rule: Rule, sweep: Sweep, measure: Method, options: dict[str, Any]) -> Choice:
    values, shape, notes = measured(measure, sweep)
    if _too_short_to_bend(rule, sweep):
        reason = "Fewer than three values of k have no second difference, so the rule takes the largest."
        return Choice(int(sweep.ks[-1]), "ambiguous", {}, (reason,), reason)
    choice = elbow_of(values, rule, shape, options)
    if len(values) > 1 and choice.k == sorted(values)[1] and min(values) > 1:
        notes += (f"The curve starts at k = {min(values)}, so no elbow below {choice.k} could be seen.",)
    return replace(choice, notes=notes + choice.notes)


def _inertia_curve(sweep: Sweep) -> Curve:
    inertia = inertia_by_k(sweep)
    return Curve(np.array(list(inertia)), np.array(list(inertia.values())), FALLING)


def _backed_by_curve(choice: Choice, sweep: Sweep) -> Choice:
    """An index has a best k in any data, even noise. It is decisive only where the inertia curve agrees."""
    if choice.verdict != "clear" or choice.k == perfect_fit(sweep):
        return choice
    curve = _inertia_curve(sweep)
    found = [] if len(curve) < 3 or curve.featureless else find_corners(curve).corners
    corners = [int(curve.x[each.point]) for each in found if each.sharpness >= DECISIVE]
    if choice.k in corners or (choice.k == 1 and not corners):
        return choice
    if corners:
        note = f"The inertia curve has a sharp corner at k = {corners[0]}, and none at k = {choice.k}."
    else:
        note = f"The answer is marginal: the inertia curve has no sharp corner at k = {choice.k}."
    return replace(choice, verdict="ambiguous", notes=(*choice.notes, note))


def _finished(choice: Choice, sweep: Sweep) -> Choice:
    """Flag an answer at the edge of the range, and give the answer 1 its verdict and its segments."""
    k = choice.k
    if k is None:
        return choice
    if k != perfect_fit(sweep) and (cure := _edge(choice, sweep)):
        note = f"k = {k} is at the edge of the range that the rule could judge. Try {cure}."
        notes = (*(each for each in choice.notes if "edge of the range" not in each), note)
        choice = replace(choice, verdict="ambiguous", notes=notes)
    if k > 1:
        return choice
    curve = _inertia_curve(sweep)
    segments = None if curve.featureless else int(curve.x[curve.best(curve.gaps)])
    return replace(
        choice, verdict="no_clusters" if choice.verdict == "clear" else "ambiguous", segments=segments
    )


def _edge(choice: Choice, sweep: Sweep) -> str | None:
    ks = sweep.ks.tolist()
    # A rule that needs the next k cannot score the last, so its range ends one sooner.
    if choice.k in ks[-1:] or (choice.k in ks[-2:] and choice.scores and ks[-1] not in choice.scores):
        return "a larger k_max"
    return "a smaller k_min" if choice.k == ks[0] > 2 else None


def votes(
    sweep: Sweep, everything: bool = False, *, k_min: int | None = None, k_max: int | None = None
) -> dict[str, int | None]:
    """Each cheap rule's k, or with `everything` each published rule's. A rule that refuses votes None.

    Where the sweep covers the range that a rule would sweep by itself, the rule reads just that.
    Pass `k_min` and `k_max` if the user set them, or if the sweep was extended past the defaults.
    The answers are bare: the judging that `apply` adds would cost more than the cheap rules do.
    """
    voters = [rule for rule in RULES.values() if rule.cheap or (everything and rule.family != "default")]
    ks = sweep.ks.tolist()

    @cache
    def part(low: int, high: int) -> Sweep:
        low = low if low <= ks[-1] else ks[0]
        high = high if set(ks).issuperset(range(low, high + 1)) else ks[-1]
        return sweep if low <= ks[0] and high == ks[-1] else sweep.cut(high, low)

    @cache
    def curve(low: int, high: int) -> Curve:
        return Curve(part(low, high).ks, part(low, high).inertia, FALLING)

    def vote(rule: Rule) -> int | None:
        span = default_range(rule.name, sweep.n_rows, k_min, k_max)
        if rule.family != "curve":
            return rule.function(part(*span)).k
        if _too_short_to_bend(rule, part(*span)):
            return int(part(*span).ks[-1])
        points = curve(*span)
        point = None if len(points) < 3 or points.featureless else rule.function(points).point
        return None if point is None else int(points.x[point])

    answers: dict[str, int | None] = {}
    for rule in voters:
        try:
            answers[rule.name] = vote(rule)
        except ValueError:
            answers[rule.name] = None
    return answers
