"""Turns a log of events into one row for each customer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.io.levels import Reader
from whichk.io.spelling import WEEKDAY, Spelling
from whichk.io.table import Declared, Table, unique_names
from whichk.stored import read_texts, require
from whichk.words import count

# SQL for the day of a text `t`, in each way that dates are written.
_NUMERIC = "translate(regexp_extract(t, '^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}'), '/.', '--')"
_ISO = "translate(regexp_extract(t, '^[0-9]{4}[-/.][0-9]+[-/.][0-9]+'), '/.', '--')"
_DATED = f"regexp_replace(t, '^{WEEKDAY}', '', 'i')"
_THREE_WORDS = rf"regexp_extract(regexp_replace({_DATED}, '[-,. ]+', ' ', 'g'), '^\w+ \w+ \w+')"
_SECONDS = r"try_cast(regexp_extract(t, '^([0-9]{10})([0-9]{3})*(\.[0-9]*)?$', 1) AS BIGINT)"
_SERIAL = r"try_cast(regexp_extract(t, '^([0-9]{5})(\.[0-9]*)?$', 1) AS INTEGER)"
_DAYS = {
    "year first": f"try_cast({_ISO} AS DATE)",
    "day first": f"try_strptime({_NUMERIC}, ['%d-%m-%y', '%d-%m-%Y'])",
    "month first": f"try_strptime({_NUMERIC}, ['%m-%d-%y', '%m-%d-%Y'])",
    "named": f"try_strptime({_THREE_WORDS}, ['%d %b %y', '%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y'])",
    "run together": "try_strptime(regexp_extract(t, '^[0-9]{2}[A-Za-z]{3}[0-9]{4}'), '%d%b%Y')",
    "months": "try_strptime(translate(t, '/', '-'), '%Y-%m')",
    "digits": r"try_strptime(regexp_extract(t, '^([0-9]{8})(\.0)?$', 1), '%Y%m%d')",
    "Unix time": f"epoch_ms(1000 * {_SECONDS})",
    "spreadsheet": f"DATE '1899-12-30' + {_SERIAL}",
}


@dataclass(frozen=True)
class Events:
    """Which columns of a log are summed up."""

    per: str
    date: str | None
    amounts: tuple[str, ...]
    codes: list[list[float]]  # for "no answer", in each amount

    @classmethod
    def from_dict(cls, document: Any) -> "Events":
        require(isinstance(document, dict) and isinstance(document.get("per"), str), "events")
        require(isinstance(document.get("date", 0), str | None), "events")
        amounts, codes = read_texts(document, "amounts"), document.get("codes")
        require(isinstance(codes, list) and len(codes) == len(amounts), "codes")
        return cls(
            document["per"], document["date"], amounts, [list(map(float, own)) for own in document["codes"]]
        )


def summed_up(table: Table, events: Events, readers: Mapping[str, Reader]) -> Table:
    """One row for each value of `events.per`, in rising order. Days count back from the log's last."""
    from whichk.io.joining import as_sql

    log = as_sql(table)
    key = f"trim({log.text_sql(events.per)})"
    columns = {"events": "count(*)"}
    inputs = [f"c{log.places[events.per]} AS id", f"{key} AS key"]
    if events.date:
        inputs.append(f"trim({log.text_sql(events.date)}) AS t, ({_day(log, events.date)})::DATE AS day")
        columns |= {
            f"days_since_{end}": f"max(max(day)) OVER () - {pick}(day)"
            for end, pick in (("last", "max"), ("first", "min"))
        }
    for i, name in enumerate(events.amounts):
        inputs.append(f"{log.number_sql(name, readers[name])} AS a{i}")
        usable = f"isfinite(a{i})" + "".join(f" AND a{i} != '{code}'::DOUBLE" for code in events.codes[i])
        # Rounding hides the order in which threads add up.
        columns |= {
            f"{name}_{how}": f"round({f}(a{i}) FILTER ({usable}), 6)"
            for how, f in (("sum", "fsum"), ("mean", "favg"))
        }
    names = unique_names([events.per, *columns])
    summed = log.derive(
        f"""SELECT min(id), {", ".join(columns.values())}
        FROM (SELECT {", ".join(inputs)} FROM {log.relation}) WHERE NOT isnan({Spelling().sql("key")})
        GROUP BY key ORDER BY try_cast(key AS DOUBLE), key""",
        names,
    )
    [(n_rows, n_events)] = summed.database.rows(f"SELECT count(*), sum(c1) FROM {summed.relation}")
    [(n_lines,)] = log.database.rows(f"SELECT count(*) FROM {log.relation}")
    summed.notes.append(
        f"Summed up {count(n_events or 0, 'event')} as {count(n_rows, 'row')}, one for each {events.per}"
        + (f", with days counted by {events.date}." if events.date else ".")
    )
    if n_lines > (n_events or 0):
        summed.notes.append(
            f"Could not place {count(n_lines - (n_events or 0), 'event')} with no {events.per}."
        )
    summed.declared = {names[0]: Declared("index")}
    return summed


def event_date(log: Any, per: str, dates: Sequence[str]) -> str | None:
    """The first of these columns of an `SqlTable` that changes from event to event, unlike a birthday."""
    if len(dates) < 2:
        return next(iter(dates), None)
    readable = " OR ".join(f"({day}) NOTNULL" for day in _DAYS.values())
    found = [
        log.database.rows(
            f"""SELECT coalesce(sum(ids), 0), count(*) FROM (
                SELECT {_day_text(log, name)} AS t, count(DISTINCT {log.text_sql(per)}) AS ids
                FROM {log.relation} GROUP BY t
            ) WHERE {readable}"""
        )[0]
        for name in dates
    ]
    visits, days = np.array(found, float).T
    busy = visits >= 0.8 * visits.max()
    return dates[int(np.argmax(busy & (days >= days[busy].max() / 2)))]


def traits(log: Any, per: str, names: Sequence[str]) -> list[str]:
    """The columns of an `SqlTable` that never change within an id, such as an age."""
    # The leading rows settle most columns.
    for rows in (f"(FROM {log.relation} LIMIT 10000)", log.relation):
        if names:
            steady = ", ".join(f"min({cell}) = max({cell})" for cell in map(log.text_sql, names))
            query = f"SELECT {steady} FROM {rows} GROUP BY {log.text_sql(per)}"
            [found] = log.database.rows(f"SELECT bool_and(COLUMNS(*)) FROM ({query})")
            names = [name for name, same in zip(names, found, strict=True) if same is not False]
    return list(names)


def days_at(log: Any, name: str, rows: np.ndarray) -> np.ndarray:
    """The days since 1970 in these rows of an `SqlTable`, and NaN where a cell is no date."""
    import pyarrow as pa

    wanted = log.database.register(pa.table({"row": rows, "place": np.arange(len(rows))}))
    found = log.database.rows(
        f"""SELECT ({_day(log, name)})::DATE - DATE '1970-01-01'
        FROM (SELECT row_number() OVER () - 1 AS n, trim({log.text_sql(name)}) AS t FROM {log.relation})
        JOIN {wanted} AS wanted ON n = wanted.c0 ORDER BY wanted.c1"""
    )
    return np.array(found, float).ravel()


def _day_text(log: Any, name: str) -> str:
    return f"regexp_replace(trim({log.text_sql(name)}), '[ T][0-9]+:.*', '')"


def _day(log: Any, name: str) -> str:
    """SQL for the day of each cell, in the way that reads the most of them."""
    counts = ", ".join(f"count({day})" for day in _DAYS.values())
    differ = f"count(*) FILTER ({_DAYS['day first']} != {_DAYS['month first']})"
    cells = f"SELECT DISTINCT {_day_text(log, name)} AS t FROM {log.relation}"
    [(total, unsure, *found)] = log.database.rows(f"SELECT count(t), {differ}, {counts} FROM ({cells})")
    read = dict(zip(_DAYS, found, strict=True))
    cure = "Write the dates as 2026-12-31, or --ignore the column."
    if max(found) < 0.9 * total - 2:
        raise ValueError(f"Cannot read the dates in column {name!r} of {log.source}. {cure}")
    if unsure and read["day first"] == read["month first"]:
        raise ValueError(
            f"The dates in column {name!r} of {log.source} may have the day or the month first. {cure}"
        )
    unlikelier = "day first" if read["day first"] < read["month first"] else "month first"
    ways = [f"({day})::DATE" for way, day in _DAYS.items() if read[way] and way != unlikelier]
    return f"coalesce({', '.join(ways) or 'NULL'})"
