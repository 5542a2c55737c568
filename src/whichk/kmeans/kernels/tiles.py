"""Distances from tiles of rows to centres: the innermost loops of everything.

A *line* is a row or centre padded with zeros to a multiple of STEP values, of which the last is not a
feature. In a row it is 1, so that a weighted sum of rows also counts their weight.
A *tile* is TILE lines turned on their side, with half the squared norms in that last place.

float32 tiles use |x|^2 + |c|^2 - 2x.c, which is fastest but cancels. float64 tiles take differences.
"""

from typing import Any

import numpy as np

from whichk.compute.jit import inlined, lean_kernel, routine
from whichk.compute.lanes import (
    has_wide_registers,
    is_single,
    item,
    load,
    load_rest,
    spread,
    store,
    total,
    transpose,
    where,
)

TILE = 32
STEP = 4
STRIDE = 4 * STEP  # for the bulk of a long line
Array = np.ndarray
integer: Any = np.int64  # a literal or a narrower integer would compile the callees again


def line_length(n_features: int) -> int:
    return (n_features // STEP + 1) * STEP


def as_lines(rows: Array, dtype: Any = np.float64) -> Array:
    lines = np.zeros((len(rows), line_length(rows.shape[1])), dtype)
    lines[:, : rows.shape[1]] = rows
    return lines


@inlined
def add_line(sums: Array, target: int, lines: Array, source: int, weight: float) -> None:
    bulk = sums.shape[1] & -STRIDE
    for at in range(0, bulk, STRIDE):
        many = spread(load(lines, (source, at), STRIDE), np.float64, STRIDE)
        store(sums, (target, at), load(sums, (target, at), STRIDE) + many * weight)
    for at in range(bulk, sums.shape[1], STEP):
        line = spread(load(lines, (source, at), STEP), np.float64, STEP)
        store(sums, (target, at), load(sums, (target, at), STEP) + line * weight)


@inlined
def separation(first: Array, a: int, second: Array, b: int) -> float:
    """The squared distance between a float64 line and another, which agree in their last place."""
    squares = spread(0, np.float64, STEP)
    for at in range(0, first.shape[1], STEP):
        difference = load(first, (a, at), STEP) - load(second, (b, at), STEP)
        squares = squares + difference * difference
    return total(squares)


@inlined
def pack(packed: Array, j: int, centers: Array, origins: Array, origin: int, scale: float) -> float:
    """Put a centre in the form in which it is scored, seen from an origin. Returns its squared norm."""
    squares = spread(0, np.float64, STEP)
    for at in range(0, packed.shape[1], STEP):
        offset = (load(centers, (j, at), STEP) - load(origins, (origin, at), STEP)) * scale
        store(packed, (j, at), offset)
        squares = squares + offset * offset
    packed[j, packed.shape[1] - 1] = total(squares) / 2
    return total(squares)


@routine
def fill_tile(tiles: Array, t: int, lines: Array, first: int) -> None:
    last = tiles.shape[1] - 1
    for at in range(0, last, STEP):
        for row in range(0, TILE, STEP):
            transpose(lines, (first + row, at), tiles, (t, at, row))
    squares = spread(0, tiles.dtype, TILE)
    for f in range(last):
        x = load(tiles, (t, f, 0), TILE)
        squares = squares + x * x
    store(tiles, (t, last, 0), squares * 0.5)


@inlined
def read_row(lines: Array, target: int, X: Array, i: int, origins: Array, origin: int, scale: float) -> None:
    """Copy a row of the input into a line, seen from an origin. Like the origin, it ends in zero."""
    bulk, rest = X.shape[1] & -STRIDE, X.shape[1] & -STEP
    for at in range(0, bulk, STRIDE):
        store(lines, (target, at), (load(origins, (origin, at), STRIDE) - load(X, (i, at), STRIDE)) * -scale)
    for at in range(bulk, rest, STEP):
        store(lines, (target, at), (load(origins, (origin, at), STEP) - load(X, (i, at), STEP)) * -scale)
    store(
        lines, (target, rest), (load(origins, (origin, rest), STEP) - load_rest(X, (i, rest), STEP)) * -scale
    )


@inlined
def differences(tiles: Array, t: int, packed: Array, a: int, n_features: int) -> Any:
    """Squared distances from a tile to one centre, with nothing lost to cancellation."""
    squares = spread(0, tiles.dtype, TILE)
    for f in range(n_features):
        difference = load(tiles, (t, f, 0), TILE) - item(packed, (a, f))
        squares = squares + difference * difference
    return squares


@inlined
def two_scores(tiles: Array, t: int, packed: Array, a: int, b: int, n_features: int) -> Any:
    """Values that order two centres as their distances from a tile do. They share each load of the tile."""
    if is_single(tiles):
        last = tiles.shape[1] - 1
        to_a, to_b = (
            spread(item(packed, (a, last)), tiles.dtype, TILE),
            spread(item(packed, (b, last)), tiles.dtype, TILE),
        )
        for f in range(n_features):
            x = load(tiles, (t, f, 0), TILE)
            to_a, to_b = to_a - x * item(packed, (a, f)), to_b - x * item(packed, (b, f))
        return to_a, to_b
    # In float64, two sums at once would not fit AVX2's registers.
    return differences(tiles, t, packed, a, n_features), differences(tiles, t, packed, b, n_features)


@inlined
def four_scores(tiles: Array, t: int, packed: Array, a: int, b: int, c: int, d: int, n_features: int) -> Any:
    """The same for four centres, in float32. Two sums leave AVX-512 waiting half of the time."""
    last = tiles.shape[1] - 1
    to_a, to_b = (
        spread(item(packed, (a, last)), tiles.dtype, TILE),
        spread(item(packed, (b, last)), tiles.dtype, TILE),
    )
    to_c, to_d = (
        spread(item(packed, (c, last)), tiles.dtype, TILE),
        spread(item(packed, (d, last)), tiles.dtype, TILE),
    )
    for f in range(n_features):
        x = load(tiles, (t, f, 0), TILE)
        to_a, to_b = to_a - x * item(packed, (a, f)), to_b - x * item(packed, (b, f))
        to_c, to_d = to_c - x * item(packed, (c, f)), to_d - x * item(packed, (d, f))
    return to_a, to_b, to_c, to_d


@inlined
def as_distances(tiles: Array, t: int, scores: Any) -> Any:
    return (scores + load(tiles, (t, tiles.shape[1] - 1, 0), TILE)) * 2 if is_single(tiles) else scores


@inlined
def pair_at(among: Array, at: int, count: int) -> tuple[int, int]:
    """The next two of a list of centres, or its last one twice."""
    return item(among, (at,)), item(among, (at + (at + 1 < count),))


@inlined
def nearer(labels: Any, best: Any, j: int, scores: Any) -> Any:
    return where(scores < best, j, labels), where(scores < best, scores, best)


@inlined
def closest(tiles: Array, t: int, packed: Array, among: Array, count: int, n_features: int) -> Any:
    """For each row of a tile, the nearest of the centres `among[:count]` and the squared distance to it."""
    best, labels, at = spread(np.inf, tiles.dtype, TILE), spread(among[0], np.int32, TILE), integer(0)
    while has_wide_registers() and is_single(tiles) and at + 2 < count:
        a, b = pair_at(among, at, count)
        c, d = pair_at(among, at + 2, count)
        to_a, to_b, to_c, to_d = four_scores(tiles, t, packed, a, b, c, d, n_features)
        labels, best = nearer(labels, best, a, to_a)
        labels, best = nearer(labels, best, b, to_b)
        labels, best = nearer(labels, best, c, to_c)
        labels, best = nearer(labels, best, d, to_d)
        at += 4
    while at < count:
        a, b = pair_at(among, at, count)
        to_a, to_b = two_scores(tiles, t, packed, a, b, n_features)
        labels, best = nearer(labels, best, a, to_a)
        labels, best = nearer(labels, best, b, to_b)
        at += 2
    return labels, as_distances(tiles, t, best)


@inlined
def tabulate(
    tiles: Array, t: int, packed: Array, among: Array, count: int, n_features: int, table: Array, page: int
) -> None:
    """Write the squared distances from a tile to each centre j of `among[:count]` to `table[page, j]`."""
    at = integer(0)
    while has_wide_registers() and is_single(tiles) and at + 2 < count:
        a, b = pair_at(among, at, count)
        c, d = pair_at(among, at + 2, count)
        to_a, to_b, to_c, to_d = four_scores(tiles, t, packed, a, b, c, d, n_features)
        store(table, (page, a, 0), as_distances(tiles, t, to_a))
        store(table, (page, b, 0), as_distances(tiles, t, to_b))
        store(table, (page, c, 0), as_distances(tiles, t, to_c))
        store(table, (page, d, 0), as_distances(tiles, t, to_d))
        at += 4
    while at < count:
        a, b = pair_at(among, at, count)
        to_a, to_b = two_scores(tiles, t, packed, a, b, n_features)
        store(table, (page, a, 0), as_distances(tiles, t, to_a))
        store(table, (page, b, 0), as_distances(tiles, t, to_b))
        at += 2


@lean_kernel
def label_rows(
    X: Array, centers: Array, starts: Array, origin: Array, scale: float, scratch: Any, out: Any
) -> None:
    """Write each row's nearest centre and scaled squared distance to `out`, which is padded to tiles.

    `starts` holds the bounds of one or more fits among the centres, and `out` has a row for each fit.
    """
    lines, tile, packed, everyone = scratch
    labels, costs = out
    zero = integer(0)
    for j in range(len(centers)):
        pack(packed, j, centers, origin, zero, scale)
    for first in range(0, len(X), TILE):
        for row in range(min(TILE, len(X) - first)):
            read_row(lines, row, X, first + row, origin, zero, scale)
        fill_tile(tile, zero, lines, zero)
        for fit in range(len(labels)):
            count = starts[fit + 1] - starts[fit]
            nearest, cost = closest(tile, zero, packed, everyone[starts[fit] :], count, X.shape[1])
            store(labels, (fit, first), nearest)
            store(costs, (fit, first), cost)
