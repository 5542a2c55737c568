"""Logs in which nearly every id has a reading at nearly every time. Their rows are series."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.io import dates
from whichk.io.events import Amount, Panel
from whichk.io.levels import Reader
from whichk.io.sql import SqlTable
from whichk.io.table import MAX_COLUMNS, unique_names
from whichk.prepare import names as says
from whichk.prepare.logs.cells import Cells, cell_sql, id_sql, value_sql
from whichk.prepare.planning import Decided

_FULL = 0.8  # of the ids times the times
_FEWEST_TIMES = 4
_TIME = says.CALENDAR | says.word_set("t time hour minute step timestep period wave visit year yr")


@dataclass(frozen=True)
class Readings:
    """The table `name`, of each `id`, the `rank` of a time, the value `x` and its `n` lines."""

    cells: Cells
    name: str

    @classmethod
    def of(
        cls, cells: Cells, time: str, is_date: bool, reading: Amount, readers: Mapping[str, Reader]
    ) -> "Readings":
        log, name = cells.log, cells.log.database.new_name("readings")
        per = cells.per
        key, is_placed = id_sql(log, per, cell_sql(log, per))
        value = value_sql(reading, [log.number_sql(each, readers[each]) for each in reading.columns])
        log.database.rows(
            f"""CREATE TABLE {name} AS
            SELECT {key} AS id, trim({log.text_sql(time)}) AS t, avg({value}) AS x, count(*) AS n
            FROM {log.relation} WHERE {is_placed} GROUP BY ALL"""
        )
        texts = f"SELECT DISTINCT t FROM {name}"
        ranks = f"SELECT t AS cell, try_cast(t AS DOUBLE) AS rank FROM ({texts})"
        if is_date:
            seconds = f"SELECT t AS cell, coalesce({dates.SECOND}, 0) AS second FROM ({texts})"
            hours = f"SELECT *, split_part(cell, ':', 1) AS t FROM ({seconds})"
            ranks = (
                f"SELECT cell, 86400e0 * {dates.day_sql(log, time, hours)} + second AS rank FROM ({hours})"
            )
        log.database.rows(
            f"""CREATE OR REPLACE TABLE {name} AS SELECT id, rank, avg(x) AS x, sum(n) AS n
            FROM {name} JOIN ({ranks}) ON t = cell WHERE isfinite(rank) GROUP BY ALL"""
        )
        return cls(cells, name)

    def are_full(self) -> bool:
        [(readings, lines, ids, times)] = self.cells.log.database.rows(
            f"SELECT count(*), sum(n), count(DISTINCT id), count(DISTINCT rank) FROM {self.name}"
        )
        return _FEWEST_TIMES <= times < MAX_COLUMNS - 1000 and readings >= max(
            _FULL * ids * times, 0.95 * lines
        )

    def times(self, time: str, is_date: bool, today: int | None) -> dict[str, float]:
        """The rank of each time up to today, under the name of its new column."""
        ranks = [
            rank
            for (rank,) in self.cells.log.database.rows(f"SELECT DISTINCT rank FROM {self.name} ORDER BY 1")
        ]
        if not is_date:
            return {f"{time} {rank:.15g}": rank for rank in ranks}
        ranks = [rank for rank in ranks if today is None or rank < 86400 * (today + 1)]
        unit: Any = (
            "s" if any(rank % 60 for rank in ranks) else "m" if any(rank % 86400 for rank in ranks) else "D"
        )
        names = np.datetime_as_string(np.array(ranks, "int64").astype("datetime64[s]"), unit)
        return {name.replace("T", " "): rank for name, rank in zip(names.tolist(), ranks, strict=True)}

    def beside(self, summary: SqlTable, panel: Panel, ranks: Mapping[str, float]) -> SqlTable:
        """The summary with a column for each of the panel's times."""
        import pyarrow as pa

        database = summary.database
        [(n_rows,)] = database.rows(f"SELECT count(*) FROM {summary.relation}")
        places = {ranks[name]: place for place, name in enumerate(panel.times) if name in ranks}
        wanted = database.register(
            pa.table({"rank": pa.array(places, "float64"), "place": pa.array(places.values(), "int64")})
        )
        found = database.connection.sql(
            f"""SELECT wanted.c1 AS place, own.rowid AS row, x FROM {self.name}
            JOIN {wanted} AS wanted ON rank = wanted.c0 JOIN {summary.relation} AS own ON id = own.c0
            WHERE x NOTNULL"""
        ).fetchnumpy()
        series = np.full((len(panel.times), n_rows), np.nan)
        series[found["place"], found["row"]] = found["x"]
        columns = database.register(
            pa.table([pa.array(each, from_pandas=True) for each in series], list(panel.times))
        )
        names = unique_names([summary.headers[0], *panel.times, *summary.headers[1:]])
        query = f"""SELECT own.c0, series.*, own.* EXCLUDE (c0)
            FROM {summary.relation} AS own POSITIONAL JOIN {columns} AS series"""
        table = summary.derive(query, names)
        table.declared = summary.declared
        return table


def numbered_time(decided: Decided, per: str) -> str | None:
    """A column of whole numbers that counts the time, in a log without dates."""
    columns = (each for name, each in decided.columns.items() if name != per and each.whole)
    found = [
        each for each in columns if each.words and _TIME.issuperset(each.words[:1]) and len(each.words) < 3
    ]
    return max(found, key=lambda each: (len(each.values), each.name)).name if found else None


def may_be_full(cells: Cells) -> bool:
    """Whether there are enough cells for nearly every id to have nearly every day."""
    [(ids, days)] = cells.log.database.rows(
        f"SELECT approx_count_distinct(id), count(DISTINCT day) FROM {cells.name}"
    )
    return cells.n_cells >= 0.5 * ids * days
