"""The files of SPSS and Stata, with their labels, their dates and their codes for no answer."""

import re
from collections.abc import Callable, Sequence
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from whichk.io.readers.frame import FrameTable
from whichk.io.sql import Database
from whichk.io.table import Declared, ReadOptions, check_width, missing_extra, unreadable

_DAY = 86_400_000  # in milliseconds, as are all times here
_STATA_START, _SPSS_START = np.datetime64("1960", "ms"), np.datetime64("1582-10-14", "ms")
_FIRST, _LAST = np.datetime64("0001", "ms"), np.datetime64("9999-12-31T23:59:59", "ms")


def _ticks(counts: np.ndarray, milliseconds: int) -> np.ndarray:
    return (counts * milliseconds).round().astype("m8[ms]")


def _months(counts: np.ndarray) -> np.ndarray:
    """The first day of each month, counted from January 1960."""
    return (np.datetime64("1960-01") + counts.astype("m8[M]")).astype("M8[ms]")


# Each display format for time, and the moments or durations that its numbers stand for. pyreadstat knows
# only a few formats by their exact names, and drops the days of a duration.
_CLOCKS: dict[str, Callable[[np.ndarray], np.ndarray] | None] = {
    r"%-?t[cC]": lambda counts: _STATA_START + _ticks(counts, 1),
    r"%-?t?d": lambda counts: _STATA_START + _ticks(counts, _DAY),
    r"%-?tw": lambda counts: _months(counts // 52 * 12) + _ticks(counts % 52, 7 * _DAY),
    r"%-?tm": _months,
    r"%-?tq": lambda counts: _months(3 * counts),
    r"%-?th": lambda counts: _months(6 * counts),
    r"%-?ty": lambda counts: _months(12 * (counts - 1960)),
    r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": lambda counts: _SPSS_START + _ticks(counts, 1000),
    r"[DM]?TIME": lambda counts: _ticks(counts, 1000),
    r"%-?t[bg]|WKDAY|MONTH": None,  # business days, bare periods, weekdays and months keep their numbers
}


def read_spss(database: Database, path: Path, options: ReadOptions) -> FrameTable:
    return _read("read_sav", "an SPSS file", database.source, path, options)


def read_stata(database: Database, path: Path, options: ReadOptions) -> FrameTable:
    return _read("read_dta", "a Stata file", database.source, path, options)


def _read(function: str, what: str, source: str, path: Path, options: ReadOptions) -> FrameTable:
    try:
        import pyreadstat
    except ImportError:
        raise missing_extra(source, "stats") from None
    import pyarrow as pa

    try:
        columns, meta = getattr(pyreadstat, function)(
            str(path),
            user_missing=True,
            disable_datetime_conversion=True,
            output_format="dict",
            encoding=options.encoding,
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise unreadable(source, what, error) from None
    check_width(source, len(columns))
    variables = {name: _Variable(name, cells, meta) for name, cells in columns.items()}
    table = FrameTable(pa.table({name: each.read for name, each in variables.items()}), source)
    table.frame = pa.table({name: each.stored for name, each in variables.items()})
    for name, each in variables.items():
        if each.is_date:
            table.as_date(name)
        if each.declared != Declared():
            table.declared[name] = each.declared
    return table


class _Variable:
    """A column's cells as they are `read`, and as they are `stored` beside the labels."""

    def __init__(self, name: str, cells: Sequence[Any], meta: Any) -> None:
        import pyarrow as pa

        labels = meta.variable_value_labels.get(name, {})
        missing = [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, [])]
        label = (meta.column_names_to_labels.get(name) or "").strip()
        self.declared, self.is_date = Declared(label=label), False
        if meta.readstat_variable_types[name] == "string":
            meanings = labels | {"": None} | {code: None for code, _ in missing}
            self.read = pa.array([meanings.get(cell, cell) for cell in cells], "string")
            self.stored = pa.array([cell or None for cell in cells], "string")
            return
        letters = meta.missing_user_values.get(name)  # Stata's .a to .z
        numbers = np.array([None if cell in letters else cell for cell in cells] if letters else cells, float)
        style = next(
            (each for each in _CLOCKS if re.match(each, meta.original_variable_types[name] or "")), ""
        )
        if style:
            self.is_date, answered = True, numbers.copy()
            for low, high in missing:
                answered[(low <= numbers) & (numbers <= high)] = np.nan
            self.read, self.stored = (_as_times(each, _CLOCKS[style]) for each in (answered, numbers))
        else:
            self.read = self.stored = _as_numbers(numbers)
            self.declared = Declared(
                labels={float(code): text for code, text in labels.items() if not isinstance(code, str)},
                missing=tuple((float(low), float(high)) for low, high in missing),
                label=label,
            )
        if letters:
            pairs = zip(cells, self.stored.to_pylist(), strict=True)
            self.stored = pa.array([_as_stata(*pair) for pair in pairs], "string")


def _as_numbers(numbers: np.ndarray) -> Any:
    """Both programs store most whole numbers as floats."""
    import pyarrow as pa

    cells = pa.array(numbers, from_pandas=True)
    try:
        return cells.cast("int64")
    except pa.ArrowInvalid:
        return cells


def _as_times(counts: np.ndarray, clock: Callable[[np.ndarray], np.ndarray] | None) -> Any:
    """Dates, timestamps, times of day or durations. Counts that no calendar holds stay numbers."""
    import pyarrow as pa

    gaps = np.isnan(counts)
    if clock is None or (np.abs(counts) > 1e15).any():
        return _as_numbers(counts)
    with np.errstate(invalid="ignore"):
        times = clock(np.where(gaps, 0, counts))
    given = times[~gaps]
    cells, ticks = pa.array(times, mask=gaps), given.astype(np.int64)
    if times.dtype.kind == "m":
        return (
            cells.cast("int64").cast("int32").cast(pa.time32("ms")) if (ticks // _DAY == 0).all() else cells
        )
    if not ((given >= _FIRST) & (given <= _LAST)).all():
        return _as_numbers(counts)
    return cells if (ticks % _DAY).any() else cells.cast("date32")


def _as_stata(cell: Any, value: Any) -> str | None:
    if isinstance(cell, str):
        return f".{cell}"
    return None if cell is None or isnan(cell) else str(value).removesuffix(".0")
