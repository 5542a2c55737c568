"""Finds measures that are another one again, perhaps in another unit."""

from collections.abc import Sequence

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.prepare.column import Column
from whichk.prepare.summary import rounding

_COMPARED_COLUMNS = 300  # a wider table is not searched


@one_blas_thread()
def repeats(measures: Sequence[Column]) -> dict[str, str]:
    """Each copy with its original: the one with more rows, finer values, or the shorter name."""
    if not 2 <= len(measures) <= _COMPARED_COLUMNS or len(measures[0].sample) < 20:
        return {}
    measures = sorted(measures, key=lambda each: (-each.rows, -len(each.values), len(each.name), each.name))
    with np.errstate(all="ignore"):
        rows = np.array([each.sample[:: len(each.sample) // 2000 + 1] for each in measures])
        present = ~np.isnan(rows)
        means = np.nansum(rows, axis=1, keepdims=True) / present.sum(axis=1, keepdims=True)
        rows = np.nan_to_num(rows - means)
        # Each pair is compared on the rows that both have.
        squares = np.square(rows) @ present.astype(float).T
        norms = np.sqrt(squares) * np.sqrt(squares.T)
        pairs = np.argwhere(np.triu(np.abs(rows @ rows.T) > 0.995 * norms, 1))
    found: dict[str, str] = {}
    for first, second in ((measures[i], measures[j]) for i, j in pairs[:200]):
        if first.name not in found and second.name not in found and _is_repeat(first, second):
            found[second.name] = first.name
    return found


def _is_repeat(first: Column, second: Column) -> bool:
    """Whether one is a straight line of the other, to within their rounding."""
    both = ~np.isnan(first.sample + second.sample)
    if both.sum() < second.rows:
        return False
    x, y = (each.sample[both] - each.sample[both].mean() for each in (first, second))
    slope = x @ y / (x @ x)
    slack = (abs(slope) * rounding(first.values) + rounding(second.values)) / 2
    return bool(np.abs(y - slope * x).max() <= 1.2 * slack + 1e-6 * y.std())
