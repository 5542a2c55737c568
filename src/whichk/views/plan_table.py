"""The plan as a page shows it: a line for each treatment, with the columns that get it."""

from dataclasses import dataclass, replace
from itertools import groupby

from whichk.prepare.plan import USES, ColumnPlan, Plan
from whichk.views import wording
from whichk.words import printable, public

_MOST_COLUMNS = 60  # of one treatment
_MOST_LINES = 150
_JOINT = " - "  # between a question and one of its options, as survey exports head their columns


@dataclass(frozen=True)
class Treatment:
    questions: list[tuple[str, list[str]]]  # a column's title, or a question with its options
    more: str
    role: str
    use: str
    remarks: str


def treatments(plan: Plan) -> tuple[list[Treatment], str]:
    """The clustered columns first, and a sentence on any that there is no room for."""
    alike: dict[ColumnPlan, list[str]] = {}
    for record in sorted(plan.folded(), key=lambda each: USES.index(each.use)):
        # The options of a list of ticks can be one person's own words.
        levels = record.levels if record.role == "rating" else ()
        treatment = replace(record, column="", label="", levels=levels, reason=public(record.reason))
        alike.setdefault(treatment, []).append(printable(record.label or record.column))
    groups = list(alike.items())
    lines = [
        Treatment(
            _by_question(titles[:_MOST_COLUMNS]),
            wording.more_columns(len(titles[_MOST_COLUMNS:])),
            record.role,
            wording.USES[record.use],
            wording.remarks(record),
        )
        for record, titles in groups[:_MOST_LINES]
    ]
    return lines, wording.more_columns(sum(len(titles) for _, titles in groups[_MOST_LINES:]))


def _by_question(titles: list[str]) -> list[tuple[str, list[str]]]:
    found: list[tuple[str, list[str]]] = []
    for question, run in groupby(titles, lambda title: title.rpartition(_JOINT)[0]):
        own = list(run)
        if question and len(own) > 1:
            found.append((question, [title.rpartition(_JOINT)[2] for title in own]))
        else:
            found += [(title, []) for title in own]
    return found
