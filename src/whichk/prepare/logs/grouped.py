"""One pass over a log groups its lines by id, order and time. All else comes from those groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from whichk.io import dates
from whichk.io.events import LATER_SPEND, LONGEST_GAP, Amount, Events, believable_days, product, summary
from whichk.io.levels import Reader
from whichk.io.spelling import is_filled
from whichk.io.sql import SqlTable
from whichk.io.table import Declared, unique_names
from whichk.words import Quoting, count, shorten

Ends = tuple[int, int]  # the first and the last day that are believed

_MEGABYTES = 1000  # DuckDB keeps anything beyond on the disk
_JUDGED_GROUPS = 100_000
_UNREAD = 0.01  # with a larger share of dates that cannot be read, the log is refused


@dataclass(frozen=True)
class Steadiness:
    """How an amount behaves within each id, or within each order."""

    groups: int  # that have several values
    share: float  # of those, in which all the values are the same
    values: int  # that differ from group to group


class GroupedLog:
    """The table `name`, as `io.events` describes it. `totals` are the numbers of lines that sum up others."""

    def __init__(
        self, log: SqlTable, events: Events, readers: Mapping[str, Reader], totals: Sequence[int] = ()
    ) -> None:
        self.log, self.per, self.date, self.readers = log, events.per, events.date, readers
        self._rows = log.database.rows
        self.name, raw = log.database.new_name("summed"), log.database.new_name("raw")
        self._rows(f"SET memory_limit = '{_MEGABYTES}MB'")
        self._rows(f"CREATE TABLE {raw} AS {_pass(log, events, readers, totals)}")
        [(self.misread, lines)] = self._rows(f"SELECT bool_or(misread), sum(n) FROM {raw}")
        source, day = raw, "NULL::INTEGER"
        if events.date:
            hour = dates.to_the_hour(log, events.date, "t")
            texts = f"SELECT cell, trim(cell::VARCHAR) AS t FROM (SELECT DISTINCT {hour} AS cell FROM {raw})"
            self._rows(f"CREATE OR REPLACE TABLE hours AS {texts}")
            days = f"SELECT cell, {dates.day_sql(log, events.date, 'FROM hours')} AS day FROM hours"
            source, day = f"{raw} LEFT JOIN ({days}) ON {hour} = cell", "day"
        key, is_placed = id_sql(log, events.per, "id")
        self._rows(
            f"""CREATE TABLE {self.name} AS
            SELECT {key} AS id, {day} AS day, CASE WHEN {day} ISNULL THEN t::VARCHAR END AS t,
                {raw}.* EXCLUDE (id, t, misread)
            FROM {source} WHERE {is_placed}"""
        )
        self._rows(f"DROP TABLE {raw}")
        [(self.n_groups, self.n_lines)] = self._rows(f"SELECT count(*), sum(n) FROM {self.name}")
        if not self.n_lines:
            raise ValueError(f"{log.source} has no event with a value in {events.per}.")
        self._unplaced = lines - self.n_lines

    @cached_property
    def believable(self) -> Ends | None:
        """None where there are no dates."""
        [(first, last)] = self._rows(believable_days(self.name))
        return None if first is None else (first, last)

    @cached_property
    def extent(self) -> Ends:
        """The first and the last of all the dates."""
        return self._rows(f"SELECT min(day), max(day) FROM {self.name}")[0]

    def ends_as_of(self, as_of: int) -> Ends:
        """Whatever follows a day that the user gives is later, however far off it lies."""
        if self.believable is None:
            raise ValueError(f"as_of needs the dates of the events, and {self.log.source} has none.")
        first, last = self.believable
        if as_of < first:
            begins = f"{self.log.source} only begins on {dates.as_date(first)}"
            raise ValueError(f"as_of is {dates.as_date(as_of)}, but {begins}.")
        return first, max(last, as_of + LONGEST_GAP)

    def steadiness(self, place: int, within_orders: bool) -> Steadiness:
        """Of the amount at this place. A large log is judged by some of its ids."""
        total, most, values = f"sum(s{place})", f"max(m{place})", f"sum(c{place})"
        is_steady = f"abs({total} - {most} * {values}) <= 1e-9 * abs({total})"
        groups = f"""SELECT {most} AS most,
                CASE WHEN {values} > 1 THEN {is_steady} END AS same
            FROM {self.name} WHERE hash(id) % {self.n_groups // _JUDGED_GROUPS + 1} = 0
            {"AND ord NOTNULL GROUP BY id, ord" if within_orders else "GROUP BY id"}"""
        figures = "count(same), coalesce(avg(same::INTEGER), 0), count(DISTINCT most)"
        return Steadiness(*self._rows(f"SELECT {figures} FROM ({groups})")[0])

    def summed_up(
        self,
        events: Events,
        ends: Ends | None,
        today: int | None,
        spend: int | None = None,
        later: bool = False,
    ) -> SqlTable:
        """One row for each id that is known by `today`, in rising order."""
        days = [f"{'NULL' if day is None else day}::INTEGER" for day in (*(ends or (None, None)), today)]
        names, query = summary(events, self.name, "ends", spend, later)
        amounts = {LATER_SPEND, *(name for each in events.amounts for name in (each.total, each.mean))}
        # Rounding hides the order in which threads add up.
        columns = [f"round(f{j}, 6)" if name in amounts else f"f{j}::BIGINT" for j, name in enumerate(names)]
        levels = [f"k{j}" for j in range(len(events.levels))]
        names = unique_names([events.per, *names, *events.levels])
        table = self.log.derive(
            f"""WITH ends(first_day, last_day, today) AS (SELECT {", ".join(days)})
            SELECT {", ".join(["id", *columns, *levels])}
            FROM ({query}) {" ".join(f"LEFT JOIN ({self._commonest(each)}) USING (id)" for each in levels)}
            ORDER BY try_cast(id AS DOUBLE), id""",
            names,
        )
        declared = self.log.declared
        table.declared = {name: declared[name] for name in events.levels if name in declared}
        table.declared[names[0]] = Declared("index")
        return table

    def sentence(self, summary: SqlTable, span: int | None = None, today: int | None = None) -> str:
        """The start of a sentence on how the log became this summary."""
        said = f"Summed up {count(self.n_lines, 'line')} as {count(summary.n_rows, 'row')}"
        days = (
            f", over the {count(span, 'day')} to {dates.as_date(today)}" if span and today is not None else ""
        )
        return f"{said}, one for each {self.per}{days}"

    def notes(self, ends: Ends | None) -> list[str]:
        """On the lines that have no id, or no date to be believed. Too many unread dates are refused."""
        per, date, notes = self.per, self.date, []
        if self._unplaced:
            notes.append(f"Could not place {count(self._unplaced, 'line')} with no {per}.")
        if not date:
            return notes
        first, last = ends or (0, 0)
        [(unread, example, undated, beyond, earliest, latest)] = self._rows(
            f"""SELECT sum(n) FILTER ({dates.IS_FILLED}), min(t) FILTER ({dates.IS_FILLED}),
                sum(n) FILTER (day ISNULL), sum(n) FILTER (day NOTNULL), min(day), max(day)
            FROM {self.name} WHERE day ISNULL OR day NOT BETWEEN {first} AND {last}"""
        )
        if unread and unread > _UNREAD * self.n_lines:
            raise dates.unread_error(self.log, date, example)
        if undated:
            said = f"Counted {count(undated, 'line')} with no date to be read in {date}, but not for recency"
            notes.append(Quoting(f"{said}: {shorten(example)!r}.", f"{said}.") if unread else f"{said}.")
        if beyond:
            said = f"Took {count(beyond, 'line')} for undated, as lying far from all the other dates"
            wild = dates.as_date(latest if latest > last else earliest)
            notes.append(Quoting(f"{said}: {wild}.", f"{said}."))
        return notes

    def _commonest(self, level: str) -> str:
        return f"""SELECT id, arg_min({level}, (-n, {level})) AS {level} FROM (
            SELECT id, {level}, sum(n)::BIGINT AS n FROM {self.name}, ends
            WHERE {level} NOTNULL AND NOT coalesce(day > today AND day <= last_day, false)
            GROUP BY id, {level}
        ) GROUP BY id"""


def cell_sql(log: SqlTable, name: str) -> str:
    """SQL for a column's cells as they are, or as text where they are nothing that can be grouped."""
    return log.text_sql(name) if log.kinds[name] in ("text", "nested") else f"c{log.places[name]}"


def id_sql(log: SqlTable, per: str, cell: str) -> tuple[str, str]:
    """SQL for an id as it is grouped, and for whether there is one."""
    if log.kinds[per] == "number":
        return cell, f"NOT isnan({cell}::DOUBLE)"
    if log.kinds[per] == "date":
        return cell, f"{cell} NOTNULL"
    # Most ids begin with a digit, which spares them the longer test.
    return f"trim({cell})", f"CASE WHEN {cell} BETWEEN '0' AND ':' THEN true ELSE {is_filled(cell)} END"


def value_sql(amount: Amount, cells: Sequence[str]) -> str:
    """SQL for an amount from the numbers of its columns, or NULL where one is missing."""
    usable = [f"isfinite({x})" for x in cells]
    for x, ranges in zip(cells, amount.missing, strict=True):
        usable += [f"{x} NOT BETWEEN '{low}'::DOUBLE AND '{high}'::DOUBLE" for low, high in ranges]
    return f"CASE WHEN {' AND '.join(usable)} THEN {product(cells)} END"


def _pass(log: SqlTable, events: Events, readers: Mapping[str, Reader], totals: Sequence[int]) -> str:
    order = cell_sql(log, events.order) if events.order else "NULL"
    time = cell_sql(log, events.date) if events.date else "NULL::VARCHAR"
    if events.date and not events.order:  # the lines of an order share their time anyway
        time = dates.to_the_hour(log, events.date, time)
    keys = {"id": cell_sql(log, events.per), "ord": f"if({order} NOTNULL, hash({order}), NULL)", "t": time}
    keys |= {f"k{j}": cell_sql(log, name) for j, name in enumerate(events.levels)}
    names = list(dict.fromkeys(name for each in events.amounts for name in each.columns))
    numbers = {f"x{j}": log.number_sql(name, readers[name]) for j, name in enumerate(names)}
    amounts = [value_sql(each, [f"x{names.index(name)}" for name in each.columns]) for each in events.amounts]
    source = log.relation
    if totals:
        source = f"(FROM {source} QUALIFY row_number() OVER () - 1 NOT IN ({', '.join(map(str, totals))}))"
    read = f"SELECT {', '.join(f'{sql} AS {name}' for name, sql in (keys | numbers).items())} FROM {source}"
    valued = f"SELECT *{''.join(f', {sql} AS a{i}' for i, sql in enumerate(amounts))} FROM ({read})"
    misread = " OR ".join(f"isinf({x})" for x in numbers) or "false"
    figures = ["count(*)::INTEGER AS n", f"bool_or({misread}) AS misread"]
    for i, amount in enumerate(events.amounts):
        figures.append(f"sum(a{i}) AS s{i}")
        if len(amount.columns) == 1:
            figures += [f"count(a{i})::INTEGER AS c{i}", f"max(a{i}) AS m{i}"]
    return f"SELECT {', '.join([*keys, *figures])} FROM ({valued}) GROUP BY {', '.join(keys)}"
