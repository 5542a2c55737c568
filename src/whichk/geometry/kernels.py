"""The loops over rows and edges behind the geometries. They use the sweep's lines and tiles."""

from typing import Any

import numpy as np

from whichk.compute.jit import lean_kernel
from whichk.compute.lanes import bits, item, load, lowest_bit, spread, store, total, where
from whichk.kmeans.kernels.tiles import TILE, Array, add_line, integer, nearer, separation, tabulate

_index: Any = np.uint64  # numba tests each signed index for being negative
SPARE = 8
_SWEEPS = 3  # of `move_rows`; later ones change next to nothing


@lean_kernel
def sum_by_label(lines: Array, weights: Array, labels: Array, sums: Array) -> None:
    for i in range(len(lines)):
        add_line(sums, integer(labels[i]), lines, i, weights[i])


@lean_kernel
def find_cheapest(tiles: Array, terms: Array, labels: Array) -> None:
    """For each line in the tiles, the row of `terms` with which it has the least product."""
    for t in range(len(tiles)):
        least, found = spread(np.inf, np.float64, TILE), spread(0, np.int32, TILE)
        for j in range(len(terms)):
            costs = spread(0, np.float64, TILE)
            for f in range(terms.shape[1]):
                costs = costs + load(tiles, (t, f, 0), TILE) * item(terms, (j, f))
            found, least = nearer(found, least, j, costs)
        store(labels, (t * TILE,), found)


@lean_kernel
def find_neighbours(lines: Array, points: Array, same: bool, rough: Any, table: Array, out: Any) -> None:
    """Each line's nearest points, nearest first, and their squared distances. Those start as infinity.

    If the lines are the `same` as the points, none is its own neighbour. Rough distances in float32 leave a
    few points, which alone are measured exactly. If m lanes of the tiles each hold a point within some reach,
    so do m points. `table` takes the rough distances of a few lines.
    """
    (tiles, packed, places, n_features, rounding), (found, costs) = rough, out
    n_tiles, block, last = len(tiles), table.shape[1], found.shape[1] - 1
    for first in range(0, len(lines), block):
        count = min(block, len(lines) - first)
        for t in range(n_tiles):
            tabulate(tiles, t, packed[first:], places, count, n_features, table, t)
        for i in range(first, first + count):
            least, reach = spread(np.inf, np.float32, TILE), np.inf
            for t in range(n_tiles):
                to_tile = load(table, (t, i - first, 0), TILE)
                least = where(to_tile < least, to_tile, least)
            store(table, (n_tiles, 0, 0), least)
            for lane in range(TILE):
                own = item(table, (n_tiles, 0, lane))
                within = total(where(least <= own, 1, spread(0, np.float32, TILE)))
                reach = min(reach, own if within > last + same else np.inf)
            reach += rounding * (abs(reach) + packed[i, packed.shape[1] - 1]) + 1e-30
            for t in range(n_tiles):
                near = bits(load(table, (t, i - first, 0), TILE) < reach)
                while near:
                    row, at = t * TILE + lowest_bit(near), last
                    near &= near - 1
                    cost = separation(lines, i, points, row)
                    if cost < item(costs, (i, last)) and not (same and row == i):
                        while at > 0 and item(costs, (i, at - 1)) > cost:
                            costs[_index(i), _index(at)] = item(costs, (i, at - 1))
                            found[_index(i), _index(at)] = item(found, (i, at - 1))
                            at -= 1
                        costs[_index(i), _index(at)], found[_index(i), _index(at)] = cost, row


@lean_kernel
def sum_links(pairs: Array, weights: Array, labels: Array, links: Array) -> None:
    """Add up the weight of the edges between each two clusters.

    Edges within a cluster take turns at the SPARE last rows, or each addition would wait for the last.
    """
    k = links.shape[1]
    for edge in range(len(weights)):
        a, b = labels[pairs[0, edge]], labels[pairs[1, edge]]
        links[_index(k + edge % SPARE if a == b else a), _index(b)] += weights[edge]
    for a in range(k):
        for spare in range(k, len(links)):
            links[a, a] += 2 * links[spare, a]
        for b in range(a):
            links[a, b] = links[b, a] = links[a, b] + links[b, a]


@lean_kernel
def merge_closest(closeness: Array, volumes: Array, merges: int, owners: Array, bounds: Array) -> float:
    """Merge the two closest clusters so many times, or until none is linked. Gives the last closeness.

    The last cluster takes the number that falls free. No cluster is closer to any than its bound.
    """
    most = 0.0
    for last in range(len(volumes) - 1, len(volumes) - 1 - merges, -1):
        a, b, most = integer(0), integer(0), 0.0
        for i in range(last + 1):
            if bounds[i] > most:
                nearest, bounds[i] = i, 0
                for j in range(last + 1):
                    if item(closeness, (i, j)) > bounds[i] and j != i:
                        nearest, bounds[i] = j, item(closeness, (i, j))
                if bounds[i] > most:
                    a, b, most = min(i, nearest), max(i, nearest), bounds[i]
        if most == 0:
            break
        share = volumes[b] / (volumes[a] + volumes[b])
        volumes[a] += volumes[b]
        volumes[b], bounds[a], bounds[b] = volumes[last], most, bounds[last]
        for j in range(last + 1):
            closeness[a, j] = closeness[j, a] = closeness[a, j] * (1 - share) + closeness[b, j] * share
        for j in range(last):
            closeness[b, j] = closeness[j, b] = closeness[last, j]
        for j in range(len(owners)):
            owners[j] = a if owners[j] == b else b if owners[j] == last else owners[j]
    return most


@lean_kernel
def move_rows(edges: Any, resolution: float, least: int, labels: Array, outward: Array, room: Any) -> None:
    """Move each row to the neighbouring cluster that most raises the modularity (Blondel and others 2008).

    A row is tried again once a neighbour has moved. None leaves a cluster of `least` rows or fewer.
    `outward` is at least the weight of each row's edges to other clusters, and stays so. `room` is zeros.
    """
    starts, ends, weights, degrees = edges
    counts, volumes, pulls, tried = room
    for i in range(len(labels)):
        counts[_index(labels[i])] += 1
        volumes[_index(labels[i])] += degrees[i]
    for _sweep in range(_SWEEPS):
        for i in range(len(labels)):
            own, price = _index(labels[i]), resolution * degrees[i]
            if tried[i] or counts[own] <= least:
                continue
            tried[i] = 1
            if degrees[i] - price * (volumes[own] - degrees[i]) > 2 * outward[i] + 1e-15:
                continue  # it would stay even if all its outward edges led to one cluster
            volumes[own] -= degrees[i]
            for edge in range(starts[i], starts[i + 1]):
                pulls[_index(labels[ends[edge]])] += weights[edge]
            best, most, inward = own, pulls[own] - price * volumes[own], pulls[own]
            for edge in range(starts[i], starts[i + 1]):
                other = _index(labels[ends[edge]])
                gain = pulls[other] - price * volumes[other]
                if gain > most + 1e-15:
                    best, most, inward = other, gain, pulls[other]
                pulls[other] = 0
            volumes[best] += degrees[i]
            outward[i] = degrees[i] - inward
            if best != own:
                counts[own] -= 1
                counts[best] += 1
                labels[i] = best
                for edge in range(starts[i], starts[i + 1]):
                    outward[ends[edge]] += weights[edge]
                    tried[ends[edge]] = 0
