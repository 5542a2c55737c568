"""A rule's answer in words, and every quick rule's answer for every largest k."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from whichk.describe.findings import Findings
from whichk.geometry.table import GEOMETRIES
from whichk.kmeans.fits import Sweep
from whichk.rules import reading
from whichk.rules import table as rules
from whichk.rules.choice import Choice
from whichk.words import count

_EVERY_K = 110  # past this, reading a long sweep at more than each tenth k would take many seconds
_LIKELIEST = "This is the best count within the range."
_VERDICTS = {
    "clear": "clear",
    "ambiguous": "ambiguous",
    "no_clusters": "one group",
    "other_shapes": "other shapes",
}


@dataclass(frozen=True)
class Answer:
    k: int | None
    shown: int  # the k to draw: the practical segments where there are no clusters
    one_group: bool
    verdict: str
    title: str  # "3 clusters"
    detail: str  # "k = 3 · clear · 93% confidence · rule: auto"
    headline: str  # "k = 3: clear (auto, confidence 93%)"
    explanation: str
    notes: tuple[str, ...]
    evidence: dict[int, float]  # by k
    evidence_name: str
    probable: bool  # the evidence is probabilities
    levels: tuple[int, ...]  # each k that is a fair answer
    cut_short: bool = False  # the range stops before the likeliest count


def worded(choice: Choice, method: str) -> Answer:
    k = choice.k
    one_group = k == 1 or choice.verdict == "no_clusters"
    title = "No answer" if k is None else "No natural clusters" if one_group else count(k, "cluster")
    if k and choice.verdict == "other_shapes":
        title = f"{count(k, 'group')} that k-means cannot cut out"
    sure = None if choice.confidence is None else f"{min(choice.confidence, 0.99):.0%}"
    detail = [] if k is None else [f"k = {k}", _VERDICTS[choice.verdict]]
    if k and k > 1 and one_group:
        detail = ["one group", f"cut into {k} segments"]
    elif k and k > 1 and choice.geometry:
        detail.insert(1, choice.geometry.name)
    detail += [f"{sure} confidence"] if sure else []
    return Answer(
        k,
        choice.segments or k or 1,
        one_group,
        choice.verdict,
        title,
        " · ".join([*detail, f"rule: {method}"]),
        _headline(choice, f"{method}, confidence {sure}" if sure else method)
        if k
        else f"No answer from {method}",
        _sentence(choice.explanation, method),
        tuple(_sentence(note, method) for note in choice.notes if note != choice.explanation),
        choice.probabilities or choice.scores,
        "Probability of each k" if choice.probabilities else f"Score of {method}",
        bool(choice.probabilities),
        choice.levels,
    )


def _sentence(text: str, method: str) -> str:
    """A rule's name is in lower case, so it cannot open a sentence."""
    return f"The rule {text}" if text.startswith(f"{method} ") else text


def _headline(choice: Choice, source: str) -> str:
    """The confidence always stands beside the claim that it is the probability of."""
    if choice.verdict == "other_shapes":
        return f"k = {choice.k}, but k-means cannot cut these shapes ({source})"
    if choice.k == 1:
        return f"k = 1: no clusters{', ambiguous' * (choice.verdict == 'ambiguous')} ({source})"
    if choice.verdict == "no_clusters":
        return f"No clusters ({source}), so k = {choice.k} is a count of segments"
    return f"k = {choice.k}: {choice.verdict} ({source})"


def by_rule_and_range(result: Findings, sweep: Sweep) -> dict[str, dict[int, Answer]]:
    """Each quick rule's reading of `sweep` cut at each k. A slow rule has just the answer that it gave."""
    quick = [name for name, rule in rules.RULES.items() if rule.quick]
    # The sweep alone cannot give these answers again.
    fixed = result.options.keys() & {"measure", "min_share"} or result.geometry not in GEOMETRIES
    if fixed and result.method in quick:
        quick.remove(result.method)
    lowest, own_top = max(2, result.options.get("k_min") or 1), int(result.sweep.ks[-1])
    tops = [k for k in sweep.ks.tolist() if k >= lowest and (k <= _EVERY_K or k % 10 == 0 or k == own_top)]
    choices: dict[str, dict[int, Choice]] = {name: {} for name in (rules.DEFAULT.name, *quick)}
    for top, name in product(tops, quick):  # a range at a time, so that the rules share its corners
        choices[name][top] = _reading(name, result, sweep, top)
    if fixed and result.method == rules.DEFAULT.name:
        limit = result.options.get("k_max") or sweep.ks[-1]
        choices[result.method] = {top: _limited(result.choice, lowest, top) for top in tops if top <= limit}
    choices.setdefault(result.method, {})[own_top] = result.choice
    return {name: _worded_cuts(name, cuts) for name, cuts in choices.items() if cuts}


def _worded_cuts(name: str, cuts: dict[int, Choice]) -> dict[int, Answer]:
    """Where the default rule's widest range holds more clusters than a shorter one, it overrules that."""
    widest = cuts[max(cuts)]
    beyond = (widest.k or 0) if name == rules.DEFAULT.name and widest.verdict != "no_clusters" else 0
    return {
        top: replace(worded(_cut_short(each, top, widest), name), cut_short=True)
        if top < beyond
        else worded(each, name)
        for top, each in cuts.items()
    }


def _limited(choice: Choice, lowest: int, top: int) -> Choice:
    """The same choice, or the likeliest count up to `top` if it lies past that."""
    if (choice.segments or 1) <= top:
        return choice
    if choice.k == 1:
        return replace(choice, segments=top, notes=())
    k = max(range(top, lowest - 1, -1), key=lambda each: choice.probabilities.get(each, 0))
    return replace(choice, k=k, segments=k, levels=(), explanation=_LIKELIEST)


def _cut_short(choice: Choice, top: int, widest: Choice) -> Choice:
    k = choice.segments or top
    explanation = choice.explanation if k == choice.k else _LIKELIEST
    return replace(
        choice,
        k=k,
        verdict="other_shapes" if choice.verdict == "other_shapes" else "ambiguous",
        confidence=widest.probabilities.get(k, 0.0),
        probabilities={each: p for each, p in widest.probabilities.items() if each <= top},
        levels=(),
        explanation=explanation,
        notes=(f"The range stops too soon: with a larger Max k, the likeliest count is {widest.k}.",),
    )


def _reading(name: str, result: Findings, sweep: Sweep, top: int) -> Choice:
    k_min = result.options.get("k_min")
    own = rules.RULES[name].options if name == result.method else ()
    options: dict[str, Any] = {key: result.options[key] for key in own if key in result.options}
    if "geometry" in own:
        options["geometry"] = result.choice.asked
    return reading.read_range(
        name, sweep, rules.default_range(name, sweep.n_rows, k_min, top)[0], top, options
    )[1]
