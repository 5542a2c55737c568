"""What the user says of a log's columns and of the new ones, and the defaults for those."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whichk.io.events import EVENTS, SINCE_FIRST, SINCE_LAST, Events
from whichk.io.table import Table
from whichk.prepare.given import Given, given_fields
from whichk.prepare.roles.table import LOG_ROLES
from whichk.prepare.selection import Selection, as_names

_READ_AS = dict.fromkeys(LOG_ROLES, "measure") | {"order": "id"}


def is_in(table: Table, name: object) -> bool:
    try:
        return bool(table.find([name]))
    except ValueError:
        return False


def of_the_log(table: Table, selection: Selection) -> dict[str, Given]:
    """What the user says of the log's own columns. To ignore one is to leave it out of the summary."""
    rows = [
        (name, row) for name, row in selection.plan or () if is_in(table, name) and not _is_new(name, row)
    ]
    given = given_fields(table, Selection(rows))
    options = [
        (selection.columns, {"use": "cluster"}),
        (selection.ignore, {"use": "ignore", "reason": "ignored"}),
    ]
    for names, fields in options:
        for name in table.find(each for each in as_names(names) if is_in(table, each)):
            given[name] = given.get(name, Given()).then(Given(fields))
    return given


def _is_new(name: str, row: Given) -> bool:
    return name in (EVENTS, SINCE_LAST, SINCE_FIRST) and row.fields.get("role") not in _READ_AS


def as_read(given: Mapping[str, Given]) -> list[tuple[str, Given]]:
    """How the columns are to be read, whatever becomes of them in the summary."""
    rows = []
    for name, row in given.items():
        own = only(row, "role", "levels", "missing", "label")
        role = _READ_AS.get(own.fields.get("role", ""))
        rows.append((name, own.then(Given({"role": role})) if role else own))
    return rows


def only(row: Given, *keys: str) -> Given:
    return Given({key: row.fields[key] for key in keys if key in row.fields}, row.where)


def among_new_columns(
    log: Table,
    summary: Table,
    selection: Selection,
    events: Events,
    given: Mapping[str, Given],
    spend: int | None,
) -> Selection:
    """The defaults for the new columns, and then whatever the user says of them or of their sources."""
    sources = _sources(events)
    # One new column stands for each of the log's. A panel's series is clustered whole or not at all.
    asked = [
        (sources[name][0], only(row, "use", "weight", "log"))
        for name, row in given.items()
        if name in sources and row.fields.get("use", "cluster") == "cluster" and not events.panel
    ]
    own = [
        (name, row)
        for name, row in selection.plan or ()
        if row.fields.get("role") not in LOG_ROLES and (is_in(summary, name) or not is_in(log, name))
    ]
    implying = [name for name, row in [*asked, *own] if row.fields.keys() & {"weight", "role"}]
    wanted = set(summary.find(name for name in implying if is_in(summary, name)))
    defaults = [
        (name, Given({key: value for key, value in fields.items() if key != "use" or name not in wanted}))
        for name, fields in _defaults(summary, events, spend).items()
        if name in summary.kinds
    ]

    def new_names(names: Any) -> list[Any]:
        found = []
        for name in as_names(names):
            old = log.find([name]) if is_in(log, name) and not is_in(summary, name) else []
            found += (
                [new for each in old for new in sources.get(each, [each]) if new in summary.kinds]
                if old
                else [name]
            )
        return found

    columns = None if selection.columns is None else new_names(selection.columns)
    plan_rows = [*defaults, *asked, *own]
    return replace(
        selection,
        plan=plan_rows,
        columns=columns,
        ignore=new_names(selection.ignore),
        missing=None,
        find_codes=False,
    )


def _sources(events: Events) -> dict[str, list[str]]:
    """The new columns that each of the log's gives, with the one that stands for it first."""
    sources: dict[str, list[str]] = {}
    if events.date:
        sources[events.date] = [SINCE_LAST, SINCE_FIRST]
    if events.order:
        sources[events.order] = [EVENTS]
    for amount in events.amounts:
        for name in amount.columns:
            sources.setdefault(name, []).extend(filter(None, (amount.total, amount.mean)))
    if events.panel:
        sources |= {
            name: list(events.panel.times) for name in (events.panel.time, *events.panel.reading.columns)
        }
    return sources


def _defaults(summary: Table, events: Events, spend: int | None) -> dict[str, dict[str, Any]]:
    """Recency, orders and spend are clustered. The logarithm of recency would make much of a day or two."""
    what = "orders" if events.order or spend is not None else "events"
    fields: dict[str, dict[str, Any]] = {
        name: {"use": "profile", "reason": "describes the segments"}
        | ({} if name in events.levels else {"role": "measure"})
        for name in list(summary.kinds)[1:]
    }
    fields[next(iter(summary.kinds))] = {"role": "id", "use": "ignore", "reason": "id"}
    label = {"label": what} if what != EVENTS else {}
    if events.panel:
        return fields | dict.fromkeys(events.panel.times, _clustered("a step of the series", log=False))
    clustered = {EVENTS: _clustered(f"the number of {what}", log=True) | label}
    if events.date:
        clustered[SINCE_LAST] = _clustered("recency", log=False)
    if spend is not None:
        amount = events.amounts[spend]
        clustered[str(amount.total)] = _clustered(f"the sum of {' × '.join(amount.columns)}", log=True)
    if len(clustered) < 2:  # a mere count is too little to go by
        clustered |= {str(each.mean): {"role": "measure"} for each in events.amounts}
    return fields | clustered


def _clustered(reason: str, log: bool) -> dict[str, Any]:
    """A role implies that the column is clustered, unless it is constant."""
    return {"role": "measure", "log": log, "reason": reason}
