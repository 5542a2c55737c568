"""Loops over compressed sparse rows: label them, add them up, and multiply them by a dense strip.

Distances are |x|^2 + |c|^2 - 2x.c in float64, at a cost that depends only on the stored values. Where that
cancels, as it does beside a huge value, a slower form takes over that does not.
"""

from typing import NamedTuple

import numpy as np

from whichk.compute.jit import lean_kernel, routine
from whichk.compute.lanes import load, spread, store
from whichk.kmeans.kernels.tiles import Array

LANES = 8
STRIP = 16
_CANCELLED = 1e-5  # of a row's squared norm; a smaller distance has lost too many digits


class Compressed(NamedTuple):
    values: Array
    columns: Array
    ends: Array  # where each row starts, and the last ends


class Targets(NamedTuple):
    """Centres as sparse rows look them up."""

    by_column: Array  # [column, centre], padded to whole lanes
    grids: Array  # per centre, a power of two above its squared norm
    coarse: Array  # its squares, rounded to the precision of that number, and so summed exactly
    fine: Array  # the sum of what the rounding left
    products: Array  # scratch: a row's product with each centre


@lean_kernel
def lay_targets(centers: Array, targets: Targets) -> None:
    by_column, grids, coarse, fine, _ = targets
    for column in range(centers.shape[1]):
        for j in range(len(centers)):
            value = by_column[column, j] = centers[j, column]
            rounded = (value * value + grids[j]) - grids[j]
            coarse[j] += rounded
            fine[j] += value * value - rounded


@routine
def careful_distance(rows: Compressed, i: int, targets: Targets, j: int) -> float:
    """Differences in the row's columns, plus the centre's squares in all the others."""
    grid, coarse, fine, differences = targets.grids[j], targets.coarse[j], targets.fine[j], 0.0
    for at in range(rows.ends[i], rows.ends[i + 1]):
        value = targets.by_column[rows.columns[at], j]
        rounded = (value * value + grid) - grid
        coarse -= rounded
        fine -= value * value - rounded
        differences += (rows.values[at] - value) * (rows.values[at] - value)
    return differences + max(coarse + fine, 0.0)


@lean_kernel
def label_sparse(rows: Compressed, targets: Targets, labels: Array, costs: Array) -> None:
    """Write each row's nearest centre and the squared distance to it."""
    values, columns, ends = rows
    by_column, grids, coarse, fine, products = targets
    for i in range(len(labels)):
        norm = 0.0
        for first in range(0, len(grids), LANES):
            product, norm = spread(0, np.float64, LANES), 0.0
            for at in range(np.uint64(ends[i]), np.uint64(ends[i + 1])):
                value = np.float64(values[at])
                product = product + load(by_column, (columns[at], first), LANES) * value
                norm += value * value
            store(products, (first,), product)
        best, least = 0, np.inf
        for j in range(len(grids)):
            cost = norm + (coarse[j] + fine[j]) - 2 * products[j]
            if cost < _CANCELLED * norm:
                cost = careful_distance(rows, i, targets, j)
            if cost < least:
                best, least = j, cost
        labels[i], costs[i] = best, least


@lean_kernel
def add_sparse(rows: Compressed, labels: Array, weights: Array, sums: Array) -> None:
    """Add each row, times its weight, to its cluster's sum."""
    values, columns, ends = rows
    for i in range(len(labels)):
        label, weight = np.uint64(labels[i]), weights[i]
        for at in range(np.uint64(ends[i]), np.uint64(ends[i + 1])):
            sums[label, np.uint64(columns[at])] += weight * values[at]


@lean_kernel
def multiply(rows: Compressed, by_column: Array, by_row: Array, backwards: bool) -> None:
    """by_row = X @ by_column, or backwards by_column += X.T @ by_row. Both are STRIP wide."""
    values, columns, ends = rows
    for i in range(len(by_row)):
        stored = range(np.uint64(ends[i]), np.uint64(ends[i + 1]))
        if backwards:
            line = load(by_row, (i, 0), STRIP)
            for at in stored:
                store(
                    by_column, (columns[at], 0), load(by_column, (columns[at], 0), STRIP) + line * values[at]
                )
        else:
            line = spread(0, by_row.dtype, STRIP)
            for at in stored:
                line = line + load(by_column, (columns[at], 0), STRIP) * values[at]
            store(by_row, (i, 0), line)
