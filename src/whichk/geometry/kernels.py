"""The loops over rows and edges behind the geometries. They use the sweep's lines and tiles, in float64."""

from typing import Any

import numpy as np

from whichk.compute.jit import lean_kernel
from whichk.compute.lanes import bits, lowest_bit, store
from whichk.kmeans.kernels.tiles import TILE, Array, add_line, differences, fill_tile, integer

_index: Any = np.uint64  # numba tests each signed index for being negative
_SWEEPS = 3  # of `move_rows`; later ones change next to nothing


@lean_kernel
def sum_by_label(lines: Array, weights: Array, labels: Array, sums: Array) -> None:
    for i in range(len(lines)):
        add_line(sums, integer(labels[i]), lines, i, weights[i])


@lean_kernel
def find_neighbours(
    lines: Array, n_features: int, tiles: Array, scratch: Array, found: Array, costs: Array
) -> None:
    """Each row's nearest rows, itself included, nearest first. `costs` starts as infinity.

    Tiles are visited outwards from the row's own, which is quickest when the rows are roughly sorted.
    """
    n_tiles, last = len(tiles), found.shape[1] - 1
    for t in range(n_tiles):
        fill_tile(tiles, t, lines, t * TILE)
    for own in range(n_tiles):
        for visit in range(n_tiles):
            t = (own + (visit + 1) // 2 * (1 - visit % 2 * 2) + n_tiles) % n_tiles
            for i in range(own * TILE, min(own * TILE + TILE, len(found))):  # while the tile is in cache
                to_row = differences(tiles, t, lines, i, n_features)
                nearer = bits(to_row < costs[i, last]) & ((1 << min(TILE, len(found) - t * TILE)) - 1)
                store(scratch, (0,), to_row)
                while nearer:
                    row, at = lowest_bit(nearer), last
                    nearer &= nearer - 1
                    if scratch[row] < costs[i, last]:
                        while at > 0 and costs[i, at - 1] > scratch[row]:
                            costs[i, at], found[i, at] = costs[i, at - 1], found[i, at - 1]
                            at -= 1
                        costs[i, at], found[i, at] = scratch[row], t * TILE + row


@lean_kernel
def sum_links(edges: Any, labels: Array, links: Array, volumes: Array) -> None:
    """Add up the weight of the edges between each two clusters, and of all the edges of each."""
    starts, middles, ends, weights, degrees = edges
    for i in range(len(labels)):
        own = _index(labels[i])
        for edge in range(starts[i], middles[i]):
            links[own, _index(labels[ends[edge]])] += weights[edge]
        volumes[own] += degrees[i]
    for a in range(len(links)):
        links[a, a] *= 2
        for b in range(a):
            links[a, b] = links[b, a] = links[a, b] + links[b, a]


@lean_kernel
def move_rows(edges: Any, resolution: float, least: int, labels: Array, clusters: Any) -> None:
    """Move each row to the neighbouring cluster that most raises the modularity (Blondel and others 2008).

    No row leaves a cluster of `least` rows or fewer. `pulls` is scratch, and starts and ends as zeros.
    """
    starts, _, ends, weights, degrees = edges
    counts, volumes, pulls = clusters
    for _sweep in range(_SWEEPS):
        moved = False
        for i in range(len(labels)):
            own, outward = _index(labels[i]), 0.0
            for edge in range(starts[i], starts[i + 1]):
                outward += weights[edge] * (labels[ends[edge]] != labels[i])
            # Most rows would stay even if all their outward edges led to one cluster.
            held = degrees[i] * (1 - resolution * (volumes[own] - degrees[i])) > 2 * outward + 1e-15
            if held or outward == 0 or counts[own] <= least:
                continue
            volumes[own] -= degrees[i]
            for edge in range(starts[i], starts[i + 1]):
                pulls[_index(labels[ends[edge]])] += weights[edge]
            best, most = own, pulls[own] - resolution * degrees[i] * volumes[own]
            for edge in range(starts[i], starts[i + 1]):
                other = _index(labels[ends[edge]])
                gain = pulls[other] - resolution * degrees[i] * volumes[other]
                pulls[other] = 0
                if gain > most + 1e-15:
                    best, most = other, gain
            volumes[best] += degrees[i]
            counts[own] -= 1
            counts[best] += 1
            labels[i] = best
            moved |= best != own
        if not moved:
            break
