"""Summing rows into many small clumps."""

from typing import Any

from whichk.compute.jit import lean_kernel
from whichk.compute.lanes import load, store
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


@lean_kernel
def sum_clumps(
    X: Array,
    weights: Array,
    order: Array,
    ends: Array,
    seeds: Array,
    seed_ends: Array,
    scale: float,
    scratch: Any,
    out: Any,
) -> None:
    """Give each row to the nearest seed of its cell, and turn `out` from zeros into their means and weights.

    `ends` and `seed_ends` hold the bounds of the cells in `order` and in `seeds`. Rows are summed as seen
    from the first seed of their cell.
    """
    lines, tile, packed, everyone, labels = scratch
    sums, sizes = out
    zero = integer(0)
    for cell in range(len(ends) - 1):
        origin, count = seed_ends[cell], seed_ends[cell + 1] - seed_ends[cell]
        for j in range(origin, origin + count):
            pack(packed, j, seeds, seeds, origin, scale)
        for first in range(ends[cell], ends[cell + 1], TILE):
            filled = min(TILE, ends[cell + 1] - first)
            for row in range(filled):
                read_row(lines, row, X, order[first + row], seeds, origin, scale)
            fill_tile(tile, zero, lines, zero)
            store(labels, (0,), closest(tile, zero, packed, everyone[origin:], count, X.shape[1])[0])
            for row in range(filled):
                j, weight = integer(labels[row]), weights[order[first + row]]
                add_line(sums, j, lines, row, weight)
                sizes[j] += weight
        for j in range(origin, origin + count):
            for at in range(0, lines.shape[1], STEP):
                offset = load(sums, (j, at), STEP) / (sizes[j] * scale)
                store(sums, (j, at), load(seeds, (origin, at), STEP) + offset)
