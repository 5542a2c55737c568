"""Finds the numbers that stand for "no answer"."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from whichk.prepare.roles.names import MONEY
from whichk.prepare.roles.numbers import Column

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
_FAR_CODES = {66.0, 77.0, 88.0, 666.0, 777.0, 888.0, 8888.0} | {
    nines - less for nines in _NINES for less in range(4)
}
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
            if (siblings or high - low >= 2) and all(_is_code(value, low, high, siblings) for value in off):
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
    if abs(value) in _FAR_CODES:
        return True
    return siblings and (
        value <= min(low - 2, -1) or (value in _NEAR_CODES and value >= high + (2 if low else 4))
    )


def _placeholders(column: Column) -> list[float]:
    """A repeated -99 or 9999, far from all the other values. A price may well be 999, or be common."""
    values, codes = column.values, []
    for value, rest in ((values[0], values[1:]), (values[-1], values[:-1])) if len(values) > 2 else ():
        rows = np.count_nonzero(column.sample == value) if abs(value) in _NINES else 0
        plausible = value == 99 or not MONEY.isdisjoint(column.words) or 5 * rows > column.rows
        if rows >= 3 and (value < 0 or not plausible) and np.abs(rest - value).min() > 2 * np.ptp(rest):
            codes.append(float(value))
    return codes
