"""Lloyd's algorithm on state that is carried from one k to the next.

Little changes between neighbouring k, so little is done: only tiles near a centre that moved are looked
at, only against centres near enough to matter, and only rows that change cluster touch the sums.
Most steps are *quick*: they move a tile's rows only among the clusters that already have some of them.
Tiles come in *groups* of TILE, so that one bit per tile fits an integer.
"""

from typing import Any, NamedTuple

import numpy as np

from whichk.compute.jit import inlined, lean_kernel, routine
from whichk.compute.lanes import bits, is_single, item, load, lowest_bit, root, spread, store, total, where
from whichk.kmeans.kernels.tiles import STEP, TILE, Array, add_line, closest, integer, nearer, pack, tabulate

# Lloyd creeps along shallow valleys, so centres step past their means and keep some of their speed.
OVERSHOOT = 1.3
MOMENTUM = 0.75
LAZINESS = 0.4
THOROUGH_EVERY = 3  # steps; the others are quick
HOPE = 8  # a fit is given up if this many more steps like its last would not make it the best


class Points(NamedTuple):
    """Rows in an order that keeps each tile compact. Padding rows weigh nothing."""

    lines: Array
    weights: Array
    tiles: Array
    hubs: Array  # per group, a tile of the centres of its tiles
    reach: Array  # per tile, twice the distance from its hub to its farthest row
    n_features: int
    sums: Array  # the weighted sum of the lines
    squares: float  # and of their squared norms
    noise: float  # an inertia below this is lost in rounding, and will be searched again in float64
    lightest: float  # a cluster that weighs less than this is empty, up to rounding


class Clusters(NamedTuple):
    centers: Array  # float64 lines; one more, always zero, serves as the origin
    packed: Array
    sums: Array  # lines
    velocity: Array  # lines: each centre's last step
    moved: Array  # whether the centre has moved since the rows were last assigned
    strayed: Array  # or since the last step that was not quick
    gains: Array  # what moving each centre to its mean would save
    drift: Array  # the gains taken since the cluster's split was last tried


class Assignment(NamedTuple):
    labels: Array
    costs: Array  # per row, the squared distance to its centre when it was last scored
    hub_distances: Array  # [group, centre, tile]
    near: Array  # [group, centre] bits: the tiles in which the centre may have rows
    members: Array  # [group, centre, tile]: how many it has
    known: Array  # [tile, centre, row] distances, or empty where recomputing is cheaper than remembering
    fresh: Array  # [group, centre] bits: the tiles for which `known` is up to date
    lists: Array  # scratch: four lists, with a place for each centre
    previous: Array  # scratch: one group's labels
    changed: Array  # scratch: for some of its tiles, a bit for each row and then the tile's place
    table: Array  # scratch: one page like those of `known`


@routine
def find_disturbed(points: Points, clusters: Clusters, state: Assignment, group: int, k: int) -> int:
    """Update which centres are near which tiles of a group. Returns those near a centre that strayed."""
    hub_distances, near, strayed = state.hub_distances, state.near, clusters.strayed
    movers, count = state.lists[0], 0
    for j in range(k):
        movers[count] = j
        count += strayed[j]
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
        if strayed[j]:
            disturbed |= now | near[group, j]
        near[group, j] = now
    return disturbed & ((1 << min(TILE, len(points.tiles) - group * TILE)) - 1)


@inlined
def held_tiles(state: Assignment, group: int, j: int) -> int:
    """The tiles of a group in which a centre has rows, as bits."""
    return bits(load(state.members, (group, j, 0), TILE) != 0)


@inlined
def find_contested(clusters: Clusters, state: Assignment, group: int, k: int) -> int:
    """The tiles of a group that several centres share, of which one has moved."""
    held = shared = disturbed = 0
    for j in range(k):
        tiles = held_tiles(state, group, j)
        shared |= held & tiles
        held |= tiles
        disturbed |= tiles if item(clusters.moved, (j,)) else 0
    return shared & disturbed


@inlined
def transfer(points: Points, clusters: Clusters, state: Assignment, i: int, old: int, new: int) -> None:
    """Count a row in another cluster."""
    weight, t = np.float64(item(points.weights, (i,))), i // TILE
    add_line(clusters.sums, old, points.lines, i, -weight)
    add_line(clusters.sums, new, points.lines, i, weight)
    state.members[t // TILE, old, t % TILE] -= 1
    state.members[t // TILE, new, t % TILE] += 1


@inlined
def recall_closest(
    points: Points, packed: Array, state: Assignment, t: int, rivals: Array, count: int
) -> Any:
    """`closest`, but it computes only the distances that are not known."""
    stale, n_stale = state.lists[3], 0
    for at in range(count):
        j = stale[n_stale] = item(rivals, (at,))
        n_stale += ~item(state.fresh, (t // TILE, j)) >> t % TILE & 1
    tabulate(points.tiles, t, packed, stale, n_stale, points.n_features, state.known, t)
    labels, costs = spread(0, np.int32, TILE), spread(np.inf, points.tiles.dtype, TILE)
    for at in range(count):
        j = item(rivals, (at,))
        labels, costs = nearer(labels, costs, j, load(state.known, (t, j, 0), TILE))
    return labels, costs


@routine
def assign(points: Points, clusters: Clusters, state: Assignment, k: int, quick: bool) -> int:
    """Give every row its nearest centre, and keep the sums in step. Returns how many rows changed."""
    nearby, masks, rivals = state.lists[0], state.lists[1], state.lists[2]
    changes = 0
    for group in range(len(points.hubs)):
        if quick:
            waiting = find_contested(clusters, state, group, k)
        else:
            waiting = find_disturbed(points, clusters, state, group, k)
        n_nearby = n_changed = 0
        for j in range(k):
            tiles = held_tiles(state, group, j) if quick else item(state.near, (group, j))
            nearby[n_nearby], masks[n_nearby] = j, tiles
            n_nearby += tiles & waiting != 0
            state.fresh[group, j] &= 0 if item(clusters.moved, (j,)) else -1
        disturbed = waiting
        while waiting:
            bit = lowest_bit(waiting)
            waiting &= waiting - 1
            t, n_rivals = group * TILE + bit, 0
            for at in range(n_nearby):
                rivals[n_rivals] = item(nearby, (at,))
                n_rivals += item(masks, (at,)) >> bit & 1
            if len(state.known):
                labels, costs = recall_closest(points, clusters.packed, state, t, rivals, n_rivals)
            else:
                labels, costs = closest(points.tiles, t, clusters.packed, rivals, n_rivals, points.n_features)
            previous = load(state.labels, (t * TILE,), TILE)
            store(state.previous, (bit * TILE,), previous)
            store(state.labels, (t * TILE,), labels)
            store(state.costs, (t * TILE,), costs)
            state.changed[n_changed] = bit << TILE | bits(labels != previous)
            n_changed += bits(labels != previous) != 0
        for at in range(n_nearby):
            state.fresh[group, item(nearby, (at,))] |= item(masks, (at,)) & disturbed
        # Only now: a branch on the rows that changed would keep the next tile waiting for this one.
        for at in range(n_changed):
            first, rows = (state.changed[at] >> TILE) * TILE, state.changed[at] & (1 << TILE) - 1
            while rows:
                row = first + lowest_bit(rows)
                rows &= rows - 1
                i = group * TILE * TILE + row
                old, new = integer(item(state.previous, (row,))), integer(item(state.labels, (i,)))
                transfer(points, clusters, state, i, old, new)
                changes += item(points.weights, (i,)) > 0
    for j in range(k):
        clusters.moved[j] = False
        clusters.strayed[j] &= quick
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
    """The inertia around the clusters' means, and how much more it is around their centres."""
    centers, sums = clusters.centers, clusters.sums
    inertia, gain = points.squares, 0.0
    for j in range(k):
        weight = sums[j, sums.shape[1] - 1]
        steps = means = spread(0, np.float64, STEP)
        if weight > points.lightest:
            for at in range(0, sums.shape[1], STEP):
                mean = load(sums, (j, at), STEP) / weight
                step = mean - load(centers, (j, at), STEP)
                steps, means = steps + step * step, means + mean * mean
        inertia -= weight * total(means)
        clusters.gains[j] = weight * total(steps)
        gain += clusters.gains[j]
    if not is_single(points.tiles):  # rows that need float64 would make that difference cancel
        inertia = -gain
        for i in range(0, len(state.costs), TILE):
            inertia += total(load(state.costs, (i,), TILE) * load(points.weights, (i,), TILE))
    return max(inertia, 0.0), gain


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
    last, step, reached, done = sums.shape[1] - 1, 0, 1e300, False
    while True:
        for j in range(k):
            if clusters.moved[j]:
                clusters.strayed[j] = True
                pack(clusters.packed, j, centers, centers, len(centers) - 1, np.float64(1))
        quick = is_single(points.tiles) and step % THOROUGH_EVERY > 0 and not done
        changes = assign(points, clusters, state, k, quick)
        if step < 2 and not is_single(points.tiles):
            recount(points, clusters, state, k)
        inertia, gain = measure(points, clusters, state, k)
        step += 1
        saved, reached = reached - inertia, inertia
        worthwhile = tolerance * max(inertia, points.noise) / k
        # With momentum, a fit can still be falling fast where a plain step would gain little.
        done = (gain <= worthwhile and (step == 1 or saved <= 3 * worthwhile)) or gain <= worthwhile / 100
        hopeless = reached - HOPE * (max(saved, gain) if step > 1 else gain) > record
        if (done and not quick) or hopeless or step >= most_steps:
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
