"""Turns a log into the table that is clustered, with one row for each id."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whichk.compute.threads import Run
from whichk.io.dates import as_day
from whichk.io.events import Amount, Events, Panel
from whichk.io.joining import as_sql
from whichk.io.numbers.reading import first_few
from whichk.io.sql import SqlTable
from whichk.io.table import Table, unique_names
from whichk.prepare.given import Given
from whichk.prepare.logs import panels
from whichk.prepare.logs.given import among_new_columns, as_read, is_in, of_the_log
from whichk.prepare.logs.grouped import GroupedLog
from whichk.prepare.logs.roles import log_plan, rivals
from whichk.prepare.plan import Plan
from whichk.prepare.planned import Planned
from whichk.prepare.planning import plan_table
from whichk.prepare.roles.table import LOG_ROLES, MEASURES
from whichk.prepare.selection import Selection, as_names
from whichk.prepare.treatment import Treatment
from whichk.words import count, listing

_HEAD = 30_000  # lines of a large log, which show how its columns are written
_MOST_LINES = 1_000_000  # of a log that is read whole for that


def sum_up(
    table: Table, selection: Selection, weights: Any, decimal: str | None, treatment: Treatment, run: Run
) -> tuple[Table, Planned, Treatment]:
    """The new table, its plan, and its treatment. The selection may name columns of either table."""
    log, per, given = as_sql(table), table.find([selection.per])[0], of_the_log(table, selection)
    as_of = None if selection.as_of is None else as_day(selection.as_of)
    rows = [(name, as_read(own)) for name, own in given.items()]
    reading = Selection(rows, missing=selection.missing, log=False, find_codes=selection.find_codes)
    # The leading lines are only a hint. Unless they show how every number is written, the whole log decides.
    for sample in [_head(log), table] if table.parts.streamed or log.n_rows > _MOST_LINES else [table]:
        read = plan_table(sample, reading, None, decimal, Treatment(), run)
        plan = log_plan(read, log if sample is table else as_sql(sample), per, given)
        events = _events(plan, read, per)
        grouped = GroupedLog(log, events, read.readers, read.totals if sample is table else ())
        if not grouped.misread:
            break
    events = _with_steady(events, plan, grouped)
    if ends := grouped.believable if as_of is None else grouped.ends_as_of(as_of):
        today = ends[1] if as_of is None else as_of
        events = replace(events, day=today, span=today - ends[0] + 1)
    notes, spend = grouped.notes(ends), _spend(plan, events)
    later = as_of is not None and grouped.extent[1] > as_of
    summary = grouped.summed_up(events, ends, events.day, spend, later)
    is_of_the_log = all(is_in(log, name) for name in as_names(selection.columns))
    if is_of_the_log and (found := _panel(grouped, events, plan, read, given)):
        panel, readings = found
        events, summary = replace(events, panel=panel), readings.beside(summary, panel)
        plan = _with_reading(plan, panel)
        treatment = replace(treatment, metric="correlation") if treatment.metric == "auto" else treatment
    noted = first_few(read.column_notes, [name for each in events.amounts for name in each.columns])
    summary.notes = [*read.notes, *_notes(events, plan, grouped, summary, later), *notes, *noted]
    selection = among_new_columns(table, summary, selection, events, given, spend)
    planned = plan_table(summary, selection, weights, None, treatment, run)
    return summary, replace(planned, events=events, log_plan=plan, decimal=read.decimal), treatment


def _head(log: SqlTable) -> SqlTable:
    head = log.derive(f"FROM {log.relation} LIMIT {_HEAD}", log.headers)
    head.declared, head.named = log.declared, log.named
    return head


def _events(plan: Plan, read: Planned, per: str) -> Events:
    used = {each.role: each.column for each in plan if each.use == "cluster"}
    date, order, amounts, levels = used.get("date"), used.get("order"), [], []
    if "price" in used and "quantity" in used:
        pair, name = (used["quantity"], used["price"]), unique_names([*plan.names, "spend"])[-1]
        missing = tuple(read.columns[each].reading.missing for each in pair)
        amounts.append(Amount(pair, missing, name, f"{name}_per_order"))
    for record in plan:
        name, role, column = record.column, record.role, read.columns[record.column]
        if record.use == "ignore" or role == "order" or name == date:
            continue
        is_flag = role == "category" and column.is_numbers and column.n_levels == 2 and not column.is_worded
        if role in LOG_ROLES or role in MEASURES or is_flag:
            total = None if role in ("price", "rating") else f"{name}_sum"
            amounts.append(Amount((name,), (column.reading.missing,), total, f"{name}_mean"))
        elif column.kind != "nested":
            levels.append(name)
    return Events(per, date, order, tuple(amounts), tuple(levels))


def _with_steady(events: Events, plan: Plan, grouped: GroupedLog) -> Events:
    """An age is not summed over a customer's orders, nor an order's total over its lines."""
    amounts = list(events.amounts)
    for place, amount in enumerate(events.amounts):
        record = plan[amount.columns[0]]
        if record.role in ("quantity", "price"):
            continue
        by_id = grouped.steadiness(place, within_orders=False)
        if by_id.groups and by_id.share == 1 and by_id.values > 1:
            amounts[place] = amount if record.use == "cluster" else replace(amount, total=None)
        elif events.order:
            by_order = grouped.steadiness(place, within_orders=True)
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
    grouped: GroupedLog, events: Events, plan: Plan, read: Planned, given: Mapping[str, Given]
) -> tuple[Panel, panels.PanelReadings] | None:
    time = events.date or panels.numbered_time(read.columns, events.per)
    if events.order or not time or (events.date and not panels.may_be_full(grouped)):
        return None
    summed = [each for each in events.amounts if each.total and time not in each.columns]
    if not (amounts := [each for each in summed if given[each.columns[0]].allows]):
        return None

    def merit(amount: Amount) -> tuple[Any, ...]:
        name = amount.columns[0]
        return "use" not in given[name], plan[name].use != "cluster", -len(read.columns[name].values), name

    reading = min(amounts, key=merit)
    readings = panels.PanelReadings(grouped, time, reading, events.day)
    return (Panel(time, reading, tuple(readings.times)), readings) if readings.are_full() else None


def _with_reading(plan: Plan, panel: Panel) -> Plan:
    records = {each.column: each for each in plan}
    for name in panel.reading.columns:
        records[name] = replace(records[name], use="cluster", reason="gives the series")
    return Plan(records.values())


def _notes(events: Events, plan: Plan, grouped: GroupedLog, summary: SqlTable, later: bool) -> list[str]:
    if events.panel:
        series = f"{' × '.join(events.panel.reading.columns)} at {count(len(events.panel.times), 'time')}"
        every = f"Nearly all have every {events.panel.time}, so they are series of {series}"
        return [f"{grouped.sentence(summary)}. {every}."]
    by = f" by {events.date}" if events.span else ""
    notes = [f"{grouped.sentence(summary, events.span, events.day)}{by}."]
    if events.order:
        notes.append(f"Counted each {events.order} as one order.")
    spend = _spend(plan, events)
    if spend is not None and plan[(amount := events.amounts[spend]).columns[-1]].role != "quantity":
        once = ", once for each order, whose lines all repeat it" if amount.once else ""
        rest = listing(rivals(plan))
        others = f", and not {rest}; give another the role amount in a plan" if rest else ""
        notes.append(f"Took {' × '.join(amount.columns)} for the spend{once}{others}.")
    if later:
        notes.append("Later events are not clustered. They show what each segment did next.")
    return notes
