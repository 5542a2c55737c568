"""The signs by which a column's role is guessed. The first that holds decides."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whichk.io.levels import FEWEST_ROWS, MOST_LEVELS, Ticks
from whichk.io.spelling import are_dates, are_padded, is_missing
from whichk.prepare import names as says
from whichk.prepare.column import Column
from whichk.prepare.roles.people import are_identifiers, names_people
from whichk.prepare.roles.readings import is_yes_or_no


@dataclass(frozen=True)
class Sign:
    reason: str
    role: str | None  # None: a measure if it holds numbers, and otherwise a category
    use: str  # "cluster" means that it may be
    holds: Callable[[Column], bool]
    doubtful: bool = False  # a column of numbers might be a measure after all


def sign_of(column: Column) -> Sign:
    return next(sign for sign in SIGNS if sign.holds(column))


def _is_box(column: Column) -> bool:
    """One word, or one small number, where it is ticked, and otherwise a blank."""
    ticked, blank = column.facts.filled, column.facts.n_rows - column.facts.filled
    if column.n_levels > 1 or column.kind == "date" or not column.answers or min(ticked, blank) < FEWEST_ROWS:
        return False
    return not column.is_numbers or (column.whole and column.within(1, 50))


def _is_worded_date(column: Column) -> bool:
    return column.kind == "date" or (not column.is_numbers and are_dates(column.texts))


def _never_repeats(column: Column) -> bool:
    rows = [n for text, n in column.counts.rows.items() if not is_missing(text)]
    return not (column.is_numbers or isinstance(column.reader, Ticks)) and len(rows) > 2 and max(rows) == 1


def _names_people(column: Column) -> bool:
    return bool(column.texts) and not is_yes_or_no(column) and names_people(column.name, column.texts)


def _is_long_key(column: Column) -> bool:
    """Numbers of eight digits or more, all as long, that repeat. An amount that repeats would be round."""
    if not (column.whole and column.within(1e7, 1e18) and says.AMOUNT.isdisjoint(column.words)):
        return False
    alike = len(f"{column.facts.low:.0f}") == len(f"{column.facts.high:.0f}")
    return alike and 2 * len(column.values) <= column.rows and bool(np.mean(column.values % 100 == 0) < 0.5)


def _is_free_text(column: Column) -> bool:
    if column.is_numbers or is_yes_or_no(column):
        return False
    common = sum(rows for value, rows in column.level_rows.items() if rows >= FEWEST_ROWS and value > 0)
    return column.reader is None or 2 * common < column.level_rows.total()


def _has_whole_numbers(column: Column) -> bool:
    """Only these can be what their name says, rather than measures."""
    return bool(column.words) and column.whole and column.facts.low >= -1 and not column.is_worded


def _is_label(column: Column) -> bool:
    """Classes under a name that says so, or more numbered kinds than a category can have."""
    if not column.words or len(column.words) > 3:
        return False
    if column.is_worded:
        return column.words[-1] in says.LABEL
    named = column.words[-1] in says.LABEL or (column.words[-1] in says.CODE and not column.facts.levels)
    if not (named and _has_whole_numbers(column)):
        return False
    few = column.n_levels <= max(MOST_LEVELS, min(1000, column.rows // 10))
    return few and column.facts.high - column.facts.low <= 2 * column.n_levels


def _is_code(column: Column) -> bool:
    named = _has_whole_numbers(column) and column.words[-1] in says.CODE
    return (named or column.declared.role == "category") and len(column.facts.levels or ()) > 2


def _is_postcode(column: Column) -> bool:
    return _has_whole_numbers(column) and says.says_postcode(column.words)


def _is_named_id(column: Column) -> bool:
    if column.declared.role == "category" and not column.facts.levels:
        return True
    if not _has_whole_numbers(column) or column.n_levels == 2:
        return False
    words = column.words
    serial = says.says_serial(words) and len(column.values) > 0.9 * column.rows
    long = not says.LONG_ID.isdisjoint(words[-2:]) and says.AMOUNT.isdisjoint(words)
    return says.says_id(words) or serial or (long and column.facts.low >= 1e6)


def _is_year(column: Column) -> bool:
    named = _has_whole_numbers(column) and says.says_year(column.words)
    return named and column.within(1000, 2100) and bool(np.nanmedian(column.sample) > 1800)


def _is_named_date(column: Column) -> bool:
    """A spreadsheet's day, Unix time, or the number of a month or a weekday."""
    words = column.words
    if not says.DAY.isdisjoint(words) and says.AMOUNT.isdisjoint(words) and column.within(20_000, 60_000):
        return True
    if not says.TIME.isdisjoint(words):
        return any(column.within(5e8 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9))
    return "".join(words) in says.CALENDAR and column.whole and column.within(0, 53)


def _is_survey_weight(column: Column) -> bool:
    """Such weights are scaled to a mean of 1, which the weights of things seldom have."""
    named = column.is_numbers and not column.whole and not says.WEIGHT.isdisjoint(column.words)
    return named and column.facts.low >= 0 and bool(abs(np.nanmean(column.sample) - 1) < 0.05)


def _is_date_in_digits(column: Column) -> bool:
    """Such as 20240131 or 202401."""
    values = column.values
    if column.within(19_000_101, 21_001_231):
        return column.whole and bool((values % 10_000 <= 1231).all() and (values % 100 <= 31).all())
    months = column.within(190_001, 210_012) and len(values) > 12 and column.whole
    return months and bool(((values % 100 >= 1) & (values % 100 <= 12)).all())


def _numbers_rows(column: Column) -> bool:
    values, n, facts = column.values, column.rows, column.facts
    if not column.is_numbers or len(values) < n or n < 5:
        return False
    steps = np.diff(values)
    every_number = column.whole and facts.high - facts.low + 1 == facts.filled
    return every_number or (n >= 10 and n == facts.filled and steps.max() < 1.02 * steps.min())


def _is_id_by_values(column: Column) -> bool:
    if not column.whole:
        return False
    values, n, facts = column.values, column.rows, column.facts
    # A measure this crowded would repeat itself by chance, about `repeats` times.
    repeats = n * n / (2 * (facts.high - facts.low + 1))
    crowded = len(values) >= 0.99 * n and repeats > 10 + 5 * (n - len(values))
    hashed = column.within(-(2.0**63), 2.0**64) and np.mean(np.abs(values) >= 1e15) > 0.99
    padded = are_padded([text.strip() for text in column.counts.rows if not is_missing(text)])
    return padded or crowded or bool(hashed)


def _is_flag(column: Column) -> bool:
    return column.n_levels == 2 and (column.is_worded or column.facts.filled >= 8)


_OWN = "the survey platform's own"
_KEYS = "numbers that identify"
INDEX = Sign("index", "id", "ignore", lambda column: column.declared.role == "index")
EMPTY = Sign("empty", None, "ignore", lambda column: not column.facts.filled)
CONSTANT = Sign("constant", None, "ignore", lambda column: column.n_levels < 2)
LABEL = Sign("label", None, "profile", _is_label, doubtful=True)
CODE = Sign("category code", "category", "cluster", _is_code)
NAMED_ID = Sign("id", "id", "ignore", _is_named_id, doubtful=True)
FLAG = Sign("two-valued flag", "category", "cluster", _is_flag)
MEASURE = Sign("measure", "measure", "cluster", lambda column: True)

SIGNS = [
    INDEX,
    Sign("nested", "text", "ignore", lambda column: column.kind == "nested"),
    EMPTY,
    Sign(_OWN, "private", "ignore", lambda column: column.platform == "private"),
    Sign("tick box", "ticks", "cluster", _is_box),
    CONSTANT,
    Sign("date", "date", "profile", _is_worded_date),
    Sign("rating in words", "rating", "cluster", lambda column: column.is_worded and bool(column.scale)),
    Sign("id", "id", "ignore", _never_repeats),
    Sign("names of people", "private", "ignore", _names_people),
    Sign(_KEYS, "private", "ignore", lambda column: are_identifiers(column.texts)),
    Sign("tick boxes in one cell", "ticks", "cluster", lambda column: isinstance(column.reader, Ticks)),
    Sign("text", "text", "ignore", _is_free_text),
    Sign(_OWN, None, "profile", lambda column: column.platform == "own"),
    LABEL,
    Sign("category", "category", "cluster", lambda column: column.is_worded and column.n_levels > 2),
    Sign("date", "date", "profile", _is_named_date, doubtful=True),
    Sign("postcode", "id", "ignore", _is_postcode, doubtful=True),
    CODE,
    NAMED_ID,
    Sign("year", "measure", "profile", _is_year, doubtful=True),
    Sign("survey weight", "measure", "ignore", _is_survey_weight, doubtful=True),
    Sign("numbers on a scale", "rating", "cluster", lambda column: bool(column.scale)),
    Sign("row number", "id", "ignore", _numbers_rows),
    Sign("date", "date", "profile", _is_date_in_digits, doubtful=True),
    Sign("id", "id", "ignore", _is_id_by_values, doubtful=True),
    Sign(_KEYS, "private", "ignore", _is_long_key),
    FLAG,
    MEASURE,
]
