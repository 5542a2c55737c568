"""The fields of the plan that the user gives, in a plan of their own or through its shorthands."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from math import isfinite, isnan
from typing import Any

from whichk.io.levels import level_key
from whichk.io.table import Table
from whichk.prepare.plan import FIELDS, OUTCOME, USES, Level, as_level
from whichk.prepare.plan_file import read_plan, split_list
from whichk.prepare.roles.table import ROLES
from whichk.prepare.selection import Selection, as_names
from whichk.words import listing, suggestion

_YES, _NO = ("yes", "true", "y", "1"), ("no", "false", "n", "0")
# In a row that gives a role and a use, as every saved row does, a blank cell means that there is none.
_NOTHING = {"log": False, "missing": (), "label": ""}


class Given(dict[str, Any]):
    """The fields that the user gives for one column. `where` names the row of their plan, for errors."""

    def __init__(self, where: str = "", /, **fields: Any) -> None:
        super().__init__(fields)
        self.where = where

    @property
    def asks(self) -> bool:
        """Whether the user has a say in its use. A role, a weight or an order implies "cluster"."""
        return not self.keys().isdisjoint({"role", "use", "weight", "levels"})

    @property
    def allows(self) -> bool:
        """Whether the column may be clustered."""
        return self.get("use", "cluster") == "cluster"

    def error(self, fault: str) -> ValueError:
        return ValueError(f"{self.where}: {fault}" if self.where else fault)

    def then(self, later: "Given") -> "Given":
        return Given(later.where or self.where, **(self | later))

    def only(self, *keys: str) -> "Given":
        return Given(self.where, **{key: self[key] for key in keys if key in self})


def plan_rows(plan: Any) -> list[tuple[str, Given]]:
    """The name or pattern and the checked fields of each row of a dict, a list of records or a file."""
    if isinstance(plan, str | os.PathLike):
        rows = [(f"Row {number} of {plan}", cells) for number, cells in read_plan(plan).items()]
    elif isinstance(plan, Mapping):
        if odd := [name for name, fields in plan.items() if not isinstance(fields, Mapping)]:
            raise TypeError(f"The plan for {odd[0]!r} must be a dict, such as {{'role': 'category'}}.")
        rows = [("The plan", {**fields, "column": name}) for name, fields in plan.items()]
    elif isinstance(plan, Sequence) and all(isinstance(each, Mapping) for each in plan):
        rows = [(f"Record {number} of the plan", record) for number, record in enumerate(plan, 1)]
    else:
        raise TypeError("The plan must be a dict by column, a list of records, or the path of a saved plan.")
    return [_checked(where, cells) for where, cells in rows]


def with_checked_plan(selection: Selection) -> Selection:
    """A column of texts that the plan says to cluster is embedded."""
    if selection.plan is None:
        return selection
    rows = plan_rows(selection.plan)
    texts = (name for name, row in rows if row.get("role") == "text" and row.get("use") == "cluster")
    return replace(selection, plan=rows, text=selection.text or next(texts, None))


def given_fields(table: Table, selection: Selection) -> dict[str, Given]:
    """For every column. A name overrules a pattern, and an option both."""
    given = dict.fromkeys(table.kinds, Given())

    def add(names: Iterable[str], later: Given) -> None:
        given.update({name: given[name].then(later) for name in names})

    for name, row in sorted(selection.plan or (), key=lambda each: table.match(each[0]) is not None):
        try:
            add(table.find([name]), row)
        except ValueError as error:
            raise row.error(str(error)) from None
    if selection.columns is not None:
        add(table.kinds, Given(use="profile", reason="not chosen"))
        add(table.find(as_names(selection.columns)), Given(use="cluster", reason="chosen"))
    add(table.find(as_names(selection.ignore)), Given(use="profile", reason="ignored"))
    if selection.text is not None:
        add(table.find([selection.text])[:1], Given(role="text", use="cluster", reason="embedded"))
    if selection.outcome is not None:
        if len(found := table.find([selection.outcome])) > 1:
            raise ValueError(f"The outcome is one column, not {listing(found)}.")
        add(found, Given(use="profile", reason=OUTCOME))
    if selection.log is not None and selection.log is not True:
        add(table.kinds, Given(log=False))
        add(table.find(as_names(selection.log or None)), Given(log=True))
    return given


def _checked(where: str, cells: Mapping[str, Any]) -> tuple[str, Given]:
    if _is_blank(cells.get("column")):
        raise ValueError(f"{where} names no column.")
    name, fields = str(cells["column"]), {}
    where = f"{where} ({name})"
    for key, value in cells.items():
        if key not in FIELDS:
            raise ValueError(f"{where}: there is no field {key!r}. {suggestion(str(key), FIELDS)}")
        if key in _PARSERS and not _is_blank(value):
            try:
                fields[key] = _PARSERS[key](value)
            except ValueError as error:
                raise ValueError(f"{where}: {error}") from None
    if "role" in fields and "use" in fields:
        fields = {key: none for key, none in _NOTHING.items() if key in cells} | fields
    if not fields.get("levels"):
        fields.pop("levels", None)
    return name, Given(where, **fields)


def _is_blank(value: Any) -> bool:
    return isnan(value) if isinstance(value, float) else isinstance(value, str | None) and not value


def _one_of(what: str, known: Iterable[str]) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if (word := str(value).strip().lower()) not in known:
            raise ValueError(f"there is no {what} {value!r}. {suggestion(word, known)}")
        return word

    return parse


def _truth(value: Any) -> bool:
    if (word := level_key(value)) not in _YES + _NO:
        raise ValueError(f"log must be yes or no, not {value!r}.")
    return word in _YES


def _weight(value: Any) -> float:
    weight = as_level(str(value).replace(",", "."))
    if isinstance(weight, str) or not (isfinite(weight) and 1e-6 <= weight <= 1e6):
        raise ValueError(
            f"the weight must be a number above 0 and up to a million, not {value!r}. "
            "To leave the column out, set its use to profile."
        )
    return float(weight)


def _listed(value: Any) -> tuple[Level, ...]:
    return tuple(map(as_level, split_list(value) if isinstance(value, str) else as_names(value)))


def _levels(value: Any) -> tuple[Level, ...]:
    levels = _listed(value)
    if len({level_key(level) for level in levels}) < len(levels):
        raise ValueError(f"a level stands twice among {listing(levels, 12)}.")
    return levels


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "role": _one_of("role", ROLES),
    "use": _one_of("use", USES),
    "log": _truth,
    "weight": _weight,
    "levels": _levels,
    "missing": _listed,
    "label": lambda value: " ".join(str(value).split()),
}
