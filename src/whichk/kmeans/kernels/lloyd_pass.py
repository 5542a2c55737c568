"""One pass over a chunk of rows that serves the fits of every k at once.

Rows arrive grouped in cells, each around an anchor, and everything is measured from that anchor. That
keeps sums exact however far the data lies from zero. It also saves most of the work: a fit's centre
nearest to the anchor *owns* the cell, only centres almost as near can take rows from it, and only the
rows that they take need adding up one by one.
"""

from typing import NamedTuple

import numpy as np

from whichk.compute.jit import lean_kernel, routine
from whichk.compute.lanes import bits, item, load, lowest_bit, prefetch, spread, store, total
from whichk.kmeans.kernels.tiles import (
    STEP,
    TILE,
    Array,
    add_line,
    closest,
    fill_tile,
    integer,
    pack,
    read_row,
)

AHEAD = 12  # rows; those of a cell lie all over the chunk, so the processor cannot foresee them


class Cells(NamedTuple):
    anchors: Array  # lines
    labels: Array  # the cell of each row
    order: Array  # scratch: the rows, cell by cell
    ends: Array  # scratch, zeros: where each cell ends in `order`


class Fits(NamedTuple):
    centers: Array  # lines: the centres of all fits, one fit after another
    starts: Array  # where each fit starts, and the last ends
    packed: Array  # scratch: the centres as seen from the anchor
    gaps: Array  # scratch: their distances from it
    owners: Array  # scratch: each fit's owner of the cell
    taken: Array  # scratch, zeros: per centre the sum of its rows in this cell, then the whole cell's sum


class Batch(NamedTuple):
    """Scratch for as many rows as stay in cache."""

    lines: Array
    weights: Array
    tiles: Array
    labels: Array
    rivals: Array


@lean_kernel
def pass_rows(
    X: Array,
    weights: Array,
    cells: Cells,
    fits: Fits,
    batch: Batch,
    scale: float,
    pull: Array,
    inertia: Array,
) -> None:
    """Add each fit's inertia, and each centre's pull: the sum of w (x - centre), with w in the last place.

    Both are in scaled units. `weights` is empty when all are 1.
    """
    anchors, labels, order, ends = cells
    centers, starts, packed, gaps, owners, taken = fits
    lines, row_weights, tiles, _, _ = batch
    whole, last = len(centers), centers.shape[1] - 1
    group_rows(labels, order, ends)
    begin = 0
    for cell in range(len(anchors)):
        if begin == ends[cell]:
            continue
        for fit in range(len(owners)):
            owners[fit] = starts[fit]
            for j in range(starts[fit], starts[fit + 1]):
                gaps[j] = np.sqrt(pack(packed, j, centers, anchors, cell, scale))
                if gaps[j] < gaps[owners[fit]]:
                    owners[fit] = j

        scatter = 0.0
        for first in range(begin, ends[cell], len(lines)):
            count = min(len(lines), ends[cell] - first)
            for row in range(count):
                ahead = item(order, (min(first + row + AHEAD, len(order) - 1),))
                prefetch(X, (ahead, 0))
                prefetch(X, (ahead, X.shape[1] - 1))
                i = item(order, (first + row,))
                read_row(lines, row, X, i, anchors, cell, scale)
                row_weights[row] = item(weights, (i,)) if len(weights) else 1.0
            scatter += sum_batch(batch, count, taken, whole)
            farthest = 0.0
            for t in range((count + TILE - 1) // TILE):
                fill_tile(tiles, t, lines, t * TILE)
            for row in range(count):
                farthest = max(farthest, item(tiles, (row // TILE, last, row % TILE)))
            contest(fits, batch, count, 2.001 * np.sqrt(2 * farthest), X.shape[1])

        settle(fits, anchors, cell, scale, scatter, pull, inertia)
        begin = ends[cell]


@lean_kernel
def sum_pulls(lines: Array, weights: Array, labels: Array, centers: Array, pull: Array) -> None:
    """Add up the same pull, unscaled, from each fit's row of labels. The lines end in 1, the centres in 0."""
    for fit in range(len(labels)):
        for i in range(len(lines)):
            j = item(labels, (fit, i))
            for at in range(0, lines.shape[1], STEP):
                offset = load(lines, (i, at), STEP) - load(centers, (j, at), STEP)
                store(pull, (j, at), load(pull, (j, at), STEP) + offset * item(weights, (i,)))


@routine
def group_rows(labels: Array, order: Array, ends: Array) -> None:
    """A counting sort."""
    for i in range(len(order)):
        ends[labels[i]] += 1
    begin = 0
    for cell in range(len(ends)):
        ends[cell], begin = begin, begin + ends[cell]
    for i in range(len(order)):
        order[ends[labels[i]]] = i
        ends[labels[i]] += 1


@routine
def sum_batch(batch: Batch, count: int, sums: Array, target: int) -> float:
    """Add the batch to a sum, and end each of its lines in 1. Returns their weighted squared norms."""
    lines, weights, _, _, _ = batch
    last, squares, weight = lines.shape[1] - 1, spread(0, np.float64, STEP), 0.0
    for row in range(count, (count + 3) & -4):
        weights[row] = 0
    for row in range(0, count, 4):  # four rows at once, or each addition would wait for the one before
        u, v = item(weights, (row,)), item(weights, (row + 1,))
        w, z = item(weights, (row + 2,)), item(weights, (row + 3,))
        weight += (u + v) + (w + z)
        for at in range(0, last, STEP):
            a, b = load(lines, (row, at), STEP), load(lines, (row + 1, at), STEP)
            c, d = load(lines, (row + 2, at), STEP), load(lines, (row + 3, at), STEP)
            store(sums, (target, at), load(sums, (target, at), STEP) + ((a * u + b * v) + (c * w + d * z)))
            squares = squares + ((a * u * a + b * v * b) + (c * w * c + d * z * d))
    sums[target, last] += weight
    for row in range(count):
        lines[row, last] = 1
    return total(squares)


@routine
def contest(fits: Fits, batch: Batch, count: int, reach: float, n_features: int) -> None:
    """In every fit, credit the owner's rivals with the rows of the batch that are nearer to them."""
    _, starts, packed, gaps, owners, taken = fits
    lines, weights, tiles, labels, rivals = batch
    for fit in range(len(owners)):
        owner, limit, n_rivals = owners[fit], gaps[owners[fit]] + reach, 0
        for j in range(starts[fit], starts[fit + 1]):
            rivals[n_rivals] = j
            n_rivals += item(gaps, (j,)) <= limit
        if n_rivals < 2:
            continue
        for first in range(0, count, TILE):
            store(labels, (first,), closest(tiles, first // TILE, packed, rivals, n_rivals, n_features)[0])
        # In a loop of their own: a branch on the labels would keep the next tile waiting for them.
        for first in range(0, count, TILE):
            lost = bits(load(labels, (first,), TILE) != owner) & ((1 << min(TILE, count - first)) - 1)
            while lost:
                row = first + lowest_bit(lost)
                lost &= lost - 1
                add_line(taken, integer(item(labels, (row,))), lines, row, item(weights, (row,)))


@routine
def settle(
    fits: Fits, anchors: Array, cell: int, scale: float, scatter: float, pull: Array, inertia: Array
) -> None:
    """Turn the cell's sums around its anchor into pull and inertia around each centre, and clear them."""
    centers, starts, _, _, owners, taken = fits
    whole, last = len(centers), centers.shape[1] - 1
    zeros = spread(0, np.float64, STEP)
    for fit in range(len(owners)):
        add_line(taken, owners[fit], taken, whole, np.float64(1))
        for j in range(starts[fit], starts[fit + 1]):
            if taken[j, last] > 0 and j != owners[fit]:
                add_line(taken, owners[fit], taken, j, np.float64(-1))
        change = zeros
        for j in range(starts[fit], starts[fit + 1]):
            weight = taken[j, last]
            if weight > 0 or j == owners[fit]:
                for at in range(0, last, STEP):
                    offset = (load(centers, (j, at), STEP) - load(anchors, (cell, at), STEP)) * scale
                    sums = load(taken, (j, at), STEP)
                    change = change + offset * (offset * weight - sums * 2)
                    store(pull, (j, at), load(pull, (j, at), STEP) + (sums - offset * weight))
                    store(taken, (j, at), zeros)
        inertia[fit] += scatter + total(change)
    for at in range(0, last, STEP):
        store(taken, (whole, at), zeros)
