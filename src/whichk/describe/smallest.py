"""Applies `min_share` to a rule's answer."""

from dataclasses import replace
from functools import partial
from numbers import Real

import numpy as np

from whichk.describe.tally import cluster_weights
from whichk.geometry.base import Assigner
from whichk.geometry.merged import Merged
from whichk.geometry.round import Round
from whichk.kmeans.fits import Sweep
from whichk.prepare.dataset import Dataset
from whichk.rules.choice import Choice
from whichk.words import count


def check_share(share: float | None) -> None:
    if share is not None and not (isinstance(share, Real) and 0 <= share <= 0.5):
        raise ValueError(f"min_share must be a share from 0 to 0.5, such as 0.05, not {share!r}.")


def without_small(choice: Choice, sweep: Sweep, dataset: Dataset, share: float | None) -> Choice:
    """The answer, once each cluster with a smaller share of the rows has joined its nearest."""
    if not share:
        return choice
    merged = Merged(choice.geometry or Round(sweep), share, partial(_weigh, dataset), sweep.n_rows)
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
        explanation=f"{choice.explanation} Merging those with under {100 * share:g}% of the rows "
        f"leaves {count(k, 'cluster')}.",
    )


def _weigh(dataset: Dataset, assigner: Assigner) -> np.ndarray:
    return (
        assigner.label(dataset)
        .then(partial(_weights, len(assigner.centers)))
        .fold(np.add, dataset.run, "Counting")
    )


def _weights(k: int, pair: tuple) -> np.ndarray:
    return cluster_weights(pair[1], pair[0].weights, k)
