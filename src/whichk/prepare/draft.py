"""What a plan makes of an input, before anything is fitted to its rows."""

from collections.abc import Callable
from dataclasses import dataclass

from whichk.prepare.described import Described
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.plan import ColumnPlan, Plan
from whichk.rows.parts import Parts


@dataclass(frozen=True)
class Draft:
    plan: Plan
    encoder: Encoder  # it lacks the steps that are fitted
    values: Parts  # every row of the input, as `Values`
    describe: Callable[[], Described] = Described  # the rule tries many drafts that no view shows
    notes: tuple[str, ...] = ()
    is_array: bool = True  # its columns keep their scale unless the user says otherwise
    named: bool = False  # the names are the user's own
    sources: tuple[ColumnPlan, ...] = ()  # the columns of a log that the table sums up, or passes over
