"""The distance between every two rows, taken once for all k and never stored."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from whichk.compute.jit import kernel
from whichk.compute.threads import Run
from whichk.rules.curves.curve import Floats

_LANES = 128  # rows measured against all others at a time; their tables stay in cache


class Block(NamedTuple):
    """Some rows against every cluster of every labelling. A table has a line per cluster."""

    rows: np.ndarray  # positions in the input
    own: np.ndarray  # (labellings, rows): the line of each row's own cluster
    tables: Floats  # the weighted sums of distances; or the least and the greatest squared distances


def scan(
    rows: Floats,
    weights: Floats,
    lines: np.ndarray,
    summarise: Callable[[Block], Any],
    run: Run,
    *,
    extremes: bool = False,
) -> list[Any]:
    """Summarise each block of rows. `lines` is (labellings, rows), and numbers all clusters in one series.

    Rows that share a cluster in every labelling are put side by side, and reach the tables as one.
    """
    order = np.lexsort(lines[::-1])
    lines, weights = lines[:, order], weights[order]
    ends = np.append(np.flatnonzero((lines[:, 1:] != lines[:, :-1]).any(axis=0)) + 1, len(order))
    group_lines = np.ascontiguousarray(lines[:, ends - 1].T, dtype=np.int64)
    padded = np.zeros((len(rows), -(-rows.shape[1] // 4) * 4))
    padded[:, : rows.shape[1]] = rows[order]
    n_lines = group_lines.max() + 1

    def measure(start: int) -> Any:
        run.report("Measuring distances", start, len(order))
        chosen = slice(start, start + _LANES)
        count = len(order[chosen])
        tile = np.zeros((padded.shape[1], _LANES))
        tile[:, :count] = padded[chosen].T
        tables = np.zeros((1 + extremes, n_lines, _LANES))
        tables[0] = np.inf if extremes else 0
        _fill_tables(padded, weights, ends, group_lines, tile, tables)
        return summarise(Block(order[chosen], lines[:, chosen], tables[:, :, :count]))

    return run.map(measure, range(0, len(order), _LANES))


@kernel
def _fill_tables(
    rows: Floats, weights: Floats, ends: np.ndarray, group_lines: np.ndarray, tile: Floats, tables: Floats
) -> None:
    """Plain differences, not dot products, so that a large offset or one far row costs no precision."""
    extremes, lanes = len(tables) == 2, tile.shape[1]
    squares, first, second = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for group in range(len(ends)):
        for i in range(lanes):
            first[i], second[i] = (np.inf if extremes else 0.0), 0.0
        for row in range(ends[group - 1] if group else 0, ends[group]):
            for i in range(lanes):
                squares[i] = 0.0
            for f in range(0, rows.shape[1], 4):
                a, b, c, d = rows[row, f], rows[row, f + 1], rows[row, f + 2], rows[row, f + 3]
                at, bt, ct, dt = tile[f], tile[f + 1], tile[f + 2], tile[f + 3]
                for i in range(lanes):
                    squares[i] += ((at[i] - a) ** 2 + (bt[i] - b) ** 2) + (
                        (ct[i] - c) ** 2 + (dt[i] - d) ** 2
                    )
            weight = weights[row]
            if extremes:
                for i in range(lanes):
                    first[i], second[i] = min(first[i], squares[i]), max(second[i], squares[i])
            else:
                for i in range(lanes):
                    first[i] += weight * np.sqrt(squares[i])
        for line in group_lines[group]:
            low, high = tables[0, line], tables[-1, line]
            if extremes:
                for i in range(lanes):
                    low[i], high[i] = min(low[i], first[i]), max(high[i], second[i])
            else:
                for i in range(lanes):
                    low[i] += first[i]


def ward_heights(rows: Floats, weights: Floats) -> Floats:
    """The merge heights of Ward's tree, as SciPy gives them, highest first; in memory linear in the rows."""
    centres, sizes = np.array(rows.T, order="C"), weights.copy()
    costs, chain = np.empty(len(rows)), [0]
    heights = []
    # Follow nearest neighbours until two are each other's, and merge those.
    for last in range(len(rows) - 1, 0, -1):
        while True:
            _merge_costs(centres, sizes, chain[-1], costs[: last + 1])
            nearest = int(costs[: last + 1].argmin())
            if len(chain) > 1 and costs[chain[-2]] <= costs[nearest]:
                break
            chain.append(nearest)
        heights.append(costs[chain[-2]])
        kept, gone = sorted((chain.pop(), chain.pop()))
        sizes[kept] += sizes[gone]
        centres[:, kept] += (centres[:, gone] - centres[:, kept]) * (sizes[gone] / sizes[kept])
        centres[:, gone], sizes[gone] = centres[:, last], sizes[last]
        chain = [gone if each == last else each for each in chain] or [0]
    return np.sqrt(2 * np.sort(heights)[::-1])


@kernel
def _merge_costs(centres: Floats, sizes: Floats, one: int, costs: Floats) -> None:
    for i in range(len(costs)):
        costs[i] = 0.0
    for feature in range(len(centres)):
        values = centres[feature]
        own = values[one]
        for i in range(len(costs)):
            costs[i] += (values[i] - own) ** 2
    size = sizes[one]
    for i in range(len(costs)):
        costs[i] *= size * sizes[i] / (size + sizes[i])
    costs[one] = np.inf
