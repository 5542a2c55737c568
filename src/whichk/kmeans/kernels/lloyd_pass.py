"""One pass over a chunk of rows that serves the fits of every k at once.

Rows arrive grouped in cells, each around an anchor, and everything is measured from that anchor. That
keeps sums exact however far the data lies from zero. It also saves most of the work: a fit's centre
nearest to the anchor *owns* the cell, only centres almost as near can take rows from it, and only the
rows that they take need adding up one by one.
"""

from typing import NamedTuple

import numpy as np

from whichk.compute.jit import lean_kernel, routine
from whichk.compute.lanes import bits, load, lowest_bit, spread, store, total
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
                read_row(lines, row, X, order[first + row], anchors, cell, scale)
                row_weights[row] = weights[order[first + row]] if len(weights) else 1.0
            farthest = 0.0
            for row in range(count):
                squares = spread(0, np.float64, STEP)
                lines[row, last] = 0
                for at in range(0, last, STEP):
                    x = load(lines, (row, at), STEP)
                    squares = squares + x * x
                farthest = max(farthest, total(squares))
                scatter += row_weights[row] * total(squares)
            for row in range(count):
                lines[row, last] = 1
            for row in range(count):
                add_line(taken, whole, lines, row, row_weights[row])
            for t in range((count + TILE - 1) // TILE):
                fill_tile(tiles, t, lines, t * TILE)
            contest(fits, batch, count, 2 * np.sqrt(farthest), X.shape[1])

        settle(fits, anchors, cell, scale, scatter, pull, inertia)
        begin = ends[cell]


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
def contest(fits: Fits, batch: Batch, count: int, reach: float, n_features: int) -> None:
    """In every fit, credit the owner's rivals with the rows of the batch that are nearer to them."""
    _, starts, packed, gaps, owners, taken = fits
    lines, weights, tiles, labels, rivals = batch
    for fit in range(len(owners)):
        owner, n_rivals = owners[fit], 0
        for j in range(starts[fit], starts[fit + 1]):
            rivals[n_rivals] = j
            n_rivals += gaps[j] <= gaps[owner] + reach
        if n_rivals < 2:
            continue
        for first in range(0, count, TILE):
            nearest, _ = closest(tiles, first // TILE, packed, rivals, n_rivals, n_features)
            store(labels, (0,), nearest)
            lost = bits(nearest != owner) & ((1 << min(TILE, count - first)) - 1)
            while lost:
                row = lowest_bit(lost)
                lost &= lost - 1
                add_line(taken, integer(labels[row]), lines, first + row, weights[first + row])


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
