"""How a column writes its dates. DuckDB works it out from its distinct cells."""

import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from whichk.io.spelling import WEEKDAY, is_filled
from whichk.words import shorten

if TYPE_CHECKING:
    from whichk.io.sql import SqlTable

# SQL for the day of a text `t`, in each way that dates are written.
_FIELDS = "translate(regexp_extract(t, '^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}'), '/.', '--')"
_ISO = "translate(regexp_extract(t, '^[0-9]{4}[-/.][0-9]+[-/.][0-9]+'), '/.', '--')"
# Any month's name serves by its first three letters, and a day without its "th".
_BARE = rf"regexp_replace(regexp_replace(lower(t), '^{WEEKDAY}', ''), '([0-9])(st|nd|rd|th)\b', '\1')"
_SHORT = rf"regexp_replace({_BARE}, '([a-z]{{3}})[a-z]*', '\1')"
_THREE_WORDS = rf"regexp_extract(regexp_replace({_SHORT}, '[-,./ ]+', ' ', 'g'), '^\w+ \w+ \w+')"
_SECONDS = r"try_cast(regexp_extract(t, '^([0-9]{9,10})([0-9]{3})*(\.[0-9]*)?$', 1) AS BIGINT)"
_SERIAL = r"try_cast(regexp_extract(t, '^([0-9]{5})(\.[0-9]*)?$', 1) AS INTEGER)"
_WAYS = {
    "year first": f"try_cast({_ISO} AS DATE)",
    "day first": f"try_strptime({_FIELDS}, ['%d-%m-%y', '%d-%m-%Y'])",
    "month first": f"try_strptime({_FIELDS}, ['%m-%d-%y', '%m-%d-%Y'])",
    "short year first": f"try_strptime({_FIELDS}, '%y-%m-%d')",
    "named": f"try_strptime({_THREE_WORDS}, ['%d %b %y', '%d %b %Y', '%b %d %y', '%b %d %Y', '%Y %b %d'])",
    "run together": "try_strptime(regexp_extract(t, '^[0-9]{2}[A-Za-z]{3}[0-9]{4}'), '%d%b%Y')",
    "months": "try_strptime(translate(t, '/', '-'), '%Y-%m')",
    "named months": f"try_strptime(translate({_SHORT}, '-', ' '), ['%b %y', '%b %Y'])",
    "digits": r"try_strptime(regexp_extract(t, '^([0-9]{8})(\.0)?$', 1), '%Y%m%d')",
    "months in digits": r"try_strptime(regexp_extract(t, '^([0-9]{6})(\.0)?$', 1), '%Y%m')",
    "Unix time": f"epoch_ms(1000 * {_SECONDS})",
    "spreadsheet": f"DATE '1899-12-30' + {_SERIAL}",
}
_YEAR_FIRST = "short year first"
_RIVALS = ("day first", "month first", _YEAR_FIRST)
_JUDGED = 2000  # distinct cells
_CURE = "Write the dates as 2026-12-31, or --ignore the column."
_EPOCH = datetime.date(1970, 1, 1)

IS_FILLED = is_filled("t")
IS_DATE = " OR ".join(f"({way}) NOTNULL" for way in _WAYS.values())  # in any of the ways
_CLOCK = r"regexp_extract(lower(t), '(\d\d?):(\d\d)(?::(\d\d))? ?([ap]?)', ['h', 'm', 's', 'half'])"
SECOND = f"""(
    SELECT 3600 * (p.h::INTEGER % if(p.half = '', 24, 12) + if(p.half = 'p', 12, 0)) + 60 * p.m::INTEGER
        + coalesce(try_cast(p.s AS INTEGER), 0)
    FROM (SELECT {_CLOCK} AS p) WHERE p.h != ''
)"""


def to_the_hour(log: "SqlTable", name: str, cell: str) -> str:
    """SQL for a cell of a column without its minutes, which leaves few that differ."""
    if log.types[log.places[name]].startswith(("DATE", "TIMESTAMP")):
        return f"{cell}::DATE"
    return f"split_part({cell}::VARCHAR, ':', 1)"


def day_sql(log: "SqlTable", name: str, cells: str) -> str:
    """SQL for the days since 1970 of a text `t`, in the ways that read those of the query `cells`."""
    texts = f"SELECT DISTINCT trim(t) AS t FROM ({cells}) WHERE {IS_FILLED} ORDER BY hash(t) LIMIT {_JUDGED}"
    first, last = (f"try_cast(split_part({_FIELDS}, '-', {place}) AS INTEGER)" for place in (1, 3))
    figures = [
        f"count(*) FILTER ({_WAYS['day first']} != {_WAYS['month first']})",
        f"max({first}), count(DISTINCT {first}), count(DISTINCT {last})",
        *(f"count({way})" for way in _WAYS.values()),
    ]
    [(unsure, highest, firsts, lasts, *found)] = log.database.rows(
        f"SELECT {', '.join(figures)} FROM ({texts})"
    )
    read = dict(zip(_WAYS, found, strict=True))
    most = max(read[way] for way in _RIVALS)
    rivals = [way for way in _RIVALS if read[way] == most]
    # Years take fewer values than days do, unless each date is the first of its month.
    if most and _YEAR_FIRST in rivals and len(rivals) > 1:
        if lasts <= firsts or highest == 1:
            rivals.remove(_YEAR_FIRST)
        elif lasts >= max(20, 2 * firsts):
            rivals = [_YEAR_FIRST]
    if most and len(rivals) > 1 and (unsure or _YEAR_FIRST in rivals):
        doubt = "the year or the day" if _YEAR_FIRST in rivals else "the day or the month"
        raise ValueError(f"The dates in column {name!r} of {log.source} may have {doubt} first. {_CURE}")
    # ISO dates are never mistaken for others, and so are read however rare they are.
    ways = [
        way for way in _WAYS if way == "year first" or (read[way] and way not in set(_RIVALS) - {rivals[0]})
    ]
    return f"(coalesce({', '.join(f'({_WAYS[way]})::DATE' for way in ways)}) - DATE '1970-01-01')::INTEGER"


def unread_error(log: "SqlTable", name: str, cell: str) -> ValueError:
    return ValueError(f"Cannot read {shorten(cell)!r} in column {name!r} of {log.source} as a date. {_CURE}")


def days_at(log: "SqlTable", name: str, rows: np.ndarray) -> np.ndarray:
    """The days since 1970 in these rows, and NaN where a cell is no date."""
    cells = f"SELECT trim({to_the_hour(log, name, log.text_sql(name))}::VARCHAR) AS t FROM {log.relation}"
    wanted, places = np.unique(rows, return_inverse=True)
    found = log.database.rows(
        f"""SELECT {day_sql(log, name, cells)} FROM (SELECT row_number() OVER () - 1 AS n, t FROM ({cells}))
        WHERE n IN (SELECT unnest('{wanted.tolist()}'::BIGINT[])) ORDER BY n"""
    )
    return np.array(found, float).ravel()[places]


def as_day(date: Any) -> int:
    """The days since 1970 of a date that the user gives."""
    try:
        return (datetime.date.fromisoformat(str(date).strip()[:10]) - _EPOCH).days
    except ValueError:
        raise ValueError(f"{date!r} is no date. Write it as 2026-12-31.") from None


def as_date(day: float) -> str:
    return str(np.datetime64(int(np.floor(day)), "D"))
