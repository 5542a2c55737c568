"""A few words on what sets each cluster apart. No two clusters get the same."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise

import numpy as np

from whichk.words import figure

AVERAGE = "near the average"
_TRAITS = 3
_STEEP = 0.08  # a series rises where a third of it gains this share of the range of all the clusters
_TURN = 0.12  # it has peaks where it goes so far against its trend


def joined(traits: Sequence[str]) -> str:
    """Semicolons part those that hold commas of their own, as a survey's questions and answers do."""
    return ("; " if any(", " in each for each in traits) else ", ").join(traits) or AVERAGE


def rings(phrases: list[str], radii: np.ndarray) -> list[str]:
    """Clusters around one middle differ by how far out they lie. `radii` are their typical distances."""
    around = sorted((i for i, phrase in enumerate(phrases) if phrase == AVERAGE), key=radii.__getitem__)
    if len(around) < 2 or not (radii[around[1:]] > 1.2 * radii[around[:-1]]).all():
        return phrases
    words = ["innermost", *(f"ring {n} from the middle" for n in range(2, len(around))), "outermost"]
    return [words[around.index(i)] if i in around else phrase for i, phrase in enumerate(phrases)]


def terms(names: Sequence[str], deviations: np.ndarray) -> list[str]:
    """The words of a vocabulary that each cluster uses more than the others do."""

    def words(scores: np.ndarray) -> list[str]:
        kept: list[str] = []
        for word in (names[i] for i in leading(scores, 3 * _TRAITS, 1e-12)):
            # One form of a word is enough: "check" and "checks", "top" and "top-up".
            if not any(_is_form(word, other) or _is_form(other, word) for other in kept):
                kept.append(word)
        return kept[: _TRAITS + 1]

    return [", ".join(words(own)) or "no word stands out" for own in deviations]


def _is_form(word: str, other: str) -> bool:
    return word.startswith(f"{other}-") or word in (f"{other}s", f"{other}ed", f"{other}ing")


def shapes(series: np.ndarray, shares: np.ndarray, steps: Sequence[str]) -> list[str]:
    """Such as "high, rising, then flat" or "peaks at 19:00". `series` has a row for each cluster."""
    span = np.ptp(series) or 1
    heights = (series.mean(axis=1) - shares @ series.mean(axis=1)) / span
    return [
        ("high, " if height > 0.12 else "low, " if height < -0.12 else "")
        + (_peaks(own, steps) if _turns(own) > _TURN else _trend(own))
        for own, height in zip(series / span, heights, strict=True)
    ]


def _turns(own: np.ndarray) -> float:
    """How far a series goes against its trend, where that is a good part of its own range."""
    against = min((np.maximum.accumulate(each) - each).max() for each in (own, -own))
    return against if against > 0.25 * np.ptp(own) else 0


def _trend(own: np.ndarray) -> str:
    reach = max(1, len(own) // 16)
    knots = np.rint(np.linspace(0, len(own) - reach, 4)).astype(int)
    gains = np.diff([own[at : at + reach].mean() for at in knots])
    moves = np.where(gains > _STEEP, "rising", np.where(gains < -_STEEP, "falling", "flat"))
    return ", then ".join(move for move, _ in groupby(moves))


def _peaks(own: np.ndarray, steps: Sequence[str]) -> str:
    """By the stretches in the upper half of its range, or in the lower if those are few and short."""
    high = own > own.min() + 0.5 * np.ptp(own)
    verb, own, far = ("dips", -own, ~high) if high.mean() > 0.65 else ("peaks", own, high)
    runs = np.flatnonzero(np.diff(far, prepend=False, append=False)).reshape(-1, 2).tolist()
    if len(runs) > 3:
        return f"{verb} again and again, most at {steps[int(own.argmax())]}"

    def when(start: int, end: int) -> str:
        top = own[start:end] > own[start:end].max() - 0.15 * np.ptp(own)
        if top.sum() <= max(1.5, len(own) / 8) or top.mean() < 0.65:
            return f"at {steps[start + int(own[start:end].argmax())]}"
        since, until = f"from {steps[start]}", f"until {steps[end - 1]}"
        return until if start == 0 else since if end == len(own) else f"{since} {until}"

    return f"{verb} {' and '.join(when(*run) for run in runs)}"


def places(latitudes: np.ndarray, longitudes: np.ndarray) -> list[str]:
    digits = 1 if np.ptp(latitudes) + np.ptp(longitudes) > 5 else 3
    return [
        f"around {abs(north):.{digits}f}°{'NS'[int(north < 0)]} {abs(east):.{digits}f}°{'EW'[int(east < 0)]}"
        for north, east in np.round([latitudes, longitudes], digits).T
    ]


def ranges(name: str, order: np.ndarray, breaks: np.ndarray) -> list[str]:
    """For one column, whose clusters come in this `order` with these borders between them."""
    ends = list(map(figure, breaks))
    found = [
        f"{name} under {ends[0]}",
        *(f"{name} {a} to {b}" for a, b in pairwise(ends)),
        f"{name} over {ends[-1]}",
    ]
    return [found[rank] for rank in np.argsort(order)]


def told_apart(phrases: list[str], scores: np.ndarray, details: Callable[[int], list[str]]) -> list[str]:
    """Clusters with the same words get the `details` of the column in whose `scores` they differ most."""
    phrases = list(phrases)
    used: dict[int, list[int]] = defaultdict(list)
    for attempt in range(_TRAITS):
        alike = defaultdict(list)
        for cluster, phrase in enumerate(phrases):
            alike[frozenset(re.split("[,;] ", phrase))].append(cluster)
        for group in (group for group in alike.values() if len(group) > 1):
            spreads = np.ptp(scores[group], axis=0)
            spreads[used[group[0]]] = -1
            column = int(spreads.argmax())
            for cluster in group:
                used[cluster].append(column)
                last = attempt == _TRAITS - 1 or spreads[column] <= 0
                phrases[cluster] += f" (cluster {cluster})" if last else f"; {details(column)[cluster]}"
    return phrases


def leading(sizes: np.ndarray, count: int, least: float) -> np.ndarray:
    """The places of the few largest sizes, largest first. Sorting a whole vocabulary would take seconds."""
    count = min(len(sizes), count)
    places = np.flatnonzero(sizes >= max(least, np.partition(sizes, -count)[-count]))
    return places[np.argsort(-sizes[places], kind="stable")[:count]]
