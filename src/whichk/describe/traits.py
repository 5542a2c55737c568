"""What is true of most members of a cluster, and of clearly fewer of the other rows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whichk.describe.tally import Tally
from whichk.prepare.dataset import Dataset
from whichk.rows.base import dense
from whichk.words import abridge, figure

_MOST_TRAITS = 3
_LEAD = 0.2  # of a cluster's share over that of the other rows: half a standard deviation, in a normal cloud
_CANDIDATES = 12  # measures, for each cluster
_ROWS, _FEWEST_ROWS = 6000, 200  # of all clusters, and of each
_LONGEST_NAME = 60


class Trait(NamedTuple):
    column: str  # a measure or a category
    levels: tuple[str, ...]  # the answers that it takes in, if they are words
    words: str


def find_traits(dataset: Dataset, tally: Tally, deviations: np.ndarray) -> list[list[Trait]]:
    """For each cluster the strongest few, each of another column."""
    pairs = zip(_of_measures(dataset, tally, deviations), _of_levels(dataset, tally), strict=True)
    ranked = (sorted(a + b, key=lambda each: (-round(each[0], 9), each[1].column)) for a, b in pairs)
    return [[trait for _, trait in own[:_MOST_TRAITS]] for own in ranked]


def short_title(dataset: Dataset, name: str) -> str:
    return abridge(dataset.described.title(name), _LONGEST_NAME)


def lifts(shares: np.ndarray, overall: np.ndarray | float) -> np.ndarray:
    """A level's shares as deviations from that in all rows. A rare level counts for less."""
    return (shares - overall) / np.sqrt(overall * (1 - overall) + 0.02)


def _is_true(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """`counts` holds the weight of [..., cluster, answer], and `totals` each cluster's with its gaps."""
    others = counts.sum(axis=-2, keepdims=True) - counts
    own, rest = (each / each.sum(axis=-1, keepdims=True).clip(1e-300) for each in (counts, others))
    return (counts > 0.5 * totals[:, None]) & (own - rest > _LEAD)


def _of_measures(dataset: Dataset, tally: Tally, deviations: np.ndarray) -> list[list[tuple[float, Trait]]]:
    """Most members lie below the median of all rows, on it or above it, as the medians in a profile show."""
    k, names = len(deviations), dataset.encoder.measures
    found: list[list[tuple[float, Trait]]] = [[] for _ in range(k)]
    if not names:
        return found
    places = np.unique(np.argsort(-np.abs(deviations), axis=1, kind="stable")[:, :_CANDIDATES])
    few = tally.thinned(max(_FEWEST_ROWS, _ROWS // k))
    values = dense(dataset.encoder.blanked(few.members.features)[:, places])
    usual = np.zeros(len(places)) if dataset.sparse else dataset.medians[places]
    # [column, cluster, side]: the weight below the median, on it, above it, and of the gaps
    sides = np.where(np.isnan(offsets := values - usual), 3, np.sign(offsets) + 1).astype(np.int8)
    cells = (np.arange(len(places)) * k + few.labels[:, None]) * 4 + sides
    weights = few.member_weights().repeat(len(places))
    counts = np.bincount(cells.ravel(), weights, len(places) * k * 4).reshape(-1, k, 4)
    for at, cluster, side in np.argwhere(_is_true(counts[..., :3], counts[0].sum(axis=1))).tolist():
        name = names[places[at]]
        title, key = short_title(dataset, name), dataset.described.keys.get(name)
        levels = _answers(key, values[few.labels == cluster, at], side - 1) if key else ()
        words = f"{title}: {span(levels)}" if key else _height(title, usual[at], side - 1)
        found[cluster].append((abs(deviations[cluster, places[at]]), Trait(name, levels, words)))
    return found


def _height(title: str, usual: float, side: int) -> str:
    wordy = title.count(" ") > 2
    if side == 0:
        return f"{title}: {figure(usual)}"
    return f"{'high' if side > 0 else 'low'} " + (f'on "{title}"' if wordy else title)


def _answers(key: Mapping[float, str], own: np.ndarray, side: int) -> tuple[str, ...]:
    """The answer of most members, or else all those from the end of the scale that take in most of them."""
    levels = sorted(key, reverse=side > 0)
    shares = np.array([np.mean(own == level) for level in levels])
    if shares.max() > 0.5:
        return (key[levels[shares.argmax()]],)
    return tuple(key[level] for level in levels[np.argmax(shares.cumsum() > 0.5) :: -1])


def span(answers: Sequence[str]) -> str:
    """Neighbouring answers on a scale."""
    return " or ".join(answers) if len(answers) < 3 else f"{answers[0]} to {answers[-1]}"


def _of_levels(dataset: Dataset, tally: Tally) -> list[list[tuple[float, Trait]]]:
    found: list[list[tuple[float, Trait]]] = [[] for _ in tally.sizes]
    for name in (each.name for each in dataset.encoder.categories if each.name in tally.levels):
        weights, texts = tally.levels[name][:, :-1], dataset.described.categories[name].texts
        shares = weights / weights.sum(axis=1, keepdims=True).clip(1e-300)
        leads = lifts(shares, weights.sum(axis=0) / max(weights.sum(), 1e-300))
        for cluster, level in np.argwhere(_is_true(weights, tally.weights)).tolist():
            words = f"{short_title(dataset, name)}: {texts[level]}"
            found[cluster].append((leads[cluster, level], Trait(name, (texts[level],), words)))
    return found
