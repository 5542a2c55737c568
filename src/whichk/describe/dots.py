"""Where the map draws its dots and the clusters' numbers, so that neither hides the other."""

import numpy as np

_HEAP = 0.16  # the radius of a heap that holds every row, as a share of the map's width
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_CELLS = 16  # across the map, in which dots count as lying together


def spread_out(points: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Points that share a place become a disc around it, whose area grows with their number."""
    cells = np.round(points / spans * 1e6) @ [1, 1j]
    order = np.argsort(cells, kind="stable")
    ranks = np.empty(len(points))
    ranks[order] = np.arange(len(points)) - np.searchsorted(cells[order], cells[order])
    angles, radii = _GOLDEN_ANGLE * ranks, _HEAP * np.sqrt(ranks / max(len(points), 100))
    return points + spans * radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def number_spots(
    dots: np.ndarray, spans: np.ndarray, labels: np.ndarray, weights: np.ndarray, k: int
) -> np.ndarray:
    """For each cluster, its most central dot that lies among its own.

    A cluster so tight that the number would cover it has its spot just above.
    """
    points, totals = dots / spans, np.bincount(labels, weights, k)
    shares = weights / totals[labels]
    means = np.column_stack([np.bincount(labels, shares * column, k) for column in points.T])
    costs = ((points - means[labels]) ** 2).sum(axis=1)
    cells = np.unique(np.floor(points * _CELLS) @ [1, 2 * _CELLS], return_inverse=True)[1]
    own = np.bincount(pairs := cells * k + labels)[pairs]
    unfit = (own < 0.8 * np.bincount(cells)[cells]) * 2 + (own < 3)
    order = np.lexsort((costs, unfit, labels))
    spots = points[order[np.searchsorted(labels[order], np.arange(k)).clip(max=len(order) - 1)]]
    spots[np.bincount(labels, shares * costs, k) < 0.02**2, 1] += 0.035
    return np.where(totals[:, None] > 0, spots * spans, np.nan)
