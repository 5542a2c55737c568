"""Chooses what to sum up in a log of events."""

from dataclasses import replace

from whichk.compute.threads import Run
from whichk.io.events import Events, event_date, summed_up, traits
from whichk.io.numbers.reading import read_numbers
from whichk.io.table import Table
from whichk.prepare.columns import Columns, require_numbers
from whichk.prepare.schema import Selection, as_names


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
    log = Columns(
        table, replace(selection, columns=None, ignore=[per, *filter(None, ignored)]), None, decimal, run
    )
    dates = [name for name in log.dates if name not in log.excluded]
    measures = [name for name in log.names if log.roles[name].use == "measure" and name not in log.excluded]
    amounts = dict.fromkeys(
        [*measures, *(name for name in chosen if name and name in log.numbers.names and name not in dates)]
    )
    whole = as_sql(table)
    events = Events(
        per,
        event_date(whole, per, [name for name in dates if name in chosen] or dates),
        tuple(amounts),
        [log.codes.get(name, []) for name in amounts],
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
    summed = summed_up(whole, events, log.numbers.readers)
    if columns is None:  # the sum of a customer's age over their orders means nothing
        ignore += [f"{name}_sum" for name in traits(whole, per, events.amounts)]
    summed.notes += log.numbers.notes_on(events.amounts)
    return summed, events, replace(selection, columns=columns, ignore=ignore, missing=None, find_codes=False)


def summarise_again(table: Table, events: Events, decimal: str | None, usual: str | None, run: Run) -> Table:
    """The same for a new log, which must have the same columns."""
    per, *amounts = table.find([events.per, *events.amounts])
    numbers = read_numbers(table, amounts, run, decimal, usual=usual, known={})
    require_numbers(table, numbers, amounts, "The model needs numbers there.")
    return summed_up(
        table,
        replace(events, per=per, date=events.date and table.find([events.date])[0], amounts=tuple(amounts)),
        numbers.readers,
    )
