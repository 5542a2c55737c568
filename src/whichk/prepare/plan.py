"""The plan: what each column is, what is done with it, and why."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from whichk.io.spelling import are_plain
from whichk.prepare.encoding.steps import Range
from whichk.words import abridge, printable

Level = str | int | float

USES = ("cluster", "profile", "ignore")
OUTCOME = "the outcome"  # the reason of the column that judges the segments
NO_TICKS = "(no ticks)"  # among `missing`: a row that ticks no box of the question did not answer it
_RANGE = re.compile(r"(-inf|\S+) to (inf|\S+)").fullmatch


@dataclass(frozen=True)
class ColumnPlan(Mapping[str, Any]):
    """One column's record. Its fields can be read as attributes or as keys.

    Attributes
    ----------
    column : str
    role : str
        What it is, such as "measure", "rating", "category", "ticks" or "id".
    use : {"cluster", "profile", "ignore"}
    log : bool
        Whether its logarithm is clustered.
    weight : float
        A factor after scaling.
    levels : tuple
        A rating's answers in order, or the options that a cell of ticks can list.
    missing : tuple
        Its codes for no answer: numbers, words, and ranges such as "90 to 99".
    label : str
        What views call it, if not by its name.
    reason : str
        Why it has this role and this use.
    """

    column: str
    role: str = "measure"
    use: str = "cluster"
    log: bool = False
    weight: float = 1.0
    levels: tuple[Level, ...] = ()
    missing: tuple[Level, ...] = ()
    label: str = ""
    reason: str = "measure"

    def __getitem__(self, field: str) -> Any:
        return vars(self)[field]

    def __iter__(self) -> Iterator[str]:
        return iter(FIELDS)

    def __len__(self) -> int:
        return len(FIELDS)


FIELDS = tuple(each.name for each in fields(ColumnPlan))


class Plan(Sequence[ColumnPlan]):
    """A `ColumnPlan` for each column, in the input's order. Index it by a position or by a column's name.

    Attributes
    ----------
    names : list of str
        Those of the columns.
    """

    def __init__(self, records: Iterable[ColumnPlan]) -> None:
        self._records = tuple(records)

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[ColumnPlan]:
        return iter(self._records)

    def __getitem__(self, key: Any) -> Any:
        return self._by_name[key] if isinstance(key, str) else self._records[key]

    def __contains__(self, item: object) -> bool:
        return item in self._by_name if isinstance(item, str) else item in self._records

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        rows = [(printable(abridge(each.column, 40)), each.role, each.use, _remarks(each)) for each in self]
        width = max((len(row[0]) for row in rows), default=0)
        return "\n".join(f"{name:{width}}  {role:8}  {use:7}  {remarks}" for name, role, use, remarks in rows)

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    def folded(self) -> "Plan":
        """With one record for a list column that is clustered as a vector, in place of its elements'."""
        lists = {
            each.column[:-3]: each for each in self if each.role == "vector" and each.column.endswith("[0]")
        }
        records: dict[str, ColumnPlan] = {}
        for each in self:
            name = each.column.rpartition("[")[0]
            records |= {name: replace(lists[name], column=name)} if name in lists else {each.column: each}
        return Plan(records.values())

    @cached_property
    def _by_name(self) -> dict[str, ColumnPlan]:
        return {each.column: each for each in self}


def as_level(value: Any) -> Level:
    """A number where the text is one, and a whole number without its point."""
    text = str(value).strip()
    if not are_plain([text]):
        return text
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def as_code(low: float, high: float) -> Level:
    """A range as `missing` holds it."""
    return as_level(low) if low == high else f"{as_level(low)} to {as_level(high)}"


def ranges_of(missing: Iterable[Level]) -> tuple[Range, ...]:
    """The numbers and the ranges among codes for no answer."""
    ranges = set()
    for code in missing:
        if not isinstance(code, str):
            ranges.add((float(code), float(code)))
        elif (ends := _RANGE(code)) and are_plain(end for end in ends.groups() if "inf" not in end):
            ranges.add((float(ends[1]), float(ends[2])))
    return tuple(sorted(ranges))


def _remarks(record: ColumnPlan) -> str:
    remarks = [record.reason]
    if record.log:
        remarks.append("logarithm")
    if record.weight != 1:
        remarks.append(f"weight {record.weight:g}")
    if record.levels:
        remarks.append(f"{record.levels[0]} … {record.levels[-1]}")
    if record.missing:
        remarks.append(f"missing: {', '.join(map(str, record.missing))}")
    return printable("; ".join(remarks))
