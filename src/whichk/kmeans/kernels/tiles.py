"""Distances from tiles of rows to centres: the innermost loops of everything.

A *line* is a row or centre padded with zeros to a multiple of STEP values, of which the last is not a
feature. In a row it is 1, so that a weighted sum of rows also counts their weight.
A *tile* is TILE lines turned on their side, with half the squared norms in that last place.

float32 tiles use |x|^2 + |c|^2 - 2x.c, which is fastest but cancels. float64 tiles take differences.
"""

from typing import Any

import numpy as np

from whichk.compute.jit import inlined, lean_kernel, routine
from whichk.compute.lanes import is_single, load, spread, store, total, transpose, where

TILE = 32
STEP = 4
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
    for at in range(0, sums.shape[1], STEP):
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
    """Put a centre in the form that `distances` reads, seen from an origin. Returns its squared norm."""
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
    """Copy a row of the input into a line, seen from an origin."""
    whole = X.shape[1] // STEP * STEP
    for at in range(0, whole, STEP):
        x = spread(load(X, (i, at), STEP), np.float64, STEP)
        store(lines, (target, at), (x - load(origins, (origin, at), STEP)) * scale)
    for f in range(whole, min(X.shape[1], whole + STEP - 1)):  # the bound keeps LLVM from vectorising
        lines[target, f] = (X[i, f] - origins[origin, f]) * scale


@inlined
def differences(tiles: Array, t: int, packed: Array, a: int, n_features: int) -> Any:
    """Squared distances from a tile to one centre, with nothing lost to cancellation."""
    squares = spread(0, tiles.dtype, TILE)
    for f in range(n_features):
        difference = load(tiles, (t, f, 0), TILE) - packed[a, f]
        squares = squares + difference * difference
    return squares


@inlined
def distances(tiles: Array, t: int, packed: Array, a: int, b: int, n_features: int) -> Any:
    """Squared distances from a tile to two centres. In float32 they share each load of the tile."""
    if is_single(tiles):
        last = tiles.shape[1] - 1
        norms = load(tiles, (t, last, 0), TILE)
        to_a, to_b = norms + packed[a, last], norms + packed[b, last]
        for f in range(n_features):
            x = load(tiles, (t, f, 0), TILE)
            to_a, to_b = to_a - x * packed[a, f], to_b - x * packed[b, f]
        return to_a + to_a, to_b + to_b
    # In float64, two sums at once would not fit AVX2's registers.
    return differences(tiles, t, packed, a, n_features), differences(tiles, t, packed, b, n_features)


@inlined
def closest(tiles: Array, t: int, packed: Array, among: Array, count: int, n_features: int) -> Any:
    """For each row of a tile, the nearest of the centres `among[:count]` and the squared distance to it."""
    best, labels = spread(np.inf, tiles.dtype, TILE), spread(among[0], np.int32, TILE)
    for pair in range(0, count, 2):
        a, b = among[pair], among[min(pair + 1, count - 1)]
        to_a, to_b = distances(tiles, t, packed, a, b, n_features)
        labels, best = where(to_a < best, a, labels), where(to_a < best, to_a, best)
        labels, best = where(to_b < best, b, labels), where(to_b < best, to_b, best)
    return labels, best


@lean_kernel
def label_rows(X: Array, centers: Array, origin: Array, scale: float, scratch: Any, out: Any) -> None:
    """Write each row's nearest centre and scaled squared distance to `out`, which is padded to tiles."""
    lines, tile, packed, everyone = scratch
    labels, costs = out
    zero = integer(0)
    for j in range(len(centers)):
        pack(packed, j, centers, origin, zero, scale)
    for first in range(0, len(X), TILE):
        for row in range(min(TILE, len(X) - first)):
            read_row(lines, row, X, first + row, origin, zero, scale)
        fill_tile(tile, zero, lines, zero)
        nearest, cost = closest(tile, zero, packed, everyone, len(centers), X.shape[1])
        store(labels, (first,), nearest)
        store(costs, (first,), cost)
