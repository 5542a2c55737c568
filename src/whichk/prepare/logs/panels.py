"""Logs in which nearly every id has a reading at nearly every time. Their rows are series."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from whichk.io import dates
from whichk.io.events import Amount, Panel
from whichk.io.levels import recoded
from whichk.io.sql import SqlTable
from whichk.io.table import MAX_COLUMNS, unique_names
from whichk.prepare import names as says
from whichk.prepare.column import Column
from whichk.prepare.logs.grouped import GroupedLog, cell_sql, id_sql, value_sql

_FULL = 0.8  # of the ids times the times
_FEWEST_TIMES = 4
_TIME = says.CALENDAR | says.word_set("t time hour minute step timestep period wave visit year yr")


class PanelReadings:
    """The table `name`, of each `id`, the `rank` of a time, the value `x` and its `n` lines."""

    def __init__(self, grouped: GroupedLog, time: str, reading: Amount, today: int | None = None) -> None:
        log, name = grouped.log, grouped.log.database.new_name("readings")
        self.name, self._rows = name, log.database.rows
        self._time, self._is_date, self._today = time, bool(grouped.date), today
        key, is_placed = id_sql(log, grouped.per, cell_sql(log, grouped.per))
        value = value_sql(reading, [log.number_sql(each, grouped.readers[each]) for each in reading.columns])
        self._rows(
            f"""CREATE TABLE {name} AS
            SELECT {key} AS id, trim({log.text_sql(time)}) AS t, avg({value}) AS x, count(*) AS n
            FROM {log.relation} WHERE {is_placed} GROUP BY ALL"""
        )
        texts = f"SELECT DISTINCT t FROM {name}"
        ranks = f"SELECT t AS cell, try_cast(t AS DOUBLE) AS rank FROM ({texts})"
        if self._is_date:
            seconds = f"SELECT t AS cell, coalesce({dates.SECOND}, 0) AS second FROM ({texts})"
            hours = f"SELECT *, split_part(cell, ':', 1) AS t FROM ({seconds})"
            day = dates.day_sql(log, time, hours)
            ranks = f"SELECT cell, 86400e0 * {day} + second AS rank FROM ({hours})"
        self._rows(
            f"""CREATE OR REPLACE TABLE {name} AS SELECT id, rank, avg(x) AS x, sum(n) AS n
            FROM {name} JOIN ({ranks}) ON t = cell WHERE isfinite(rank) GROUP BY ALL"""
        )

    def are_full(self) -> bool:
        figures = "count(*), sum(n), count(DISTINCT id), count(DISTINCT rank)"
        [(readings, lines, ids, times)] = self._rows(f"SELECT {figures} FROM {self.name}")
        fits = _FEWEST_TIMES <= times < MAX_COLUMNS - 1000
        return fits and readings >= max(_FULL * ids * times, 0.95 * lines)

    @cached_property
    def times(self) -> dict[str, float]:
        """The rank of each time up to today, under the name of its new column."""
        ranks = [rank for (rank,) in self._rows(f"SELECT DISTINCT rank FROM {self.name} ORDER BY 1")]
        if not self._is_date:
            return {f"{self._time} {rank:.15g}": rank for rank in ranks}
        ranks = [rank for rank in ranks if self._today is None or rank < 86400 * (self._today + 1)]
        unit: Any = "s" if np.mod(ranks, 60).any() else "m" if np.mod(ranks, 86400).any() else "D"
        names = np.datetime_as_string(np.array(ranks, "int64").astype("datetime64[s]"), unit)
        return {name.replace("T", " "): rank for name, rank in zip(names.tolist(), ranks, strict=True)}

    def beside(self, summary: SqlTable, panel: Panel) -> SqlTable:
        """The summary with a column for each of the panel's times."""
        import pyarrow as pa

        database = summary.database
        ranks, rows, values = database.arrays(
            f"""SELECT rank, own.rowid AS row, x FROM {self.name}
            JOIN {summary.relation} AS own ON id = own.c0 WHERE x NOTNULL"""
        )
        places = {self.times[name]: place for place, name in enumerate(panel.times) if name in self.times}
        series = np.full((len(panel.times) + 1, summary.n_rows), np.nan)  # the last for any other time
        series[recoded(ranks, places, -1).astype(int), rows] = values
        arrays = [pa.array(each, from_pandas=True) for each in series[:-1]]
        columns = database.register(pa.table(arrays, list(panel.times)))
        names = unique_names([summary.headers[0], *panel.times, *summary.headers[1:]])
        query = f"""SELECT own.c0, series.*, own.* EXCLUDE (c0)
            FROM {summary.relation} AS own POSITIONAL JOIN {columns} AS series"""
        table = summary.derive(query, names)
        table.declared = summary.declared
        return table


def numbered_time(columns: Mapping[str, Column], per: str) -> str | None:
    """A column of whole numbers that counts the time, in a log without dates."""
    whole = (each for name, each in columns.items() if name != per and each.whole)
    found = [each for each in whole if 0 < len(each.words) < 3 and each.words[0] in _TIME]
    return max(found, key=lambda each: (len(each.values), each.name)).name if found else None


def may_be_full(grouped: GroupedLog) -> bool:
    """Whether there are enough groups for nearly every id to have nearly every day."""
    [(ids, days)] = grouped.log.database.rows(
        f"SELECT approx_count_distinct(id), count(DISTINCT day) FROM {grouped.name}"
    )
    return grouped.n_groups >= 0.5 * ids * days
