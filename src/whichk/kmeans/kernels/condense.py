"""Summing rows into many small clumps."""

from typing import Any

from whichk.compute.jit import lean_kernel
from whichk.compute.lanes import store
from whichk.kmeans.kernels.tiles import TILE, Array, add_line, closest, fill_tile, integer, pack, read_row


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
    sums: Array,
) -> None:
    """Add each row, as seen from its cell's first seed, to the sum of the nearest seed of its cell.

    `ends` and `seed_ends` hold the bounds of the cells in `order` and in `seeds`.
    """
    lines, tile, packed, everyone, labels = scratch
    zero, last = integer(0), lines.shape[1] - 1
    for cell in range(len(ends) - 1):
        origin, count = seed_ends[cell], seed_ends[cell + 1] - seed_ends[cell]
        for j in range(origin, origin + count):
            pack(packed, j, seeds, seeds, origin, scale)
        for first in range(ends[cell], ends[cell + 1], TILE):
            filled = min(TILE, ends[cell + 1] - first)
            for row in range(filled):
                read_row(lines, row, X, order[first + row], seeds, origin, scale)
                lines[row, last] = 0
            fill_tile(tile, zero, lines, zero)
            store(labels, (0,), closest(tile, zero, packed, everyone[origin:], count, X.shape[1])[0])
            for row in range(filled):
                lines[row, last] = 1
            for row in range(filled):
                add_line(sums, integer(labels[row]), lines, row, weights[order[first + row]])
