"""Sums up a later log as a model's own was: over as many days, up to the day that counts as today."""

from dataclasses import replace
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.dates import as_date, as_day
from whichk.io.events import Amount, Events, Panel
from whichk.io.joining import as_sql
from whichk.io.numbers.reading import first_few, read_numbers
from whichk.io.sql import SqlTable
from whichk.io.table import Table
from whichk.prepare.column import require_numbers
from whichk.prepare.logs.grouped import GroupedLog
from whichk.prepare.logs.panels import PanelReadings
from whichk.prepare.totals import total_rows
from whichk.words import count, listing

_ENOUGH = 0.8  # of the model's span
_MANY_IDS = 20  # so many would show the early days, if the log had them


class LaterLog:
    def __init__(
        self,
        table: Table,
        events: Events,
        as_of: Any,
        force: bool,
        decimal: str | None,
        usual: str | None,
        run: Run,
    ) -> None:
        """`usual` is the model's decimal mark. With `force`, a log may be too short."""
        events = _as_named(events, table)
        amounts = [*events.amounts, *([events.panel.reading] if events.panel else [])]
        names = list(dict.fromkeys(name for each in amounts for name in each.columns))
        numbers = read_numbers(table, names, run, decimal, usual=usual, forms=dict.fromkeys(names, "numbers"))
        require_numbers(table, numbers, names, "The model needs numbers there.")
        grouped = GroupedLog(as_sql(table), events, numbers.readers, total_rows(numbers, names, run).tolist())
        ends, today = _days(grouped, events, as_of)
        notes = grouped.notes(ends)
        self._grouped, self._events, self._ends, self._today = grouped, events, ends, today
        if events.panel:
            self.summary, span = _series(grouped, events, events.panel), None
        else:
            self.summary, span = grouped.summed_up(events, ends, today), events.span
        is_judged = not force and self.summary.n_rows >= _MANY_IDS
        if is_judged and span and ends and today and (covered := today - ends[0] + 1) < _ENOUGH * span:
            raise ValueError(
                f"{table.source} covers the {count(covered, 'day')} to {as_date(today)}, but the model "
                f"sums up {count(span, 'day')}. Give it the earlier events too, or add --force (force=True)."
            )
        said = grouped.sentence(self.summary, span, today)
        self.summary.notes += [f"{said}.", *notes, *first_few(numbers.notes, names)]

    def then(self) -> tuple[SqlTable, np.ndarray] | None:
        """The summary on the model's own day and its rows' places in today's, if the log can say."""
        events, ends = self._events, self._ends
        if not ends or events.panel or events.day is None or events.span is None or self._today is None:
            return None
        if self._today <= events.day or events.day - ends[0] + 1 < _ENOUGH * events.span:
            return None
        before = self._grouped.summed_up(events, ends, events.day)
        rows = f"""SELECT rowid AS row FROM {self.summary.relation}
            WHERE c0 IN (SELECT c0 FROM {before.relation}) ORDER BY 1"""
        return before, before.database.arrays(rows)[0]


def _series(grouped: GroupedLog, events: Events, panel: Panel) -> SqlTable:
    readings = PanelReadings(grouped, panel.time, panel.reading)
    if 2 * len(lacking := [name for name in panel.times if name not in readings.times]) > len(panel.times):
        source = grouped.log.source
        raise ValueError(f"The model compares series at times that {source} lacks: {listing(lacking)}.")
    ends = grouped.extent if events.date else None
    return readings.beside(grouped.summed_up(replace(events, span=None), ends, ends and ends[1]), panel)


def _days(grouped: GroupedLog, events: Events, as_of: Any) -> tuple[tuple[int, int] | None, int | None]:
    """The dates that are believed, and today. A model without a day of its own goes by the log's last."""
    if as_of is not None:
        return grouped.ends_as_of(as_day(as_of)), as_day(as_of)
    if grouped.believable is None:
        return None, None
    if events.day is None:
        return grouped.extent, grouped.extent[1]
    return grouped.believable, max(events.day, grouped.believable[1])


def _as_named(events: Events, table: Table) -> Events:
    """With the names as this log spells them."""

    def own(name: str | None) -> Any:
        return name and table.find([name])[0]

    def spelled(amount: Amount) -> Amount:
        return replace(amount, columns=tuple(map(own, amount.columns)))

    if panel := events.panel:
        panel = replace(panel, time=own(panel.time), reading=spelled(panel.reading))
    amounts, levels = tuple(map(spelled, events.amounts)), tuple(map(own, events.levels))
    per, date, order = own(events.per), own(events.date), own(events.order)
    return replace(events, per=per, date=date, order=order, amounts=amounts, levels=levels, panel=panel)
