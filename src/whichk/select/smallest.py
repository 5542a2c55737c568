"""Applies `min_share` to a rule's answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from whichk.geometry.base import Assigner, weights_of
from whichk.geometry.merged import Merged
from whichk.geometry.round import Round
from whichk.kmeans.fits import Sweep
from whichk.prepare.dataset import Dataset
from whichk.rules.choice import Choice
from whichk.words import count

AnyChoice = TypeVar("AnyChoice", bound=Choice)


@dataclass(frozen=True)
class Floor:
    share: float
    weigh: Callable[[Assigner], np.ndarray]  # the weight of all the rows in each cluster


def floor_of(dataset: Dataset, share: float | None) -> Floor | None:
    return Floor(share, partial(_weigh_clusters, dataset)) if share else None


def _weigh_clusters(dataset: Dataset, assigner: Assigner) -> np.ndarray:
    return weights_of(assigner.label(dataset), len(assigner.centers), dataset.run)


def without_small(choice: AnyChoice, sweep: Sweep, floor: Floor | None) -> AnyChoice:
    """The answer, once each cluster with a smaller share of the rows has joined its nearest."""
    if floor is None:
        return choice
    merged = Merged(choice.geometry or Round(sweep), floor.share, floor.weigh, sweep.n_rows)
    k, segments = (each and merged.adopt(each) for each in (choice.k, choice.segments))
    levels = tuple(sorted({merged.adopt(level) for level in choice.levels} - {1}))
    found, choice = choice.k, replace(choice, k=k, segments=segments, levels=levels, geometry=merged)
    if not k or not found or k == found:
        return choice
    probabilities = dict(choice.probabilities)
    if found in probabilities:
        probabilities |= {k: probabilities.get(k, 0) + probabilities[found], found: 0.0}
    return replace(
        choice,
        verdict="no_clusters" if k == 1 and choice.verdict == "clear" else choice.verdict,
        confidence=probabilities.get(k, choice.confidence),
        probabilities=probabilities,
        explanation=f"{choice.explanation} Merging those with under {100 * floor.share:g}% of the rows "
        f"leaves {count(k, 'cluster')}.",
    )
