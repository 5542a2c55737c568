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
_IGNORED = Given(use="ignore", reason="ignored")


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
    for names, option in ((selection.columns, Given(use="cluster")), (selection.ignore, _IGNORED)):
        rows += [(name, option) for name in table.find(n for n in as_names(names) if is_in(table, n))]
    return given_fields(table, Selection(rows))


def _is_new(name: str, row: Given) -> bool:
    return name in (EVENTS, SINCE_LAST, SINCE_FIRST) and row.get("role") not in LOG_ROLES


def as_read(given: Given) -> Given:
    """How a column is to be read, whatever becomes of it in the summary."""
    own = given.only("role", "levels", "missing", "label")
    return own.then(Given(role=_READ_AS[own["role"]])) if own.get("role") in LOG_ROLES else own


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
    rows = [
        (sources[name][0], given[name].only("use", "weight", "log"))
        for name in sources
        if given[name].allows and not events.panel
    ]
    rows += [
        (name, row)
        for name, row in selection.plan or ()
        if row.get("role") not in LOG_ROLES and (is_in(summary, name) or not is_in(log, name))
    ]
    own, defaults = given_fields(summary, Selection(rows)), _defaults(summary, events, spend)
    for name in (name for name in own if own[name].asks):
        defaults[name].pop("use", None)

    def new_names(names: Any) -> list[Any]:
        found = []
        for name in as_names(names):
            if is_in(summary, name) or not is_in(log, name):
                found.append(name)
            else:
                new = (new for old in log.find([name]) for new in sources.get(old, [old]))
                found += filter(summary.kinds.__contains__, new)
        return found

    return replace(
        selection,
        plan=[(name, defaults[name].then(own[name])) for name in own],
        columns=None if selection.columns is None else new_names(selection.columns),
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


def _defaults(summary: Table, events: Events, spend: int | None) -> dict[str, Given]:
    """Recency, orders and spend are clustered. The logarithm of recency would make much of a day or two."""
    key, *others = summary.kinds
    defaults = {key: Given(role="id", use="ignore", reason="id")}
    for name in others:
        role = {} if name in events.levels else {"role": "measure"}
        defaults[name] = Given(use="profile", reason="describes the segments", **role)
    if events.panel:
        return defaults | {name: _clustered("a step of the series", log=False) for name in events.panel.times}
    clustered = {EVENTS: _clustered("the number of events", log=True)}
    if events.order or spend is not None:
        clustered[EVENTS].update(reason="the number of orders", label="orders")
    if events.date:
        clustered[SINCE_LAST] = _clustered("recency", log=False)
    if spend is not None:
        amount = events.amounts[spend]
        clustered[str(amount.total)] = _clustered(f"the sum of {' × '.join(amount.columns)}", log=True)
    if len(clustered) < 2:  # a mere count is too little to go by
        clustered |= {str(each.mean): Given(role="measure") for each in events.amounts}
    return defaults | clustered


def _clustered(reason: str, log: bool) -> Given:
    """A role implies that the column is clustered, unless it is constant."""
    return Given(role="measure", log=log, reason=reason)
