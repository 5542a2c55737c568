"""How a log of events becomes one row for each customer, in the SQL that DuckDB, SQLite and PostgreSQL share.

The queries read a relation of groups. Each stands for `n` lines of one `id`, `ord` (its order) and `day`,
and has the sum `s0`, `s1`, ... of each amount. For an amount of one column it also has the count `c0`, ...
and the largest `m0`, ... of the values.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichk.io.dates import as_date, as_day
from whichk.stored import FARTHEST, read_array, read_texts, require

EVENTS, SINCE_LAST, SINCE_FIRST = "events", "days_since_last", "days_since_first"
LATER_EVENTS, LATER_SPEND = "later_events", "later_spend"
LONGEST_GAP = 1826  # days; a date five years from all the others is no true one


@dataclass(frozen=True)
class Amount:
    """A column of the log, or a quantity times a price, and the new columns that sum it up."""

    columns: tuple[str, ...]
    missing: tuple[tuple[tuple[float, float], ...], ...]  # of each column, the ranges that are no answer
    total: str | None
    mean: str | None
    once: bool = False  # it is the whole order's, on each of its lines

    @classmethod
    def from_dict(cls, document: Any) -> "Amount":
        require(isinstance(document, dict) and isinstance(document.get("missing"), list), "amounts")
        columns, names = read_texts(document, "columns"), (document.get("total", 0), document.get("mean", 0))
        require(len(columns) == len(document["missing"]) in (1, 2), "missing")
        require(all(isinstance(name, str | None) for name in names), "amounts")
        missing: list[Any] = [
            read_array({"missing": own}, "missing", None, 2).tolist() if own else []
            for own in document["missing"]
        ]
        return cls(
            columns, tuple(tuple(map(tuple, own)) for own in missing), *names, bool(document.get("once"))
        )

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"missing": [np.clip(own, -FARTHEST, FARTHEST) for own in self.missing]}


@dataclass(frozen=True)
class Panel:
    """A reading for each id at each time. Each time is a new column."""

    time: str
    reading: Amount
    times: tuple[str, ...]

    @classmethod
    def from_dict(cls, document: Any) -> "Panel":
        require(isinstance(document, dict) and isinstance(document.get("time"), str), "panel")
        return cls(document["time"], Amount.from_dict(document.get("reading")), read_texts(document, "times"))


@dataclass(frozen=True)
class Events:
    """Which columns of a log are summed up, and over which days."""

    per: str
    date: str | None = None
    order: str | None = None
    amounts: tuple[Amount, ...] = ()
    levels: tuple[str, ...] = ()  # columns of which each id gets its commonest value
    day: int | None = None  # that counts as today, in days since 1970; None for the log's last
    span: int | None = None  # of the days that count, up to that one; None for all
    panel: Panel | None = None

    @classmethod
    def from_dict(cls, document: Any) -> "Events":
        require(isinstance(document, dict) and isinstance(document.get("per"), str), "events")
        date, order, day, span, panel = (
            document.get(key, 0) for key in ("date", "order", "day", "span", "panel")
        )
        require(all(isinstance(each, str | None) for each in (date, order, day)), "events")
        require(span is None or (type(span) is int and 0 < span < 10**7 and day), "span")
        require(isinstance(document.get("amounts"), list), "amounts")
        amounts, levels = tuple(map(Amount.from_dict, document["amounts"])), read_texts(document, "levels")
        panel = None if panel is None else Panel.from_dict(panel)
        return cls(document["per"], date, order, amounts, levels, as_day(day) if day else None, span, panel)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "amounts": [each.to_dict() for each in self.amounts],
            "day": None if self.day is None else as_date(self.day),
            "panel": self.panel and vars(self.panel) | {"reading": self.panel.reading.to_dict()},
        }

    def only(self, features: Collection[str]) -> "Events":
        """With just what these new columns need, so that a later log may lack the rest."""
        amounts = tuple(each for each in self.amounts if each.total in features or each.mean in features)
        return replace(self, amounts=amounts, levels=tuple(name for name in self.levels if name in features))


def believable_days(groups: str) -> str:
    """A query for `first_day` and `last_day`, without the few dates that lie beyond a gap, such as typos."""
    return f"""WITH steps AS (
    SELECT day, day - lag(day) OVER (ORDER BY day) AS gap,
      1e0 * (sum(n) OVER (ORDER BY day) - n) / sum(n) OVER () AS earlier
    FROM (SELECT day, sum(n) AS n FROM {groups} WHERE day IS NOT NULL GROUP BY day) AS days
  ), breaks AS (
    SELECT day, earlier FROM steps
    WHERE gap > {LONGEST_GAP} OR (gap > 31 AND earlier NOT BETWEEN 0.01 AND 0.99
      AND gap > 2 * (SELECT max(gap) FROM steps WHERE earlier BETWEEN 0.01 AND 0.99 AND gap <= {LONGEST_GAP}))
  )
  SELECT min(day) AS first_day, max(day) AS last_day FROM steps
  WHERE day >= coalesce((SELECT max(day) FROM breaks WHERE earlier < 0.5), day)
    AND day < coalesce((SELECT min(day) FROM breaks WHERE earlier >= 0.5), day + 1)"""


def summary(
    events: Events, groups: str, ends: str, spend: int | None = None, later: bool = False
) -> tuple[list[str], str]:
    """The names of the new columns, and a query for the id and those, as `f0`, `f1`, ...

    The one row of `ends` has `today`, and the `first_day` and `last_day` outside which a line counts as
    undated. `later` adds what came after today, with the amount at the place `spend`.
    """
    known = "(day IS NULL OR day <= today)"
    now = f"(day IS NULL OR day BETWEEN today - {events.span - 1} AND today)" if events.span else known

    def total(value: str, when: str = now) -> str:
        return f"sum(CASE WHEN {when} THEN {value} END)"

    def orders(when: str) -> str:
        """Each line without an order's id is an order."""
        if not events.order:
            return f"coalesce({total('n', when)}, 0)"
        lone = total("n", f"{when} AND ord IS NULL")
        return f"count(DISTINCT CASE WHEN {when} THEN ord END) + coalesce({lone}, 0)"

    columns = {EVENTS: orders(now)}
    if events.date:
        columns[SINCE_LAST] = "min(CASE WHEN day <= today THEN today - day END)"
        columns[SINCE_FIRST] = f"max(CASE WHEN {now} THEN today - day END)"
    for i, amount in enumerate(events.amounts):
        if amount.total:
            columns[amount.total] = f"CASE WHEN {total('n')} IS NULL THEN 0 ELSE {total(f's{i}')} END"
        if amount.mean:
            values = total(f"c{i}") if len(amount.columns) == 1 else orders(now)
            columns[amount.mean] = f"{total(f's{i}')} / nullif({values}, 0)"
    if later:
        columns[LATER_EVENTS] = orders("day > today")
    if later and spend is not None:
        columns[LATER_SPEND] = f"coalesce({total(f's{spend}', 'day > today')}, 0)"
    figures = "".join(f",\n    {sql} AS f{j}" for j, sql in enumerate(columns.values()))
    query = f"""SELECT id{figures}
  FROM ({_counted(events, groups, ends)}) AS counted
  GROUP BY id HAVING {total("n", known)} > 0"""
    return list(columns), query


def _counted(events: Events, groups: str, ends: str) -> str:
    """The groups with the dates that are believed, and with an order's own amount in just one of them."""
    columns = ["id, ord, n, today", "CASE WHEN day BETWEEN first_day AND last_day THEN day END AS day"]
    for i, amount in enumerate(events.amounts):
        if amount.once:
            is_first = (
                f"row_number() OVER (PARTITION BY id, ord ORDER BY c{i} = 0, day, m{i}) = 1 AND c{i} > 0"
            )
            columns.append(f"CASE WHEN ord IS NULL THEN s{i} WHEN {is_first} THEN m{i} END AS s{i}")
            columns.append(f"CASE WHEN ord IS NULL THEN c{i} WHEN {is_first} THEN 1 END AS c{i}")
        else:
            columns.append(f"s{i}, c{i}" if len(amount.columns) == 1 else f"s{i}")
    return "\n    SELECT " + ",\n      ".join(columns) + f"\n    FROM {groups} CROSS JOIN {ends}\n  "


def product(factors: Sequence[str]) -> str:
    """SQL for an amount from those of its columns. A refund with two minus signs is still a refund."""
    if len(factors) == 1:
        return factors[0]
    quantity, price = factors
    return f"CASE WHEN {quantity} < 0 THEN {quantity} * abs({price}) ELSE {quantity} * {price} END"
