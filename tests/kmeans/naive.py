"""Slow, obvious twins of the engine's kernels."""

import numpy as np


def squared_distances(X, centers):
    return ((np.asarray(X, float)[:, None, :] - centers[None, :, :]) ** 2).sum(axis=2)


def labels(X, centers):
    return squared_distances(X, centers).argmin(axis=1)


def inertia(X, centers, weights=1.0):
    return (squared_distances(X, centers).min(axis=1) * weights).sum()


def means(X, centers, weights):
    """One step of Lloyd. A centre without rows stays where it is."""
    nearest = labels(X, centers)
    return np.array(
        [
            np.average(X[nearest == j], axis=0, weights=weights[nearest == j])
            if weights[nearest == j].any()
            else center
            for j, center in enumerate(centers)
        ]
    )


def scatter(X, labels, weights):
    """The inertia of a partition around its own means."""
    parts = [(X[labels == j], weights[labels == j]) for j in set(labels)]
    return sum(inertia(rows, np.average(rows, axis=0, weights=w)[None], w) for rows, w in parts)


def best_single_move(X, labels, weights, k):
    """The least inertia that giving one row another label can reach."""
    moved = (np.where(np.arange(len(X)) == i, j, labels) for i in range(len(X)) for j in range(k))
    return min(scatter(X, each, weights) for each in moved)


def optimal_1d(values, k_max):
    """The least possible inertia for k = 1..k_max, by dynamic programming."""
    x = np.sort(values)
    cost = [
        [x[i:j].var() * (j - i) if j > i else np.inf for j in range(len(x) + 1)] for i in range(len(x) + 1)
    ]
    best, curve = np.array(cost[0]), []
    for _ in range(k_max):
        curve.append(best[-1])
        best = (best[:, None] + np.array(cost)).min(axis=0)
    return np.array(curve)


def blobs(n, d, k, seed=0, width=1.0):
    random = np.random.default_rng(seed)
    return random.uniform(-10, 10, (k, d))[np.arange(n) % k] + random.normal(0, width, (n, d))
