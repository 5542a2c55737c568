"""The summing up of a log, inside the query that labels its ids."""

from typing import Any

from whichk.describe.sql.encoding import unless, value_of
from whichk.geometry.sql import identifier
from whichk.io.dates import as_day
from whichk.io.events import LONGEST_GAP, Events, believable_days, product, summary

SUMMARY = "whichk_summary"


def summary_tables(events: Events, table: str, as_of: Any) -> list[str]:
    """Named queries, of which the last is `SUMMARY`."""
    if events.panel or events.levels:
        raise ValueError(
            "SQL cannot make series or commonest values of a log. Label it with predict instead."
        )
    names, figures = summary(events, "whichk_cells", "whichk_ends")
    # An id with a date that is not written year first gets no figures, and so no label.
    unread = "SELECT id FROM whichk_cells WHERE day IS NULL AND digits <> ''"
    columns = [f"id AS {identifier(events.per)}"]
    columns += [
        f"CASE WHEN id NOT IN ({unread}) THEN f{j} END AS {identifier(n)}" for j, n in enumerate(names)
    ]
    counts = "".join(
        f", s{i}, s{i} AS m{i}, CASE WHEN s{i} IS NULL THEN 0 ELSE 1 END AS c{i}"
        for i in range(len(events.amounts))
    )
    queries = {
        "whichk_lines": _lines(events, table),
        "whichk_cells": f"SELECT id, ord, digits, 1 AS n{counts},\n    {_DAY} AS day\n  FROM {_PARTS}",
        "whichk_days": _days(events, as_of),
        "whichk_ends": _ends(events, as_of),
        "whichk_figures": figures,
        SUMMARY: "SELECT " + ",\n    ".join(columns) + "\n  FROM whichk_figures ORDER BY id",
    }
    return [f"{name} AS (\n  {query}\n)" for name, query in queries.items()]


def _lines(events: Events, table: str) -> str:
    per = f"t.{identifier(events.per)}"
    order = f"t.{identifier(events.order)}" if events.order else "CAST(NULL AS TEXT)"
    columns = [f"{per} AS id", f"{order} AS ord", f"{_digits(events.date)} AS digits"]
    for i, amount in enumerate(events.amounts):
        pairs = zip(amount.columns, amount.missing, strict=True)
        columns.append(f"{product([unless(value_of(name, None), codes) for name, codes in pairs])} AS s{i}")
    return "SELECT " + ",\n    ".join(columns) + f"\n  FROM {table} AS t WHERE {per} IS NOT NULL"


def _digits(date: str | None) -> str:
    """SQL for a date as yyyymmdd, whether it is stored as a date, a time, a number or a text."""
    if date is None:
        return "CAST(NULL AS TEXT)"
    return f"substr(replace(replace(trim(CAST(t.{identifier(date)} AS TEXT)), '-', ''), '/', ''), 1, 8)"


def _quotient(number: str, divisor: int) -> str:
    """DuckDB's `/` keeps the fraction, and that of the others drops it."""
    return f"(({number}) - ({number}) % {divisor}) / {divisor}"


def _part(start: int, length: int) -> str:
    return f"CAST(substr(digits, {start}, {length}) AS INTEGER)"


_IS_DATE = (
    "length(digits) = 8 AND ltrim(digits, '0123456789') = '' AND substr(digits, 1, 2) >= '18' "
    "AND substr(digits, 5, 2) BETWEEN '01' AND '12' AND substr(digits, 7, 2) BETWEEN '01' AND '31'"
)
# The three databases share no function for the days between dates. Years here begin in March, so that a
# leap day comes last.
_PARTS = f"""(
    SELECT whichk_lines.*,
      CASE WHEN {_IS_DATE} THEN {_part(1, 4)} - CASE WHEN {_part(5, 2)} < 3 THEN 1 ELSE 0 END END AS y,
      CASE WHEN {_IS_DATE} THEN ({_part(5, 2)} + 9) % 12 END AS m,
      CASE WHEN {_IS_DATE} THEN {_part(7, 2)} END AS d
    FROM whichk_lines
  ) AS parts"""
_LEAP_DAYS = f"{_quotient('y', 4)} - {_quotient('y', 100)} + {_quotient('y', 400)}"
_DAY = f"365 * y + {_LEAP_DAYS} + {_quotient('153 * m + 2', 5)} + d - 719469"


def _days(events: Events, as_of: Any) -> str:
    if events.day is None and as_of is None:
        return "SELECT min(day) AS first_day, max(day) AS last_day FROM whichk_cells"
    return believable_days("whichk_cells")


def _ends(events: Events, as_of: Any) -> str:
    """Whatever follows a day that the user gives is later, however far off it lies."""
    today = last = "last_day"
    if as_of is not None:
        today, last = str(as_day(as_of)), _later_of(as_day(as_of) + LONGEST_GAP)
    elif events.day is not None:
        today = _later_of(events.day)
    return f"SELECT first_day, {last} AS last_day, {today} AS today FROM whichk_days"


def _later_of(day: int) -> str:
    return f"CASE WHEN last_day > {day} THEN last_day ELSE {day} END"
