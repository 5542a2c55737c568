"""A flat map of rows that keeps neighbours together, for shapes that no projection shows apart."""

import numpy as np

from whichk.compute.jit import lean_kernel
from whichk.kmeans.kernels.tiles import Array

_ROUNDS = 120
_STRANGERS = 2  # rows that push a row away, for each neighbour that pulls it
_SIZE = 12  # of the starting map, where neighbours end up within about 1 of each other


def neighbour_map(neighbours: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Neighbours attract and random rows repel, as in LargeVis (Tang and others 2016). No label is used."""
    random, (n_rows, n_near) = np.random.default_rng(0), neighbours.shape
    points = _SIZE * start / (np.abs(start).max() or 1) + random.normal(0, 0.01, start.shape)
    strangers = random.integers(n_rows, size=(n_rows + _ROUNDS, n_near))
    for turn in range(_ROUNDS):
        settle(points, neighbours, strangers[turn:], 1 - turn / _ROUNDS)
    return points - points.mean(axis=0)


@lean_kernel
def settle(points: Array, neighbours: Array, strangers: Array, rate: float) -> None:
    """One round of gradient descent, a pair of rows at a time."""
    for place in range(neighbours.shape[1]):
        for i in range(len(points)):  # innermost, so that no step waits for the last
            j = neighbours[i, place]
            x, y = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]
            pull = 0.5 * rate / (1 + x * x + y * y)
            points[i, 0] += pull * x
            points[i, 1] += pull * y
            points[j, 0] -= pull * x
            points[j, 1] -= pull * y
            for extra in range(_STRANGERS):
                j = strangers[i, place] - extra * i  # a negative place counts from the end
                x, y = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]
                push = rate / ((0.05 + x * x + y * y) * (1 + x * x + y * y))
                points[i, 0] -= push * x
                points[i, 1] -= push * y
