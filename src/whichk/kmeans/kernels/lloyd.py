"""Lloyd's algorithm on state that is carried from one k to the next.

Little changes between neighbouring k, so little is done: only tiles near a centre that moved are looked
at, only against centres near enough to matter, and only rows that change cluster touch the sums.
Tiles come in *groups* of TILE, so that one bit per tile fits an integer.
"""

from typing import NamedTuple

import numpy as np

from whichk.compute.jit import lean_kernel, routine
from whichk.compute.lanes import bits, is_single, item, load, lowest_bit, root, spread, store, total, where
from whichk.kmeans.kernels.tiles import STEP, TILE, Array, add_line, closest, integer, nearer, pack, tabulate

# Lloyd creeps along shallow valleys, so centres step past their means and keep some of their speed.
OVERSHOOT = 1.3
MOMENTUM = 0.75
LAZINESS = 0.4
HOPE = 8  # a fit is given up if this many more steps like its last would not make it the best


class Points(NamedTuple):
    """Rows in an order that keeps each tile compact. Padding rows weigh nothing."""

    lines: Array
    weights: Array
    tiles: Array
    hubs: Array  # per group, a tile of the centres of its tiles
    reach: Array  # per tile, twice the distance from its hub to its farthest row
    n_features: int
    lightest: float  # a cluster that weighs less than this is empty, up to rounding


class Clusters(NamedTuple):
    centers: Array  # float64 lines; one more, always zero, serves as the origin
    packed: Array
    sums: Array  # lines
    velocity: Array  # lines: each centre's last step
    moved: Array  # whether the centre has moved since the rows were last assigned
    gains: Array  # what moving each centre to its mean would save
    drift: Array  # the gains taken since the cluster's split was last tried


class Assignment(NamedTuple):
    labels: Array
    costs: Array  # per row, the squared distance to its centre
    tile_costs: Array
    hub_distances: Array  # [group, centre, tile]
    near: Array  # [group, centre] bits: the tiles in which the centre may have rows
    known: Array  # [tile, centre, row] distances, or empty where recomputing is cheaper than remembering
    fresh: Array  # [group, centre] bits: the tiles for which `known` is up to date
    lists: Array  # scratch: four lists, with a place for each centre
    previous: Array  # scratch: one tile's labels
    table: Array  # scratch: one page like those of `known`


@routine
def find_disturbed(points: Points, clusters: Clusters, state: Assignment, group: int, k: int) -> int:
    """Update which centres are near which tiles of a group. Returns the tiles near a centre that moved."""
    hub_distances, near, moved = state.hub_distances, state.near, clusters.moved
    movers, count = state.lists[0], 0
    for j in range(k):
        movers[count] = j
        count += moved[j]
    tabulate(points.hubs, group, clusters.packed, movers, count, points.n_features, hub_distances, group)
    least = load(hub_distances, (group, 0, 0), TILE)
    for j in range(1, k):
        other = load(hub_distances, (group, j, 0), TILE)
        least = where(other < least, other, least)
    limit = root(where(least < 0, 0, least)) * 1.000001 + load(points.reach, (group * TILE,), TILE)
    limit = limit * limit
    disturbed = 0
    for j in range(k):
        now = bits(load(hub_distances, (group, j, 0), TILE) <= limit)
        if moved[j]:
            disturbed |= now | near[group, j]
            state.fresh[group, j] = 0
        near[group, j] = now
    return disturbed & ((1 << min(TILE, len(points.tiles) - group * TILE)) - 1)


@routine
def assign(points: Points, clusters: Clusters, state: Assignment, k: int) -> int:
    """Give every row its nearest centre, and keep the sums in step. Returns how many rows changed."""
    tiles, weights, n_features = points.tiles, points.weights, points.n_features
    packed, near, known, fresh = clusters.packed, state.near, state.known, state.fresh
    nearby, masks, rivals, stale = state.lists[0], state.lists[1], state.lists[2], state.lists[3]
    changes = 0
    for group in range(len(points.hubs)):
        disturbed = find_disturbed(points, clusters, state, group, k)
        n_nearby = 0
        for j in range(k):
            nearby[n_nearby], masks[n_nearby] = j, near[group, j]
            n_nearby += near[group, j] & disturbed != 0
        waiting = disturbed
        while waiting:
            bit = lowest_bit(waiting)
            waiting &= waiting - 1
            t, n_rivals = group * TILE + bit, 0
            for at in range(n_nearby):
                rivals[n_rivals] = item(nearby, (at,))
                n_rivals += item(masks, (at,)) >> bit & 1

            if len(known):
                n_stale = 0
                for at in range(n_rivals):
                    j = item(rivals, (at,))
                    stale[n_stale] = j
                    n_stale += ~item(fresh, (group, j)) >> bit & 1
                tabulate(tiles, t, packed, stale, n_stale, n_features, known, t)
                labels, costs = spread(0, np.int32, TILE), spread(np.inf, tiles.dtype, TILE)
                for at in range(n_rivals):
                    j = item(rivals, (at,))
                    labels, costs = nearer(labels, costs, j, load(known, (t, j, 0), TILE))
            else:
                labels, costs = closest(tiles, t, packed, rivals, n_rivals, n_features)

            first = t * TILE
            previous = load(state.labels, (first,), TILE)
            store(state.previous, (0,), previous)
            store(state.labels, (first,), labels)
            store(state.costs, (first,), costs)
            state.tile_costs[t] = total(costs * load(weights, (first,), TILE))
            changed = bits(labels != previous)
            while changed:
                row = lowest_bit(changed)
                changed &= changed - 1
                weight = np.float64(item(weights, (first + row,)))
                add_line(clusters.sums, integer(state.previous[row]), points.lines, first + row, -weight)
                add_line(
                    clusters.sums,
                    integer(item(state.labels, (first + row,))),
                    points.lines,
                    first + row,
                    weight,
                )
                changes += 1 if weight > 0 else 0
        for j in range(k):
            fresh[group, j] |= near[group, j] & disturbed
    for j in range(k):
        clusters.moved[j] = False
    return changes


@routine
def recount(points: Points, clusters: Clusters, state: Assignment, k: int) -> None:
    """Sum afresh: a huge row leaves rounding error behind in the cluster that it left."""
    sums = clusters.sums
    for j in range(k):
        for at in range(0, sums.shape[1], STEP):
            store(sums, (j, at), spread(0, np.float64, STEP))
    for i in range(len(points.lines)):
        add_line(sums, integer(state.labels[i]), points.lines, i, np.float64(points.weights[i]))


@routine
def measure(points: Points, clusters: Clusters, state: Assignment, k: int) -> tuple[float, float]:
    """The inertia, and how much of it moving every centre to its mean would save."""
    centers, sums = clusters.centers, clusters.sums
    inertia = gain = 0.0
    for t in range(len(state.tile_costs)):
        inertia += state.tile_costs[t]
    for j in range(k):
        weight, squares = sums[j, sums.shape[1] - 1], spread(0, np.float64, STEP)
        if weight > points.lightest:
            for at in range(0, sums.shape[1], STEP):
                step = load(sums, (j, at), STEP) / weight - load(centers, (j, at), STEP)
                squares = squares + step * step
        clusters.gains[j] = weight * total(squares)
        gain += clusters.gains[j]
    return inertia, gain


@routine
def lloyd(
    points: Points,
    clusters: Clusters,
    state: Assignment,
    k: int,
    tolerance: float,
    record: float,
    most_steps: int,
) -> tuple[float, int]:
    """Iterate until a step would save under `tolerance` of one cluster's share of the inertia.

    It stops sooner where the fit falls too slowly to beat the `record`.
    Returns the inertia around the clusters' means, and how many rows the last step reassigned.
    """
    centers, sums, velocity = clusters.centers, clusters.sums, clusters.velocity
    last, step, reached = sums.shape[1] - 1, 0, 1e300
    while True:
        for j in range(k):
            if clusters.moved[j]:
                pack(clusters.packed, j, centers, centers, len(centers) - 1, np.float64(1))
        changes = assign(points, clusters, state, k)
        if step < 2 and not is_single(points.tiles):
            recount(points, clusters, state, k)
        inertia, gain = measure(points, clusters, state, k)
        step += 1
        saved, reached = reached - (inertia - gain), inertia - gain
        worthwhile = tolerance * inertia / k
        # With momentum, a fit can still be falling fast where a plain step would gain little.
        slowed = gain <= worthwhile and (step == 1 or saved <= 3 * worthwhile)
        hopeless = reached - HOPE * (max(saved, gain) if step > 1 else gain) > record
        if slowed or hopeless or gain <= worthwhile / 100 or step >= most_steps:
            return reached, changes
        hurry = step > 1 and changes > 0
        stride, momentum = OVERSHOOT if hurry else 1.0, MOMENTUM if hurry and step > 2 and saved > 0 else 0.0
        for j in range(k):
            # A centre with little to gain stays put, which spares the tiles around it.
            moves = clusters.gains[j] > LAZINESS * gain / k
            for at in range(0, last, STEP):
                speed = load(velocity, (j, at), STEP) * momentum
                if moves:
                    center = load(centers, (j, at), STEP)
                    speed = speed + (load(sums, (j, at), STEP) / sums[j, last] - center) * stride
                    store(centers, (j, at), center + speed)
                store(velocity, (j, at), speed)
            clusters.moved[j] = moves
            clusters.drift[j] += clusters.gains[j] * moves


@lean_kernel
def assign_once(points: Points, clusters: Clusters, state: Assignment, k: int) -> int:
    return lloyd(points, clusters, state, k, np.float64(0), np.float64(0), integer(1))[1]
