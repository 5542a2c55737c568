"""Getting ready for Lloyd: rows arranged in compact tiles, and starting centres."""

import numpy as np

from whichk.compute.jit import lean_kernel
from whichk.compute.lanes import load, spread, store, total, where
from whichk.kmeans.kernels.lloyd import Points
from whichk.kmeans.kernels.tiles import STEP, TILE, Array, as_distances, fill_tile, separation, two_scores


@lean_kernel
def tour(seeds: Array) -> None:
    """Reorder lines so that each is followed by the nearest of those that are left."""
    for here in range(len(seeds) - 1):
        nearest, least = here + 1, np.inf
        for other in range(here + 1, len(seeds)):
            distance = separation(seeds, here, seeds, other)
            if distance < least:
                nearest, least = other, distance
        for at in range(0, seeds.shape[1], STEP):
            displaced = load(seeds, (here + 1, at), STEP)
            store(seeds, (here + 1, at), load(seeds, (nearest, at), STEP))
            store(seeds, (nearest, at), displaced)


@lean_kernel
def lay_tiles(lines: Array, tiles: Array, middles: Array, hubs: Array, reach: Array) -> None:
    """Tile float64 lines, and find each tile's middle and reach. The middles are tiled in turn, as hubs."""
    for t in range(len(tiles)):
        fill_tile(tiles, t, lines, t * TILE)
        for f in range(tiles.shape[1] - 1):
            middles[t, f] = total(spread(load(tiles, (t, f, 0), TILE), np.float64, TILE)) / TILE
        middles[t, middles.shape[1] - 1] = 1
        farthest = 0.0
        for i in range(t * TILE, (t + 1) * TILE):
            farthest = max(farthest, separation(lines, i, middles, t))
        reach[t] = 2 * np.sqrt(farthest)
    for group in range(len(hubs)):
        fill_tile(hubs, group, middles, group * TILE)


@lean_kernel
def cheapest_addition(points: Points, packed: Array, costs: Array, totals: Array) -> int:
    """Which candidate centre lowers the rows' costs most. Lowers them. `totals` is scratch, zeros."""
    tiles, last = points.tiles, len(packed) - 1
    for t in range(len(tiles)):
        cost, weight = load(costs, (t * TILE,), TILE), load(points.weights, (t * TILE,), TILE)
        for a in range(0, len(packed), 2):
            to_a, to_b = two_scores(tiles, t, packed, a, min(a + 1, last), points.n_features)
            to_a, to_b = as_distances(tiles, t, to_a), as_distances(tiles, t, to_b)
            totals[a] += total(where(to_a < cost, to_a, cost) * weight)
            totals[a + 1] += total(where(to_b < cost, to_b, cost) * weight)
    best = 0
    for a in range(len(packed)):
        best = a if totals[a] < totals[best] else best
    for t in range(len(tiles)):
        cost = load(costs, (t * TILE,), TILE)
        to_best = as_distances(tiles, t, two_scores(tiles, t, packed, best, best, points.n_features)[0])
        store(costs, (t * TILE,), where(to_best < 0, 0, where(to_best < cost, to_best, cost)))
    return best
