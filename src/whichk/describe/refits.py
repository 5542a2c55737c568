"""What happens to the clusters in other fits: on resampled rows, and with one cluster more."""

from dataclasses import dataclass

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.threads import Run
from whichk.describe.phrases import leading
from whichk.geometry.base import Assigner, Geometry
from whichk.kmeans.fits import Sweep
from whichk.prepare.dataset import Dataset
from whichk.words import abridge

FIRM, FAIR = 0.85, 0.65  # the stability from which a cluster is called so
_REFITS = 10
_ROWS_PER_CLUSTER, _FEWEST_ROWS, _MOST_ROWS = 100, 3000, 6000


def firmness(value: float) -> str:
    return "firm" if value >= FIRM else "fair" if value >= FAIR else "loose"


@one_blas_thread()
def stability(sweep: Sweep, geometry: Geometry, k: int) -> np.ndarray:
    """Hennig's (2007) measure: refit on random halves of the rows, and match each cluster with its likest.

    A half varies as much as a bootstrap sample does, and has no copies to mislead a graph of neighbours.
    """
    if k == 1:
        return np.ones(1)
    sample = sweep.sample(int(np.clip(_ROWS_PER_CLUSTER * k, _FEWEST_ROWS, _MOST_ROWS)))
    labels, run = geometry.at(k).of_sample(sample), sweep.run
    # Where weights count copies of a row, each copy is drawn by itself.
    counted = sample.complete and not (sample.weights % 1).any()
    copies = sample.weights.astype(np.int64) if counted else np.ones(len(labels), np.int64)
    order = np.argsort(sample.rows @ run.random(21).uniform(1, 2, sample.rows.shape[1]), kind="stable")

    def refit(number: int) -> np.ndarray:
        weights = run.random(20, number).binomial(copies[order], 0.5) * (sample.weights / copies)[order]
        if len(drawn := order[weights > 0]) < k:
            return np.full(k, np.nan)
        again = Run(seed=run.seed + number + 1, n_jobs=1)
        found = geometry.relabel(sample.unprojected[drawn], weights[weights > 0], k, again)
        return jaccard(labels[drawn], found, sample.weights[drawn], k)

    # Round fits are too quick to gain from threads, and a user's estimator may not bear them.
    table = np.array((Run() if geometry.name == "round" else run).map(refit, range(_REFITS)))
    return np.nansum(table, axis=0) / (table == table).sum(axis=0).clip(1)


def jaccard(first: np.ndarray, second: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """For each cluster of `first`, the most that it shares with one of `second`. NaN if it has no rows."""
    both = overlap(first, second, weights, k, second.max() + 1)
    sizes = both.sum(axis=1, keepdims=True)
    return (both / np.where(sizes > 0, sizes + both.sum(axis=0) - both, np.nan)).max(axis=1)


def overlap(first: np.ndarray, second: np.ndarray, weights: np.ndarray, k: int, other_k: int) -> np.ndarray:
    """The weight in each pair of clusters, one from each labelling."""
    return np.bincount(first.astype(np.int64) * other_k + second, weights, k * other_k).reshape(k, other_k)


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
