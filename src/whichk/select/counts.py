"""The probability of each count, going by the fits of k-means alone, and how far to sweep for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichk.select.context import RANGES, Context
from whichk.select.criteria.fits import LOOK_AHEAD, FitCriteria
from whichk.select.criteria.links import Links, count_inputs
from whichk.select.network import Networks, softmax

BLOBS, SHAPES, BEYOND = range(3)  # the outputs of the network of counts
_WORTH_A_LOOK = 0.04
_PATCHES, _LEAST_PATCH, _PATCHED_ROWS = 12, 300, 24_000  # a patch holds one in 12 of so many rows
_FLAT = 0.9  # clusters crowd unseen only where three directions hold this share of the variance


@dataclass(frozen=True)
class Counts:
    """The arrays run over k from 1. `blobs`, `shapes` and `beyond` together add up to 1."""

    blobs: np.ndarray  # there are k groups, and k-means finds them
    shapes: np.ndarray  # there are k groups, in shapes that k-means cannot cut
    beyond: float  # there are more groups than the sweep covers
    criteria: FitCriteria
    links: Links
    hidden: int = 0  # roughly how many clusters a close look at one patch suggests

    @property
    def points_further(self) -> bool:
        """Whether an answer near or past the end of the range is likely enough to widen it."""
        at_the_end = (self.blobs + self.shapes)[-LOOK_AHEAD:].sum() + self.beyond
        return bool(at_the_end >= _WORTH_A_LOOK or self.hidden >= len(self.blobs))


def score_counts(context: Context, networks: Networks, hidden: int = 0) -> Counts:
    """One softmax over all outputs. Only the last k can point beyond the range."""
    criteria, top = context.measure_fits(), len(context.sweep.fits)
    links = Links.of(criteria, networks["borders"][0])
    inputs, possible = count_inputs(criteria, links, top), np.ones((top, 3), bool)
    possible[:-1, BEYOND] = possible[max(1, context.clean.n_distinct - 1) :] = False
    odds = np.mean(
        [softmax(np.where(possible, each(inputs), -np.inf)) for each in networks["counts"]], axis=0
    )
    return Counts(odds[:, BLOBS], odds[:, SHAPES], float(odds[-1, BEYOND]), criteria, links, hidden)


def widened(context: Context, counts: Counts, tops: Sequence[int], networks: Networks) -> Counts:
    """Sweep to each of `tops` in turn, for as long as the evidence points further."""
    for top in tops:
        if top > len(counts.blobs) and counts.points_further and context.sweep.inertia[-1] > 0:
            context.widen(top)
            counts = score_counts(context, networks, counts.hidden)
    return counts


def hidden_count(context: Context, networks: Networks) -> int:
    """From afar, a great many touching clusters look like none. Their count if one patch is typical, or 0."""
    sweep, clean = context.sweep, context.clean
    flat = np.average(clean.leading[:, :3] ** 2, axis=0, weights=clean.weights).sum() > _FLAT
    copied = clean.n_distinct < len(context.sample.rows) / 2  # heaps of copies would pass for clusters
    if sweep.n_rows < _LEAST_PATCH * _PATCHES or sweep.rows.sparse or copied or not flat:
        return 0
    sample = sweep.sample(_PATCHED_ROWS)
    distances = ((sample.rows - sweep.centers(len(sweep.fits))[0]) ** 2).sum(axis=1)
    patch = np.argsort(distances)[: len(distances) // _PATCHES]
    if len(patch) < _LEAST_PATCH:
        return 0
    ks = range(1, RANGES[0] + 1)
    close_up = Context(sweep.refit(sample.rows[patch], sample.weights[patch], seed=sweep.run.seed, ks=ks))
    if close_up.is_a_few_points:
        return 0
    counts = score_counts(close_up, networks)
    probabilities = np.r_[counts.blobs, counts.beyond]
    return _PATCHES * (int(probabilities.argmax()) + 1) if probabilities[2:].sum() > 0.8 else 0
