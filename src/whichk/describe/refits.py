"""Words for the clusters' stability, and what happens to them in the fit with one cluster more."""

from dataclasses import dataclass

import numpy as np

from whichk.describe.phrases import leading
from whichk.geometry.base import Assigner
from whichk.geometry.stability import FAIR, FIRM, overlap
from whichk.kmeans.fits import Sweep
from whichk.prepare.dataset import Dataset
from whichk.words import abridge

_MOST_ROWS = 3000


def firmness(value: float) -> str:
    """Of the figure as it is shown."""
    value = round(value, 2)
    return "firm" if value >= FIRM else "fair" if value >= FAIR else "loose"


@dataclass(frozen=True)
class Split:
    """What changes from k to k + 1 clusters."""

    k: int
    cluster: int  # the one at k that loses the most rows
    into: tuple[int, int]  # the clusters at k + 1 that get most of them
    shares: tuple[float, float]  # of its rows
    by: tuple[str, ...]  # the features in which those two differ most
    moved: float  # the share of all the other rows that change cluster too

    def __str__(self) -> str:
        by = f" by {' and '.join(self.by)}" if self.by else ""
        rest = f", and {self.moved:.0%} of the other rows move too" if self.moved >= 0.1 else ""
        parts = f"{self.shares[0]:.0%} and {self.shares[1]:.0%}"
        return f"At k = {self.k + 1}, cluster {self.cluster} splits{by} into parts of {parts}{rest}."


def find_split(dataset: Dataset, sweep: Sweep, before: Assigner, after: Assigner) -> Split:
    sample, k, encoder = sweep.sample(_MOST_ROWS), len(before.centers), dataset.encoder
    both = overlap(before.of_sample(sample), after.of_sample(sample), sample.weights, k, k + 1)
    cluster = int(np.sort(both, axis=1)[:, -2].argmax())
    first, second = np.argsort(-both[cluster], kind="stable")[:2].tolist()
    shares, others = both[cluster] / both[cluster].sum(), np.delete(both, cluster, axis=0)
    steps = np.abs(after.centers[first] - after.centers[second])
    names = [abridge(dataset.described.title(name)) for name in encoder.column_names]
    by = (
        ()
        if dataset.described.vector
        else tuple(dict.fromkeys(names[i] for i in leading(steps, 2, 0.6 * steps.max())))
    )
    moved = 1 - others.max(axis=1).sum() / others.sum() if others.sum() else 0.0
    return Split(k, cluster, (first, second), (float(shares[first]), float(shares[second])), by, float(moved))
