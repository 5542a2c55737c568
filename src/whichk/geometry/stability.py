"""How well each cluster comes back when the geometry is fitted to other rows."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.threads import Run
from whichk.geometry.base import Geometry
from whichk.kmeans.fits import Sweep

FIRM, FAIR = 0.85, 0.65  # the stability from which a cluster is called so
COMPARED = range(2, 9)  # the counts that are set side by side, and measured together
_REFITS = 10
_ROWS_PER_CLUSTER, _FEWEST_ROWS, _MOST_ROWS = 100, 3000, 6000


def stability(sweep: Sweep, geometry: Geometry, k: int) -> np.ndarray:
    """Hennig's (2007) measure: refit on random halves of the rows, and match each cluster with its likest.

    A half varies as much as a bootstrap sample does, and has no copies to mislead a graph of neighbours.
    """
    return stabilities(sweep, geometry, [k])[0]


def stabilities(sweep: Sweep, geometry: Geometry, ks: Sequence[int]) -> list[np.ndarray]:
    """The same at several k. Those that take a sample of one size share their refits."""
    known = geometry.stabilities
    known[1] = np.ones(1)
    for size, own in groupby(sorted(set(ks) - known.keys()), _sample_size):
        known |= _measured(sweep, geometry, list(own), size)
    return [known[k].copy() for k in ks]


def _sample_size(k: int) -> int:
    return int(np.clip(_ROWS_PER_CLUSTER * k, _FEWEST_ROWS, _MOST_ROWS))


@one_blas_thread()
def _measured(sweep: Sweep, geometry: Geometry, ks: list[int], size: int) -> dict[int, np.ndarray]:
    sample, run = sweep.sample(size), sweep.run
    labels = {k: geometry.at(k).of_sample(sample) for k in ks}
    # Where weights count copies of a row, each copy is drawn by itself.
    counted = sample.complete and not (sample.weights % 1).any()
    copies = sample.weights.astype(np.int64) if counted else np.ones(len(sample.rows), np.int64)
    order = np.argsort(sample.rows @ run.random(21).uniform(1, 2, sample.rows.shape[1]), kind="stable")

    def refit(number: int) -> dict[int, np.ndarray]:
        weights = run.random(20, number).binomial(copies[order], 0.5) * (sample.weights / copies)[order]
        drawn, again = order[weights > 0], Run(seed=run.seed + number + 1, n_jobs=1)
        if not (own := [k for k in ks if k <= len(drawn)]):
            return {}
        found = geometry.relabel(sample.unprojected[drawn], weights[weights > 0], own, again)
        return {k: jaccard(labels[k][drawn], found[at], sample.weights[drawn], k) for at, k in enumerate(own)}

    # Round fits are too quick to gain from threads, and a user's estimator may not bear them.
    refits = (Run() if geometry.name == "round" else run).map(refit, range(_REFITS))
    tables = {k: np.array([each.get(k, np.full(k, np.nan)) for each in refits]) for k in ks}
    return {k: np.nansum(each, axis=0) / np.isfinite(each).sum(axis=0).clip(1) for k, each in tables.items()}


def jaccard(first: np.ndarray, second: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """For each cluster of `first`, the most that it shares with one of `second`. NaN if it has no rows."""
    both = overlap(first, second, weights, k, second.max() + 1)
    sizes = both.sum(axis=1, keepdims=True)
    return (both / np.where(sizes > 0, sizes + both.sum(axis=0) - both, np.nan)).max(axis=1)


def overlap(first: np.ndarray, second: np.ndarray, weights: np.ndarray, k: int, other_k: int) -> np.ndarray:
    """The weight in each pair of clusters, one from each labelling."""
    return np.bincount(first.astype(np.int64) * other_k + second, weights, k * other_k).reshape(k, other_k)
