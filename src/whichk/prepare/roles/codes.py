"""Finds the numbers that stand for "no answer"."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from whichk.prepare.roles.names import MONEY
from whichk.prepare.roles.numbers import Column

_PLACEHOLDERS = [10.0**digits - less for digits in range(2, 10) for less in range(1, 5)]
_FAR_CODES = {66.0, 77.0, 88.0, 666.0, 777.0, 888.0, 8888.0, *_PLACEHOLDERS}
_NEAR_CODES = {7.0, 8.0, 9.0}


def missing_codes(columns: Sequence[Column]) -> dict[str, list[float]]:
    """Codes off a scale of ratings, and placeholders such as -999 among measures."""
    found = {column.name: codes for column in columns if (codes := _placeholders(column))}
    scales = {each.name: scale for each in columns if (scale := _scale(each.facts.levels))}
    shared = Counter(scales.values())
    for column in (each for each in columns if each.name in scales):
        # An item whose top answer nobody gave is on the same scale as its siblings.
        for low, high in sorted({scales[column.name], *(s for s in shared if shared[s] >= 3)}, reverse=True):
            siblings = shared[low, high] >= 3
            off = sorted(value for value in column.facts.levels or () if not low <= value <= high)
            believed = siblings or (high - low >= 2 and not _may_be_meant(column, off))
            if believed and all(_is_code(value, low, high, siblings) for value in off):
                found |= {column.name: off} if off else {}
                break
    return found


def _scale(levels: Counter[float] | None) -> tuple[float, float] | None:
    """The run of whole numbers that holds most of the rows, if it is like a scale of ratings."""
    if not levels or any(value % 1 for value in levels):
        return None
    values = np.array(sorted(levels))
    runs = np.split(values, np.flatnonzero(np.diff(values) > 1) + 1)
    run = max(runs, key=lambda each: sum(levels[value] for value in each))
    return (run[0], run[-1]) if len(run) > 1 and -5 <= run[0] <= 1 and run[-1] <= 10 else None


def _is_code(value: float, low: float, high: float, siblings: bool) -> bool:
    """A count from 0 may well skip a value or two, so a code must lie farther from such a scale."""
    if abs(value) in _FAR_CODES or (siblings and 90 <= value < 100):
        return True
    return siblings and (
        value <= min(low - 2, -1) or (value in _NEAR_CODES and value >= high + (2 if low else 4))
    )


def _placeholders(column: Column) -> list[float]:
    """A repeated -99 or 9999, far from all the other values. A price may well be 999, or be common."""
    values = column.values
    nines = np.isin(np.abs(values), _PLACEHOLDERS) & ((values < 0) | (values > 99))
    if not nines.any() or len(rest := values[~nines]) < 2:
        return []
    far = [float(value) for value in values[nines] if np.abs(rest - value).min() > 2 * np.ptp(rest)]
    codes = [value for value in far if value < 0 or not _may_be_meant(column, [value])]
    return codes if np.isin(column.sample, codes).sum() >= 3 else []


def _may_be_meant(column: Column, values: list[float]) -> bool:
    """Whether these are prices, or too common for slips, in a column that has no siblings to go by."""
    common = 5 * np.isin(column.sample, values).sum() > column.rows
    return min(values, default=0) > 0 and bool(common or not MONEY.isdisjoint(column.words))
