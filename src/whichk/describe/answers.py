"""A rule's answer as views need it, and every quick rule's answer for every largest k."""

from dataclasses import dataclass
from itertools import product

from whichk.describe.findings import Findings
from whichk.kmeans.fits import Sweep
from whichk.rules import reading
from whichk.rules import table as rules
from whichk.rules.choice import Choice
from whichk.select import rule as default
from whichk.select.decide import AutoChoice

_EVERY_K = 110  # past this, reading a long sweep at more than each tenth k would take many seconds


@dataclass(frozen=True, eq=False)
class Answer:
    k: int | None
    shown: int  # the k to draw: the practical segments where there are no clusters
    one_group: bool
    verdict: str
    confidence: float  # of k, or of there being one group; 0 for a rule that gives none
    explanation: str
    notes: tuple[str, ...]
    evidence: dict[int, float]  # by k
    evidence_name: str
    probable: bool  # the evidence is probabilities
    levels: tuple[int, ...]  # each k that is a fair answer
    cut_short: bool  # the range stops before the likeliest count


def worded(choice: Choice, method: str) -> Answer:
    return Answer(
        choice.k,
        choice.segments or choice.k or 1,
        choice.k == 1 or choice.verdict == "no_clusters",
        choice.verdict,
        choice.confidence or 0.0,
        _sentence(choice.explanation, method),
        tuple(_sentence(note, method) for note in choice.notes if note != choice.explanation),
        choice.probabilities or choice.scores,
        "Probability of each k" if choice.probabilities else f"Score of {method}",
        bool(choice.probabilities),
        choice.levels,
        isinstance(choice, AutoChoice) and choice.cut_short,
    )


def _sentence(text: str, method: str) -> str:
    """A rule's name is in lower case, so it cannot open a sentence."""
    return f"The rule {text}" if text.startswith(f"{method} ") else text


def by_rule_and_range(result: Findings, sweep: Sweep) -> dict[str, dict[int, Answer]]:
    """Each quick rule's reading of `sweep` cut at each k. A slow rule has just the answer that it gave."""
    quick = [name for name, rule in rules.RULES.items() if rule.cheap]
    if result.options.keys() & {"measure", "min_share"} and result.method in quick:
        quick.remove(result.method)  # the sweep alone cannot give its answer again
    k_min, own_top = result.options.get("k_min"), int(result.sweep.ks[-1])
    tops = [
        k
        for k in sweep.ks.tolist()
        if k >= max(2, k_min or 1) and (k <= _EVERY_K or k % 10 == 0 or k == own_top)
    ]
    choices: dict[str, dict[int, Choice]] = {name: {} for name in (rules.DEFAULT.name, *quick)}
    if tops:
        auto = result.choice if isinstance(result.choice, AutoChoice) else default.read(sweep, k_min=k_min)
        choices[rules.DEFAULT.name] = {top: auto.up_to(top) for top in tops}
    for top, name in product(tops, quick):  # a range at a time, so that the rules share its corners
        choices[name][top] = _reading(name, result, sweep, top)
    choices.setdefault(result.method, {})[own_top] = result.choice
    return {
        name: {top: worded(each, name) for top, each in cuts.items()}
        for name, cuts in choices.items()
        if cuts
    }


def _reading(name: str, result: Findings, sweep: Sweep, top: int) -> Choice:
    own = rules.RULES[name].options if name == result.method else ()
    options = {key: result.options[key] for key in own if key in result.options}
    low = rules.default_range(name, sweep.n_rows, result.options.get("k_min"), top)[0]
    return reading.read_range(name, sweep, low, top, options)[1]
