"""A few words on what sets each cluster apart. No two clusters get the same."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, pairwise

import numpy as np

from whichk.words import figure

AVERAGE = "near the average"
_NOTABLE = 0.4  # standard deviations from the overall mean
_TRAITS = 3
_STEEP = 0.08  # a series rises where a third of it gains this share of the range of all the clusters


def traits(trait: Callable[[int, int], str], scores: np.ndarray) -> list[str]:
    """Such as "high income, low age, region: north". `trait` words a cluster's score in one column."""
    return [
        ", ".join(trait(cluster, column) for column in leading(own, _TRAITS, _NOTABLE)) or AVERAGE
        for cluster, own in enumerate(scores)
    ]


def height(name: str, is_high: bool) -> str:
    return f"{'high' if is_high else 'low'} " + (f'on "{name}"' if name.count(" ") > 2 else name)


def answer(name: str, key: Mapping[float, str], own: float, overall: float) -> str:
    """A rating by the answer nearest to a cluster's mean. If that is everyone's, by the way that it leans."""
    levels = sorted(key)
    nearest, usual = (int(np.abs(np.subtract(levels, mean)).argmin()) for mean in (own, overall))
    further = nearest + (1 if own > overall else -1)
    if nearest == usual and 0 <= further < len(levels) and (own - levels[nearest]) * (own - overall) > 0:
        return f"{name}: towards {key[levels[further]]}"
    return f"{name}: {key[levels[nearest]]}"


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


def shapes(series: np.ndarray, shares: np.ndarray) -> list[str]:
    """Such as "high, rising, then flat". `series` has a row for each cluster."""
    span, width = np.ptp(series) or 1, series.shape[1]
    reach = max(1, width // 16)
    knots = np.rint(np.linspace(0, width - reach, 4)).astype(int)
    slopes = (
        np.diff(np.column_stack([series[:, at : at + reach].mean(axis=1) for at in knots]), axis=1) / span
    )
    heights = (series.mean(axis=1) - shares @ series.mean(axis=1)) / span
    found = []
    for own, height, steps in zip(series, heights, slopes, strict=True):
        moves = [
            move
            for move, _ in groupby(
                np.where(steps > _STEEP, "rising", np.where(steps < -_STEEP, "falling", "flat"))
            )
        ]
        moves = ["wavering"] if moves == ["flat"] and np.ptp(own) > 0.4 * span else moves
        found.append(
            ("high, " if height > 0.12 else "low, " if height < -0.12 else "") + ", then ".join(moves)
        )
    return found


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


def told_apart(phrases: list[str], scores: np.ndarray, detail: Callable[[int, int], str]) -> list[str]:
    """Clusters with one phrase each get the `detail` of the column in whose `scores` they differ most."""
    phrases = list(phrases)
    used: dict[int, list[int]] = defaultdict(list)
    for attempt in range(_TRAITS):
        alike = defaultdict(list)
        for cluster, phrase in enumerate(phrases):
            alike[phrase].append(cluster)
        for group in (group for group in alike.values() if len(group) > 1):
            spreads = np.ptp(scores[group], axis=0)
            spreads[used[group[0]]] = -1
            column = int(spreads.argmax())
            for cluster in group:
                used[cluster].append(column)
                last = attempt == _TRAITS - 1 or spreads[column] <= 0
                phrases[cluster] += f" (cluster {cluster})" if last else f"; {detail(cluster, column)}"
    return phrases


def leading(sizes: np.ndarray, count: int, least: float) -> np.ndarray:
    """The places of the few largest sizes, largest first. Sorting a whole vocabulary would take seconds."""
    count = min(len(sizes), count)
    places = np.flatnonzero(sizes >= max(least, np.partition(sizes, -count)[-count]))
    return places[np.argsort(-sizes[places], kind="stable")[:count]]
