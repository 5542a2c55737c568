"""Sums up a later log as a model's own was: over as many days, up to the day that counts as today."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.dates import as_date, as_day
from whichk.io.events import Amount, Events
from whichk.io.joining import as_sql
from whichk.io.numbers.reading import read_numbers
from whichk.io.sql import SqlTable
from whichk.io.table import Table
from whichk.prepare.logs.cells import Cells
from whichk.prepare.logs.panels import Readings
from whichk.prepare.reading import require_numbers
from whichk.prepare.totals import total_rows
from whichk.words import count, listing

_ENOUGH = 0.8  # of the model's span
_MANY_IDS = 20  # so many would show the early days, if the log had them


@dataclass(frozen=True)
class LaterLog:
    summary: SqlTable
    _cells: Cells
    _events: Events
    _ends: tuple[int, int] | None
    _today: int | None

    @classmethod
    def of(
        cls,
        table: Table,
        events: Events,
        as_of: Any,
        force: bool,
        decimal: str | None,
        usual: str | None,
        run: Run,
    ) -> "LaterLog":
        """`usual` is the model's decimal mark. With `force`, a log may be too short."""
        events = _as_named(events, table)
        amounts = [*events.amounts, *([events.panel.reading] if events.panel else [])]
        names = list(dict.fromkeys(name for each in amounts for name in each.columns))
        numbers = read_numbers(table, names, run, decimal, usual=usual, forms=dict.fromkeys(names, "numbers"))
        require_numbers(table, numbers, names, "The model needs numbers there.")
        cells = Cells(as_sql(table), events, numbers.readers, total_rows(numbers, names, run).tolist())
        ends, today = _days(cells, events, as_of)
        notes = cells.notes(ends)
        if events.panel:
            summary = cls._series(cells, events, numbers.readers)
        else:
            summary = cells.summed_up(events, ends, today)
        [(n_rows,)] = summary.database.rows(f"SELECT count(*) FROM {summary.relation}")
        said = (
            f"Summed up {count(cells.n_lines, 'line')} as {count(n_rows, 'row')}, one for each {events.per}"
        )
        if ends and today is not None and events.span and not events.panel:
            said += f", over the {count(events.span, 'day')} to {as_date(today)}"
            if not force and n_rows >= _MANY_IDS and (covered := today - ends[0] + 1) < _ENOUGH * events.span:
                raise ValueError(
                    f"{table.source} covers the {count(covered, 'day')} to {as_date(today)}, but the model "
                    f"sums up {count(events.span, 'day')}. Give it the earlier events too, or add --force "
                    "(force=True)."
                )
        summary.notes += [f"{said}.", *notes, *numbers.notes_on(names)]
        return cls(summary, cells, events, ends, today)

    def then(self) -> tuple[SqlTable, np.ndarray] | None:
        """The summary on the model's own day and its rows' places in today's, if the log can say."""
        events, ends = self._events, self._ends
        if not ends or events.panel or events.day is None or events.span is None or self._today is None:
            return None
        if self._today <= events.day or events.day - ends[0] + 1 < _ENOUGH * events.span:
            return None
        before = self._cells.summed_up(events, ends, events.day)
        rows = f"""SELECT rowid AS row FROM {self.summary.relation}
            WHERE c0 IN (SELECT c0 FROM {before.relation}) ORDER BY 1"""
        return before, np.asarray(before.database.connection.sql(rows).fetchnumpy()["row"])

    @staticmethod
    def _series(cells: Cells, events: Events, readers: Any) -> SqlTable:
        panel = events.panel
        assert panel is not None
        readings = Readings.of(cells, panel.time, bool(events.date), panel.reading, readers)
        ranks = readings.times(panel.time, bool(events.date), None)
        if 2 * len(lacking := [name for name in panel.times if name not in ranks]) > len(panel.times):
            raise ValueError(
                f"The model compares series at times that {cells.log.source} lacks: {listing(lacking)}."
            )
        ends = cells.extent if events.date else None
        return readings.beside(
            cells.summed_up(replace(events, span=None), ends, ends and ends[1]), panel, ranks
        )


def _days(cells: Cells, events: Events, as_of: Any) -> tuple[tuple[int, int] | None, int | None]:
    """The dates that are believed, and today. A model without a day of its own goes by the log's last."""
    if as_of is not None:
        return cells.ends_as_of(as_day(as_of)), as_day(as_of)
    if cells.believable is None:
        return None, None
    if events.day is None:
        return cells.extent, cells.extent[1]
    return cells.believable, max(events.day, cells.believable[1])


def _as_named(events: Events, table: Table) -> Events:
    """With the names as this log spells them."""

    def own(name: str | None) -> Any:
        return name and table.find([name])[0]

    def spelled(amount: Amount) -> Amount:
        return replace(amount, columns=tuple(map(own, amount.columns)))

    panel = events.panel and replace(
        events.panel, time=own(events.panel.time), reading=spelled(events.panel.reading)
    )
    amounts, levels = tuple(map(spelled, events.amounts)), tuple(map(own, events.levels))
    return replace(
        events,
        per=own(events.per),
        date=own(events.date),
        order=own(events.order),
        amounts=amounts,
        levels=levels,
        panel=panel,
    )
