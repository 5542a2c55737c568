"""Which columns of numbers measure something, and which would only manufacture clusters."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from whichk.io.spelling import PLACEHOLDERS
from whichk.prepare.summary import Summary, sample_rows

EMPTY, CONSTANT, GAPPY = "empty", "constant", "mostly empty"
ID, ROW_NUMBER, LABEL, POSTCODE = "id", "row number", "label", "postcode"
YEAR, DATE, FLAG, CODE = "year", "date", "two-valued flag", "category code"

_MAX_CODE_LEVELS = 10
_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "key", "idx", "code", "sku", "isbn", "ean", "phone", "ssn"}
_SERIAL_WORDS = {"no", "nr", "num", "number", "index"}
_LABEL_WORDS = {"label", "labels", "class", "target", "cluster", "segment", "group", "category", "type"}
_POSTCODE_WORDS = {"zip", "zipcode", "postcode", "postal", "pincode", "plz", "fips"}
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "epoch", "ts", "t"}
_CALENDAR_NAMES = {"month", "day", "weekday", "dayofweek", "week", "quarter"}
_NUMBERED = "user|cust|customer|client|account|patient|subject|respondent|participant|invoice|store"
_ID_NAME = re.compile(f"({_NUMBERED})|({_NUMBERED}|order|serial|ticket|receipt)(no|nr|num|number)").fullmatch
_RUN_ON_ID = re.compile(
    f"({_NUMBERED}|member|student|emp|employee|person|player"
    "|item|product|order|movie|session|sample|record|row|case|cell|gene|object|geo)id"
).fullmatch
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+").findall


@dataclass(frozen=True)
class _Column:
    words: list[str]  # of its name
    sample: np.ndarray  # in the table's order, without gaps
    head: np.ndarray  # the first rows
    low: float
    high: float
    levels: int
    whole: bool
    filled: float  # the share of rows that have a value

    @property
    def last_word(self) -> str:
        return self.words[-1] if self.words else ""

    @property
    def top_answer(self) -> float:
        """The highest value but for a 99 that stands for "no answer"."""
        return self.sample[self.sample < self.high].max(initial=0) if self.high in PLACEHOLDERS else self.high

    @property
    def counts_up(self) -> bool:
        """Whether it takes every whole value from 0 or 1 to its highest."""
        return self.whole and self.low in (0, 1) and self.high - self.low + 1 == self.levels


def misleading_columns(
    names: Sequence[str], values: np.ndarray, *, named: bool = True, padded: Collection[str] = ()
) -> dict[str, str]:
    """The columns to leave out, each with its reason. `values` may be a sample, in the table's order."""
    columns = dict(zip(names, _describe(names, values, named), strict=True))
    reasons = {name: _reason(column, name in padded) for name, column in columns.items()}
    for series in _series(names, named):
        _keep_series(series, reasons)
    measures = [i for i, name in enumerate(names) if reasons[name] is None]
    for end in {0, len(names) - 1} & set(measures) if len(measures) > 2 else ():
        rows = values[sample_rows(len(values), 5000)][:, [end, *(i for i in measures[:50] if i != end)]]
        reasons[names[end]] = CODE if _is_class_number(columns[names[end]], rows[:, 0], rows[:, 1:]) else None
    _keep_answers(columns, reasons)
    if all(reasons.values()):  # nothing better: a doubtful column is what the user came with
        _keep([name for name in names if _is_doubtful(columns[name], reasons[name])], reasons)
    return {name: reason for name, reason in reasons.items() if reason}


def stem(name: str) -> str | None:
    """What numbered names have in common: `x` for x0 and x1, nothing for 1960 and 1961."""
    rest, numbers = re.subn(r"\d+(?:[.,]\d+)?", "#", name.lower())
    return rest if numbers else None


def _describe(names: Sequence[str], values: np.ndarray, named: bool) -> list[_Column]:
    summary = Summary(values)
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    whole = ~(np.abs(summary.rows - np.rint(summary.rows)) > 0).any(axis=0) & (np.abs(highs) < 1e19)
    filled = summary.counts / max(np.count_nonzero((summary.rows == summary.rows).any(axis=1)), 1)
    return [
        _Column(
            [word.lower() for word in _WORDS(name)] if named else [],
            sample[sample == sample],
            values[:2000, i],
            *(figure[i].item() for figure in (lows, highs, summary.levels, whole, filled)),
        )
        for i, (name, sample) in enumerate(zip(names, summary.rows.T, strict=True))
    ]


def _reason(column: _Column, padded: bool) -> str | None:
    if not column.low < column.high:
        return EMPTY if np.isnan(column.low) else CONSTANT
    if reason := _by_name(column) or (ID if padded else None) or _by_order(column):
        return reason
    if column.filled < 0.5:
        return GAPPY
    n = len(column.sample)
    if (
        column.whole
        and 1900 <= np.median(column.sample) <= 2040
        and 1850 <= column.low <= column.high <= 2060
    ):
        return YEAR
    if column.levels <= 2 and n >= 8:
        return FLAG
    if column.whole and column.levels <= min(_MAX_CODE_LEVELS, n // 5):
        return CODE
    return _by_digits(column) if column.whole else None


def _by_name(column: _Column) -> str | None:
    """Words that mean the same in any table. The values must bear them out."""
    words, last = column.words, column.last_word
    distinct = column.levels > 0.9 * len(column.sample)
    if last in _TIME_WORDS and distinct and len(column.head) >= 10 and (np.diff(column.head) >= 0).all():
        return DATE
    if not column.whole:
        return None
    if _POSTCODE_WORDS.intersection(words):
        return POSTCODE
    if last in _ID_WORDS or words[:1] == ["id"] or _RUN_ON_ID(last) or _ID_NAME("".join(words)):
        return ID
    if words == ["unnamed"] or (last in _SERIAL_WORDS and distinct and column.low >= 0):
        return ID
    if last in _LABEL_WORDS and column.levels <= 1000 and column.high - column.low <= 2 * column.levels:
        return LABEL
    if {"year", "yr"}.intersection(words) and 1000 <= column.low <= column.high <= 2200:
        return YEAR
    if "".join(words) in _CALENDAR_NAMES and 0 <= column.low <= column.high <= 53:
        return DATE
    return DATE if _TIME_WORDS.intersection(words) and column.low >= 19_000_101 and last != "time" else None


def _by_order(column: _Column) -> str | None:
    """Counters and clocks rise in even steps. A table sorted by a measure has uneven ones."""
    head = column.head
    if len(head) < 5 or not head[0] <= head[1] <= head[2] <= head[-1]:
        return None
    steps = np.diff(head)
    if steps.min() > 0:
        if steps.max() < 1.02 * steps.min() and (len(head) >= 10 or steps.max() == 1):
            return ROW_NUMBER
        if column.whole and len(head) >= 20 and np.median(steps) == 1:
            return ID
    sorted_groups = column.counts_up and column.levels > 2 and (np.diff(column.sample) >= 0).all()
    return CODE if sorted_groups and len(column.sample) >= 2 * column.levels else None


def _by_digits(column: _Column) -> str | None:
    n, low, high = len(column.sample), column.low, column.high
    if low >= 19_000_101 and high <= 21_001_231 and (column.sample % 10_000 <= 1231).all():
        return DATE
    if low >= 1e8 and high < 10 * low and len(str(int(low))) == len(str(int(high))):
        return ID  # long numbers of one length: accounts, telephones, Unix times
    # A measure this crowded would repeat itself by chance, about `repeats` times.
    repeats = n * n / (2 * (high - low + 1))
    return ID if column.levels >= 0.99 * n and repeats > 10 + 5 * (n - column.levels) else None


def _series(names: Sequence[str], named: bool) -> list[list[str]]:
    """Groups of sibling columns. In a wide table without names, only the ends may be an id or a class."""
    if not named:
        return [list(names[1:-1])] if len(names) >= 32 else []
    groups = defaultdict(list)
    for name in names:
        groups[stem(name)].append(name)
    return [group for key, group in groups.items() if key is not None and len(group) >= 3]


def _keep_series(series: list[str], reasons: dict[str, str | None]) -> None:
    """A pixel near the border takes few values, yet is a measure like its siblings."""
    varying = [name for name in series if reasons[name] not in (EMPTY, CONSTANT)]
    if 2 * sum(reasons[name] is None for name in varying) > len(varying):
        _keep([name for name in varying if reasons[name] in (FLAG, CODE, YEAR)], reasons)


def _is_class_number(column: _Column, own: np.ndarray, measures: np.ndarray) -> bool:
    """Numbers from 0 or 1 that fix where a row's measures lie, though in no order: a quantity would trend."""
    if not column.counts_up or column.levels > min(200, len(own) // 10):
        return False
    complete = np.isfinite(own + measures.sum(axis=1))
    order = np.argsort(own[complete], kind="stable")
    own, measures = own[complete][order], measures[complete][order]
    starts = np.flatnonzero(np.diff(own, prepend=-1))
    if len(starts) < 3:
        return False
    means = np.add.reduceat(measures, starts) / np.diff(starts, append=len(own))[:, None]
    jumps = np.median(np.diff(means, axis=0) ** 2, axis=0)
    return bool((jumps > 0.3 * measures.var(axis=0)).mean() >= 0.5)


def _keep_answers(columns: dict[str, _Column], reasons: dict[str, str | None]) -> None:
    """In a survey the ratings, and in a checklist the flags, are the data."""
    measures = sum(reason is None for reason in reasons.values())
    codes = [name for name in columns if reasons[name] == CODE]
    flags = [name for name in columns if reasons[name] == FLAG]
    tops = {name: columns[name].top_answer for name in codes}
    scales = Counter(tops.values())
    ratings = [name for name in codes if scales[tops[name]] >= 3]
    if ratings and len(ratings) >= measures:
        # An item whose top answer nobody gave is on the same scale.
        top = max(tops[name] for name in ratings)
        _keep([name for name in codes if name in ratings or tops[name] == top - 1 >= 4], reasons)
    elif not measures:
        _keep(codes, reasons)
    if len(flags) >= 8 * measures and len(flags) >= len(codes):
        _keep(flags, reasons)


def _is_doubtful(column: _Column, reason: str | None) -> bool:
    return reason not in (EMPTY, CONSTANT) and _by_name(column) is None


def _keep(names: Sequence[str], reasons: dict[str, str | None]) -> None:
    reasons.update(dict.fromkeys(names))
