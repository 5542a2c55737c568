"""Many rows replaced by the means of fewer, small clumps of them.

A search on the clumps costs as much as one on a sample of their number, but it meets far less noise.
"""

import numpy as np

from whichk.compute.memory import aligned
from whichk.compute.threads import Run
from whichk.kmeans.frame import Frame
from whichk.kmeans.kernels.condense import sum_clumps
from whichk.kmeans.kernels.tiles import TILE, as_lines
from whichk.kmeans.nearest import nearest_in_frame
from whichk.rows.base import ArrayRows, kernel_input

_TASK_VALUES = 2**17


def condense(
    X: np.ndarray, weights: np.ndarray, seeds: np.ndarray, frame: Frame, run: Run
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and weight of the rows around each of the rows `seeds`.

    Rows first go to one of a few cells, and then look only at the seeds in theirs.
    """
    n_cells = int(np.sqrt(len(seeds)) * 0.75) + 1
    seeds = run.random(8).permutation(seeds)
    anchors = X[seeds[:n_cells]]  # each becomes the first seed of its cell
    cells = ArrayRows(X).labels(lambda chunk: nearest_in_frame(chunk.X, anchors, frame)[0], run, n_cells)
    cells = cells.astype(np.int16)
    seeds = seeds[np.argsort(cells[seeds], kind="stable")]
    order = np.argsort(cells, kind="stable")
    ends, seed_ends = (
        np.cumsum([0, *np.bincount(part, minlength=n_cells)]) for part in (cells, cells[seeds])
    )
    seed_lines = as_lines(X[seeds])
    length = seed_lines.shape[1]
    means, sizes = aligned(seed_lines.shape), np.zeros(len(seeds))
    packed = np.empty(seed_lines.shape, frame.dtype)

    def sum_cells(part: slice) -> None:
        tile = aligned((1, length, TILE), frame.dtype)
        scratch = aligned((TILE, length)), tile, packed, np.arange(len(seeds)), np.empty(TILE, np.int32)
        sum_clumps(
            kernel_input(X),
            kernel_input(weights),
            order,
            ends[part],
            seed_lines,
            seed_ends[part],
            frame.scale,
            scratch,
            (means, sizes),
        )

    # Threads take cells in runs, each with enough work to repay its call.
    step = max(8, n_cells * _TASK_VALUES // (len(X) * (X.shape[1] + 8)))
    run.map(sum_cells, [slice(first, first + step + 1) for first in range(0, n_cells, step)])
    used = np.flatnonzero(sizes)
    return means.take(used, axis=0)[:, : X.shape[1]], sizes[used]
