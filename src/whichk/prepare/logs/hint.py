"""Notices that a table may be a log of events."""

import shlex

import numpy as np

from whichk.prepare import names as says
from whichk.prepare.column import Column
from whichk.prepare.planned import Planned
from whichk.words import Leading

_WHO = says.PEOPLE | {"email", "username"}


def log_hint(planned: Planned) -> list[str]:
    """A note if the rows look like events: an id of people repeats, or any id does beside a date."""
    dated = any(each.role == "date" for each in planned.plan)
    ids = {r.column: says.words_of(r.column) for r in planned.plan if r.role in ("id", "private", "text")}
    people = [name for name in ids if any(word.removesuffix("id") in _WHO for word in ids[name])]
    for name in people + [name for name in ids if dated and says.says_id(ids[name])]:
        if _repeats(planned.columns[name]):
            cure = f"To cluster by {name} instead, add --per {shlex.quote(name)}."
            return [Leading(f"{name} repeats, as in a log, so these are clusters of events. {cure}")]
    return []


def _repeats(column: Column) -> bool:
    """Whether many values of an id each have several rows."""
    if column.is_numbers:
        commonest = np.unique_counts(column.sample[~np.isnan(column.sample)]).counts.tolist()
        # In a sample of a long log, an id that has many rows may still show just one.
        total = column.rows**2 // max(column.facts.filled, 1)
    else:
        commonest, total = list(column.counts.rows.values()), column.counts.total
    several = [n for n in commonest if n > 1]
    return len(several) >= 10 and (2 * sum(several) > total or len(several) == len(commonest))
