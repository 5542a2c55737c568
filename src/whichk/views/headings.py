"""The answer in words, as strong as its evidence. Every view is headed by these."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from whichk.describe.answers import Answer
from whichk.describe.description import Description
from whichk.geometry.edited import Edit
from whichk.rules.table import DEFAULT
from whichk.words import count

_SURE, _PROBABLE = 0.85, 0.65  # from which "no clusters" is said flatly, and with "probably"
_LIKELY = 0.8  # what the counts that are called likely hold between them


@dataclass(frozen=True)
class Heading:
    title: str
    lead: str
    detail: str
    tone: str  # a verdict of the default rule, or "" for a count that does not rest on it
    cautions: list[str]


class _Claim(NamedTuple):
    """What the default rule says, in the three lengths that views need."""

    finding: str  # "about 19 clusters"
    predicate: str  # "fall into groups, most likely 15 to 24 of them"
    verdict: str  # "uncertain"
    spread: str = ""  # "81% that the count is 15 to 24"


def headline(rule: str, answer: Answer) -> str:
    """In one line. The confidence is that of k itself, or of there being one group."""
    if answer.k is None:
        return f"No answer from {rule}"
    if rule != DEFAULT.name:
        margin = "decisive" if answer.verdict == "clear" else "marginal"
        opinion = "which finds no clusters" if answer.one_group else f"a {margin} choice by its own measure"
        return f"k = {answer.k} by the rule {rule}, {opinion}"
    claim = _claim(answer)
    spread = f"; {claim.spread}" if claim.spread else ""
    source = f"({rule}, confidence {_percent(answer.confidence)}{spread})"
    if answer.one_group and answer.k > 1:
        return f"{_capital(claim.verdict)} {source}, so k = {answer.k} is a count of segments"
    return f"k = {answer.k}: {claim.verdict} {source}"


def by_rule(view: Description, rule: str, answer: Answer, top: int, default: Answer | None = None) -> Heading:
    """`default` is the default rule's answer, where that is known. Another rule's is only an opinion."""
    if answer.k is None:
        return Heading(f"No answer from {rule}", answer.explanation, f"k up to {top}", "", [])
    if rule == DEFAULT.name:
        return _by_default(view, answer)
    detail = f"k = {answer.k} · rule: {rule} · k up to {top}"
    opinion = "finds no clusters" if answer.one_group else f"picks {answer.k} groups"
    title, lead = f"The rule {rule} {opinion}", f"That is one rule’s reading of the {view.grouped}."
    if default and default.k == answer.k and default.verdict == "clear":
        return Heading(title, f"{lead} The default rule agrees.", detail, "clear", [])
    return Heading(title, lead, detail, "", [_second_opinion(default, answer.shown)] if default else [])


def by_hand(view: Description, k: int, default: Answer | None) -> Heading:
    arbitrary = bool(default and default.one_group)
    lead = f"The {view.grouped}, cut into {k} by hand." if k > 1 else ""
    detail = f"k = {k} · chosen by hand"
    if edited := view.result.edited_at(k):
        lead = (
            f"The {view.grouped}, cut into {edited.start}. Then {', then '.join(map(_edit, edited.edits))}."
        )
        detail = f"from k = {edited.start} · edited by hand"
    cautions = [_second_opinion(default, k)] if default and arbitrary and k > 1 else []
    if default and not cautions:
        lead = f"{lead} {_second_opinion(default, k)}".lstrip()
    return Heading(view.caption(k, arbitrary), lead, detail, "", cautions)


def _edit(edit: Edit) -> str:
    """In the numbers that the clusters had at the time."""
    name, *numbers = edit
    if name == "merge":
        return f"{' and '.join(map(str, numbers))} were merged"
    return "{} was divided into {} parts".format(*numbers)


def _by_default(view: Description, answer: Answer) -> Heading:
    claim, cautions = _claim(answer), []
    lead, detail = f"The {view.grouped} {claim.predicate}.", [f"k = {answer.k}"]
    if not answer.one_group:
        detail.append(claim.verdict)
        lead = f"{lead} {view.result.fitted.summary}".rstrip()
    elif answer.shown > 1:
        lead += f" If you need groups anyway, here are {answer.shown} segments."
        cautions.append(_arbitrary(answer))
    if answer.verdict == "other_shapes" or answer.cut_short or _is_forced(answer):
        cautions += answer.notes
    detail.append(f"{_percent(answer.confidence)} confidence")
    if claim.spread:
        detail.append(claim.spread)
    return Heading(_capital(claim.finding), lead, " · ".join(detail), answer.verdict, cautions)


@lru_cache(maxsize=2)  # every other rule's heading repeats the default rule's claim
def _claim(answer: Answer) -> _Claim:
    assert answer.k is not None
    k, clusters = answer.k, count(answer.k, "cluster")
    if answer.verdict == "other_shapes":
        finding = f"{count(k, 'group')} that k-means cannot cut out"
        return _Claim(finding, "form shapes that are not round", "shapes that k-means cannot cut")
    if answer.cut_short:
        predicate = f"hold more groups than the range allows. Within it, {k} is the best count"
        return _Claim("more clusters than the range allows", predicate, "the best within the range")
    if _is_forced(answer):
        predicate = f"are cut into {k} groups, as the options leave out a likelier count"
        return _Claim(f"{clusters}, within the limits given", predicate, "the best within the limits")
    if answer.one_group:
        return _no_clusters(answer)
    if answer.verdict == "clear":
        return _Claim(clusters, f"fall into {k} groups, and the evidence for that count is clear", "clear")
    likely = likely_counts(answer.evidence, k)
    if likely is None:
        predicate = f"can be read as {k} groups, but the evidence for that is weak"
        return _Claim(f"perhaps {clusters}", predicate, "doubtful")
    counts, together = likely
    if counts == str(k):
        predicate = f"probably fall into {k} groups, though another reading is possible"
        return _Claim(f"probably {clusters}", predicate, "probable")
    predicate = f"fall into groups, most likely {counts} of them. Here are {k}"
    spread = f"{_percent(together)} that the count is {counts}"
    return _Claim(f"about {clusters}", predicate, "uncertain", spread)


def _is_forced(answer: Answer) -> bool:
    """Whether `k_min` or `min_share` has ruled out a much likelier count. The largest stands for several."""
    others = [chance for k, chance in answer.evidence.items() if 1 < k < max(answer.evidence)]
    return not answer.one_group and max(others, default=0) > 2 * answer.confidence


def _no_clusters(answer: Answer) -> _Claim:
    sure = answer.confidence if answer.verdict == "no_clusters" else 0
    if sure >= _SURE:
        return _Claim("no natural clusters", "form one group", "no clusters")
    if sure >= _PROBABLE:
        return _Claim("probably no natural clusters", "probably form one group", "probably no clusters")
    predicate = "may be one group, or may hold weak clusters"
    return _Claim("no clear clusters", predicate, "perhaps no clusters")


def likely_counts(probabilities: dict[int, float], k: int) -> tuple[str, float] | None:
    """The fewest counts, k among them, that are likely together, and their probability.

    None where even all the counts above 1 are not. The largest stands for that many or more.
    """
    chosen, total = [], 0.0
    for each in sorted(probabilities.keys() - {1}, key=lambda each: (each != k, -probabilities[each])):
        chosen.append(each)
        if (total := total + probabilities[each]) >= _LIKELY:
            break
    else:
        return None
    low, high = min(chosen), max(chosen)
    is_open = high == max(probabilities)
    if len(chosen) <= 2 and not is_open:
        return " or ".join(map(str, sorted(chosen))), total
    total = sum(chance for each, chance in probabilities.items() if low <= each <= high)
    return f"{low} or more" if is_open else f"{low} to {high}", total


def _second_opinion(default: Answer, k: int) -> str:
    opinion = f"The default rule finds {_claim(default).finding}."
    return f"{opinion} {_arbitrary(default)}" if default.one_group and k > 1 else opinion


def _arbitrary(answer: Answer) -> str:
    if answer.verdict == "no_clusters" and answer.confidence >= _SURE:
        return "The borders between these segments are arbitrary. They can be useful, but they are not kinds."
    return "The borders between these segments may be arbitrary. They can be useful without being kinds."


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.005 else f"{min(chance, 0.99):.0%}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
