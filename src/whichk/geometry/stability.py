"""How well each cluster comes back when the geometry is fitted to other rows."""

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.threads import Run
from whichk.geometry.base import Geometry
from whichk.kmeans.fits import Sweep

FIRM, FAIR = 0.85, 0.65  # the stability from which a cluster is called so
_REFITS = 10
_ROWS_PER_CLUSTER, _FEWEST_ROWS, _MOST_ROWS = 100, 3000, 6000


def stability(sweep: Sweep, geometry: Geometry, k: int) -> np.ndarray:
    """Hennig's (2007) measure: refit on random halves of the rows, and match each cluster with its likest.

    A half varies as much as a bootstrap sample does, and has no copies to mislead a graph of neighbours.
    """
    if k not in geometry.stabilities:
        geometry.stabilities[k] = _measured(sweep, geometry, k) if k > 1 else np.ones(1)
    return geometry.stabilities[k].copy()


@one_blas_thread()
def _measured(sweep: Sweep, geometry: Geometry, k: int) -> np.ndarray:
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
    return np.nansum(table, axis=0) / np.count_nonzero(~np.isnan(table), axis=0).clip(1)


def jaccard(first: np.ndarray, second: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """For each cluster of `first`, the most that it shares with one of `second`. NaN if it has no rows."""
    both = overlap(first, second, weights, k, second.max() + 1)
    sizes = both.sum(axis=1, keepdims=True)
    return (both / np.where(sizes > 0, sizes + both.sum(axis=0) - both, np.nan)).max(axis=1)


def overlap(first: np.ndarray, second: np.ndarray, weights: np.ndarray, k: int, other_k: int) -> np.ndarray:
    """The weight in each pair of clusters, one from each labelling."""
    return np.bincount(first.astype(np.int64) * other_k + second, weights, k * other_k).reshape(k, other_k)
