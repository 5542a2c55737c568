"""Turns a log into the table that is clustered, with one row for each id."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from whichk.compute.threads import Run
from whichk.io.dates import as_date, as_day
from whichk.io.events import Amount, Events, Panel
from whichk.io.joining import as_sql
from whichk.io.levels import Reader
from whichk.io.numbers.reading import first_few
from whichk.io.sql import SqlTable
from whichk.io.table import Table, unique_names
from whichk.prepare.logs import panels
from whichk.prepare.logs.cells import Cells
from whichk.prepare.logs.given import among_new_columns, as_read, is_in, of_the_log
from whichk.prepare.logs.roles import Fields, log_plan, rivals
from whichk.prepare.plan import Plan
from whichk.prepare.planned import Planned
from whichk.prepare.reading import read_table
from whichk.prepare.roles.table import LOG_ROLES, ROLES
from whichk.prepare.selection import Selection, as_names
from whichk.prepare.treatment import Treatment
from whichk.words import count, listing

_HEAD = 30_000  # lines of a large log, which show how its columns are written
_MOST_LINES = 1_000_000  # of a log that is read whole for that


@dataclass(frozen=True)
class Summed:
    table: Table  # one row for each id
    events: Events
    selection: Selection  # among the new columns
    plan: Plan  # of the log's own
    decimal: str | None  # the mark that its cells prove


def sum_up(table: Table, selection: Selection, decimal: str | None, run: Run) -> Summed:
    """The plan, `columns` and `ignore` may name columns of the log or of the new table."""
    log, per = as_sql(table), table.find([selection.per])[0]
    as_of = None if selection.as_of is None else as_day(selection.as_of)
    given = of_the_log(table, selection)
    fields = {name: row.fields for name, row in given.items()}
    is_large = (
        table.parts.streamed or log.database.rows(f"SELECT count(*) FROM {log.relation}")[0][0] > _MOST_LINES
    )
    # The leading lines are only a hint. Unless they show how every number is written, the whole log decides.
    for sample in [_head(log), table] if is_large else [table]:
        own = Selection(as_read(given), missing=selection.missing, log=False, find_codes=selection.find_codes)
        read = read_table(sample, own, None, decimal, Treatment(), run)
        plan = log_plan(read.decided, log if sample is table else as_sql(sample), per, fields)
        readers = {name: reading.reader for name, reading in read.decided.readings.items()}
        events = _events(plan, read, per)
        cells = Cells(log, events, readers, read.totals if sample is table else ())
        if not cells.misread:
            break
    events, ends = _with_steady(events, plan, cells), cells.believable
    if as_of is not None:
        ends = cells.ends_as_of(as_of)
    if ends:
        today = ends[1] if as_of is None else as_of
        events = replace(events, day=today, span=today - ends[0] + 1)
    notes = cells.notes(ends)
    spend = _spend(plan, events)
    later = as_of is not None and cells.extent[1] > as_of
    summary = cells.summed_up(events, ends, events.day, spend, later)
    if found := _panel(cells, events, plan, read, fields, readers, selection):
        panel, readings, ranks = found
        events, summary = replace(events, panel=panel), readings.beside(summary, panel, ranks)
        plan = _with_reading(plan, panel)
    numbers = [name for each in events.amounts for name in each.columns]
    summary.notes = [
        *read.notes,
        *_notes(events, plan, cells, summary, later),
        *notes,
        *first_few(read.column_notes, numbers),
    ]
    return Summed(
        summary,
        events,
        among_new_columns(table, summary, selection, events, given, spend),
        plan,
        read.decimal,
    )


def _head(log: SqlTable) -> SqlTable:
    head = log.derive(f"FROM {log.relation} LIMIT {_HEAD}", log.headers)
    head.declared, head.named = log.declared, log.named
    return head


def _events(plan: Plan, read: Planned, per: str) -> Events:
    used = {each.role: each.column for each in plan if each.use == "cluster"}
    columns, readings = read.decided.columns, read.decided.readings
    amounts, levels = [], []
    if "price" in used and "quantity" in used:
        pair, name = (used["quantity"], used["price"]), unique_names([*plan.names, "spend"])[-1]
        amounts.append(
            Amount(pair, tuple(readings[each].missing for each in pair), name, f"{name}_per_order")
        )
    for record in plan:
        name, column = record.column, columns[record.column]
        if (
            record.use == "ignore"
            or record.role == "order"
            or (name == used.get("date") and record.role == "date")
        ):
            continue
        is_flag = (
            record.role == "category" and column.is_numbers and column.n_levels == 2 and not column.is_worded
        )
        if record.role in LOG_ROLES or (
            name in readings and (ROLES[record.role].encoding == "measure" or is_flag)
        ):
            total = None if record.role in ("price", "rating") else f"{name}_sum"
            amounts.append(Amount((name,), (readings[name].missing,), total, f"{name}_mean"))
        elif column.kind != "nested":
            levels.append(name)
    return Events(per, used.get("date"), used.get("order"), tuple(amounts), tuple(levels))


def _with_steady(events: Events, plan: Plan, cells: Cells) -> Events:
    """An age is not summed over a customer's orders, nor an order's total over its lines."""
    amounts = list(events.amounts)
    for place, amount in enumerate(events.amounts):
        record = plan[amount.columns[0]]
        if record.role in ("quantity", "price"):
            continue
        by_id = cells.steadiness(place, within_orders=False)
        if by_id.groups and by_id.share == 1 and by_id.values > 1:
            amounts[place] = amount if record.use == "cluster" else replace(amount, total=None)
        elif events.order:
            by_order = cells.steadiness(place, within_orders=True)
            once = by_order.groups >= 5 and by_order.share >= 0.99 and by_order.values >= 10
            amounts[place] = replace(amount, once=once)
    return replace(events, amounts=tuple(amounts))


def _spend(plan: Plan, events: Events) -> int | None:
    """The place of the amount that is the spend, or the quantity in a log without money."""
    for place, amount in enumerate(events.amounts):
        if (record := plan[amount.columns[0]]).role in LOG_ROLES and record.use == "cluster":
            return place
    return None


def _panel(
    cells: Cells,
    events: Events,
    plan: Plan,
    read: Planned,
    given: Fields,
    readers: Mapping[str, Reader],
    selection: Selection,
) -> tuple[Panel, panels.Readings, dict[str, float]] | None:
    time = events.date or panels.numbered_time(read.decided, events.per)
    if events.order or not time or (events.date and not panels.may_be_full(cells)):
        return None
    if not all(is_in(cells.log, name) for name in as_names(selection.columns)):
        return None
    amounts = [
        each
        for each in events.amounts
        if each.total
        and time not in each.columns
        and given.get(each.columns[0], {}).get("use", "cluster") == "cluster"
    ]
    if not amounts:
        return None
    columns = read.decided.columns

    def merit(amount: Amount) -> tuple[Any, ...]:
        name = amount.columns[0]
        return "use" not in given.get(name, {}), plan[name].use != "cluster", -len(columns[name].values), name

    reading = min(amounts, key=merit)
    readings = panels.Readings.of(cells, time, bool(events.date), reading, readers)
    if not readings.are_full():
        return None
    ranks = readings.times(time, bool(events.date), events.day)
    return Panel(time, reading, tuple(ranks)), readings, ranks


def _with_reading(plan: Plan, panel: Panel) -> Plan:
    records = {each.column: each for each in plan}
    for name in panel.reading.columns:
        records[name] = replace(records[name], use="cluster", reason="gives the series")
    return Plan(records.values())


def _notes(events: Events, plan: Plan, cells: Cells, summary: SqlTable, later: bool) -> list[str]:
    [(n_rows,)] = summary.database.rows(f"SELECT count(*) FROM {summary.relation}")
    summed = f"Summed up {count(cells.n_lines, 'line')} as {count(n_rows, 'row')}, one for each {events.per}"
    if events.panel:
        series = f"{' × '.join(events.panel.reading.columns)} at {count(len(events.panel.times), 'time')}"
        return [f"{summed}. Nearly all have every {events.panel.time}, so they are series of {series}."]
    if events.day is not None and events.span is not None:
        summed += f", over the {count(events.span, 'day')} to {as_date(events.day)} by {events.date}"
    notes = [f"{summed}."]
    if events.order:
        notes.append(f"Counted each {events.order} as one order.")
    spend = _spend(plan, events)
    if spend is not None and plan[(amount := events.amounts[spend]).columns[-1]].role != "quantity":
        once = ", once for each order, whose lines all repeat it" if amount.once else ""
        others = (
            f", and not {listing(others)}; give another the role amount in a plan"
            if (others := rivals(plan))
            else ""
        )
        notes.append(f"Took {' × '.join(amount.columns)} for the spend{once}{others}.")
    if later:
        notes.append("Later events are not clustered. They show what each segment did next.")
    return notes
