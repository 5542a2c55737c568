"""Scales of whole numbers, and the numbers off them that stand for "no answer"."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichk.prepare.column import Column
from whichk.prepare.names import MONEY

SIBLINGS = 3  # so many columns with the same answers are a battery of questions
_PLACEHOLDERS = [10.0**digits - less for digits in range(2, 10) for less in range(1, 5)]
_FAR_CODES = {66.0, 77.0, 88.0, 666.0, 777.0, 888.0, 8888.0, *_PLACEHOLDERS}
_NEAR_CODES = {7.0, 8.0, 9.0}

Span = tuple[int, int]


@dataclass(frozen=True)
class Coded:
    codes: tuple[float, ...] = ()
    scale: Span | None = None  # where the column is a rating


def find_codes(columns: Sequence[Column]) -> dict[str, Coded]:
    """Codes off a scale of ratings, and placeholders such as -999 among measures."""
    spans = {each.name: span for each in columns if (span := _span(each))}
    counts = Counter(spans[each.name] for each in columns if each.name in spans and each.n_levels > 1)
    shared = sorted((span for span in counts if counts[span] >= SIBLINGS), key=lambda s: (-counts[s], s))
    scaled = [each for each in columns if each.name in spans]
    found = {each.name: _on_scale(each, spans[each.name], shared, ()) for each in scaled}
    # A code of several questions is the whole survey's, also in a question with a scale of its own.
    held = Counter(code for each in found.values() if each for code in each.codes)
    usual = [code for code in held if held[code] >= SIBLINGS and code not in _NEAR_CODES]
    found |= {
        each.name: _on_scale(each, spans[each.name], [], usual) for each in scaled if not found[each.name]
    }
    return {each.name: found.get(each.name) or Coded(_placeholders(each)) for each in columns}


def off_scale(low: float, high: float) -> list[tuple[float, float]]:
    """The ranges of numbers that are no answer on a scale. A count from 0 may well skip a value or two."""
    return [(-np.inf, min(low, 0) - 1), (high + (2 if low else 4), np.inf)]


def is_code(number: float) -> bool:
    """Whether a number that stands among answers in words is a code."""
    return number < 0 or number in _FAR_CODES


def _span(column: Column) -> Span | None:
    """From the foot of a scale to the top of the run of small whole numbers that holds most of the rows."""
    levels = column.facts.levels
    if not levels or any(value % 1 for value in levels):
        return None
    values = sorted(value for value in levels if -5 <= value <= 10)
    runs = np.split(values, np.flatnonzero(np.diff(values) > 1) + 1)
    run = max(runs, key=lambda each: (len(each) > 1, sum(levels[value] for value in each)))
    if not len(run) or run[-1] < 1 or run[-1] + 1 in levels:
        return None
    low, high = min(int(run[0]), 1), int(run[-1])
    is_uneven = low < 0 and high > 1 - low  # a scale is even about 0, or has no minus
    return (0 if is_uneven else low), high


def _on_scale(column: Column, own: Span, shared: list[Span], usual: Sequence[float]) -> Coded | None:
    """A column that fits within the scale of its siblings has their codes, and is a rating if it fills it."""
    rows = column.level_rows
    for low, high in dict.fromkeys([own, *shared] if own in shared else [*shared, own]):
        siblings = (low, high) in shared
        on = sorted(value for value in rows if low <= value <= high)
        off = sorted(rows.keys() - on)
        unusual = [value for value in off if value not in usual]
        if not all(_is_code(value, low, high, siblings and len(on) > 1) for value in unusual):
            continue
        if not on or column.declared.labels.keys() & off:
            continue
        if siblings or (high - low >= 2 and len(on) > 1 and not _may_be_meant(column, unusual)):
            labelled = {low, high} <= column.declared.labels.keys()
            is_rating = high - low >= 2 and (labelled or (siblings and on[-1] == high))
            return Coded(tuple(off), (low, high) if is_rating else None)
    return None


def _is_code(value: float, low: float, high: float, siblings: bool) -> bool:
    if abs(value) in _FAR_CODES:
        return True
    (_, below), (above, _) = off_scale(low, high)
    return siblings and (value <= below or 90 <= value < 100 or (value in _NEAR_CODES and value >= above))


def _placeholders(column: Column) -> tuple[float, ...]:
    """A repeated -99 or 9999, far from all the other values. A price may well be 999, or be common."""
    values = column.values
    nines = np.isin(np.abs(values), _PLACEHOLDERS) & ((values < 0) | (values > 99))
    if not nines.any() or len(rest := values[~nines]) < 2:
        return ()
    far = [float(value) for value in values[nines] if np.abs(rest - value).min() > 2 * np.ptp(rest)]
    codes = [value for value in far if value not in column.declared.labels]
    codes = [value for value in codes if value < 0 or not _may_be_meant(column, [value])]
    return tuple(codes) if np.isin(column.sample, codes).sum() >= 3 else ()


def _may_be_meant(column: Column, values: list[float]) -> bool:
    """Whether these are prices, or too common for slips, in a column that has no siblings to go by."""
    common = 5 * np.isin(column.sample, values).sum() > column.rows
    return min(values, default=0) > 0 and bool(common or not MONEY.isdisjoint(column.words))
