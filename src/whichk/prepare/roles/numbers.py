"""The roles of columns of numbers. Each is a measure unless its name and its values both say otherwise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichk.io.numbers.levels import is_rating
from whichk.io.numbers.scan import MOST_LEVELS, Facts
from whichk.io.sums import rounding
from whichk.io.table import Declared
from whichk.prepare.roles import names as says
from whichk.prepare.roles.table import (
    CODE,
    CONSTANT,
    DATE,
    EMPTY,
    FLAG,
    GAPPY,
    ID,
    INDEX,
    LABEL,
    MEASURE,
    POSTCODE,
    RATING,
    ROW_NUMBER,
    YEAR,
    Role,
    repeat_of,
)

_COMPARED_COLUMNS = 300  # a wider table is not searched for repeats


@dataclass(frozen=True)
class Column:
    name: str
    words: list[str]  # of its name; none where the table has no names
    sample: np.ndarray  # of the same rows in every column, with NaN in the gaps
    facts: Facts  # of all the rows
    declared: Declared
    padded: bool  # its numbers have leading zeros

    @cached_property
    def values(self) -> np.ndarray:
        """The distinct values of the sample, rising."""
        return np.unique(self.sample[self.sample == self.sample])

    @cached_property
    def rows(self) -> int:
        return int(np.count_nonzero(self.sample == self.sample))

    @cached_property
    def whole(self) -> bool:
        return bool((self.values == np.rint(self.values)).all())

    @property
    def n_levels(self) -> int:
        return max(len(self.values), MOST_LEVELS + 1) if self.facts.levels is None else len(self.facts.levels)

    def within(self, low: float, high: float) -> bool:
        return low <= self.facts.low <= self.facts.high <= high


def number_roles(columns: Sequence[Column], named: bool) -> dict[str, Role]:
    most = max(column.facts.filled for column in columns)
    roles = {column.name: _role(column, most) for column in columns}
    for series in _series([column.name for column in columns], named):
        # A pixel near the border takes two values, yet is a measure like its siblings.
        flags = [name for name in series if roles[name] is FLAG]
        if sum(roles[name] is MEASURE for name in series) > len(flags):
            roles |= dict.fromkeys(flags, MEASURE)
    measures = [column for column in columns if roles[column.name] is MEASURE]
    for end in (columns[0], columns[-1]) if not named and len(measures) > 2 else ():
        if roles[end.name] is MEASURE and _is_class_number(
            end, [each for each in measures if each is not end]
        ):
            roles[end.name] = LABEL
    measures = [column for column in columns if roles[column.name] is MEASURE]
    return roles | (_repeats(measures) if len(measures) <= _COMPARED_COLUMNS else {})


def _role(column: Column, most_filled: int) -> Role:
    if column.declared.role == "index":
        return INDEX
    if column.n_levels < 2:
        return CONSTANT if column.n_levels else EMPTY
    if role := _as_declared(column) or (_by_name(column) if column.words else None) or by_values(column):
        return role
    if 2 * column.facts.filled < most_filled:
        return GAPPY
    return FLAG if column.n_levels == 2 and column.facts.filled >= 8 else MEASURE


def _as_declared(column: Column) -> Role | None:
    """Numbers that all have labels are the codes of a category, unless the labels are ratings."""
    declared, levels = column.declared, column.facts.levels
    labelled = levels is not None and levels.keys() <= declared.labels.keys()
    if declared.role == "rating" or (
        labelled and is_rating(declared.labels[value] for value in levels or ())
    ):
        return RATING
    if declared.role == "category" or labelled:
        return ID if levels is None else FLAG if len(levels) == 2 else CODE
    return None


def _by_name(column: Column) -> Role | None:
    words, last, low = column.words, column.words[-1], column.facts.low
    excel_day = last == "date" and column.within(20_000, 60_000)
    unix_time = any(column.within(5e8 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9))
    if excel_day or (unix_time and not says.TIME.isdisjoint(words)):
        return DATE
    if not column.whole or low < -1:
        return None
    if says.says_postcode(words):
        return POSTCODE
    if last in says.LABEL | says.CODE and column.n_levels <= max(MOST_LEVELS, min(1000, column.rows // 10)):
        if last in says.CODE and column.facts.levels:
            return FLAG if column.n_levels == 2 else CODE
        return LABEL if column.facts.high - low <= 2 * column.n_levels else None
    serial = says.says_serial(words) and len(column.values) > 0.9 * column.rows
    long = not says.LONG_ID.isdisjoint(words[-2:]) and says.AMOUNT.isdisjoint(words) and low >= 1e6
    if says.says_id(words) or serial or long:
        return FLAG if column.n_levels == 2 else ID
    if says.says_year(words) and column.within(1000, 2100) and np.nanmedian(column.sample) > 1800:
        return YEAR
    return DATE if "".join(words) in says.CALENDAR and column.within(0, 53) else None


def by_values(column: Column) -> Role | None:
    """Values that leave no doubt."""
    values, n, facts = column.values, column.rows, column.facts
    if len(values) == n >= 5:
        steps = np.diff(values)
        every_number = column.whole and facts.high - facts.low + 1 == facts.filled
        if every_number or (n >= 10 and n == facts.filled and steps.max() < 1.02 * steps.min()):
            return ROW_NUMBER
    if not column.whole:
        return None
    if (
        column.within(19_000_101, 21_001_231)
        and (values % 10_000 <= 1231).all()
        and (values % 100 <= 31).all()
    ):
        return DATE
    months = (values % 100 >= 1).all() and (values % 100 <= 12).all()
    if months and column.within(190_001, 210_012) and len(values) > 12:
        return DATE
    # A measure this crowded would repeat itself by chance, about `repeats` times.
    repeats = n * n / (2 * (facts.high - facts.low + 1))
    crowded = len(values) >= 0.99 * n and repeats > 10 + 5 * (n - len(values))
    hashed = column.within(-(2.0**63), 2.0**64) and np.count_nonzero(np.abs(values) >= 1e15) > 0.99 * len(
        values
    )
    return ID if column.padded or crowded or hashed else None


def _series(names: Sequence[str], named: bool) -> list[list[str]]:
    """Groups of numbered sibling columns. In a wide table without names, all but the ends are siblings."""
    if not named:
        return [list(names[1:-1])] if len(names) >= 32 else []
    groups = defaultdict(list)
    for name in names:
        groups[says.stem(name)].append(name)
    return [group for key, group in groups.items() if key is not None and len(group) >= 3]


def _is_class_number(column: Column, others: Sequence[Column]) -> bool:
    """Numbers from 0 or 1 that fix where a row's measures lie, though in no order: a quantity would trend."""
    counts_up = (
        column.whole and column.facts.low in (0, 1) and np.ptp(column.values) + 1 == len(column.values)
    )
    if not counts_up or len(column.values) > min(200, column.rows // 10):
        return False
    own, measures = column.sample, np.column_stack([each.sample for each in others[:50]])
    complete = np.isfinite(own + measures.sum(axis=1))
    order = np.argsort(own[complete], kind="stable")
    own, measures = own[complete][order], measures[complete][order]
    starts = np.flatnonzero(np.diff(own, prepend=-1))
    if len(starts) < 3:
        return False
    means = np.add.reduceat(measures, starts) / np.diff(starts, append=len(own))[:, None]
    jumps = np.median(np.diff(means, axis=0) ** 2, axis=0)
    return bool(np.minimum(jumps / measures.var(axis=0).clip(1e-300), 1).mean() > 0.3)


def _repeats(measures: Sequence[Column]) -> dict[str, Role]:
    """Columns that are an earlier one again, perhaps in another unit, to within their rounding."""
    if len(measures) < 2 or len(measures[0].sample) < 20:
        return {}
    with np.errstate(all="ignore"):
        rows = np.array([each.sample[:: len(each.sample) // 2000 + 1] for each in measures])
        present = rows == rows
        rows = np.nan_to_num(
            rows - np.nansum(rows, axis=1, keepdims=True) / present.sum(axis=1, keepdims=True)
        )
        # Each pair is compared on the rows that both have.
        squares = np.square(rows) @ present.T
        norms = np.sqrt(squares) * np.sqrt(squares.T)
        pairs = np.argwhere(np.triu(np.abs(np.einsum("in,jn->ij", rows, rows)) > 0.995 * norms, 1))
    found: dict[str, Role] = {}
    for pair in pairs[:200]:
        first, second = sorted((measures[i] for i in pair), key=lambda each: -each.rows)
        if first.name not in found and second.name not in found and _is_repeat(first, second):
            found[second.name] = repeat_of(first.name)
    return found


def _is_repeat(first: Column, second: Column) -> bool:
    both = ~np.isnan(first.sample + second.sample)
    if both.sum() < second.rows:
        return False
    x, y = (each.sample[both] - each.sample[both].mean() for each in (first, second))
    slope = x @ y / (x @ x)
    slack = (abs(slope) * rounding(first.values) + rounding(second.values)) / 2
    return bool(np.abs(y - slope * x).max() <= 1.2 * slack + 1e-6 * y.std())
