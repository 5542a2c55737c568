"""How far rows are from clusters, and how far is too far."""

from typing import Any

import numpy as np

from whichk.geometry.neighbours import nearest_point

_DEVIATIONS = 4  # from the typical distance to the limit
_PRIOR_ROWS = 10  # a cluster of fewer rows is judged mostly by the spread of all


def own_and_other(
    rows: Any, labels: np.ndarray, points: np.ndarray, owners: np.ndarray, sides: int = 2
) -> np.ndarray:
    """Each row's distance from its own cluster's nearest point, and then from the nearest of any other."""
    squares = np.full((sides, len(labels)), np.inf)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        own_rows = rows[members]
        for side, among in enumerate((owners == label, owners != label)[:sides]):
            if among.any():
                squares[side, members] = nearest_point(own_rows, points[among])[1]
    return np.sqrt(squares.clip(0))


def limits_of(distances: np.ndarray, labels: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """For each cluster, the distance past which a row is an outlier.

    The power 2/3 makes distances in a Gaussian cloud nearly normal (Wilson and Hilferty 1931). Their middle
    and spread come from quantiles, so that the outliers do not widen their own limit.
    """
    values, counts = distances ** (2 / 3), np.bincount(labels, minlength=k)
    own, overall = _quantiles(values, labels, weights, k), _quantiles(values, 0 * labels, weights, 1)
    middle, upper = (counts * own + _PRIOR_ROWS * overall) / (counts + _PRIOR_ROWS)
    # Ratings and counts can put most of a cluster at one distance.
    deviation = np.maximum((upper - middle) / 0.84, np.average(values, weights=weights) / 50)
    return (middle + _DEVIATIONS * deviation) ** 1.5


def _quantiles(values: np.ndarray, labels: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """Each cluster's weighted median and 80th percentile."""
    order, totals = np.argsort(values), np.bincount(labels, weights, k)
    order = order[np.argsort(labels[order].astype(np.min_scalar_type(k)), kind="stable")]  # a radix sort
    wanted = np.cumsum(totals) - np.array([[0.5], [0.2]]) * totals
    return values[order[np.searchsorted(np.cumsum(weights[order]), wanted).clip(max=len(order) - 1)]]
