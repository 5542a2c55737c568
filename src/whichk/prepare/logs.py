"""Chooses what to sum up in a log of events."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whichk.compute.threads import Run
from whichk.io.events import Events, event_date, summed_up, traits
from whichk.io.numbers.reading import read_numbers
from whichk.io.table import Table
from whichk.prepare import names as says
from whichk.prepare.column import Column
from whichk.prepare.planning import Decided
from whichk.prepare.reading import read_table, require_numbers
from whichk.prepare.selection import Selection, as_names
from whichk.prepare.treatment import Treatment
from whichk.words import Leading

_WHO = says.PEOPLE | {"email", "username"}


def log_hint(decided: Decided) -> list[str]:
    """A note if the rows look like events: an id of people repeats, or any id does beside a date."""
    dated = any(each.role == "date" for each in decided.plan)
    ids = {r.column: says.words_of(r.column) for r in decided.plan if r.role in ("id", "private", "text")}
    people = [name for name in ids if any(word.removesuffix("id") in _WHO for word in ids[name])]
    for name in people + [name for name in ids if dated and says.says_id(ids[name])]:
        if _repeats(decided.columns[name]):
            cure = f"To cluster by {name} instead, add --per {shlex.quote(name)}."
            return [Leading(f"{name} repeats, as in a log, so these are clusters of events. {cure}")]
    return []


def _repeats(column: Column) -> bool:
    """Whether many values of an id each have several rows."""
    commonest: Sequence[int]
    if column.is_numbers:
        commonest = np.unique_counts(column.sample[~np.isnan(column.sample)]).counts.tolist()
        # In a sample of a long log, an id that has many rows may still show just one.
        total = column.rows**2 // max(column.facts.filled, 1)
    elif column.counts:
        commonest, total = list(column.counts.rows.values()), column.counts.total
    else:
        return False
    several = [n for n in commonest if n > 1]
    return len(several) >= 10 and (2 * sum(several) > total or len(several) == len(commonest))


def summarise_log(
    table: Table, selection: Selection, decimal: str | None, run: Run
) -> tuple[Table, Events, Selection]:
    """One row for each value of `selection.per`, what was summed up, and the selection among the new columns.

    The names in `columns` and `ignore` may be those of the log or those of the new table.
    """
    from whichk.io.joining import as_sql

    per = table.find([selection.per])[0]
    chosen, ignored = (
        [table.match(str(name)) for name in as_names(names)]
        for names in (selection.columns, selection.ignore)
    )
    own = replace(selection, plan=None, columns=None, ignore=[per, *filter(None, ignored)], log=False)
    planned = read_table(table, own, None, decimal, Treatment(), run)
    log = planned.decided
    dates = [r.column for r in log.plan if r.role == "date" and r.reason != "ignored"]
    dates = [name for name in dates if not log.columns[name].within(0, 1000)]
    measures = list(planned.choices.measures)
    amounts = dict.fromkeys(
        [*measures, *(name for name in chosen if name and log.columns[name].is_numbers and name not in dates)]
    )
    whole = as_sql(table)
    events = Events(
        per,
        event_date(whole, per, [name for name in dates if name in chosen] or dates),
        tuple(amounts),
        [[low for low, _ in log.readings[name].missing] for name in amounts],
    )

    def new_names(name: object) -> list[object]:
        own = table.match(str(name))
        return (
            ["days_since_last", "days_since_first"]
            if own and own == events.date
            else [f"{own}_sum", f"{own}_mean"]
            if own in amounts
            else [name]
        )

    columns = (
        None
        if selection.columns is None
        else [new for name in as_names(selection.columns) for new in new_names(name)]
    )
    ignore = [name for name in as_names(selection.ignore) if not table.match(str(name))]
    summed = summed_up(whole, events, {name: log.readings[name].reader for name in amounts})
    if columns is None:  # the sum of a customer's age over their orders means nothing
        ignore += [f"{name}_sum" for name in traits(whole, per, events.amounts)]
    summed.notes += [note for name in amounts for note in planned.column_notes.get(name, [])]
    return summed, events, replace(selection, columns=columns, ignore=ignore, missing=None, find_codes=False)


def summarise_again(table: Table, events: Events, decimal: str | None, usual: str | None, run: Run) -> Table:
    """The same for a new log, which must have the same columns."""
    per, *amounts = table.find([events.per, *events.amounts])
    numbers = read_numbers(table, amounts, run, decimal, usual=usual, forms=dict.fromkeys(amounts, "numbers"))
    require_numbers(table, numbers, amounts, "The model needs numbers there.")
    return summed_up(
        table,
        replace(events, per=per, date=events.date and table.find([events.date])[0], amounts=tuple(amounts)),
        numbers.readers,
    )
