"""Summing wide rows by their labels in many fits at once."""

from whichk.compute.jit import lean_kernel
from whichk.compute.lanes import load, spread, store
from whichk.kmeans.kernels.tiles import TILE, Array


@lean_kernel
def sum_strips(
    X: Array, weights: Array, labels: Array, origin: Array, scale: float, sums: Array, sizes: Array
) -> None:
    """Add each row, seen from the origin, to the sum of each centre in its row of `labels`.

    `sums` is [strip, centre, TILE columns], so that one strip's sums stay in cache. The last strip ends
    with the last column, and may overlap the one before it.
    """
    for i in range(len(X)):
        for fit in range(labels.shape[1]):
            sizes[labels[i, fit]] += weights[i]
    for strip in range(len(sums)):
        at = min(strip * TILE, X.shape[1] - TILE)
        for i in range(len(X)):
            x = spread((load(origin, (at,), TILE) - load(X, (i, at), TILE)) * -scale, sums.dtype, TILE)
            for fit in range(labels.shape[1]):
                j = labels[i, fit]
                store(sums, (strip, j, 0), load(sums, (strip, j, 0), TILE) + x * weights[i])
