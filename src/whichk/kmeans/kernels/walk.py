"""Steps along k: up by splitting a cluster, down by merging two, each followed by Lloyd."""

from typing import Any, NamedTuple

import numpy as np

from whichk.compute.jit import inlined, lean_kernel, routine
from whichk.compute.lanes import bits, item, load, lowest_bit, spread, store, total, where
from whichk.kmeans.kernels.lloyd import Assignment, Clusters, Points, held_tiles, lloyd, transfer
from whichk.kmeans.kernels.tiles import (
    STEP,
    TILE,
    Array,
    add_line,
    integer,
    nearer,
    pack,
    separation,
    tabulate,
)

BINS = 16
TRIAL_ROWS, TRIAL_STEPS = 96, 3
RETRY = 0.015  # a split is tried again once the centre's moves have gained this share of its own gain
TOLERANCE = (2.5e-3, 4e-3)  # with few columns and with many, where fits differ less
MANY_COLUMNS = 12
FEW_ROWS, FEW_VALUES = 512, 2**14  # up to which single rows are moved as well
MOST_LLOYD_STEPS = 100


class Trials(NamedTuple):
    """The best split found for each cluster, and scratch for finding it."""

    gains: Array
    halves: Array  # lines: the sums of the two halves of cluster j, at 2j and 2j + 1
    tiles: Array  # those in which a cluster has members
    lots: Array  # TILE values, spread evenly from 0 to 1
    rows: Array  # the members drawn
    values: Array  # their weights, and their places along the direction of the split
    direction: Array  # one line
    histogram: Array  # per bin, weight and first moment
    random: Array  # the state of the random number generator


class Best(NamedTuple):
    """The best fit seen at each k."""

    inertia: Array
    centers: Array  # lines
    starts: Array  # where each k starts in `centers`; -1 for a k that is not wanted


@inlined
def uniform(state: Array) -> float:
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (state[0] >> np.uint64(11)) / (1 << 53)


@routine
def move(clusters: Clusters, j: int, sums: Array, source: int) -> None:
    """Move a centre to the mean that `sums[source]` holds."""
    centers, last = clusters.centers, sums.shape[1] - 1
    for at in range(0, last, STEP):
        store(centers, (j, at), load(sums, (source, at), STEP) / sums[source, last])
    clusters.moved[j] = True


@inlined
def members_of(points: Points, state: Assignment, t: int, j: int) -> Any:
    """The weights of a tile's rows, or zero for those of other clusters, and their costs."""
    weights, costs = load(points.weights, (t * TILE,), TILE), load(state.costs, (t * TILE,), TILE)
    return where(load(state.labels, (t * TILE,), TILE) != j, 0, weights), where(costs < 0, 0, costs)


@routine
def draw_members(points: Points, clusters: Clusters, state: Assignment, trials: Trials, j: int) -> int:
    """Draw members of a cluster, half by weight and half by cost, so that a few far rows are not missed.

    The first direction leads to one that is drawn by cost alone. Returns how many were drawn.
    """
    n_held, spent = 0, spread(0, state.costs.dtype, TILE)
    for group in range(len(points.hubs)):
        tiles = held_tiles(state, group, j)
        while tiles:
            trials.tiles[n_held] = group * TILE + lowest_bit(tiles)
            weights, costs = members_of(points, state, trials.tiles[n_held], j)
            spent, tiles, n_held = spent + costs * weights, tiles & tiles - 1, n_held + 1
    cost = np.float64(total(spent))
    if cost <= 0:
        return 0
    typical, rate = cost / clusters.sums[j, clusters.sums.shape[1] - 1], TRIAL_ROWS / (2 * cost)
    due, drawn, seed = uniform(trials.random) * cost, 0, 0
    for t in trials.tiles[:n_held]:
        weights, costs = members_of(points, state, t, j)
        lots = load(trials.lots, (0,), TILE) + uniform(trials.random)
        picked = bits(where(lots < 1, lots, lots - 1) < weights * (costs + typical) * rate)
        while picked and drawn < len(trials.rows):
            i = t * TILE + lowest_bit(picked)
            picked &= picked - 1
            own = max(item(state.costs, (i,)), 0)
            stands_for = max(item(points.weights, (i,)), 1 / ((own + typical) * rate))
            trials.rows[drawn], trials.values[0, drawn] = i, stands_for
            seed = i if due > 0 and own > 0 else seed
            due -= stands_for * own
            drawn += 1
    for at in range(0, points.lines.shape[1], STEP):
        line = spread(load(points.lines, (seed, at), STEP), np.float64, STEP)
        store(trials.direction, (0, at), line - load(clusters.centers, (j, at), STEP))
    return drawn


@routine
def best_cut(trials: Trials, count: int, low: float, high: float) -> float:
    """The place along the direction where a cut saves most, by Otsu's method."""
    values, histogram = trials.values, trials.histogram
    width = (high - low) / BINS * 1.000001
    for b in range(BINS):
        histogram[b, 0] = histogram[b, 1] = 0
    weight = moment = 0.0
    for at in range(count):
        place = (values[1, at] - low) / width
        histogram[integer(place), 0] += values[0, at]
        histogram[integer(place), 1] += values[0, at] * place
        weight += values[0, at]
        moment += values[0, at] * place
    below = below_moment = best = 0.0
    cut = 1
    for b in range(1, BINS):
        below += histogram[b - 1, 0]
        below_moment += histogram[b - 1, 1]
        excess = below_moment - below * moment / weight
        gain = excess * excess / (below * (weight - below))
        if gain > best:
            best, cut = gain, b
    return low + cut * width


@inlined
def projection(direction: Array, lines: Array, i: int) -> float:
    products = spread(0, np.float64, STEP)
    for at in range(0, lines.shape[1], STEP):
        products = products + load(direction, (0, at), STEP) * load(lines, (i, at), STEP)
    return total(products)


@routine
def try_split(points: Points, clusters: Clusters, state: Assignment, trials: Trials, j: int) -> float:
    """A few steps of 2-means on some of a cluster's members. Returns what the split would save."""
    lines, halves, values, direction = points.lines, trials.halves, trials.values, trials.direction
    last, zeros = lines.shape[1] - 1, spread(0, np.float64, STEP)
    count, gain = draw_members(points, clusters, state, trials, j), 0.0
    for step in range(TRIAL_STEPS):
        low, high = np.inf, -np.inf
        for row in range(count):
            values[1, row] = projection(direction, lines, trials.rows[row])
            low, high = min(low, values[1, row]), max(high, values[1, row])
        if not 1e-280 < high - low < np.inf:
            return 0.0
        # In many columns, the best first cut would part only the row that the direction leads to.
        cut = best_cut(trials, count, low, high) if step else projection(direction, clusters.centers, j)
        for at in range(0, last, STEP):
            store(halves, (2 * j, at), zeros)
            store(halves, (2 * j + 1, at), zeros)
        for row in range(count):
            add_line(halves, 2 * j + (values[1, row] >= cut), lines, trials.rows[row], values[0, row])
        left, right, squares = halves[2 * j, last], halves[2 * j + 1, last], zeros
        if min(left, right) <= 0:
            return 0.0
        for at in range(0, last, STEP):
            apart = load(halves, (2 * j + 1, at), STEP) / right - load(halves, (2 * j, at), STEP) / left
            store(direction, (0, at), apart)
            squares = squares + apart * apart
        gain = total(squares) * left * right / (left + right)
    return gain


@routine
def split(
    points: Points, clusters: Clusters, state: Assignment, trials: Trials, k: int, randomness: float
) -> None:
    """Add centre k by splitting the cluster that gains most, each gain scaled by up to 1 + randomness."""
    chosen, best = integer(0), 0.0
    for j in range(k):
        if clusters.drift[j] > RETRY * trials.gains[j]:
            trials.gains[j] = try_split(points, clusters, state, trials, j)
            clusters.drift[j] = 0
        appeal = trials.gains[j] * (1 + randomness * uniform(trials.random))
        if appeal > best:
            chosen, best = j, appeal
    if best > 0:
        move(clusters, chosen, trials.halves, 2 * chosen)
        move(clusters, k, trials.halves, 2 * chosen + 1)
    else:  # nothing is left to split
        move(clusters, k, clusters.centers, chosen)
    clusters.drift[chosen] = clusters.drift[k] = np.inf


@routine
def merge(
    points: Points, clusters: Clusters, state: Assignment, trials: Trials, k: int, randomness: float
) -> None:
    """Merge the pair of least Ward cost, each scaled by up to 1 + randomness. The last fills the gap."""
    centers, sums, labels = clusters.centers, clusters.sums, state.labels
    last, zeros = sums.shape[1] - 1, spread(0, np.float64, STEP)
    kept, gone, least = integer(0), integer(1), np.inf
    for a in range(k):
        for b in range(a + 1, k):
            weight_a, weight_b = sums[a, last], sums[b, last]
            cost = separation(centers, a, centers, b) * weight_a * weight_b
            if cost < least * (weight_a + weight_b + points.lightest):
                cost *= (1 + randomness * uniform(trials.random)) / (weight_a + weight_b + points.lightest)
                if cost < least:
                    kept, gone, least = a, b, cost
    add_line(sums, kept, sums, gone, np.float64(1))
    for at in range(0, last, STEP):
        store(sums, (gone, at), load(sums, (k - 1, at), STEP))
        store(sums, (k - 1, at), zeros)
    for first in range(0, len(labels), TILE):
        old = load(labels, (first,), TILE)
        store(labels, (first,), where(old == gone, kept, where(old == k - 1, gone, old)))
    for group in range(len(state.near)):
        state.near[group, kept] |= state.near[group, gone]
        state.near[group, gone] = state.near[group, k - 1]
        for t in range(TILE):
            state.members[group, kept, t] += state.members[group, gone, t]
            state.members[group, gone, t] = state.members[group, k - 1, t]
            state.members[group, k - 1, t] = 0
    move(clusters, gone, centers, k - 1)
    move(clusters, kept, sums if sums[kept, last] > points.lightest else centers, kept)
    clusters.drift[kept] = clusters.drift[gone] = np.inf


@routine
def restless(points: Points, clusters: Clusters, state: Assignment, t: int, k: int) -> int:
    """The rows of a tile that seem to gain by moving, as bits. Their targets go to `state.previous`."""
    tiles, sums, everyone, zero = points.tiles, clusters.sums, state.lists[0], integer(0)
    for j in range(k):
        everyone[j] = j
    tabulate(tiles, t, clusters.packed, everyone, k, points.n_features, state.table, zero)
    own, weights = load(state.labels, (t * TILE,), TILE), load(points.weights, (t * TILE,), TILE)
    targets, least, relief = own, spread(np.inf, tiles.dtype, TILE), spread(0, tiles.dtype, TILE)
    for j in range(k):
        size = sums[j, sums.shape[1] - 1]
        cost = load(state.table, (0, j, 0), TILE) * size / (where(own == j, weights * -1, weights) + size)
        relief = where(own == j, cost, relief)
        targets, least = nearer(targets, least, j, where(own == j, np.inf, cost))
    store(state.previous, (0,), targets)
    return bits(least < relief)


@routine
def hartigan(points: Points, clusters: Clusters, state: Assignment, k: int) -> float:
    """Move single rows for as long as that pays, counting the shift of both means. Returns what it saved.

    This escapes fits in which Lloyd is stuck when clusters have few rows.
    """
    centers, sums, lines, labels = clusters.centers, clusters.sums, points.lines, state.labels
    last, n_tiles = sums.shape[1] - 1, len(points.tiles)
    for j in range(k):
        if sums[j, last] > points.lightest:
            move(clusters, j, sums, j)
    saved, calm = 0.0, 0
    for visit in range(MOST_LLOYD_STEPS * n_tiles):
        t = visit % n_tiles
        if calm == 0:
            for j in range(k):
                pack(clusters.packed, j, centers, centers, len(centers) - 1, np.float64(1))
        rows, calm = restless(points, clusters, state, t, k), calm + 1
        while rows:
            i = t * TILE + lowest_bit(rows)
            rows &= rows - 1
            own, target = integer(labels[i]), integer(state.previous[i % TILE])
            weight = np.float64(points.weights[i])
            relief = separation(centers, own, lines, i) * sums[own, last] / (sums[own, last] - weight)
            cost = separation(centers, target, lines, i) * sums[target, last] / (sums[target, last] + weight)
            if weight > 0 and sums[own, last] - weight > points.lightest and cost < relief * (1 - 1e-9):
                labels[i], calm = target, 0
                saved += weight * (relief - cost)
                state.near[t // TILE, target] |= 1 << t % TILE
                transfer(points, clusters, state, i, own, target)
                move(clusters, own, sums, own)
                move(clusters, target, sums, target)
        if calm == n_tiles:
            break
    return saved


@lean_kernel
def walk(
    points: Points,
    clusters: Clusters,
    state: Assignment,
    trials: Trials,
    best: Best,
    k: int,
    goal: int,
    randomness: float,
) -> None:
    """Go from k clusters to `goal`, recording every fit on the way that beats the best so far."""
    sums, last = clusters.sums, clusters.sums.shape[1] - 1
    tolerance = TOLERANCE[1] if points.n_features >= MANY_COLUMNS else TOLERANCE[0]
    while True:
        inertia, _ = lloyd(points, clusters, state, k, tolerance, best.inertia[k], integer(MOST_LLOYD_STEPS))
        few_rows = len(points.lines) <= max(FEW_ROWS, 16 * k) and points.lines.size <= FEW_VALUES
        if few_rows and (inertia < best.inertia[k] * 1.01 or len(points.lines) <= 4 * k):
            inertia -= hartigan(points, clusters, state, k)
        if inertia < best.inertia[k] and best.starts[k] >= 0:
            best.inertia[k] = inertia
            for j in range(k):
                source = sums if sums[j, last] > points.lightest else clusters.centers
                for at in range(0, last, STEP):
                    store(
                        best.centers,
                        (best.starts[k] + j, at),
                        load(source, (j, at), STEP) / source[j, last],
                    )
        if k == goal:
            return
        if k < goal:
            split(points, clusters, state, trials, k, randomness)
            k += 1
        else:
            merge(points, clusters, state, trials, k, randomness)
            k -= 1
